"""Where a GRIB field's cells are."""

import threading
from dataclasses import replace

import numpy as np
import xarray as xr
from cachetools import LRUCache, cached

from trueplume.engine.readers import limits
from trueplume.engine.readers.cf import Field
from trueplume.engine.readers.cf_space import Space, projected, space_of
from trueplume.engine.readers.grib.messages import Keys
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.errors import TrueplumeError

_NO_SIZE = (None, 2**31 - 1, 2**16 - 1)


def _identity(keys: Keys, hints: Hints) -> tuple:
    return keys.get("md5GridSection", str), tuple(hints.region or ())


@cached(LRUCache(maxsize=4), key=_identity, lock=threading.Lock())
def space_for(keys: Keys, hints: Hints) -> Space:
    """Cached, as a run's many files have one grid, which takes a second to work out."""
    kind, rows, columns = keys.get("gridType", str), keys.get("Nj"), keys.get("Ni")
    if rows in _NO_SIZE or columns in _NO_SIZE:
        raise TrueplumeError(
            f"The grid is of the type {kind}, which has no rows and columns. Order the data on a "
            "regular grid of latitude and longitude."
        )
    if rows * columns != keys.get("numberOfDataPoints"):
        raise ValueError("the grid's sizes disagree")
    limits.check_cells({"rows": rows, "columns": columns, "bytes of position": 16})

    if projection := _projection(keys, kind):
        first = (
            keys["latitudeOfFirstGridPointInDegrees"],
            keys["longitudeOfFirstGridPointInDegrees"],
        )
        dy, dx = (keys[f"D{axis}InMetres"] for axis in ("ji" if kind == "mercator" else "yx"))
        y = np.arange(rows) * (dy if keys.get("jScansPositively") else -dy)
        x = np.arange(columns) * (-dx if keys.get("iScansNegatively") else dx)
        file = projected(projection, first, y, x)
    else:
        lat, lon = keys.array("latitudes"), keys.array("longitudes")
        if kind in ("regular_ll", "regular_gg"):
            file = xr.Dataset(coords={"lat": ("y", lat[:, 0]), "lon": ("x", lon[0])})
        else:
            file = xr.Dataset(coords={"lat": (("y", "x"), lat), "lon": (("y", "x"), lon)})
    blank = np.broadcast_to(np.nan, (rows, columns))
    space = space_of(Field(file, xr.DataArray(blank, dims=("y", "x"), name="The field")))
    if not space.axes and not keys.get("jScansPositively"):  # winds need y to run northward
        flipped = {name: getattr(space, name)[::-1] for name in ("latitude", "longitude", "rows")}
        space = replace(space, **flipped)
    return space.cropped(hints)


def _projection(keys: Keys, kind: str) -> dict | None:
    """PROJ's parameters."""
    if kind == "lambert":
        parallels = {"lat_1": keys["Latin1InDegrees"], "lat_2": keys["Latin2InDegrees"]}
        centre = {"lat_0": keys["Latin1InDegrees"], "lon_0": keys["LoVInDegrees"]}
        projection: dict = {"proj": "lcc", **parallels, **centre}
    elif kind == "polar_stereographic":
        sign = -1 if keys.get("projectionCentreFlag") & 128 else 1
        centre = {"lat_0": 90 * sign, "lon_0": keys["orientationOfTheGridInDegrees"]}
        projection = {"proj": "stere", "lat_ts": abs(keys["LaDInDegrees"]) * sign, **centre}
    elif kind == "mercator":
        west = keys["longitudeOfFirstGridPointInDegrees"]
        span = (keys["longitudeOfLastGridPointInDegrees"] - west) % 360
        middle = west + span / 2 - 180 * keys.get("iScansNegatively")
        projection = {"proj": "merc", "lat_ts": keys["LaDInDegrees"], "lon_0": middle}
    else:
        return None
    projection["lon_0"] = (projection["lon_0"] + 180) % 360 - 180
    if keys.get("earthIsOblate"):
        return projection | {
            "a": keys["earthMajorAxisInMetres"],
            "b": keys["earthMinorAxisInMetres"],
        }
    return projection | {"R": keys["radius"]}
