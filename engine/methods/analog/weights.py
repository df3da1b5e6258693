"""Predictor weights learned at each station, after Junk (2015).

Junk tries every combination of weights. Here each weight in turn is tried at a few sizes, which
costs a dozen searches where that takes hundreds.
"""

import numpy as np

from trueplume.engine.kernels.lanes import PAD
from trueplume.engine.methods.analog.search import Search, mean_error
from trueplume.engine.schema.layout import from_hours

TRIAL_DAYS = 60
LOOKS_BACK_DAYS = TRIAL_DAYS + 92
FACTORS = (0, 0.5, 2, 4)
# A smaller gain, or one on fewer days, is as likely to be luck.
LEAST_GAIN = 0.01
FEWEST_DAYS = 15


def by_quarter(
    search: Search, errors: np.ndarray, issued: np.ndarray, members: int
) -> list[Search]:
    """Split a search at the calendar's quarters, each with weights from the days before it."""
    quarters = from_hours(issued).astype("datetime64[M]").astype(np.int64) // 3
    searches = []
    for quarter in np.unique(quarters[search.first :]):
        start, end = np.searchsorted(quarters, [quarter, quarter + 1]).tolist()
        trial = search._replace(error=errors, first=max(start - TRIAL_DAYS, 0), last=start)
        weights = _learn(trial, members) if start else search.weights
        searches.append(search._replace(weights=weights, first=max(start, search.first), last=end))
    return searches


def _learn(trial: Search, members: int) -> np.ndarray:
    """The weights that would have corrected the trial days best, as known on the day after."""
    stations, leads = trial.lag.shape
    actual = trial.error[:, PAD:-PAD].reshape(stations, -1, leads)[:, trial.first : trial.last]
    known = np.arange(trial.last - trial.first, 0, -1)[:, None] >= trial.lag[:, None]

    def misses(weights: np.ndarray) -> np.ndarray:
        return np.abs(mean_error(trial._replace(weights=weights), members, True) - actual)

    best, first_misses = trial.weights.copy(), misses(trial.weights)
    scored = known & ~np.isnan(first_misses)
    enough = scored.any(axis=2).sum(axis=1) >= FEWEST_DAYS
    least = first_misses.sum(axis=(1, 2), where=scored, dtype=np.float64)
    for predictor in range(best.shape[1] if best.shape[1] > 1 else 0):
        start = best.copy()
        for factor in FACTORS:
            weights = start.copy()
            weights[:, predictor] *= factor
            loss = misses(weights).sum(axis=(1, 2), where=scored, dtype=np.float64)
            better = enough & (loss < least * (1 - LEAST_GAIN)) & weights.any(axis=1)
            best[better], least[better] = weights[better], loss[better]
    return best / best.sum(axis=1, keepdims=True)
