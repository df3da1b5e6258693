"""From a grid to points: where they fall, and the value there."""

import threading
import zlib
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyproj
import xarray as xr
from cachetools import LRUCache, cached
from numpy.typing import ArrayLike

from trueplume.engine.schema.variables import variable_of
from trueplume.engine.spatial.sphere import unit_vectors

Gridded = xr.DataArray | xr.Dataset
Indices = tuple[np.ndarray, np.ndarray]
Locator = Callable[[np.ndarray, np.ndarray], Indices]

_EDGE = 1e-3  # of a cell: rounding must not push a point on the edge off the grid
_NEWTON_STEPS = 8


def interpolate(grid: xr.DataArray, stations: pd.DataFrame) -> xr.DataArray:
    """One cycle's bilinear values at stations, as (station, cycle, lead[, member]).

    A station outside the outermost cell centres, or without a position, gets NaN. A missing
    corner is left out, and the other three share its weight.
    """
    grid = grid.transpose("lead", ..., "y", "x")
    row, column = locate(grid, stations["lat"], stations["lon"])
    rows, columns, weights = _corners(row, column, grid.sizes["y"], grid.sizes["x"])
    corners = grid.values[..., rows, columns].astype(np.float64)
    if variable_of(grid).circular:
        angle = np.radians(corners)
        east, north = _weighted(np.sin(angle), weights), _weighted(np.cos(angle), weights)
        values = np.degrees(np.arctan2(east, north)).round(4) % 360
    else:
        values = _weighted(corners, weights)
    return xr.DataArray(
        np.moveaxis(values, -1, 0)[:, None].astype(np.float32, order="C"),
        dims=("station", "cycle", *grid.dims[:-2]),
        coords={
            "station": stations.index.to_numpy(object),
            "cycle": grid["cycle"].values.reshape(1),
            **{dim: grid[dim].values for dim in grid.dims[:-2]},
        },
        name=grid.name,
        attrs={key: grid.attrs[key] for key in ("units", "period") if key in grid.attrs},
    )


def locate(grid: Gridded, lat: ArrayLike, lon: ArrayLike) -> Indices:
    """The fractional row and column of each point, or NaN outside the grid.

    On a grid that circles the globe, a column past the last lies between it and the first.
    """
    lat, lon = np.broadcast_arrays(np.asarray(lat, float), np.asarray(lon, float))
    row, column = np.full(lat.shape, np.nan), np.full(lat.shape, np.nan)
    known = (abs(lat) <= 90) & np.isfinite(lon)
    row[known], column[known] = _locator(grid)(lat[known], lon[known])
    outside = np.isnan(row + column)
    return np.where(outside, np.nan, row), np.where(outside, np.nan, column)


