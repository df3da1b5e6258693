"""A table's columns of values as numbers, each of one variable in one unit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from trueplume.engine.readers import limits
from trueplume.engine.readers.header import Column, columns_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.meanings import NOT_VARIABLES, Meaning
from trueplume.engine.readers.numbers import Numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema import units
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE, describe

Values = dict[Meaning, np.ndarray]


def values_of(
    sheet: Sheet, meanings: list[Meaning], numbers: dict[Column, Numbers], hints: Hints
) -> Values:
    """A variable's columns all come in the unit of its first."""
    filled = [meaning for meaning in meanings if _has_values(sheet, meaning, numbers)]
    pieces = [
        piece
        for meaning in filled
        for piece in _by_parameter(sheet, meaning, numbers[meaning.column].values, hints)
    ]
    stated: dict[str, set[str]] = {}
    for meaning, _ in pieces:
        stated.setdefault(meaning.variable, set()).update({units.spelling(meaning.unit)} - {""})

    values: Values = {}
    first_unit: dict[str, str] = {}
    seen: dict[tuple, Meaning] = {}
    notes: list[str] = []
    for meaning, column in pieces:
        name = meaning.variable
        shared = next(iter(stated[name])) if len(stated[name]) == 1 else ""
        unit = hints.unit_for(name, meaning.unit or shared, notes)
        if not unit or not name or name in NOT_VARIABLES:
            sheet.set_aside(
                ~np.isnan(column), "no variable with a unit", sheet.roles.get("parameter")
            )
            continue
        first = seen.setdefault((name, meaning.part, meaning.label), meaning)
        if first.column != meaning.column:
            raise TrueplumeError(
                f"The columns {first.column.title!r} and {meaning.column.title!r} both hold "
                f"{name}. Leave one out, as in --columns '{meaning.column.title}=ignore'."
            )
        common = first_unit.setdefault(name, unit)
        column = describe(name, unit).convert(column, common).astype(np.float32, copy=False)
        key = replace(meaning, unit=common)
        values[key] = np.where(np.isnan(column), values[key], column) if key in values else column
    sheet.account.notes += dict.fromkeys(notes)
    if not values:
        raise TrueplumeError("Every value in the table is missing.")
    return values


def _has_values(sheet: Sheet, meaning: Meaning, numbers: dict[Column, Numbers]) -> bool:
    column, notes = meaning.column, sheet.account.notes
    values, unreadable = numbers[column]
    empty = np.isnan(values[sheet.kept]).all()
    if unreadable.any():
        first = sheet.cite(unreadable, column)
        if empty and column.name in CATALOGUE:
            raise TrueplumeError(
                f"{column.title!r} holds no numbers: see {first}. Write plain numbers, such "
                "as 12.5, and leave missing ones blank."
            )
        name = column.name if column.name == meaning.variable else column.title
        notes.append(f"{name}: {unreadable.sum():,} not numbers and so missing, first on {first}.")
    if empty:
        notes.append(f"Ignored, as it has no values: {column.title}.")
    return not empty


def _by_parameter(
    sheet: Sheet, meaning: Meaning, values: np.ndarray, hints: Hints
) -> Iterator[tuple[Meaning, np.ndarray]]:
    """A column for each variable and unit that the rows name."""
    said = {}
    if not meaning.variable:
        said["parameter"] = sheet.text(sheet.roles["parameter"])
    if not meaning.unit and "unit" in sheet.roles:
        said["unit"] = sheet.text(sheet.roles["unit"])
    if not said:
        yield meaning, values
        return
    present = np.flatnonzero(~np.isnan(values) & sheet.kept)
    groups = pd.DataFrame(said).iloc[present].groupby(list(said), observed=True, sort=False)
    limits.check_cells({"rows": len(values), "parameters": groups.ngroups})
    for _, rows in groups:
        texts, piece = rows.iloc[0], meaning
        for named in columns_of([texts.get("parameter", "")], hints.columns):
            piece = replace(piece, variable=named.name, unit=named.unit or piece.unit)
        column = np.full(len(values), np.nan, values.dtype)
        column[rows.index] = values[rows.index]
        yield replace(piece, unit=texts.get("unit") or piece.unit), column
