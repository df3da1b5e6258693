"""What a reader hands to the workspace."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd
import xarray as xr


@dataclass
class Account:
    """What was read from a file, and what was set aside and why."""

    name: str
    kind: str  # "stations", "observations", "forecasts" or "grids"
    item: str = "rows"
    read: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return self.read - self.set_aside.total()

    def __str__(self) -> str:
        counts = f"{self.read:,} {self.item} read, {self.kept:,} kept"
        reasons = [f"{count:,} set aside: {why}" for why, count in self.set_aside.items() if count]
        return "\n  ".join([f"{self.name}: {self.kind}, {counts}", *reasons, *self.notes])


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
