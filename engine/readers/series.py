"""The tables of observations and forecasts."""

import numpy as np
import pandas as pd
import pyarrow as pa

from trueplume.engine.readers import clock, stamps
from trueplume.engine.readers.arrays import Keys, arrange
from trueplume.engine.readers.header import Column, has_role
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.numbers import read_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.times import date_order, read_times, time_text
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import CATALOGUE

_NOT_VARIABLES = {"station", "cycle", "lead", "member", "time"}  # the arrays' own axes


def read_series(sheet: Sheet, hints: Hints) -> Delivery:
    account = sheet.account
    units = _variables(sheet, hints)
    keys, daily = _keys(sheet, hints)
    values = _values(sheet, list(units))
    if not sheet.kept.all():
        keys = Keys._make(None if key is None else key[sheet.kept] for key in keys)
        values = {name: column[sheet.kept] for name, column in values.items()}
    # The text of a large table takes as much memory as its arrays.
    sheet.cells.clear()
    pa.default_memory_pool().release_unused()

    unit_of = {column.name: unit for column, unit in units.items()}
    arrays = [
        array.assign_attrs(units=unit_of[str(array.name)], **(DAILY if daily else {}))
        for array in arrange(keys, values, account)
    ]
    if keys.cycle is None:
        return Delivery(account, observations=arrays)
    return Delivery(account, forecasts=arrays)


def _variables(sheet: Sheet, hints: Hints) -> dict[Column, str]:
    """The columns of values, with their units."""
    units: dict[Column, str] = {}
    ignored = []
    for column in sheet.columns:
        if has_role(column) or column.name in _NOT_VARIABLES:
            if column not in sheet.roles.values() or column.key in ("lat", "latitude"):
                ignored.append(column.title)
        elif unit := hints.unit_for(column.name, column.unit, sheet.account.notes):
            units[column] = unit
        else:
            ignored.append(column.title)
    for column in units:
        if twins := [other for other in units if other.name == column.name and other != column]:
            raise TrueplumeError(
                f"The columns {column.title!r} and {twins[0].title!r} both hold {column.name}. "
                "Rename or remove one."
            )
    if not units:
        titles = ", ".join(column.title for column in sheet.columns[:12])
        raise TrueplumeError(
            f"None of the columns {titles} holds values with a unit. Title one as in "
            "'pm25 [ug/m3]', or give its unit with --units NAME=UNIT."
        )
    if ignored:
        sheet.account.notes.append(f"Ignored, as no variable with a unit: {', '.join(ignored)}.")
    return units


def _keys(sheet: Sheet, hints: Hints) -> tuple[Keys, bool]:
    """Where and when each row is, and whether the table is daily."""
    role = sheet.roles.get
    valid = time_text(sheet, role("valid_date") or role("date"), role("valid_time") or role("time"))
    assert valid is not None
    issue = time_text(sheet, role("issue_date"), role("issue_time"))
    order = date_order(sheet, [text for text in (issue, valid) if text], hints)

    series = [sheet.stations.codes]
    member = _members(sheet)
    if member is not None:
        series.append(member.codes)
    cycle = None
    if sheet.account.kind == "forecasts":
        if issue:
            issued, _ = read_times(sheet, issue, order, hints)
        else:
            issued = np.full(len(sheet.kept), stamps.hinted_issue_time(hints))
        cycle = clock.nearest_hour(issued).astype(np.int32)
        series.append(cycle)
        del issued

    seconds, daily = read_times(sheet, valid, order, hints, series)
    if cycle is not None:
        for fault, rows in clock.lead_faults(clock.nearest_hour(seconds) - cycle, daily).items():
            sheet.set_aside(rows, fault, valid.column)
    return Keys(sheet.stations, cycle, seconds, member), daily


def _members(sheet: Sheet) -> pd.Categorical | None:
    if "member" not in sheet.roles:
        return None
    members = sheet.ids(sheet.roles["member"])
    if (members == "")[sheet.kept].all():
        return None
    sheet.set_aside(members == "", "no member")
    return members


def _values(sheet: Sheet, columns: list[Column]) -> dict[str, np.ndarray]:
    values = {}
    for column, (numbers, unreadable) in read_numbers(sheet, columns, np.float32).items():
        empty = np.isnan(numbers[sheet.kept]).all()
        if unreadable.any():
            first = sheet.cite(unreadable, column)
            if empty and column.name in CATALOGUE:
                raise TrueplumeError(
                    f"{column.title!r} holds no numbers: see {first}. Write plain numbers, such "
                    "as 12.5, and leave missing ones blank."
                )
            sheet.account.notes.append(
                f"{column.name}: {unreadable.sum():,} not numbers and so missing, first on {first}."
            )
        if empty:
            sheet.account.notes.append(f"Ignored, as it has no values: {column.title}.")
        else:
            values[column.name] = numbers
    if not values:
        raise TrueplumeError("Every value in the table is missing.")
    return values
