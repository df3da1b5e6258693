"""Where the cells of a grid are."""

import json
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import ceil

import numpy as np
import pyproj
import xarray as xr

from trueplume.engine.readers import limits, winds
from trueplume.engine.readers.cf import Field, attribute
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema import units
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.grid import locate

_METRES = {"m": 1, "km": 1000, "kilometer": 1000, "kilometers": 1000, "kilometre": 1000}
_WGS84 = 4326
_MARGIN = 2  # cells around a region


@dataclass(eq=False)
class Space:
    dims: tuple[str, str]  # the file's names for y and x
    latitude: np.ndarray
    longitude: np.ndarray
    rows: np.ndarray  # the file's, in order
    columns: np.ndarray
    axes: dict[str, np.ndarray] = field(default_factory=dict)
    attrs: dict[str, str] = field(default_factory=dict)

    @classmethod
    def as_filed(cls, dims: tuple, latitude: np.ndarray, longitude: np.ndarray) -> "Space":
        rows, columns = map(np.arange, latitude.shape)
        return cls(dims, latitude, longitude, rows, columns)

    @cached_property
    def frame(self) -> xr.Dataset:
        """The coordinates, for cycles to share and not each to copy."""
        place = {"latitude": self.latitude, "longitude": self.longitude}
        coords = {name: (("y", "x"), values) for name, values in place.items()}
        return xr.Dataset(coords=coords | self.axes, attrs=self.attrs)

    @cached_property
    def bearing(self) -> np.ndarray:
        return winds.bearing(self.latitude, self.longitude)

    def cropped(self, hints: Hints) -> "Space":
        """The rows and columns that cover the region, if there is one."""
        if hints.region is None:
            return self
        west, south, east, north = hints.region
        width = (east - west) % 360 or 360
        # A small region may hold no cell's centre.
        lat, lon = np.meshgrid(np.linspace(south, north, 9), np.linspace(west, west + width, 9))
        between = np.reshape(locate(self.frame, lat, lon), (2, -1))
        inside = np.nonzero(hints.within(self.latitude, self.longitude))
        cells = np.hstack([inside, between[:, np.isfinite(between[0])]])
        if not cells.size:
            raise TrueplumeError(
                f"The grid lies outside --region {west:g},{south:g},{east:g},{north:g} (west, "
                f"south, east, north). It spans latitudes {np.nanmin(self.latitude):.1f} to "
                f"{np.nanmax(self.latitude):.1f} and longitudes {np.nanmin(self.longitude):.1f} to "
                f"{np.nanmax(self.longitude):.1f}."
            )
        y, x = (slice(max(int(i.min()) - _MARGIN, 0), ceil(i.max()) + _MARGIN + 1) for i in cells)
        if cells[1].max() > len(self.columns) - 1:  # in the seam of a global grid
            x = slice(None)
        axes = {"y": self.axes["y"][y], "x": self.axes["x"][x]} if self.axes else {}
        latitude, longitude = self.latitude[y, x].copy(), self.longitude[y, x].copy()
        return Space(
            self.dims, latitude, longitude, self.rows[y], self.columns[x], axes, self.attrs
        )


def projected(
    projection: dict, first: tuple[float, float], y: np.ndarray, x: np.ndarray
) -> xr.Dataset:
    """CF's account of a grid with PROJ's parameters, in metres from a latitude and longitude."""
    try:
        crs = pyproj.CRS(projection)
        east, north = pyproj.Proj(crs)(first[1], first[0], errcheck=True)
    except pyproj.exceptions.ProjError as error:
        raise TrueplumeError(f"The grid's projection is impossible ({error}).") from error
    mapping = ((), 0, {"crs_wkt": crs.to_wkt()})
    return xr.Dataset({"crs": mapping}, {"y": north + y, "x": east + x})


