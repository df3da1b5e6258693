"""What a reader hands to the workspace."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema.variables import CATALOGUE

_NOTES_IN_A_SUM = 6


@dataclass
class Account:
    """What was read from a file, and what was set aside and why."""

    name: str
    kind: str  # "stations", "observations", "forecasts", "grids", or an agency's layout
    item: str = "rows"
    read: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    files: int = 1  # `name` is the first of them

    @classmethod
    def total(cls, accounts: Sequence["Account"]) -> "Account":
        """Several of one kind as one, with the first few of their notes."""
        first, total = accounts[0], Counter[str]()
        names: dict[str, list[str]] = {}
        for account in accounts:
            total.update(account.set_aside)
            for note in account.notes:
                names.setdefault(note, []).append(account.name)
        notes = [f"{n[0]}: {note}" if len(n) == 1 else note for note, n in names.items()]
        if (more := len(notes) - _NOTES_IN_A_SUM) > 1:
            notes[_NOTES_IN_A_SUM:] = [f"And {more:,} more notes; ingest a file alone for its own."]
        read, files = sum(a.read for a in accounts), sum(a.files for a in accounts)
        return cls(first.name, first.kind, first.item, read, total, notes, files)

    @property
    def kept(self) -> int:
        return self.read - self.set_aside.total()

    def __str__(self) -> str:
        counts = f"{self.read:,} {self.item} read, {self.kept:,} kept"
        reasons = [f"{count:,} set aside: {why}" for why, count in self.set_aside.items() if count]
        name = self.name + (f" and {self.files - 1:,} more" if self.files > 1 else "")
        return "\n  ".join([f"{name}: {self.kind}, {counts}", *reasons, *self.notes])


def conversion_note(name: str, source: str, target: str) -> str:
    gas = name in CATALOGUE and CATALOGUE[name].molar_mass
    by_gas_law = gas and source.endswith("m3") != target.endswith("m3")
    conditions = " at 25 °C and 1013.25 hPa" if by_gas_law else ""
    return f"{name} is converted from {source} to {target}{conditions}."


class Layer(NamedTuple):
    """One day's analysis of fires or of smoke plumes, with the columns that `LAYERS` names."""

    kind: Literal["fires", "plumes"]
    day: np.datetime64
    table: pd.DataFrame


# Power is in MW, and a geometry is WKB in longitude and latitude.
LAYERS = {
    "fires": {"lat": "float64", "lon": "float64", "time": "datetime64[s]", "power": "float64"},
    "plumes": {
        "geometry": "object",
        "start": "datetime64[s]",
        "end": "datetime64[s]",
        "density": "str",
    },
}


@dataclass
class Delivery:
    """Arrays shaped as `layout` says, in the units that they came in.

    `stations` is indexed by id, with `name`, `lat`, `lon` and any further columns. A grid's values
    may stay on disk until they are used.
    """

    account: Account
    stations: pd.DataFrame | None = None
    observations: list[xr.DataArray] = field(default_factory=list)
    forecasts: list[xr.DataArray] = field(default_factory=list)
    grids: list[xr.DataArray] = field(default_factory=list)
    source: str | None = None  # whose forecasts they evidently are, for a user who names none
    layers: list[Layer] = field(default_factory=list)
    unplaced: bool = False  # a value a row and no positions, so a region is still to be applied
