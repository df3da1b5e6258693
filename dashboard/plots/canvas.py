"""A map's projection and extent, with the geography and the grid's cells laid on it."""

from dataclasses import dataclass
from functools import cached_property

import cartopy.crs
import numpy as np
import pandas as pd
import pyproj
import xarray as xr

from trueplume.engine.spatial import geography
from trueplume.engine.spatial.grid import locate

PIXELS = 600  # along a field's longer side: a finer grid is thinned
SMALLEST_SPAN = 160_000  # metres, so that a lone station still has surroundings
SURROUNDINGS = 0.6  # of the extent, drawn on each side for a window of another shape
WIDEST = 3  # a map's width over its height, up to which a tall extent's surroundings fill it

Extent = tuple[float, float, float, float]  # left, bottom, right, top


def thinning(outline: xr.DataArray) -> dict[str, slice]:
    step = -(-max(outline.sizes["y"], outline.sizes["x"]) // PIXELS)
    return dict.fromkeys(("y", "x"), slice(None, None, step))


@dataclass(frozen=True)
class Canvas:
    crs: pyproj.CRS
    extent: Extent
    cells: np.ndarray | None = None  # for each pixel, its cell in the flattened grid, or -1

    @classmethod
    def around(cls, lat: np.ndarray, lon: np.ndarray, margin: float = 0.06) -> "Canvas":
        known = ~np.isnan(lat + lon)
        lat, lon = lat[known], lon[known]
        middle = np.angle(np.exp(1j * np.radians(lon)).mean(), deg=True)
        wide = np.ptp((lon - middle + 180) % 360) > 120 or np.ptp(lat) > 90
        kind = "eqc" if wide else f"laea +lat_0={(lat.min() + lat.max()) / 2:.2f}"
        canvas = cls(pyproj.CRS(f"+proj={kind} +lon_0={middle:.2f} +R=6371000"), (0, 0, 0, 0))
        return cls(canvas.crs, canvas.extent_of(lat, lon, margin))

    @classmethod
    def of(cls, grid: xr.DataArray) -> "Canvas":
        """In the grid's own projection if it has one, and else resampled once."""
        height, width = grid.sizes["y"], grid.sizes["x"]
        if "crs_wkt" in grid.attrs and min(height, width) > 1:
            crs, x, y = pyproj.CRS(grid.attrs["crs_wkt"]), grid["x"].values, grid["y"].values
            if crs.is_projected and all(np.ptp(np.diff(a)) < 0.01 * (a[1] - a[0]) for a in (x, y)):
                dx, dy = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
                extent = (x[0] - dx, y[0] - dy, x[-1] + dx, y[-1] + dy)
                return cls(crs, extent, np.arange(height * width).reshape(height, width))
        canvas = cls.around(grid["latitude"].values, grid["longitude"].values, margin=0)
        left, bottom, right, top = canvas.extent
        size = max(right - left, top - bottom) / min(PIXELS, 4 * max(height, width))
        x, y = canvas.centres(round((top - bottom) / size), round((right - left) / size))
        x, y = np.meshgrid(x, y)
        lon, lat = canvas.transformer.transform(x, y, direction="INVERSE")
        row, column = np.rint(locate(grid, lat, lon))
        cells = np.nan_to_num(row * width + column % width, nan=-1).astype(np.int64)
        return cls(canvas.crs, canvas.extent, cells)

    @cached_property
    def transformer(self) -> pyproj.Transformer:
        return pyproj.Transformer.from_crs(self.crs.geodetic_crs, self.crs, always_xy=True)

    @cached_property
    def projection(self) -> cartopy.crs.Projection:
        projection = cartopy.crs.Projection(self.crs)
        left, bottom, right, top = self._surroundings
        projection.bounds = (left, right, bottom, top)
        return projection

    def project(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Rows of x and y; NaN for what the projection cannot show."""
        points = np.column_stack(self.transformer.transform(lon, lat)).astype(np.float32)
        return np.where(np.isfinite(points), points, np.float32(np.nan))

    def extent_of(self, lat: np.ndarray, lon: np.ndarray, margin: float = 0.06) -> Extent:
        points = self.project(lat, lon).astype(float)
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        short = np.maximum(SMALLEST_SPAN - (high - low).max(), 0) / 2
        return _widened((*(low - short), *(high + short)), margin)

    def centres(self, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
        left, bottom, right, top = self.extent
        x, y = np.linspace(left, right, 2 * columns + 1), np.linspace(bottom, top, 2 * rows + 1)
        return x[1::2], y[1::2]

    def pixels(self, field: np.ndarray) -> np.ndarray:
        return np.append(field.ravel(), np.float32(np.nan))[self.cells]

    @cached_property
    def layers(self) -> dict[str, np.ndarray]:
        """`land` and `lakes` to fill, and the `coast`, `country` and `state` lines."""
        box = self._box(self._surroundings)
        layers = {"land": geography.land(*box), "lakes": geography.lakes(*box)}
        layers |= geography.outlines(*box)
        return {name: self.project(line[:, 1], line[:, 0]) for name, line in layers.items()}

    def towns(self, extent: Extent, count: int = 9) -> pd.DataFrame:
        towns = geography.towns(*self._box(_widened(extent, -0.06)), count)
        x, y = self.project(towns["lat"].to_numpy(), towns["lon"].to_numpy()).T
        # A name near an edge runs inward, so that it is not cut off.
        across = (x - extent[0]) / (extent[2] - extent[0])
        align = np.select([across < 0.15, across > 0.85], ["left", "right"], "center")
        inside = (across > 0) & (across < 1) & (y > extent[1]) & (y < extent[3])
        return pd.DataFrame({"x": x, "y": y, "name": towns["name"], "align": align})[inside]

    @property
    def _surroundings(self) -> Extent:
        left, bottom, right, top = _widened(self.extent, SURROUNDINGS)
        short = max(WIDEST * (self.extent[3] - self.extent[1]) - (right - left), 0) / 2
        return left - short, bottom, right + short, top

    def _box(self, extent: Extent) -> geography.Box:
        left, bottom, right, top = extent
        x, y = np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41))
        lon, lat = self.transformer.transform(x, y, direction="INVERSE")
        middle, shown = lon[20, 20], np.isfinite(lon + lat)
        east = np.clip((lon[shown] - middle + 180) % 360 - 180, -179.9, 179.9)
        south, north = np.clip([lat[shown].min(), lat[shown].max()], -89, 89)
        return middle + east.min(), south, middle + east.max(), north


def _widened(extent: Extent, part: float) -> Extent:
    left, bottom, right, top = extent
    across, up = (right - left) * part, (top - bottom) * part
    if part > 0:
        across = up = (across + up) / 2
    return left - across, bottom - up, right + across, top + up
