"""The files of portable smoke monitors: which of their many columns to read, and as what."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from trueplume.engine.readers.arrays import Stamp
from trueplume.engine.readers.delimited import Cells
from trueplume.engine.readers.header import TIME_ROLES, Column, has_role, name_and_unit, roles_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.variables import CATALOGUE

# Names without case, spaces or punctuation. The first that a file has is read.
_EBAM_WEATHER = {
    "temperature": "at ambienttemp temperature",
    "relative_humidity": "rhx rhexternal relativehumidity",
    "wind_speed": "ws windspeed",
    "wind_direction": "wd winddirection",
}
_PURPLEAIR = "pm25atm pm25atmugm3 pm25atma"
_IDS = "alias sensorindex macaddress"


def recognised(cells: Cells, hints: Hints) -> tuple[Cells, Stamp | None]:
    """An E-BAM's or a PurpleAir's table without its housekeeping, and how it dates its values."""
    columns = list(cells.columns)
    stamp: Stamp | None = None
    if value := _first(columns, "conchr"):
        wanted = {value: "pm10" if _is_coarse(cells, hints) else "pm25"}
        for name, keys in _EBAM_WEATHER.items():
            if (column := _first(columns, keys)) and column.unit:
                wanted[column] = name
        # Its clock is set by hand, so UTC is no safe guess.
        times = [column for role, column in roles_of(columns).items() if role in TIME_ROLES]
        if not any(column.unit for column in times):
            wanted |= {column: f"{column.name} [local]" for column in times}
        stamp = "start" if hints.stamp == "start" else "after"
        note = f"An E-BAM: {value.title} is read as {wanted[value]}"
    elif value := _first(columns, _PURPLEAIR):
        wanted = {value: "pm25 [ug/m3]"}
        note = f"A PurpleAir: {value.title} is read as pm25, with no correction of the sensor"
    else:
        return cells, None

    # Whoever added a column of the variable itself, perhaps corrected, means that one.
    if any(c.name == wanted[value].split()[0] and c.unit and not c.label for c in columns):
        return cells, None
    given = {column.name for column in columns if column.label}
    if wanted[value].split()[0] in given or (value.label and value.name in CATALOGUE):
        note = "Of this monitor's concentrations, only those that --columns names are read"
        stamp = stamp if value.label else None
        del wanted[value]
    if not hints.station and "station" not in roles_of(columns) and (id_ := _first(columns, _IDS)):
        wanted[id_] = "station"
    kept = {}
    for column, text in cells.columns.items():
        if column in wanted and not column.label and wanted[column] not in given:
            kept[column.meaning(wanted[column])] = text
        elif column.label or has_role(column):
            kept[column] = text
    return replace(cells.having(kept), notes=[*cells.notes, f"{note}."]), stamp


def _is_coarse(cells: Cells, hints: Hints) -> bool:
    """An E-BAM's inlet decides what it measures, and only some files say which was fitted."""
    if inlet := _first(list(cells.columns), "type"):
        sizes = " ".join(pc.unique(cells.columns[inlet]).to_pylist())
        if match := re.search(r"(?i)pm ?(10|2)", sizes):
            return match[1] == "10"
    return name_and_unit(hints.variable or "")[0] == "pm10"


def _first(columns: list[Column], keys: str) -> Column | None:
    """By the file's own titles, whatever the user has called them."""
    own = {column.meaning(column.title).key: column for column in reversed(columns)}
    return next((own[key] for key in keys.split() if key in own), None)
