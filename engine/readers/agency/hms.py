"""Fires and smoke plumes from NOAA's Hazard Mapping System, which analyses a day at a time."""

import json
import re
from typing import Literal

import numpy as np
import pandas as pd
import shapely

from trueplume.engine.readers import clock
from trueplume.engine.readers.agency.readings import OUTSIDE
from trueplume.engine.readers.agency.rows import Rows, each, joined
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery, Layer
from trueplume.engine.schema.layout import DAY, TIME

# The numbers are rough concentrations in µg/m³, which words replaced in 2022.
_DENSITIES = {"5": "light", "16": "medium", "21": "heavy", "27": "heavy"}


def fires(rows: Rows, hints: Hints) -> Delivery:
    cells = joined(rows.text("yearday"), rows.text("time"), function="{} {}".format)
    time, lat, lon = _times(rows, cells), rows.numbers("lat"), rows.numbers("lon")
    rows.reject(~((abs(lat) <= 90) & (abs(lon) <= 180)), "no position in degrees")
    table = pd.DataFrame({"lat": lat, "lon": lon, "time": time, "power": rows.numbers("frp")})
    return _delivery(rows, "fires", table, time, hints.within(lat, lon))


def plumes(rows: Rows, hints: Hints) -> Delivery:
    if not rows.account.read and rows.form.container == "json" and "fire" in _file_name(rows):
        rows.account.kind = "HMS fire points"  # empty GeoJSON shows its kind by nothing else
        return fires(rows, hints)
    start, end = _times(rows, rows.text("start")), _times(rows, rows.text("end"))
    shapes = each(rows.text("geometry"), _outline, object)
    rows.reject(shapely.is_missing(shapes), "no outline in degrees")
    table = pd.DataFrame(
        {
            "geometry": shapely.to_wkb(shapes),
            "start": start,
            "end": np.where(end < start, np.maximum(start, end + DAY), end),  # past midnight
            "density": each(rows.text("density"), _density, object),
        }
    )
    inside = np.ones(len(table), bool)
    if hints.region:
        west, south, east, north = hints.region
        edges = west + np.array([-360, 0, 360])
        boxes = shapely.box(edges, south, edges + ((east - west) % 360 or 360), north)
        inside = shapely.intersects(shapes[:, None], boxes).any(axis=1)
    return _delivery(rows, "plumes", table, start, inside)


def _density(text: str) -> str:
    word = re.sub(r"[.,]0*$", "", text).lower()
    return word if word in _DENSITIES.values() else _DENSITIES.get(word, "unknown")


def _times(rows: Rows, cells: pd.Categorical) -> np.ndarray:
    def parsed(text: str) -> np.datetime64:
        match = re.fullmatch(r"(\d{4})(\d{3})(?:\.0)? +(\d{1,4})(?:\.0)?", text.replace(":", ""))
        year, day, hhmm = map(int, match.groups()) if match else (0, 0, 0)
        if not 1 <= day <= 366 or hhmm > 2400 or hhmm % 100 > 59:
            return np.datetime64("NaT")
        minutes = (day - 1) * 1440 + hhmm // 100 * 60 + hhmm % 100
        return np.datetime64(f"{year:04}") + np.timedelta64(minutes, "m")

    times = each(cells, parsed, TIME)
    rows.reject(np.isnat(times), "an unreadable time")
    rows.reject(clock.out_of_years(times.astype(np.int64)), clock.OUT_OF_YEARS)
    return times


def _outline(text: str) -> shapely.Geometry | None:
    """Analysts draw by hand, so a ring may cross itself or stay open."""
    try:
        shape = shapely.geometry.shape(json.loads(text))
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    except (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError):
        return None
    return shape if shape.area and (np.abs(shape.bounds) <= (360, 90, 360, 90)).all() else None


def _delivery(
    rows: Rows,
    kind: Literal["fires", "plumes"],
    table: pd.DataFrame,
    times: np.ndarray,
    inside: np.ndarray,
) -> Delivery:
    """One day's file stays whole, though it runs past midnight. A longer one is split by day."""
    dates = times.astype("datetime64[D]")
    seen, counts = np.unique(dates[rows.kept], return_counts=True)
    named = pd.to_datetime(re.findall(r"20\d\d-?\d\d-?\d\d", _file_name(rows))[:1], errors="coerce")
    days = named.dropna().to_numpy("datetime64[D]")
    if not (len(days) and (abs(seen - days[0]) <= DAY).all()):
        one_day = len(seen) and np.ptp(times[rows.kept]) <= DAY
        days = seen[[counts.argmax()]] if one_day else seen
    if not len(days):
        rows.account.notes.append("The file is empty and its name has no date, so no day is held.")
    rows.set_aside(~inside, OUTSIDE)
    layers = [Layer(kind, d, table[rows.kept & ((dates == d) | (len(days) == 1))]) for d in days]
    return Delivery(rows.account, layers=layers)


def _file_name(rows: Rows) -> str:
    return rows.names[0].rpartition("/")[2].lower()