def _corners(
    row: np.ndarray, column: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and weights of the four cells around each point."""
    down, across = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])[..., None]
    rows = np.minimum(np.nan_to_num(row).astype(int) + down, height - 1)
    columns = (np.nan_to_num(column).astype(int) + across) % width
    weights = (1 - abs(down - row % 1)) * (1 - abs(across - column % 1))
    return rows, columns, np.nan_to_num(weights)


def _weighted(corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    present = np.isfinite(corners)
    total = (weights * present).sum(-2)
    weighted = (np.where(present, corners, 0) * weights).sum(-2)
    return weighted / np.where(total > 1e-6, total, np.nan)


def _has_axes(grid: Gridded) -> bool:
    return "crs_wkt" in grid.attrs and {"x", "y"} <= set(grid.coords)


def _geometry(grid: Gridded) -> tuple:
    """What tells one grid from another, whatever its cycle or variable."""
    names = ("y", "x") if _has_axes(grid) else ("latitude", "longitude")
    sums = [zlib.crc32(np.ascontiguousarray(grid[name].values).data) for name in names]
    return grid.attrs.get("crs_wkt"), grid.sizes["y"], grid.sizes["x"], *sums


@cached(LRUCache(maxsize=4), key=_geometry, lock=threading.Lock())
def _locator(grid: Gridded) -> Locator:
    if not _has_axes(grid):
        return _Mesh(*(grid[name].transpose("y", "x").values for name in ("latitude", "longitude")))
    crs, y, x = pyproj.CRS(grid.attrs["crs_wkt"]), grid["y"].values, grid["x"].values
    if crs.is_geographic:
        if len(x) > 2 and 0 < x[0] + 360 - x[-1] < 1.5 * np.diff(x).max():
            x = np.append(x, x[0] + 360)
        west = (x[0] + x[-1]) / 2 - 180
        return lambda lat, lon: (_index(y, lat), _index(x, (lon - west) % 360 + west))

    # On the model's own sphere: models take positions on Earth as they are, with no datum shift.
    transformer = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)

    def project(lat: np.ndarray, lon: np.ndarray) -> Indices:
        east, north = transformer.transform(lon, lat)
        return _index(y, north), _index(x, east)

    return project


def _index(axis: np.ndarray, values: np.ndarray) -> np.ndarray:
    margin = _EDGE * (np.diff(axis).min() if len(axis) > 1 else 1)
    inside = (values >= axis[0] - margin) & (values <= axis[-1] + margin)
    return np.where(inside, np.interp(values, axis, np.arange(len(axis))), np.nan)


class _Mesh:
    """Locates points on a grid known only by the positions of its cells.

    It starts at the nearest cell and inverts the bilinear map by Newton's method. Positions are
    unit vectors, so the date line and the poles are like anywhere else.
    """

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        from scipy.spatial import KDTree  # slow to import, and most grids have axes

        nodes = unit_vectors(lat, lon, np.float64)
        steps = [np.linalg.norm(np.diff(nodes, axis=axis), axis=0) for axis in (1, 2)]
        self.reach = sum(np.nanmax(step, initial=1e-6) for step in steps)
        seam = np.linalg.norm(nodes[..., 0] - nodes[..., -1], axis=0)
        if lat.shape[1] > 3 and (seam > 1e-9).any() and (seam < 1.5 * steps[1][:, -1] + 1e-9).all():
            nodes = np.concatenate([nodes, nodes[..., :1]], axis=2)
        self.height, self.width = nodes.shape[1:]
        self.nodes = nodes.reshape(3, -1)
        self.known = np.flatnonzero(np.isfinite(self.nodes).all(0))
        self.tree = KDTree(self.nodes.T[self.known], balanced_tree=False)
        self.wraps = self.width > lat.shape[1]

    def __call__(self, lat: np.ndarray, lon: np.ndarray) -> Indices:
        points = unit_vectors(lat, lon, np.float64)
        distance, nearest = self.tree.query(points.T, distance_upper_bound=self.reach)
        moving = np.flatnonzero(np.isfinite(distance))
        place = np.full((2, len(lat)), np.nan)
        place[:, moving] = np.divmod(self.known[nearest[moving]], self.width)
        last = np.array([[self.height - 1], [self.width - 1]])
        if not last.all():  # no cells, only their centres
            place[:, distance > 1e-6] = np.nan
            return place[0], place[1]

        for _ in range(_NEWTON_STEPS):
            step = self._step(place[:, moving], points[:, moving], last)
            place[:, moving] += step
            if self.wraps:
                place[1, moving] %= self.width - 1
            moving = moving[np.isfinite(step).all(0) & (abs(step).max(0) > 1e-3)]
        place[:, moving] = np.nan
        inside = (place >= -_EDGE) & (place <= last + _EDGE)
        place = np.where(inside, place.clip(0, last), np.nan)
        return place[0], place[1]

    def _step(self, place: np.ndarray, points: np.ndarray, last: np.ndarray) -> np.ndarray:
        cell = place.clip(0, last - 1).astype(int)
        down, across = place - cell
        first = cell[0] * self.width + cell[1]
        a, b, c, d = (self.nodes.take(first + k, 1) for k in (0, 1, self.width, self.width + 1))
        twist = a - b - c + d
        by_row, by_column = c - a + across * twist, b - a + down * twist
        here = a + across * (b - a) + down * by_row
        # Cramer's rule for the step that puts `here` on the ray through the point.
        normal = np.cross(points, here, axis=0)
        area = (points * np.cross(by_row, by_column, axis=0)).sum(0)
        step = np.array([-(normal * by_column).sum(0), (normal * by_row).sum(0)])
        return step / np.where(area == 0, np.nan, area)
