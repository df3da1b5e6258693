"""Simulated fire detections and smoke outlines, as a satellite analyst would draw them."""

from typing import Literal

import numpy as np
import pandas as pd
import shapely
from contourpy import contour_generator

from trueplume.engine.demo import domain
from trueplume.engine.demo.transport import FIRES, burning
from trueplume.engine.schema.delivery import LAYERS, Layer
from trueplume.engine.schema.layout import HOUR, from_hours

PASSES = (15, 18, 21)  # UTC hours: smoke shows only by day
DENSITIES = {"light": 6, "medium": 20, "heavy": 60}  # µg/m³
_SMALLEST = 0.3  # square degrees


def plumes(smoke: np.ndarray, hours: np.ndarray) -> list[dict]:
    """From fields on (hour, y, x)."""
    rows = []
    for at in np.flatnonzero(np.isin(hours % 24, PASSES)):
        time = from_hours(hours[at])[()]
        contours = contour_generator(domain.LON, domain.LAT, smoke[at], fill_type="OuterOffset")
        for density, level in DENSITIES.items():
            for points, offsets in zip(*contours.filled(level, np.inf), strict=True):
                outline = shapely.Polygon(points[: offsets[1]]).simplify(0.05)
                if outline.area > _SMALLEST:
                    span = {"start": time, "end": time + 3 * HOUR}
                    rows.append({"geometry": outline.wkb, "density": density, **span})
    return rows


def layers(seen: list[dict], hours: np.ndarray) -> list[Layer]:
    """Those plumes and the fires, for every day: a day without a table would be a gap."""
    rng, rows = np.random.default_rng(0), []  # its own, so that the air does not depend on it
    for fire in FIRES:
        for hour, strength in zip(hours[::6], burning(fire, hours[::6]), strict=True):
            for north, east in rng.normal(0, 0.09, (int(np.ceil(strength / 120)), 2)):
                place = {"lat": fire.lat + north, "lon": fire.lon + east}
                rows.append({**place, "time": from_hours(hour)[()], "power": strength})
    days = np.unique(from_hours(hours).astype("datetime64[D]"))
    return _by_day("fires", rows, "time", days) + _by_day("plumes", seen, "start", days)


def _by_day(
    kind: Literal["fires", "plumes"], rows: list[dict], stamp: str, days: np.ndarray
) -> list[Layer]:
    table = pd.DataFrame(rows, columns=[*LAYERS[kind]]).astype(LAYERS[kind])
    dates = table[stamp].to_numpy().astype("datetime64[D]")
    return [Layer(kind, day, table[dates == day]) for day in days]
