"""How forecasts fared in an episode. They lie on (method, station, time), beside the observed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics import episodes
from trueplume.engine.diagnostics.episodes import MOMENTS, reaches
from trueplume.engine.diagnostics.warping import REACH_HOURS, warp
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.variables import Statistic

VERDICTS = ("quiet", "false alarm", "miss", "hit")
WARP_STEP_HOURS, WARP_REACH_HOURS = 6, 36


def timing(
    course: xr.Dataset, forecasts: xr.DataArray, statistic: Statistic, threshold: float
) -> pd.DataFrame:
    """For each method and station that passed: hours late, and the `height` less the observed.

    Both series are cut to the times that they share, so that a gap is no error of timing. Where
    a forecast was still `uncleared` at the end, its `clearing` is the least that it can be.
    """
    observed = course["observed"].where(course["flag"] == 0)
    shared = forecasts.notnull() & observed.notnull()
    curves = [
        episodes.smoothed(each.where(shared).transpose(*forecasts.dims), statistic).where(
            course["own"]
        )
        for each in (forecasts, observed)
    ]
    ours, truth = (episodes.moments(curve, threshold) for curve in curves)
    uncleared = ours["passed"] & ours["clearing"].isnull()
    times = course["time"].values
    end = times[::-1][curves[0].notnull().values[..., ::-1].argmax(-1)] + (times[1] - times[0])
    ours["clearing"] = ours["clearing"].where(~uncleared, end)
    errors = {name: ((ours[name] - truth[name]) / HOUR).where(ours["passed"]) for name in MOMENTS}
    errors |= {"height": ours["height"] - truth["height"], "called": ours["passed"]}
    errors |= {"uncleared": uncleared & truth["clearing"].notnull()}
    table = xr.Dataset(errors).reset_coords(drop=True).to_dataframe(["method", "station"])
    return table[truth["passed"].values.ravel()]


def by_phase(course: xr.Dataset, forecasts: xr.DataArray) -> pd.DataFrame:
    """Of the values that are not flagged."""
    masks = {phase: mask.values for phase, mask in episodes.phases(course).items()}
    return by_mask(forecasts - course["observed"].where(course["flag"] == 0), masks)


def by_mask(errors: xr.DataArray, masks: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row per phase and method, on the values that all methods forecast."""
    table, rows = errors.values.astype(float), []
    shared = ~np.isnan(table).any(axis=0)
    for phase, mask in masks.items():
        if count := int((own := shared & mask).sum()):
            for method, error in zip(errors["method"].values, table[:, own], strict=True):
                scores = (error.mean(), np.abs(error).mean(), np.sqrt((error**2).mean()))
                rows.append((phase, str(method), count, *scores))
    return pd.DataFrame(rows, columns=["phase", "method", "n", "bias", "mae", "rmse"])


def verdicts(
    observed: xr.DataArray,
    forecasts: xr.DataArray,
    areas: Mapping[str, np.ndarray],
    threshold: float,
) -> xr.Dataset:
    """Of days, on (method, area, time): `forecast`, `observed`, and a position in `VERDICTS`.

    An area has the value of its highest monitor, among those that all methods forecast that day.
    """
    shared = forecasts.notnull().all("method") & observed.notnull()
    masks = [np.isin(observed["station"].values, ids) for ids in areas.values()]

    def highest(values: xr.DataArray) -> np.ndarray:
        table = np.where(shared.values, values.values, np.nan)
        return np.stack([np.fmax.reduce(table[..., own, :], -2) for own in masks], -2)

    called, truth = highest(forecasts), highest(observed)
    verdict = np.where(
        np.isnan(truth), np.nan, reaches(called, threshold) + 2 * reaches(truth, threshold)
    )
    dims = ("method", "area", "time")
    return xr.Dataset(
        {"forecast": (dims, called), "observed": (dims[1:], truth), "verdict": (dims, verdict)},
        {
            "method": forecasts["method"].values,
            "area": list(areas),
            "time": observed["time"].values,
        },
    )


def with_issued(found: xr.Dataset, calls: pd.DataFrame, threshold: float) -> xr.Dataset:
    """Add the method `issued`, from the action days that were called on (area, time)."""
    truth = found["observed"].values
    ticks = calls.reindex(index=found["area"].values, columns=found["time"].values).to_numpy(float)
    verdict = np.where(np.isnan(truth), np.nan, ticks + 2 * reaches(truth, threshold))
    if np.isnan(verdict).all():
        return found
    found = found.reindex({"method": ["issued", *found["method"].values]})
    found["verdict"][0] = verdict
    return found


def tally(found: xr.Dataset) -> pd.DataFrame:
    """Each method's count of each verdict."""
    counts = {
        name: (found["verdict"] == code).sum(("area", "time")).to_series()
        for code, name in enumerate(VERDICTS)
    }
    return pd.DataFrame(counts).iloc[:, ::-1]


def lags(observed: xr.DataArray, forecasts: xr.DataArray) -> pd.DataFrame:
    """The warping path at one station: hours by which each method's smoothed curve is late.

    Each curve is first scaled to the same range, so that an error of amount is none of timing.
    """
    times = observed["time"].values
    step = int((times[1] - times[0]) / HOUR)
    stride = max(WARP_STEP_HOURS // step, 1)
    reach = -(-WARP_REACH_HOURS // (step * stride))
    pace = max(REACH_HOURS // reach, 1)  # the step at which `warp` reaches that many places
    found = {}
    for forecast in forecasts:
        pair = np.array([forecast.values, observed.values], float)[:, ::stride]
        pair[:, np.isnan(pair).any(axis=0)] = np.nan
        pair -= np.fmin.reduce(pair, 1)[:, None]
        pair /= np.maximum(np.fmax.reduce(pair, 1), 1e-9)[:, None]
        found[str(forecast["method"].item())] = (
            warp(pair[0], pair[1], pace).lag / pace * step * stride
        )
    return pd.DataFrame(found, times[::stride])
