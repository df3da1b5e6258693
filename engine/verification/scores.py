"""Each score: its name in plain words, its meaning, its best value and its formula in sums."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

REFERENCES = ("raw", "persistence", "climatology")


@dataclass(frozen=True)
class Score:
    label: str
    meaning: str
    best: float | None
    formula: Callable[[SimpleNamespace], np.ndarray]
    has_units: bool = False
    linear: bool = False  # means nothing for a direction


def _variance(total: np.ndarray, squares: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Times n. What rounding leaves of a constant is none."""
    spread = squares - total**2 / n
    return np.where(spread > 1e-11 * squares, spread, 0)


def _correlation(s: SimpleNamespace) -> np.ndarray:
    return (s.fy - s.f * s.y / s.n) / np.sqrt(_variance(s.f, s.ff, s.n) * _variance(s.y, s.yy, s.n))


def _gilbert(s: SimpleNamespace) -> np.ndarray:
    by_chance = (s.hits + s.false_alarms) * (s.hits + s.misses) / s.n
    return (s.hits - by_chance) / (s.hits + s.false_alarms + s.misses - by_chance)


def _skill(reference: str, label: str, total: str, power: float = 1) -> Score:
    """Of a score that is the mean of `total`, to that power."""
    return Score(
        f"Skill against {reference}",
        f"The part of {reference}'s {label} that is removed. Above 0 beats it; 1 is perfect.",
        1,
        lambda s: 1 - (getattr(s, total) / getattr(s, f"{total}_{reference}")) ** power,
    )


CONTINUOUS = {
    "bias": Score(
        "Bias",
        "Mean of forecast minus observed. Nearer 0 is better.",
        0,
        lambda s: (s.f - s.y) / s.n,
        True,
    ),
    "mae": Score(
        "MAE",
        "Mean absolute error: the usual miss. Lower is better.",
        0,
        lambda s: s.absolute / s.n,
        True,
    ),
    "rmse": Score(
        "RMSE",
        "Root mean square error, in which large misses count most. Lower is better.",
        0,
        lambda s: np.sqrt(s.square / s.n),
        True,
    ),
    "correlation": Score(
        "Correlation",
        "Whether the forecast rises and falls with the observations. 1 is best.",
        1,
        _correlation,
        linear=True,
    ),
    "nmb": Score(
        "Normalised bias",
        "Bias over the mean observation. Nearer 0 is better.",
        0,
        lambda s: (s.f - s.y) / s.y,
        linear=True,
    ),
    "nme": Score(
        "Normalised error",
        "MAE over the mean observation. Lower is better.",
        0,
        lambda s: s.absolute / s.y,
        linear=True,
    ),
    "ioa": Score(
        "Index of agreement",
        "From 0, no agreement, to 1, perfect.",
        1,
        lambda s: 1 - s.square / s.potential,
        linear=True,
    ),
    "sd_ratio": Score(
        "Variability",
        "The forecast's standard deviation over the observed one. Below 1, peaks are flattened.",
        1,
        lambda s: np.sqrt(_variance(s.f, s.ff, s.n) / _variance(s.y, s.yy, s.n)),
        linear=True,
    ),
    "mean_forecast": Score("Mean forecast", "", None, lambda s: s.f / s.n, True, linear=True),
    "mean_observed": Score("Mean observed", "", None, lambda s: s.y / s.n, True, linear=True),
}
SKILL = {f"skill_{name}": _skill(name, "RMSE", "square", 0.5) for name in REFERENCES}
THRESHOLD = {
    "pod": Score(
        "Probability of detection",
        "The part of the observed exceedances that was forecast. Higher is better.",
        1,
        lambda s: s.hits / (s.hits + s.misses),
    ),
    "far": Score(
        "False alarm ratio",
        "The part of the forecast exceedances that did not happen. Lower is better.",
        0,
        lambda s: s.false_alarms / (s.hits + s.false_alarms),
    ),
    "csi": Score(
        "Critical success index",
        "Hits over hits, misses and false alarms together. Higher is better.",
        1,
        lambda s: s.hits / (s.hits + s.false_alarms + s.misses),
    ),
    "frequency_bias": Score(
        "Frequency bias",
        "Forecast exceedances over observed ones. Nearer 1 is better.",
        1,
        lambda s: (s.hits + s.false_alarms) / (s.hits + s.misses),
    ),
    "gilbert": Score(
        "Gilbert score",
        "The critical success index less hits by chance. Higher is better.",
        1,
        _gilbert,
    ),
    "proportion_correct": Score(
        "Proportion correct",
        "The part of all cases that was on the right side of the threshold. Higher is better.",
        1,
        lambda s: (s.hits + s.correct_negatives) / s.n,
    ),
}


def _coverage(percent: int) -> Score:
    return Score(
        f"{percent}% coverage",
        f"The part of the observations within the central {percent}%. Best at {percent / 100}.",
        percent / 100,
        lambda s: getattr(s, f"inside{percent}") / s.n,
    )


def _width(percent: int) -> Score:
    return Score(
        f"{percent}% width",
        f"Sharpness: the mean width of the central {percent}%. Narrow is good if coverage holds.",
        None,
        lambda s: getattr(s, f"width{percent}") / s.n,
        True,
    )


CRPS = {
    "crps": Score(
        "CRPS",
        "The usual miss of the whole distribution; of a single value, the MAE. Lower is better.",
        0,
        lambda s: s.crps / s.n,
        True,
    ),
    **{f"crps_skill_{name}": _skill(name, "CRPS", "crps") for name in REFERENCES},
}
SPREAD = {
    "mae_median": Score(
        "MAE of the median",
        "The usual miss of the distribution's middle. Lower is better.",
        0,
        lambda s: s.median_miss / s.n,
        True,
    ),
    **{f"coverage{percent}": _coverage(percent) for percent in (50, 80)},
    **{f"width{percent}": _width(percent) for percent in (50, 80)},
    "spread": Score(
        "Spread",
        "The root of the mean forecast variance. It should match the RMSE.",
        None,
        lambda s: np.sqrt(s.variance / s.n),
        True,
    ),
    "spread_ratio": Score(
        "Spread over error",
        "Spread over the RMSE of the mean. Below 1 is overconfident; 1 is best.",
        1,
        lambda s: np.sqrt(s.variance / s.square),
    ),
}
HERSBACH = {
    "reliability": Score(
        "Reliability",
        "The part of the CRPS that is due to wrong probabilities. Lower is better.",
        0,
        lambda s: s.reliability,
        True,
    ),
    "resolution": Score(
        "Resolution",
        "What telling one case from another takes off the CRPS. Higher is better.",
        np.inf,
        lambda s: s.uncertainty + s.reliability - s.crps,
        True,
    ),
    "uncertainty": Score(
        "Uncertainty",
        "The CRPS of all these observations, taken as the forecast for each of them.",
        None,
        lambda s: s.uncertainty,
        True,
    ),
}
BRIER = {
    "brier": Score(
        "Brier score",
        "The mean squared error of the chance of passing the threshold. Lower is better.",
        0,
        lambda s: s.brier / s.n,
    ),
    **{f"brier_skill_{name}": _skill(name, "Brier score", "brier") for name in REFERENCES},
}
SCORES = CONTINUOUS | SKILL | THRESHOLD | CRPS | SPREAD | HERSBACH | BRIER
