"""What a file cannot say for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from trueplume.engine.schema import units
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.variables import CATALOGUE, canonical_name


@dataclass(frozen=True)
class Hints:
    """A hint fills a gap and never overrules a file, as one set of hints serves many files."""

    units: Mapping[str, str] = field(default_factory=dict)
    date_order: Literal["dmy", "mdy"] | None = None
    timezone: str | None = None
    issue_time: str | None = None
    analysis: bool = False  # each field is of its own time, with no lead
    region: tuple[float, float, float, float] | None = None  # west, south, east, north to keep

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise unknown("--date-order", self.date_order, ("dmy", "mdy"))

    def unit_for(self, name: str, stated: str, notes: list[str]) -> str:
        """A variable's unit; empty if it has none and is not in the catalogue."""
        given = {canonical_name(key): unit for key, unit in self.units.items()}.get(name, "")
        stated, given = units.spelling(stated), units.spelling(given)
        unit = next((unit for unit in (stated, given) if _suits(name, unit)), "")
        if not unit and name in CATALOGUE:
            usual, wrong = CATALOGUE[name].units, given or stated
            fault = f"the unit {wrong!r}, which does not convert to {usual}" if wrong else "no unit"
            raise TrueplumeError(
                f"{name} has {fault}. Give its unit in the file, as in '{name} [{usual}]' or a "
                f"NetCDF units attribute, or with --units {name}={usual}."
            )
        if stated and given and stated != given:
            notes.append(f"{name} is read as {unit}: the file says {stated}, and --units {given}.")
        return unit


def _suits(name: str, unit: str) -> bool:
    variable = CATALOGUE.get(name)
    if not unit or variable is None or unit in (variable.units, *variable.other_units):
        return bool(unit)
    try:
        units.conversion(unit, variable.units, variable.molar_mass)
    except TrueplumeError:
        return False
    return True
