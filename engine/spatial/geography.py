"""Outlines and town names for a map, from the bundled Natural Earth data.

A box is west, south, east and north in degrees. One across the date line has east > 180, and the
results then run on past 180. Lines come as (n, 2) longitudes and latitudes, with NaN rows between.
"""

from functools import cache
from importlib.resources import files
from math import cos, floor, radians

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

_STEPS_ACROSS = 1200  # detail finer than this part of the box's width is dropped
_SMALLEST_SHAPE = 5  # in such steps: smaller islands and lakes would be specks
_MAP_PIXELS, _LETTER_PIXELS, _LINE_PIXELS = 600, 7, 20

Box = tuple[float, float, float, float]


def outlines(west: float, south: float, east: float, north: float) -> dict[str, np.ndarray]:
    """Coasts with lake shores, country borders, and state or province borders."""
    layers = {"coast": ("land", "lakes"), "country": ("countries",), "state": ("provinces",)}
    box = (west, south, east, north)
    return {key: _cut(names, box, filled=False) for key, names in layers.items()}


def land(west: float, south: float, east: float, north: float) -> np.ndarray:
    """Closed rings to fill. They have no holes: paint `lakes` over them."""
    return _cut(("land",), (west, south, east, north), filled=True)


def lakes(west: float, south: float, east: float, north: float) -> np.ndarray:
    """Closed rings of the large lakes."""
    return _cut(("lakes",), (west, south, east, north), filled=True)


def gazetteer() -> pd.DataFrame:
    """Every town's name, lat, lon and metropolitan population, the most important first."""
    return _read("towns").to_pandas()


def towns(west: float, south: float, east: float, north: float, count: int) -> pd.DataFrame:
    """Up to `count` towns, the most important first, whose labels keep clear of each other."""
    known = gazetteer()
    known["lon"] -= 360 * np.floor((known["lon"] - west) / 360)
    inside = known[(known["lon"] <= east) & known["lat"].between(south, north)]

    pixels_per_degree = _MAP_PIXELS / max(east - west, 1e-6)
    x = inside["lon"].to_numpy() * pixels_per_degree
    y = inside["lat"].to_numpy() * pixels_per_degree / cos(radians((south + north) / 2))
    width = (inside["name"].str.len().to_numpy() + 2) * _LETTER_PIXELS
    free = np.ones(len(inside), bool)
    chosen: list[int] = []
    while free.any() and len(chosen) < count:
        best = int(free.argmax())
        chosen.append(best)
        # The longer label's width, so that labels may lie left, right or centred.
        beside = np.abs(x - x[best]) > np.maximum(width, width[best])
        free &= beside | (np.abs(y - y[best]) > _LINE_PIXELS)
    return inside.iloc[chosen][["name", "lat", "lon"]].reset_index(drop=True)


def _cut(names: tuple[str, ...], box: Box, *, filled: bool) -> np.ndarray:
    west, south, east, north = box
    step = (east - west) / _STEPS_ACROSS
    # The land's rings are closed along the date line and the pole, which are no coasts.
    inset = 0 if filled else 0.001
    pieces = []
    for turn in range(floor((west + 180) / 360), floor((east + 180) / 360) + 1):
        shift = 360 * turn
        left, right = max(west - shift, inset - 180), min(east - shift, 180 - inset)
        window = (left, max(south, inset - 90), right, north)
        for name in names:
            for part in _clipped(name, window, step, filled=filled):
                pieces += [
                    np.add(shapely.get_coordinates(part), (shift, 0)),
                    np.full((1, 2), np.nan),
                ]
    return np.concatenate(pieces[:-1]) if pieces else np.empty((0, 2))


def _clipped(name: str, window: Box, step: float, *, filled: bool) -> np.ndarray:
    west, south, east, north = window
    if west >= east or south >= north:
        return np.empty(0, object)
    lines = _lines(name)
    left, bottom, right, top = shapely.bounds(lines).T
    in_view = (left < east) & (right > west) & (bottom < north) & (top > south)
    speck = shapely.is_closed(lines) & (
        np.hypot(right - left, top - bottom) < _SMALLEST_SHAPE * step
    )
    shapes = lines[in_view & ~speck]
    if filled:
        points, ring = shapely.get_coordinates(shapes, return_index=True)
        shapes = (
            shapely.polygons(shapely.linearrings(points, indices=ring)) if ring.size else shapes
        )
    clipped = shapely.get_parts(shapely.clip_by_rect(shapes, *window))
    parts = shapely.get_parts(shapely.simplify(clipped, step, preserve_topology=False))
    parts = parts[~shapely.is_empty(parts)]
    return shapely.get_exterior_ring(parts) if filled else parts


@cache
def _lines(name: str) -> np.ndarray:
    table = _read(name)
    points = np.column_stack([table["lon"].to_numpy(), table["lat"].to_numpy()])
    step = float(table.schema.metadata[b"step"])
    return shapely.linestrings(points * step, indices=table["line"].to_numpy())


def _read(name: str) -> pa.Table:
    return pq.ParquetFile(files("trueplume.assets") / f"{name}.parquet").read()
