"""Wind arrows, fires and smoke plumes, to lay on a map.

Each layer is rows of x and y on the canvas, with NaN between its lines or rings.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots.canvas import Canvas, Extent

ARROWS = 18  # across the extent
FULL_SPEED = 8  # m/s, at which an arrow fills its place
FIRE_PLACES = 250  # across the extent: detections any closer are drawn as one
PLUMES = {"light": 0.1, "medium": 0.17, "heavy": 0.26}  # opacity
OUTLINES = {"light": (1, "dotted"), "medium": (1.3, "dashed"), "heavy": (2, "solid")}
SMOKE, FLAME, FLAME_EDGE = "#6B625B", "#FF5A1F", "#240700"
LARGE = 9  # pixels across a monitor
_NOTHING = np.zeros((0, 2), np.float32)
_BREAK = np.full((1, 2), np.nan)

Shapes = Mapping[str, np.ndarray]


def arrows(canvas: Canvas, extent: Extent, wind: xr.Dataset | None) -> np.ndarray:
    """Of one time of `scenes.wind`. They fly with the wind, and grow with its speed."""
    if wind is None:
        return _NOTHING
    lat, lon, speed = (wind[name].values for name in ("lat", "lon", "speed"))
    towards = np.radians(wind["direction"].values + 180)
    start = canvas.project(lat, lon).astype(float)
    east = 0.05 * np.sin(towards) / np.cos(np.radians(lat))
    along = canvas.project(lat + 0.05 * np.cos(towards), lon + east) - start
    room = max(extent[2] - extent[0], extent[3] - extent[1]) / ARROWS
    some = _thinned(start + 0 * along + 0 * speed[:, None], room)
    heading = (along[some] @ [1, 1j]) / np.hypot(*along[some].T)
    shaft = heading * room * 0.8 * np.clip(speed[some] / FULL_SPEED, 0.35, 1)
    tip, barb = start[some] @ [1, 1j] + shaft / 2, -heading * room * 0.16
    gap, turn = np.full(len(tip), np.nan + 1j * np.nan), np.exp(0.45j)
    line = np.column_stack([tip - shaft, tip, gap, tip + barb * turn, tip, tip + barb / turn, gap])
    return np.column_stack([line.real.ravel(), line.imag.ravel()]).astype(np.float32)


def flames(canvas: Canvas, extent: Extent, fires: pd.DataFrame) -> np.ndarray:
    if fires.empty:
        return _NOTHING
    points = canvas.project(fires["lat"].to_numpy(), fires["lon"].to_numpy())
    return points[_thinned(points, (extent[2] - extent[0]) / FIRE_PLACES)]


def smoke(canvas: Canvas, plumes: pd.DataFrame) -> dict[str, np.ndarray]:
    """The outlines of each density. One that is not known is drawn as light."""
    found, densities = {}, plumes["density"].replace("unknown", "light")
    for density in PLUMES:
        parts = shapely.get_parts(plumes["geometry"][densities == density].to_numpy())
        rings = map(shapely.get_coordinates, shapely.get_exterior_ring(parts))
        line = np.concatenate([_NOTHING, *(each for ring in rings for each in (ring, _BREAK))])
        found[density] = canvas.project(line[:, 1], line[:, 0]) if len(line) else _NOTHING
    return found


def shapes(
    canvas: Canvas,
    extent: Extent,
    fires: pd.DataFrame,
    plumes: pd.DataFrame,
    wind: xr.Dataset | None,
) -> Shapes:
    """The lowest layer first."""
    marks = {"wind": arrows(canvas, extent, wind), "fires": flames(canvas, extent, fires)}
    return smoke(canvas, plumes) | marks


def styles(ink: str, *, veiled: bool = True) -> dict[str, dict[str, Any]]:
    """`ink` is the colour of the map's lines. Over a field, a veil would falsify the colours."""
    smoky = {"fill_color": SMOKE, "line_color": ink, "line_alpha": 0.75}
    flame = {"marker": "triangle", "size": 10, "line_width": 1.1}
    return {
        **{
            name: smoky
            | {"fill_alpha": PLUMES[name] * veiled, "line_width": width, "line_dash": dash}
            for name, (width, dash) in OUTLINES.items()
        },
        "wind": {"line_color": ink, "line_width": 1.1, "line_alpha": 0.8},
        "fires": flame | {"fill_color": FLAME, "line_color": FLAME_EDGE},
    }


def key(drawn: Shapes) -> list[Markup]:
    """What each layer that has anything to show means."""
    has = {name for name, rows in drawn.items() if len(rows)}
    outlines = Markup().join(
        Markup('<i class="outline" style="border-top:{}px {}"></i>{}').format(
            width + 0.5, dash, name
        )
        for name, (width, dash) in OUTLINES.items()
    )
    parts = [Markup('<b style="color:{}">▲</b> Fire').format(FLAME)] * ("fires" in has)
    parts += ["Smoke:" + outlines] * bool(has & set(PLUMES))
    return parts + [Markup("→ Wind, longest from {} m/s").format(FULL_SPEED)] * ("wind" in has)


class Overlaid:
    """The layers on a live map, beneath its stations. Only their data is ever swapped."""

    def __init__(self, figure: Any, ink: str, *, veiled: bool) -> None:
        held, draw = list(figure.renderers), {"wind": figure.line, "fires": figure.scatter}
        self._drawn = {
            name: draw.get(name, figure.patch)(x=[], y=[], name=name, **style)
            for name, style in styles(ink, veiled=veiled).items()
        }
        first = next(i for i, each in enumerate(held) if "monitor" in each.data_source.data)
        *beneath, fires = self._drawn.values()
        monitors = held[first + 1]
        if not veiled and monitors.glyph.size >= LARGE:  # or a dark one is lost on a dark field
            ring = {"fill_color": None, "line_color": "#FFFFFF", "line_width": 1.5}
            size = monitors.glyph.size + 2.5
            beneath.append(figure.scatter("x", "y", source=monitors.data_source, size=size, **ring))
        figure.renderers = [*held[:first], *beneath, *held[first:-2], fires, *held[-2:]]
        self._shown: Shapes = {}

    def show(self, drawn: Shapes) -> None:
        for name, rows in drawn.items():
            if not np.array_equal(rows, self._shown.get(name, _NOTHING), equal_nan=True):
                self._drawn[name].data_source.data = {"x": rows[:, 0], "y": rows[:, 1]}
        self._shown = drawn


def _thinned(points: np.ndarray, room: float) -> np.ndarray:
    """The position of the point nearest the middle of each square of that size."""
    there = np.flatnonzero(np.isfinite(points).all(axis=1))
    squares, within = np.divmod(points[there] / room, 1)
    order = np.argsort(np.abs(within - 0.5).sum(axis=1))
    return there[order[np.unique(squares[order], axis=0, return_index=True)[1]]]
