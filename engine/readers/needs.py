"""One refusal that says all that a table lacks, and the option for each."""

import re

from trueplume.engine.readers.header import ISSUE_ROLES, TIME_ROLES, Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.meanings import Meaning
from trueplume.engine.readers.numbers import holds_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE

NO_STATION = (
    "a station: --station ID --position LAT,LON if all rows are of one place, or "
    "--columns TITLE=station"
)


def check(
    sheet: Sheet, meanings: list[Meaning], spare: list[Column], hints: Hints, forecasts: bool
) -> None:
    spare = [column for column in spare if holds_numbers(sheet, column)]
    names = {column.name for column in sheet.columns}
    if {"member", "weight"} <= names and not names & {"value", *CATALOGUE}:
        raise TrueplumeError(
            "The table holds fitted parameters, and no forecasts or observations. Load it with "
            "`trueplume correct --fit`."
        )
    lacks = _place(sheet, meanings, hints) + _values(sheet, meanings, hints)
    has_forecasts = any(meaning.is_forecast for meaning in meanings)
    beside = any(m.part == "observed" and m.column.name != m.variable for m in meanings)
    wanted = lacks or hints.lead is not None or hints.issue_time
    if spare and not has_forecasts and ((beside and wanted) or not meanings):
        lacks.append(
            f"what the columns {_listed(spare)} are: --columns 'TITLE=forecast', or "
            "'*=members' for an ensemble, '*=stations' for a column per station, or "
            f"'TITLE=pm25 [ug/m3]' for a variable"
        )
        forecasts = forecasts or beside
    elif not meanings:
        lacks.append("a column of values with a unit, titled as in 'pm25 [ug/m3]'")
    lacks += _times(sheet, hints, forecasts)
    if lacks:
        raise TrueplumeError(f"{_holds(sheet, meanings)} It lacks:\n- " + ".\n- ".join(lacks) + ".")


def _holds(sheet: Sheet, meanings: list[Meaning]) -> str:
    members = sum(meaning.part == "members" for meaning in meanings)
    among = f", {members} of them members of an ensemble" if members else ""
    return f"The table has {sheet.account.read:,} rows of {_listed(sheet.columns)}{among}."


def _listed(columns: list[Column]) -> str:
    more = f" and {len(columns) - 12} more" if len(columns) > 12 else ""
    return ", ".join(column.title for column in columns[:12]) + more


def _place(sheet: Sheet, meanings: list[Meaning], hints: Hints) -> list[str]:
    by_column = any(meaning.part == "stations" for meaning in meanings)
    roles = sheet.roles.keys()
    others = [meaning.column for meaning in meanings if meaning.part != "stations"]
    others += [sheet.roles["station"]] if "station" in roles else []
    if by_column and others:
        return [f"a use for {_listed(others)} beside columns of stations: --columns TITLE=ignore"]
    if "station" in roles or hints.station or by_column or {"lat", "lon"} <= roles:
        return []
    return [NO_STATION]


def _values(sheet: Sheet, meanings: list[Meaning], hints: Hints) -> list[str]:
    lacks = [
        f"whether {m.column.title!r} is observed: --columns '{m.column.stem}={m.variable} observed'"
        f", or '{m.column.stem}=ignore'"
        for m in meanings
        if not m.part
    ]
    if "parameter" in sheet.roles:
        return lacks
    if unnamed := [meaning.column for meaning in meanings if not meaning.variable]:
        lacks.append(f"the variable in {_listed(unnamed[:3])}: as in --variable temperature")
    for name in dict.fromkeys(meaning.variable for meaning in meanings):
        stated = any(meaning.unit for meaning in meanings if meaning.variable == name)
        given = name in hints.named_units if name else hints.units
        if not (stated or given or "unit" in sheet.roles):
            usual = f"{name}={CATALOGUE[name].units}" if name in CATALOGUE else "VARIABLE=UNIT"
            lacks.append(f"the unit of {name or 'that variable'}: as in --units {usual}")
    return lacks


def _times(sheet: Sheet, hints: Hints, forecasts: bool) -> list[str]:
    roles = sheet.roles
    valid = next((roles[role] for role in TIME_ROLES if role in roles), None)
    has_issue = roles.keys() & ISSUE_ROLES or hints.issue_time
    has_lead = "lead" in roles or hints.lead is not None or hints.analysis
    lacks = []
    if valid is None:
        if not forecasts:
            return ["times: --columns TITLE=time"]
        if not has_issue:
            lacks.append("an issue time: as in --issue-time 2024-01-31T12:00Z")
        return lacks + ["a valid time: --lead HOURS"] * (not has_lead)
    times = [sheet.cells[roles[role]][:99].to_pylist() for role in TIME_ROLES if role in roles]
    if all(re.fullmatch(r"\d{1,3}", text) for texts in times for text in texts):
        return [f"dates, which no option gives: {valid.title!r} only counts. Add a column of them"]
    if forecasts and not has_issue and not has_lead:
        lacks.append("an issue time: --lead HOURS, or as in --issue-time 2024-01-31T12:00Z")
    if "lead" in roles and not has_issue and not roles.keys() & {"valid_time", "valid_date"}:
        lacks.append(
            f"which end of the lead {valid.title!r} is: --columns '{valid.stem}=valid_time' or "
            f"'{valid.stem}=issue_time'"
        )
    return lacks
