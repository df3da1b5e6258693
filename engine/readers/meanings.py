"""What each column of values holds: which variable, and whether observed, forecast or a member."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from trueplume.engine.readers.header import (
    ISSUE_ROLES,
    OBSERVED,
    Column,
    has_role,
    name_and_unit,
)
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.numbers import holds_numbers
from trueplume.engine.readers.sheet import Sheet, trim
from trueplume.engine.schema import units
from trueplume.engine.schema.errors import unknown
from trueplume.engine.schema.variables import CATALOGUE

FORECAST_ROLES = {*ISSUE_ROLES, "valid_time", "valid_date", "member", "lead"}
NOT_VARIABLES = {"station", "cycle", "lead", "member", "time", "ignore"}  # the arrays' axes

_FORECAST = "fc|fcst|forecasts?|model|modell?ed|predicted|prediction"
_WORDS = {
    "observed": OBSERVED,
    "forecast": _FORECAST,
    "members": rf"members|(?P<label>ctrl|control)|(?:(?:m|mem|mbr|member|ens|ensemble|{_FORECAST})"
    r"_?){1,2}(?P<number>\d+)",
    "stations": "stations",
    "": "values?|conc|concentration|measurement|reading",
}
# The word stands before or after the variable's name, or alone.
_FORMS = [
    (part, re.compile(form))
    for part, words in _WORDS.items()
    for form in (rf"(?P<variable>.*?)_?(?:{words})", rf"(?:{words})_(?P<variable>.+)")
]
_USUAL_UNITS = {"ppm", "mg/m3", "kg/m3", "Pa"} | {
    unit for variable in CATALOGUE.values() for unit in (variable.units, *variable.other_units)
}


@dataclass(frozen=True)
class Meaning:
    column: Column
    variable: str  # empty if a parameter column says it, or nothing does
    unit: str  # as the file states it
    part: str = ""  # "observed", "forecast", "members" or "stations"
    label: str = ""  # which member or station

    @property
    def is_forecast(self) -> bool:
        return self.part in ("forecast", "members")


def is_usual_unit(text: str) -> bool:
    return units.spelling(text) in _USUAL_UNITS


def meanings_of(sheet: Sheet, hints: Hints) -> tuple[list[Meaning], list[Column]]:
    """The columns of values, each observed or forecast if it can be told, and the spare ones."""
    columns = [c for c in sheet.columns if not has_role(c) and c.name not in NOT_VARIABLES]
    hinted = name_and_unit(hints.variable or "")[0]
    if hints.variable and (not hinted or hinted in NOT_VARIABLES):
        raise unknown("--variable", hints.variable, CATALOGUE)
    found = [meaning for column in columns if (meaning := _meaning(sheet, column, hinted))]
    ensembles = Counter(meaning.variable for meaning in found if meaning.part == "members")
    found = [m for m in found if m.part != "members" or m.column.label or ensembles[m.variable] > 1]

    if "parameter" not in sheet.roles:
        found = [replace(meaning, variable=meaning.variable or hinted) for meaning in found]
        if any(meaning.variable in CATALOGUE for meaning in found):
            found = [meaning for meaning in found if meaning.variable or meaning.column.label]
    unplaced = not (hints.station or sheet.roles.keys() & {"station", "lat", "lon"})
    if unplaced and hinted and not found and not hints.position:
        alike = [column for column in columns if holds_numbers(sheet, column)]
        stated = {column.unit for column in alike}
        if len(stated) == 1 or not any(map(is_usual_unit, stated)):
            found = [_station(column, hinted, column.stem) for column in alike]
    taken = {meaning.column for meaning in found}
    for column in columns:
        has_unit = column.unit or column.name in hints.named_units
        if column not in taken and has_unit:
            found.append(Meaning(column, column.name, column.unit))
            taken.add(column)
    found.sort(key=lambda meaning: meaning.column.position)
    spare = [column for column in columns if column not in taken]
    return [_settled(meaning, found, sheet) for meaning in found], spare


def _meaning(sheet: Sheet, column: Column, hinted: str) -> Meaning | None:
    if column.name in CATALOGUE or column.name == hinted:
        return Meaning(column, column.name, column.unit)
    name, unit = _without_unit(column)
    if name in CATALOGUE:
        return Meaning(column, name, unit)
    for part, form in _FORMS:
        if not (match := form.fullmatch(name)):
            continue
        variable = name_and_unit(match["variable"])[0]
        if not (variable in ("", hinted, *CATALOGUE) or column.label):
            continue
        if not holds_numbers(sheet, column):
            return None
        if part == "stations":
            return _station(column, variable, column.label) if column.label else None
        label = part == "members" and (match["number"] or match["label"] or column.label)
        if label != "":
            return Meaning(column, variable, unit, part, label or "")
    return None


def _without_unit(column: Column) -> tuple[str, str]:
    """A unit may end the title without brackets, as in `temp_F` and `PM2.5 ug/m3`."""
    if not column.unit and not column.label:
        for gap in re.finditer(r"[\s_,]+", column.title):
            unit = re.sub(r"(?<=[gm])_(?=m3|s$)", "/", column.title[gap.end() :])
            if is_usual_unit(unit):
                return name_and_unit(column.title[: gap.start()])[0], unit
    return column.name, column.unit


def _station(column: Column, variable: str, label: str) -> Meaning:
    """Brackets that hold no unit belong to the name, as in `Twisp (school)`."""
    if column.unit and not is_usual_unit(column.unit) and label != column.title:
        return Meaning(column, variable, "", "stations", trim(column.title))
    return Meaning(column, variable, column.unit, "stations", trim(label))


def _settled(meaning: Meaning, found: list[Meaning], sheet: Sheet) -> Meaning:
    """A plain column is whichever its variable's other columns leave, else what the table is."""
    if meaning.part:
        return meaning
    peers = [other for other in found if other.variable == meaning.variable and other.part]
    forecasts = [other.column for other in peers if other.is_forecast]
    if any(other.part == "observed" for other in peers):
        return replace(meaning, part="forecast")
    if forecasts:
        # Beside `m1` and `m2` it could as well be their mean, which must not pass for the truth.
        marked = all(c.label or re.search(_FORECAST, c.name) for c in forecasts)
        return replace(meaning, part="observed") if marked else meaning
    return replace(meaning, part="forecast" if sheet.roles.keys() & FORECAST_ROLES else "observed")
