"""A row of diagnostics for each station, and how they go with the gain from correction."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from trueplume.engine.diagnostics.gaps import own_steps
from trueplume.engine.diagnostics.record import FORECASTS, Record
from trueplume.engine.diagnostics.warping import warp
from trueplume.engine.diagnostics.wavelets import spectrum
from trueplume.engine.distributions import quantiles
from trueplume.engine.kernels import in_parallel
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.verification.intervals import INTERVAL, RESAMPLES

FEWEST_TO_CORRELATE = 8
OUTLOOKS = ("helps", "unclear", "harms")


def table(record: Record, progress: Progress = silent) -> pd.DataFrame:
    """For the stations that have cases. `docs/diagnostics.md` lists the columns."""
    scores, rows = gains(record), {}

    def measure(station: str) -> None:
        rows[station] = _measures(record, record.stations.index.get_loc(station))

    in_parallel(measure, list(scores.index), progress)
    places = record.stations.loc[scores.index, ["name", "lat", "lon"]]
    return places.join([scores, pd.DataFrame.from_dict(rows, "index")]).rename_axis("station")


def gains(record: Record) -> pd.DataFrame:
    """The gain is the part of the raw RMSE that is removed, and its interval gives the outlook."""
    scores = record.scores("station", intervals=True).set_index(["method", "station"])
    own = scores.loc["corrected"]
    low, high = own["skill_raw_low"], own["skill_raw_high"]
    helps, unclear, harms = OUTLOOKS
    columns = {"n": own["n"], "outlook": np.select([low > 0, high < 0], [helps, harms], unclear)}
    columns |= {"gain": own["skill_raw"], "gain_low": low, "gain_high": high}
    columns |= {
        f"{score}_{name}": scores.loc[name, score]
        for score in ("bias", "rmse", "correlation", "ioa")
        for name in FORECASTS
    }
    return pd.DataFrame(columns)


def rank_correlation(
    first: pd.Series, second: pd.Series, *, in_blocks: bool = False
) -> dict[str, float]:
    """Spearman's `rho` over `n` rows, with the `low` and `high` of resampled rows.

    Rows in order of time resemble their neighbours, and are resampled `in_blocks`.
    """
    pair = np.array([first, second], float)
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    count = pair.shape[1]
    if count < FEWEST_TO_CORRELATE:
        return {"n": count, "rho": np.nan, "low": np.nan, "high": np.nan}
    length = round(count ** (1 / 3)) if in_blocks else 1
    starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, -(-count // length), 1))
    draws = (starts + np.arange(length)).reshape(RESAMPLES, -1)[:, :count] % count
    x, y = rankdata(pair[:, np.vstack([np.arange(count), draws])], axis=-1) - (count + 1) / 2
    with np.errstate(invalid="ignore"):  # where all are tied
        rho = (x * y).sum(1) / np.sqrt((x * x).sum(1) * (y * y).sum(1))
    low, high = quantiles(rho[None, 1:], INTERVAL)[0]
    return {"n": count, "rho": rho[0], "low": low, "high": high}


def links(stations: pd.DataFrame) -> pd.DataFrame:
    """The rank correlation across stations of each `measure` with each `outcome`."""
    measures = ("irregularity_raw", "distance_raw", "fine_power", "coarse_power")
    pairs = [(name, outcome) for outcome in ("gain", "ioa_corrected") for name in measures]
    if "later_gain" in stations:
        pairs += [(name, "later_gain") for name in (*measures, "gain")]
        pairs += [(name, "later_ioa") for name in (*measures, "ioa_corrected")]
    return pd.DataFrame(
        {"measure": name, "outcome": outcome, **rank_correlation(stations[name], stations[outcome])}
        for name, outcome in pairs
    )


def _measures(record: Record, row: int) -> dict[str, float]:
    steps = own_steps(record.observed.values[row])
    observed, step = record.observed.values[row, steps], record.step * steps.step
    found = {}
    for name, forecast in record.forecasts.items():
        warped = warp(forecast.values[row, steps], observed, step)
        found[f"distance_{name}"] = warped.mean_distance
        found[f"irregularity_{name}"] = warped.irregularity
    waves = spectrum(observed, step)
    return found | {f"{band}_power": float(v) for band, v in waves.bands(waves.mean).items()}