def points_in(file: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray] | None:
    """A latitude and a longitude that lie along one dimension, or along none."""
    for dims in [*([dim] for dim in file.dims), []]:
        lat, lon = _positions(Field(file, xr.DataArray(np.empty([0] * len(dims)), dims=dims)))
        if lat is not None and lon is not None and list(lat.dims) == list(lon.dims) == dims:
            return lat, lon
    return None


def degrees_of(lat: xr.DataArray, lon: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    """Of points, which may lack them."""
    north, east = (axis.values.astype(np.float64).ravel() for axis in (lat, lon))
    if (abs(north) > 90).any() or (abs(east) > 360).any():
        raise TrueplumeError(f"{lat.name!r} and {lon.name!r} are not latitudes and longitudes.")
    return north, np.where(east > 180, east - 360, east)


def _positions(data: Field) -> tuple[xr.DataArray | None, xr.DataArray | None]:
    return (
        data.find("latitude", "latitude lat xlat nav_lat", lambda a: _is_degrees(a, "n")),
        data.find("longitude", "longitude lon xlong nav_lon", lambda a: _is_degrees(a, "e")),
    )


def space_of(data: Field) -> Space:
    lat, lon = _positions(data)
    y = data.find("projection_y_coordinate", "y rlat", lambda a: _is_axis(a, "Y", "grid_latitude"))
    x = data.find("projection_x_coordinate", "x rlon", lambda a: _is_axis(a, "X", "grid_longitude"))
    if lat is not None and lon is not None and _spans_plane(lat, lon):
        return _regular(lat, lon)

    stated = None
    if lat is not None and lon is not None and lat.ndim == 2 and set(lat.dims) == set(lon.dims):
        dims = (*y.dims, *x.dims) if y is not None and x is not None else ()
        stated = _curvilinear(lat, lon, dims if set(dims) == set(lat.dims) else lat.dims)
    if y is not None and x is not None and _spans_plane(y, x):
        try:
            mapped = _mapped(data, y, x, stated)
        except (pyproj.exceptions.ProjError, KeyError, ValueError) as error:
            if stated is None:
                raise TrueplumeError(
                    f"The grid mapping of {data.data.name} is incomplete or unknown ({error}). "
                    "Correct it, or add 2-D latitude and longitude."
                ) from error
        else:
            stated = mapped or stated
    if stated is None:
        raise TrueplumeError(
            f"{data.data.name} is not on a CF grid: it needs latitude and longitude (an axis each, "
            "or both 2-D), or x and y in m or km with a grid_mapping."
        )
    return stated


def _is_degrees(axis: xr.DataArray, direction: str) -> bool:
    unit = attribute(axis, "units").lower()
    return unit.startswith("degree") and unit.lstrip("degrs").lstrip("_")[:1] == direction


def _is_axis(axis: xr.DataArray, letter: str, standard_name: str) -> bool:
    return attribute(axis, "axis") == letter or attribute(axis, "standard_name") == standard_name


def _spans_plane(y: xr.DataArray, x: xr.DataArray) -> bool:
    if not (y.ndim == x.ndim == 1 and y.dims != x.dims):
        return False
    limits.check_cells({"rows": y.size, "columns": x.size, "bytes of position": 16})
    return True


def _values(axis: xr.DataArray, low: float = -np.inf, high: float = np.inf) -> np.ndarray:
    values = axis.values.astype(np.float64)
    gaps = np.isnan(values)
    if not values.size or gaps.all() or (axis.ndim == 1 and gaps.any()):
        raise TrueplumeError(f"The coordinate {axis.name!r} has missing values.")
    if ((values < low) | (values > high)).any():
        raise TrueplumeError(f"The coordinate {axis.name!r} is not within {low} to {high} degrees.")
    return values


def _wrapped(longitude: np.ndarray) -> np.ndarray:
    return longitude - 360 * np.floor((longitude + 180) / 360)


def _regular(lat: xr.DataArray, lon: xr.DataArray) -> Space:
    y, rows = np.unique(_values(lat, -90.001, 90.001), return_index=True)
    x, columns = np.unique(_wrapped(_values(lon, -360, 720)).round(9), return_index=True)
    gaps = np.diff(x, prepend=x[-1] - 360)
    if gaps.max() > 1.5 * gaps[0]:  # the grid's outside is elsewhere than at the date line
        start = int(gaps.argmax())
        x, columns = np.append(x[start:], x[:start] + 360), np.roll(columns, -start)
    longitude, latitude = np.meshgrid(_wrapped(x), y)
    dims = (str(lat.dims[0]), str(lon.dims[0]))
    wkt = pyproj.CRS(_WGS84).to_wkt()
    return Space(dims, latitude, longitude, rows, columns, {"y": y, "x": x}, {"crs_wkt": wkt})


def _curvilinear(lat: xr.DataArray, lon: xr.DataArray, dims: tuple) -> Space:
    limits.check_cells({"cells": lat.size, "bytes of position": 16})
    latitude = _values(lat.compute().transpose(*dims), -90.001, 90.001)
    longitude = _wrapped(_values(lon.compute().transpose(*dims), -360, 720))
    return Space.as_filed(dims, latitude, longitude)


def _mapped(data: Field, y: xr.DataArray, x: xr.DataArray, stated: Space | None) -> Space | None:
    """The grid that a grid mapping describes, unless the file's own positions contradict it."""
    held = [key for key, each in data.file.variables.items() if "grid_mapping_name" in each.attrs]
    name = (
        attribute(data.data, "grid_mapping").split(":")[0]
        or (held if len(held) == 1 else ["crs"])[0]
    )
    if name not in data.file:
        return None
    mapping = {key: np.asarray(value).tolist() for key, value in data.file[name].attrs.items()}
    scale = _METRES.get(units.spelling(attribute(x, "units") or "m").lower())
    for key in {"false_easting", "false_northing"} & set(mapping):  # CF has them in x's unit
        mapping[key] = float(mapping[key]) * (scale or 1)
    crs = _crs(json.dumps(mapping, default=str))
    dims = (str(y.dims[0]), str(x.dims[0]))
    if crs.is_geographic and not crs.is_derived:
        return _regular(y, x)
    if crs.is_geographic:  # a rotated pole
        return stated or Space.as_filed(dims, *_unproject(crs, _values(y), _values(x)))
    if scale is None:
        return None

    ys, rows = np.unique(_values(y) * scale, return_index=True)
    xs, columns = np.unique(_values(x) * scale, return_index=True)
    metres = crs.axis_info[0].unit_conversion_factor
    if stated is None:
        latitude, longitude = _unproject(crs, ys / metres, xs / metres)
    else:
        latitude, longitude = (a[rows][:, columns] for a in (stated.latitude, stated.longitude))
        corners = np.ix_([0, -1], [0, -1])
        lat, lon = _unproject(crs, ys[[0, -1]] / metres, xs[[0, -1]] / metres)
        if (np.hypot(lat - latitude[corners], _wrapped(lon - longitude[corners])) > 0.005).any():
            return None
    if metres != 1:
        return Space(dims, latitude, longitude, rows, columns)
    axes = {"y": ys, "x": xs}
    return Space(dims, latitude, longitude, rows, columns, axes, {"crs_wkt": crs.to_wkt()})


@lru_cache(maxsize=8)
def _crs(mapping: str) -> pyproj.CRS:
    """Cached, as PROJ can search its database for a third of a second."""
    return pyproj.CRS.from_cf(json.loads(mapping))


def _unproject(crs: pyproj.CRS, y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # On the model's own sphere: models take positions on Earth as they are, with no datum shift.
    globe = crs.source_crs or crs.geodetic_crs
    transformer = pyproj.Transformer.from_crs(crs, globe, always_xy=True)
    lon, lat = transformer.transform(*np.meshgrid(x, y))
    on_earth = np.isfinite(lat)
    return np.where(on_earth, lat, np.nan), _wrapped(np.where(on_earth, lon, np.nan))
