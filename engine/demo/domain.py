"""The example's map: NOAA's Lambert domain, and the sets of sites that sample it.

Values at sites are (hour, site). Weather lives on a coarse periodic lattice, and what the wind
carries lives on the grid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj
from scipy import sparse

CRS = pyproj.CRS(proj="lcc", lat_0=40, lon_0=-97, lat_1=33, lat_2=45, R=6_370_000)
PROJECTION = pyproj.Proj(CRS)
CELL = 24_000.0  # metres
X = -2_508_000 + CELL * (np.arange(221) + 0.5)
Y = -1_716_000 + CELL * (np.arange(133) + 0.5)
SHAPE = (Y.size, X.size)
_EASTING, _NORTHING = np.meshgrid(X, Y)
LON, LAT = PROJECTION(_EASTING, _NORTHING, inverse=True)

LATTICE_SHAPE = (20, 32)
LATTICE_STEP = 200_000.0  # metres


def grid_position(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fractional row and column."""
    x, y = PROJECTION(lon, lat)
    return (y - Y[0]) / CELL, (x - X[0]) / CELL


def _spline_weights(cells: np.ndarray, nodes: int) -> np.ndarray:
    """Cubic B-spline weights (position, node), which leave no trace of the lattice in a map."""
    distance = np.abs(cells[:, None] * CELL / LATTICE_STEP + 1 - np.arange(nodes))
    weights = np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3
    return (weights / 6).astype(np.float32)


def _linear_weights(cells: np.ndarray, size: int) -> np.ndarray:
    return np.maximum(1 - np.abs(cells[:, None] - np.arange(size)), 0).astype(np.float32)


def _combine(along_y: np.ndarray, along_x: np.ndarray) -> sparse.csr_array:
    rows = (
        sparse.csr_array(np.outer(y, x).reshape(1, -1))
        for y, x in zip(along_y, along_x, strict=True)
    )
    return sparse.vstack(list(rows), format="csr")


@dataclass
class Sites:
    lat: np.ndarray
    lon: np.ndarray

    def from_lattice(self, fields: np.ndarray) -> np.ndarray:
        return self._apply(self._lattice_weights, fields)

    def from_grid(self, fields: np.ndarray) -> np.ndarray:
        cells, weights = self._grid_weights
        return self._apply(weights, fields.reshape(*fields.shape[:-2], 1, -1)[..., cells])

    def by_hour(self, profile: tuple[float, ...], hours: np.ndarray) -> np.ndarray:
        """A daily cycle, given at even steps from solar midnight, at these UTC hours."""
        if profile not in self._cycles:
            solar_hour = np.arange(24)[:, None] + self.lon / 15
            steps = np.linspace(0, 24, len(profile), endpoint=False)
            cycle = np.interp(solar_hour, steps, profile, period=24)
            self._cycles[profile] = cycle.astype(np.float32)
        return self._cycles[profile][hours % 24]

    @cached_property
    def _cycles(self) -> dict[tuple[float, ...], np.ndarray]:
        return {}

    @cached_property
    def _lattice_weights(self) -> sparse.csr_array:
        return _combine(*map(_spline_weights, grid_position(self.lat, self.lon), LATTICE_SHAPE))

    @cached_property
    def _grid_weights(self) -> tuple[np.ndarray, sparse.csr_array]:
        weights = _combine(*map(_linear_weights, grid_position(self.lat, self.lon), SHAPE))
        used = np.unique(weights.indices)
        return used, weights[:, used]

    @staticmethod
    def _apply(weights: sparse.csr_array, fields: np.ndarray) -> np.ndarray:
        values = weights @ fields.reshape(-1, weights.shape[1]).T
        return np.ascontiguousarray(values.T).reshape(*fields.shape[:-2], -1)


class Cells(Sites):
    """Every cell of the grid, row by row."""

    def __init__(self) -> None:
        super().__init__(LAT.ravel(), LON.ravel())

    def from_lattice(self, fields: np.ndarray) -> np.ndarray:
        return self.from_grid(lattice_to_grid(fields))

    def from_grid(self, fields: np.ndarray) -> np.ndarray:
        return fields.reshape(*fields.shape[:-2], -1)


class Samples(Sites):
    """Sites for a pattern that has been read at them already."""

    def from_lattice(self, fields: np.ndarray) -> np.ndarray:
        return fields


_ROWS, _COLUMNS = map(_spline_weights, map(np.arange, SHAPE), LATTICE_SHAPE)


def lattice_to_grid(fields: np.ndarray, step: int = 1) -> np.ndarray:
    return _ROWS[::step] @ (fields @ _COLUMNS[::step].T)
