"""Episodes in the observations, and when each station's began, peaked and cleared."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trueplume.engine.schema.layout import DAY, HOUR, is_daily, to_hours
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.spatial.sphere import distance

LINK_KM = 300
LINK_DAYS = 2  # so that one cleaner day does not split an episode
FRINGE = 0.1  # of the stations on its widest day: with fewer, an episode is over
SMOOTHING_HOURS = {"mean": 24, "total": 24, "max8": 8, "max": 1, "min": 1}
MOMENTS = ("onset", "peak", "clearing")
_SLACK = 1e-4  # a float32 35.5 may lie just under 35.5


class Episode(NamedTuple):
    start: np.datetime64
    end: np.datetime64
    stations: tuple[str, ...]  # the highest first
    peak: float
    peak_day: np.datetime64
    station_days: int


def reaches(values: np.ndarray, threshold: float) -> np.ndarray:
    return values >= threshold - _SLACK


def find(days: xr.DataArray, stations: pd.DataFrame, threshold: float) -> list[Episode]:
    """Chains of station-days at or over the threshold that are near in space and time.

    The one with the most station-days comes first.
    """
    columns, rows = np.nonzero(reaches(days.values, threshold).T)
    dates, ids = days["time"].values[columns], days["station"].values[rows]
    place, values = stations.loc[ids, ["lat", "lon"]].to_numpy().T, days.values[rows, columns]
    episodes, left = [], np.arange(len(rows))
    while len(left):
        labels = _chains(dates[left], rows[left], place[:, left])
        order = np.argsort(labels, stable=True)
        chains = np.split(left[order], 1 + np.flatnonzero(np.diff(labels[order])))
        cores = [chain[_core(dates[chain])] for chain in chains]
        for own in (core[np.argsort(-values[core], stable=True)] for core in cores):
            passed, top = tuple(dict.fromkeys(ids[own].tolist())), own[0]
            ends = (dates[own].min(), dates[own].max())
            episodes.append(Episode(*ends, passed, float(values[top]), dates[top], len(own)))
        left = np.setdiff1d(left, np.concatenate(cores))
    return sorted(episodes, key=lambda episode: (-episode.station_days, -episode.peak))


def _chains(dates: np.ndarray, rows: np.ndarray, place: np.ndarray) -> np.ndarray:
    """A label for each station-day. They come in order of date."""
    links = []
    for date in np.unique(dates):
        first, today, end = np.searchsorted(dates, [date - LINK_DAYS * DAY, date, date + DAY])
        near = distance(place[:, today:end, None], place[:, None, first:end]) <= LINK_KM
        near |= rows[today:end, None] == rows[first:end]
        links.append(np.argwhere(near) + np.array([today, first]))
    pairs = np.concatenate(links).T
    return connected_components(coo_array((np.ones(pairs.shape[1], bool), pairs)), False)[1]


def _core(dates: np.ndarray) -> np.ndarray:
    """The spell around a chain's widest day, so that one smoky valley does not drag it out."""
    each, counts = np.unique(dates, return_counts=True)
    wide = each[counts >= FRINGE * counts.max()]
    spells = np.cumsum(np.diff(wide, prepend=wide[0]) > LINK_DAYS * DAY)
    own = wide[spells == spells[wide == each[counts.argmax()]]]
    return (dates >= own[0]) & (dates <= own[-1])


def smoothed(series: xr.DataArray, statistic: Statistic) -> xr.DataArray:
    """On evenly spaced times: the centred running value that a daily threshold can be laid on.

    Like a day, it needs three quarters of its hours.
    """
    if is_daily(series) or series.sizes["time"] < 2:
        return series
    hours, step = SMOOTHING_HOURS[statistic], int(np.diff(to_hours(series["time"].values[:2]))[0])
    width = max(hours // step, 1)
    table = pd.DataFrame(series.values.reshape(-1, series.sizes["time"]).T)
    means = table.rolling(width, -(-3 * width // 4), center=True).mean().to_numpy(np.float32).T
    means = means.reshape(series.shape) * (width if statistic == "total" else 1)
    return series.copy(data=means)


def own_times(smooth: xr.DataArray, threshold: float, inside: np.ndarray) -> xr.DataArray:
    """On (station, time): between the spells that lie wholly before and after the `inside` times.

    Those spells are other episodes, whose onsets and peaks are not this one's.
    """
    held = pd.DataFrame(smooth.values.T).ffill().to_numpy().T  # a gap ends no spell
    over, (first, last) = reaches(held, threshold), np.flatnonzero(inside)[[0, -1]]
    own = np.ones(over.shape, bool)
    for outward in (np.s_[:, first::-1], np.s_[:, last:]):
        ended = np.logical_or.accumulate(~over[outward], axis=1)
        own[outward] = ~np.logical_or.accumulate(ended & over[outward], axis=1)
    return smooth.copy(data=own).drop_attrs(deep=False)


def moments(smooth: xr.DataArray, threshold: float) -> xr.Dataset:
    """`onset`, `peak` and `clearing` along the last axis, the `height`, and whether it `passed`.

    The onset is the first time at the threshold, and the clearing the first value after the last
    such time. Either is NaT where the series does not show it.
    """
    values, times = smooth.values, smooth["time"].values
    there, over = ~np.isnan(values), reaches(values, threshold)
    passed, never = over.any(-1), np.datetime64("NaT", "s")
    first, last = over.argmax(-1), len(times) - 1 - over[..., ::-1].argmax(-1)
    later = there & (np.arange(len(times)) > last[..., None])
    highest = np.where(there, values, -np.inf).argmax(-1)
    tables = {
        "onset": np.where(passed & (first > there.argmax(-1)), times[first], never),
        "peak": np.where(there.any(-1), times[highest], never),
        "clearing": np.where(passed & later.any(-1), times[later.argmax(-1)], never),
        "arrival": np.where(passed, times[first], never),
        "height": np.fmax.reduce(values, -1),
        "passed": passed,
    }
    like = smooth.isel(time=0, drop=True)
    return xr.Dataset({name: (like.dims, table) for name, table in tables.items()}, like.coords)


def phases(course: xr.Dataset) -> dict[str, xr.DataArray]:
    """Masks on (station, time), for the stations that passed. Onset and peak may overlap."""
    time, half = course["time"], 12 * HOUR

    def around(moment: xr.DataArray) -> xr.DataArray:
        return (time >= moment - half) & (time < moment + half)

    masks = {
        "before": time < course["arrival"] - half,
        "onset": around(course["onset"]),
        "peak": around(course["peak"]),
    }
    after = (time >= course["clearing"]) & ~masks["onset"] & ~masks["peak"]
    masks |= {
        "between": ~(masks["before"] | masks["onset"] | masks["peak"] | after),
        "after": after,
    }
    return {
        name: (course["passed"] & course["own"] & mask).transpose(..., "time")
        for name, mask in masks.items()
    }
