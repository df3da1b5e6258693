"""Stations: from their own table, or from beside their values."""

import re

import numpy as np
import pandas as pd

from trueplume.engine.readers.header import Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.numbers import MISSING, Numbers, read_numbers
from trueplume.engine.readers.sheet import Sheet, trim
from trueplume.engine.schema import units
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import canonical_name

_MOVE = 0.01  # degrees: more than a GPS fix wanders
_CODE_NAME = re.compile(r"(^|_)(id|code|fips|zip|aqsid|wmo)$")
_CODE = re.compile(r"0\d+|\d{10,}|\d+[A-Za-z]")


def read_stations(sheet: Sheet) -> Delivery:
    roles = sheet.roles
    ids = np.asarray(sheet.stations)
    sheet.set_aside(sheet.stations.isin(["Total", "TOTAL", "total"]), "a total", roles["station"])
    repeated = np.zeros(len(ids), bool)
    repeated[sheet.kept] = pd.Index(ids[sheet.kept]).duplicated(keep="last")
    sheet.set_aside(repeated, "a later row for the same station", roles["station"])

    own = [roles.get(role) for role in ("station", "name", "lat", "lon")]
    further = [column for column in sheet.columns if column not in own and column.name != "ignore"]
    texts = {column: sheet.text(column) for column in further}
    quantities = [column for column in further if not _is_code(column, texts[column])]
    numbers = read_numbers(sheet, [roles["lat"], roles["lon"], *quantities], np.float64)
    lat, lon = positions(sheet, numbers)
    if (rows := np.isnan(lat) & sheet.kept).any():
        first = sheet.cite(rows, roles["station"])
        sheet.account.notes.append(f"{rows.sum():,} without a position, the first on {first}.")

    names = np.asarray(sheet.ids(roles.get("name", roles["station"])))
    table = {"name": np.where(names == "", ids, names), "lat": lat, "lon": lon}
    for column in further:
        numeric = column in numbers and not numbers[column].unreadable.any()
        values = numbers[column].values if numeric else np.asarray(texts[column])
        if (name := _name(column)) in (*table, "station"):
            sheet.account.notes.append(f"Ignored a second column {column.title!r}.")
        else:
            table[name] = values
    stations = pd.DataFrame(table, pd.Index(ids, name="station"))[sheet.kept]
    return Delivery(sheet.account, stations=stations.sort_index())


def positions(
    sheet: Sheet, numbers: dict[Column, Numbers], on_grid: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's latitude and longitude. A station at 0°, 0° has none."""
    lat = _degrees(sheet, sheet.roles["lat"], numbers[sheet.roles["lat"]], -90, 90)
    lon = _degrees(sheet, sheet.roles["lon"], numbers[sheet.roles["lon"]], -180, 360)
    unlocated = np.isnan(lat + lon) | ((lat == 0) & (lon == 0) & (not on_grid))
    return np.where(unlocated, np.nan, lat), np.where(unlocated, np.nan, _within_180(lon))


def stations_in(sheet: Sheet, numbers: dict[Column, Numbers], hints: Hints) -> pd.DataFrame | None:
    """What a table of values says of its stations. One that moves is put at its median position."""
    roles, kept = sheet.roles, sheet.kept
    rows = {}
    if {"lat", "lon"} <= roles.keys():
        rows["lat"], rows["lon"] = positions(sheet, _readable(sheet, numbers))
    is_named = roles.get("name") not in (None, roles.get("station"))
    if not rows and not is_named and not hints.position:
        return None
    ids = pd.CategoricalIndex(sheet.stations[kept], name="station")
    places = pd.DataFrame({name: values[kept] for name, values in rows.items()}, ids)
    places = places.reindex(columns=["lat", "lon"]).groupby("station", observed=True)
    table = places.median()
    table.index = pd.Index(np.asarray(table.index), name="station")
    moving = ((places.max() - places.min()) > _MOVE).any(axis=1).sum()
    if moving:
        sheet.account.notes.append(f"Stations that move, put at their median position: {moving:,}.")
    table.insert(0, "name", pd.Series(dtype="str"))
    if is_named:
        names = pd.Series(np.asarray(sheet.ids(roles["name"])[kept]), np.asarray(ids), "str")
        table["name"] = names[names != ""].groupby(level=0).last()
    if hints.position and list(table.index) == [trim(hints.station or table.index[0])]:
        lat, lon = hints.position
        table = table.fillna({"lat": lat, "lon": float(_within_180(np.array(lon)))})
    table = table.dropna(how="all")
    return table if len(table) else None


def check_one_place(sheet: Sheet, numbers: dict[Column, Numbers], seconds: np.ndarray) -> None:
    """A monitor may be moved, but rows from several places at once are not one station's."""
    places = {role: numbers[sheet.roles[role]].values for role in ("lat", "lon")}
    by_time = pd.DataFrame(places).replace(0, np.nan)[sheet.kept].groupby(seconds[sheet.kept])
    if ((by_time.max() - by_time.min()) > _MOVE).any(axis=None):
        raise TrueplumeError(
            "The rows are from several places at once, so --station cannot name them. Leave it "
            "out for a grid, or use --columns TITLE=station."
        )


def _readable(sheet: Sheet, numbers: dict[Column, Numbers]) -> dict[Column, Numbers]:
    """Beside values, a position that is no number is only missing: other rows may give it."""
    found = {}
    for column in (sheet.roles["lat"], sheet.roles["lon"]):
        values, unreadable = numbers[column]
        if unreadable.any():
            first = sheet.cite(unreadable, column)
            sheet.account.notes.append(f"{column.title!r} on {first} is not in decimal degrees.")
        found[column] = Numbers(values, np.zeros_like(unreadable))
    return found


def _within_180(lon: np.ndarray) -> np.ndarray:
    return np.where(lon > 180, np.round(lon - 360, 10), lon)


def _is_code(column: Column, cells: pd.Categorical) -> bool:
    """Digits that are no quantity, such as a county's 037."""
    filled = (text for text in cells.categories if text.lower() not in MISSING)
    return bool(_CODE_NAME.search(_name(column))) or any(map(_CODE.fullmatch, filled))


def _name(column: Column) -> str:
    """A unit other than metres stays in the name, so that feet do not pass for metres."""
    if column.label and column.name.endswith(("members", "stations", "observed", "forecast")):
        column = column.meaning(column.title)  # --columns meant another file's
    return column.name if units.spelling(column.unit) in ("", "m") else canonical_name(column.title)


def _degrees(sheet: Sheet, column: Column, numbers: Numbers, low: int, high: int) -> np.ndarray:
    wrong = (numbers.unreadable | (numbers.values < low) | (numbers.values > high)) & sheet.kept
    if wrong.any():
        raise TrueplumeError(
            f"{column.title!r} on {sheet.cite(wrong, column)} is not in decimal degrees from {low} "
            f"to {high}. Correct it or leave it blank, and check that lat and lon are not swapped."
        )
    return numbers.values
