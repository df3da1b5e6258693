"""Layouts that people choose, put into the usual one before the rows are read."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trueplume.engine.readers.delimited import Cells
from trueplume.engine.readers.header import TIME_ROLES, Column, has_role, roles_of
from trueplume.engine.readers.meanings import is_usual_unit

_HOUR = re.compile(r"(?:h|hr|hour|he)?[ _]?([01]?\d|2[0-4])(?::00){0,2} ?h?", re.IGNORECASE)


def reshaped(cells: Cells) -> Cells:
    return _hours_down(_date_joined(_units_lifted(cells)))


def _units_lifted(cells: Cells) -> Cells:
    """A row of units beneath the header goes into the titles."""
    if not len(cells.lines):
        return cells
    row = {column: text[0].as_py().strip(" []()") for column, text in cells.columns.items()}
    has_units = any(is_usual_unit(text) for column, text in row.items() if not has_role(column))
    # A station without a position may have a class C, or lie in the state IN.
    roles = roles_of(cells.header.columns)
    is_list = {"station", "lat"} <= roles.keys() and roles.keys().isdisjoint(TIME_ROLES)
    is_listed = is_list and row[roles["station"]].strip("-")
    if not has_units or (is_listed and not re.search("[A-Za-z°]", row[roles["lat"]])):
        return cells
    if any(re.match(r"-?\d[\d.,:/-]", text) for text in row.values()):
        return cells
    columns = {
        replace(column, unit=column.unit or row[column].strip("-")): text[1:]
        for column, text in cells.columns.items()
    }
    return replace(cells.having(columns), lines=cells.lines[1:])


def _date_joined(cells: Cells) -> Cells:
    """Year, month and day, or hour and minute, in columns of their own."""
    columns = dict(cells.columns)
    for parts, mark, name in (("year month day", "-", "date"), ("hour minute", ":", "hour")):
        named = {column.name: column for column in columns}
        if name in named.keys() - set(parts.split()) or not set(parts.split()) <= named.keys():
            continue
        found = [named[part] for part in parts.split()]
        texts = [pc.utf8_trim_whitespace(columns.pop(part).cast(pa.string())) for part in found]
        joined = pc.binary_join_element_wise(*(pc.utf8_lpad(text, 2, "0") for text in texts), mark)
        blank = pc.equal(texts[0], "")
        columns[replace(found[0], name=name)] = pc.if_else(blank, "", joined)
    return cells.having(columns)


def _hours_down(cells: Cells) -> Cells:
    """A row for each day and a column for each hour become a row for each hour."""
    hours = {c: int(match[1]) for c in cells.columns if (match := _HOUR.fullmatch(c.stem))}
    is_day = sorted(hours.values()) in (list(range(24)), list(range(1, 25)))
    roles = roles_of(list(cells.columns))
    if not is_day or any(c.label for c in hours) or "time" in roles or "date" not in roles:
        return cells
    count = len(cells.lines)
    row, hour = np.divmod(np.arange(count * 24), 24)
    columns = {c: text.take(row) for c, text in cells.columns.items() if has_role(c)}
    values = pa.chunked_array([chunk for c in hours for chunk in cells.columns[c].chunks])
    clocks = pa.array([f"{number}:00" for number in hours.values()]).take(hour)
    dates = pc.utf8_trim_whitespace(columns[roles["date"]].cast(pa.string()))
    first, second = list(hours)[:2]
    columns[Column(first.position, "hour", "time", "")] = pc.if_else(
        pc.equal(dates, ""), "", clocks
    )
    columns[Column(second.position, "the hours", "value", first.unit)] = values.take(
        hour * count + row
    )
    notes = [*cells.notes, "Each of a row's 24 hours is counted as a row."]
    return replace(cells.having(columns), lines=cells.lines[row], notes=notes)
