"""Dynamic time warping of a forecast against observations, and the irregularity index.

Both series are plain arrays on the same evenly spaced times, `step` hours apart, with NaN in gaps.
"""

from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw

from trueplume.engine.diagnostics.gaps import bridged, cover, gaps

WEEK = 168  # hours
REACH_HOURS = 6  # any further, and an afternoon could be matched with a night
BRIDGED_HOURS = 3
FEWEST_WEEKS = 3
_WALL = 1e6  # in units of the values' range


@dataclass(frozen=True)
class Warp:
    """Each array but the path has a value for each time."""

    path: np.ndarray  # rows of a forecast's position, and that of the observation it matches
    difference: np.ndarray  # the matched forecasts less the observation; NaN in gaps
    distance: np.ndarray  # the same without signs
    lag: np.ndarray  # hours by which the matched forecasts are late
    matches: np.ndarray  # how many forecasts the observation is matched with
    step: int
    spread: float  # the observations' standard deviation; NaN if they are constant

    def mean(self, part: np.ndarray) -> float:
        """Along the path, so that a peak which is matched with one observation counts in full."""
        return float(np.nansum(part * self.matches) / len(self.path)) if len(self.path) else np.nan

    def weekly(self, part: np.ndarray) -> np.ndarray:
        matches = np.where(self.matches, self.matches, np.nan)
        return weekly(part * matches, self.step) / weekly(matches, self.step)

    @property
    def mean_distance(self) -> float:
        """In standard deviations of the observations."""
        return self.mean(self.distance) / self.spread

    @property
    def irregularity(self) -> float:
        """The standard deviation of the weekly mean difference, over that of the observations."""
        weeks = self.weekly(self.difference)
        weeks = weeks[~np.isnan(weeks)]
        return float(weeks.std(ddof=1)) / self.spread if len(weeks) >= FEWEST_WEEKS else np.nan


def irregularity(forecast: np.ndarray, observed: np.ndarray, step: int = 1) -> float:
    """0 for an error that is the same every week, and 1 if it varies as the observations do.

    NaN with fewer than three weeks of pairs, or with constant observations.
    """
    return warp(forecast, observed, step).irregularity


def warp(forecast: np.ndarray, observed: np.ndarray, step: int = 1) -> Warp:
    """Match in order, at most six hours or one step apart, for the least squared difference."""
    pair = np.array([forecast, observed], np.float64)
    there = np.isfinite(pair[0]) & np.isfinite(pair[1])
    pair[:, ~there] = np.nan
    path = _path(pair, step) if there.any() else np.zeros((0, 2), np.int64)
    ahead, at = path.T
    matches, differences = np.bincount(at, minlength=len(there)), pair[0, ahead] - pair[1, at]
    difference, distance, lag = (
        np.bincount(at, each, len(there)) / np.where(matches, matches, np.nan)
        for each in (differences, np.abs(differences), (ahead - at) * step)
    )
    varies = there.any() and np.ptp(pair[1, there]) > 0
    spread = float(pair[1, there].std()) if varies else np.nan
    return Warp(path, difference, distance, lag, matches, step, spread)


def reach(step: int) -> int:
    """How many steps apart a match may be."""
    return max(REACH_HOURS // step, 1)


def weekly(values: np.ndarray, step: int) -> np.ndarray:
    """The mean of each seven days from the start; NaN with under half the usual count."""
    weeks, there = np.arange(len(values)) * step // WEEK, ~np.isnan(values)
    counts, totals = np.bincount(weeks, there), np.bincount(weeks, np.where(there, values, 0))
    usual = np.median(counts[counts > 0]) if there.any() else 1
    return totals / np.where(counts >= usual / 2, counts, np.nan)


def _path(pair: np.ndarray, step: int) -> np.ndarray:
    """The path crosses a short gap on a straight line, and starts anew after a long one."""
    starts, stops = gaps(pair[0])
    long = (stops - starts) * step > BRIDGED_HOURS
    lowest, highest = np.nanmin(pair), np.nanmax(pair)
    lines = np.array([bridged(each) - lowest for each in pair]) / (highest - lowest or 1)
    # A wall matches only itself, so one call warps every stretch on its own.
    lines[:, cover(starts, stops, pair.shape[1], long) > 0] = _WALL
    window = reach(step) + 1  # the library counts the diagonal
    path = np.array(dtw.warping_path_fast(lines[0], lines[1], window=window))
    return path[~np.isnan(pair[0, path]).any(axis=1)]
