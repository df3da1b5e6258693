"""The table of stations."""

import re

import numpy as np
import pandas as pd

from trueplume.engine.readers.header import Column
from trueplume.engine.readers.numbers import MISSING, Numbers, read_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema import units
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import canonical_name

_CODE_NAME = re.compile(r"(^|_)(id|code|fips|zip|aqsid|wmo)$")
_CODE = re.compile(r"0\d+|\d{10,}|\d+[A-Za-z]")


def read_stations(sheet: Sheet) -> Delivery:
    roles = sheet.roles
    ids = np.asarray(sheet.stations)
    sheet.set_aside(sheet.stations.isin(["Total", "TOTAL", "total"]), "a total", roles["station"])
    repeated = np.zeros(len(ids), bool)
    repeated[sheet.kept] = pd.Index(ids[sheet.kept]).duplicated(keep="last")
    sheet.set_aside(repeated, "a later row for the same station", roles["station"])

    further = [column for column in sheet.columns if column not in roles.values()]
    texts = {column: sheet.text(column) for column in further}
    quantities = [column for column in further if not _is_code(column, texts[column])]
    numbers = read_numbers(sheet, [roles["lat"], roles["lon"], *quantities], np.float64)
    lat = _degrees(sheet, roles["lat"], numbers[roles["lat"]], -90, 90)
    lon = _degrees(sheet, roles["lon"], numbers[roles["lon"]], -180, 360)
    unlocated = np.isnan(lat) | np.isnan(lon) | ((lat == 0) & (lon == 0))
    if (rows := unlocated & sheet.kept).any():
        first = sheet.cite(rows, roles["station"])
        sheet.account.notes.append(f"{rows.sum():,} without a position, the first on {first}.")

    names = np.asarray(sheet.ids(roles.get("name", roles["station"])))
    table = {
        "name": np.where(names == "", ids, names),
        "lat": np.where(unlocated, np.nan, lat),
        "lon": np.where(unlocated, np.nan, np.where(lon > 180, np.round(lon - 360, 10), lon)),
    }
    for column in further:
        numeric = column in numbers and not numbers[column].unreadable.any()
        values = numbers[column].values if numeric else np.asarray(texts[column])
        if (name := _name(column)) in (*table, "station"):
            sheet.account.notes.append(f"Ignored a second column {column.title!r}.")
        else:
            table[name] = values
    stations = pd.DataFrame(table, pd.Index(ids, name="station"))[sheet.kept]
    return Delivery(sheet.account, stations=stations.sort_index())


def _is_code(column: Column, cells: pd.Categorical) -> bool:
    """Digits that are no quantity, such as a county's 037."""
    filled = (text for text in cells.categories if text.lower() not in MISSING)
    return bool(_CODE_NAME.search(column.name)) or any(map(_CODE.fullmatch, filled))


def _name(column: Column) -> str:
    """A unit other than metres stays in the name, so that feet do not pass for metres."""
    return column.name if units.spelling(column.unit) in ("", "m") else canonical_name(column.title)


def _degrees(sheet: Sheet, column: Column, numbers: Numbers, low: int, high: int) -> np.ndarray:
    wrong = (numbers.unreadable | (numbers.values < low) | (numbers.values > high)) & sheet.kept
    if wrong.any():
        raise TrueplumeError(
            f"{column.title!r} on {sheet.cite(wrong, column)} is not in decimal degrees from {low} "
            f"to {high}. Correct it or leave it blank, and check that lat and lon are not swapped."
        )
    return numbers.values
