"""What a file cannot say for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from trueplume.engine.readers import limits
from trueplume.engine.schema import units
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.variables import CATALOGUE, canonical_name

_ENCODINGS = ("cp1252", "mac_roman", "cp1250", "cp1251", "shift_jis", "or any other of Python's")


@dataclass(frozen=True)
class Hints:
    """A hint fills a gap and never overrules a file, as one set of hints serves many files."""

    units: Mapping[str, str] = field(default_factory=dict)
    date_order: Literal["dmy", "mdy"] | None = None
    timezone: str | None = None
    issue_time: str | None = None
    analysis: bool = False  # each field is of its own time, with no lead
    region: tuple[float, float, float, float] | None = None  # west, south, east, north to keep
    variable: str | None = None  # what columns such as `obs`, `value` or `m01` hold
    station: str | None = None  # the id, for a file of one monitor
    position: tuple[float, float] | None = None  # its latitude and longitude
    stamp: Literal["start", "end"] | None = None  # which end of its period a table's time marks
    lead: float | None = None  # hours from issue time to valid time
    columns: Mapping[str, str] = field(default_factory=dict)  # what a title, or a pattern, means
    encoding: str | None = None  # of a table that is not in Unicode

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise unknown("--date-order", self.date_order, ("dmy", "mdy"))
        if self.stamp not in (None, "start", "end"):
            raise unknown("--stamp", self.stamp, ("start", "end"))
        if self.lead is not None and not 0 <= self.lead <= limits.LEAD_DAYS * 24:
            raise TrueplumeError(f"--lead must be from 0 to {limits.LEAD_DAYS * 24:,} hours.")
        if self.station is not None and not self.station.strip():
            raise TrueplumeError("--station is blank. Give an id, as in --station Twisp.")
        if self.position is not None and not _is_position(*self.position):
            raise TrueplumeError(
                "--position must be latitude (-90 to 90), then longitude (-180 to 360), as in "
                "--position 48.36,-120.12."
            )
        try:
            "a".encode(self.encoding or "ascii")
        except (LookupError, ValueError):
            raise unknown("--encoding", self.encoding, _ENCODINGS) from None
        if self.region is not None:
            west, south, east, north = self.region
            corners = _is_position(south, west) and _is_position(north, east)
            if not corners or south >= north or west == east:
                raise TrueplumeError(
                    "--region must be west, south, east and north in degrees, as in "
                    "--region -125,42,-116,49."
                )

    def within(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Which points lie in the region, if there is one. It runs east from its west edge."""
        if self.region is None:
            return np.ones(np.broadcast(lat, lon).shape, bool)
        west, south, east, north = self.region
        width = (east - west) % 360 or 360
        return (lat >= south) & (lat <= north) & ((lon - west) % 360 <= width)

    @property
    def named_units(self) -> dict[str, str]:
        """`units`, by the names that Trueplume gives the variables."""
        return {canonical_name(key): unit for key, unit in self.units.items()}

    def unit_for(self, name: str, stated: str, notes: list[str]) -> str:
        """A variable's unit; empty if it has none and is not in the catalogue."""
        given = self.named_units.get(name, "")
        stated, given = units.spelling(stated), units.spelling(given)
        unit = next((unit for unit in (stated, given) if _suits(name, unit)), "")
        if not unit and name in CATALOGUE:
            usual, wrong = CATALOGUE[name].units, given or stated
            fault = f"the unit {wrong!r}, which does not convert to {usual}" if wrong else "no unit"
            if not wrong.isascii():  # the usual unit would be a harmful example for a garbled °F
                raise TrueplumeError(
                    f"{name} has {fault}. If its letters are garbled, use --encoding, as in "
                    f"--encoding mac_roman. Else give its unit with --units {name}=UNIT."
                )
            raise TrueplumeError(
                f"{name} has {fault}. Give its unit in the file, as in '{name} [{usual}]' or a "
                f"NetCDF units attribute, or with --units {name}={usual}."
            )
        if stated and given and stated != given:
            notes.append(f"{name} is read as {unit}: the file says {stated}, and --units {given}.")
        return unit


def _is_position(lat: float, lon: float) -> bool:
    return -90 <= lat <= 90 and -180 <= lon <= 360


def _suits(name: str, unit: str) -> bool:
    variable = CATALOGUE.get(name)
    if not unit or variable is None or unit in (variable.units, *variable.other_units):
        return bool(unit)
    try:
        units.conversion(unit, variable.units, variable.molar_mass)
    except TrueplumeError:
        return False
    return True
