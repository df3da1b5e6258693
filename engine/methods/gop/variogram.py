"""Empirical variograms, from sums that add up over days and serve any regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trueplume.engine.kernels import kernel
from trueplume.engine.kernels.lanes import WIDTH, load, present, splat, store, where, widen
from trueplume.engine.spatial import sphere

MOST_STATIONS = 2000  # two million pairs a day; of a larger network, an even choice is paired
_USUAL_SHARE = 0.9  # of the pairs lie within the default distance


@dataclass(frozen=True)
class Pairs:
    """Pairs of stations, sorted into bins of direction and distance."""

    first: np.ndarray
    second: np.ndarray
    edges: np.ndarray  # where each place of the flattened (sector, bin) table begins among them
    directions: np.ndarray  # the middle of each sector, in degrees from north
    distances: np.ndarray  # the middle of each bin, in km
    farthest: float

    @classmethod
    def of(cls, stations: pd.DataFrame, farthest: float, bins: int, sectors: int) -> "Pairs":
        """With `farthest` at 0, the bins reach as far as suits the network."""
        positions = stations[["lat", "lon"]].to_numpy(float).T
        located = np.flatnonzero(np.isfinite(positions).all(axis=0))
        count = min(len(located), MOST_STATIONS)
        located = located[np.arange(count) * len(located) // max(count, 1)]
        start, end = positions[:, located, None], positions[:, None, located]
        once = np.tri(count, k=-1, dtype=bool)
        first, second = (located[each] for each in np.nonzero(once))
        apart = sphere.distance(start, end)[once].round(2)  # no position is better than 10 m
        if not farthest:
            usual = np.quantile(apart, _USUAL_SHARE) if len(apart) else 0
            farthest = bins * (np.floor(10 * usual / bins) + 1) / 10  # bins of whole 100 m
        place = (apart * bins / farthest).astype(np.int64)
        near = np.flatnonzero(place < bins)
        if sectors > 1:
            # Meridians converge, so the bearings from the two ends differ: take their mean.
            both = (sphere.bearing(start, end)[once], sphere.bearing(end, start)[once])
            doubled = np.angle(np.exp(2j * np.radians(both)).sum(axis=0))
            place += bins * (np.rint(doubled / (2 * np.pi) * sectors).astype(np.int64) % sectors)
        order = near[np.argsort(place[near].astype(np.uint16), stable=True)]
        directions = np.arange(sectors) * 180 / sectors
        distances = (np.arange(bins) + 0.5) * farthest / bins
        edges = np.searchsorted(place[order], np.arange(sectors * bins + 1))
        return cls(first[order], second[order], edges, directions, distances, farthest)

    def sums(self, forecast: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Of (day, station) values, where the error is known: (day, 4, sector, bin).

        With Δ the difference within a pair, the four are its count, Δerror², Δerror·Δforecast and
        Δforecast².
        """
        days, stations = error.shape
        padding = ((0, 0), (0, -days % WIDTH), (0, 0))
        values = np.pad(np.array([error, forecast], np.float32), padding, constant_values=np.nan)
        values = np.ascontiguousarray(values.reshape(2, -1, WIDTH, stations).transpose(1, 3, 0, 2))
        sums = np.empty((len(values), len(self.edges) - 1, 4, WIDTH))
        for block, found in zip(values, sums, strict=True):
            _add_pairs(block, self.first, self.second, self.edges, found)
        return sums.transpose(0, 3, 2, 1).reshape(-1, 4, len(self.directions), len(self.distances))[
            :days
        ]


def residual_squares(sums: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Σ(e_a − e_b)², where e is left by a regression of observed on forecast with that slope."""
    tilt = (slope - 1)[:, None, None]
    return np.maximum(sums[:, 1] - 2 * tilt * sums[:, 2] + tilt**2 * sums[:, 3], 0)


def semivariance(squares: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return squares / np.where(pairs > 0, 2 * pairs, np.nan)


@kernel
def _add_pairs(
    values: np.ndarray, first: np.ndarray, second: np.ndarray, edges: np.ndarray, sums: np.ndarray
) -> None:
    """From (station, 2, day) errors and forecasts to (place, 4, day) sums, a day in each lane."""
    zero, one = splat(0), splat(1)
    for place in range(len(sums)):
        count = errors = mixed = forecasts = widen(zero)
        for pair in range(edges[place], edges[place + 1]):
            a, b = 2 * WIDTH * first[pair], 2 * WIDTH * second[pair]
            gap = load(values, a) - load(values, b)
            both = present(gap)
            error = widen(where(both, gap, zero))
            forecast = widen(where(both, load(values, a + WIDTH) - load(values, b + WIDTH), zero))
            count += widen(where(both, one, zero))
            errors += error * error
            mixed += error * forecast
            forecasts += forecast * forecast
        for position, total in enumerate((count, errors, mixed, forecasts)):
            store(sums, (4 * place + position) * WIDTH, total)
