"""An air quality index, as data: see `assets/aqi_us_2024.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trueplume import assets
from trueplume.engine.schema.variables import Statistic, Variable

US_SCALE = Path(assets.__file__).with_name("aqi_us_2024.toml")
ACTION_INDEX = 100  # above which an action day is called
# In steps. Float32 holds 55.1 as 55.099998, which must not truncate to 55.0.
TRUNCATION_SLACK = 3e-4


@dataclass(frozen=True)
class Category:
    name: str
    top: int
    colour: str
    assist: str = ""


@dataclass(frozen=True)
class Table:
    variable: str
    statistic: Statistic
    units: str
    step: float
    tops: list[float]
    first_category: int = 0
    start: float = 0

    @property
    def bottoms(self) -> np.ndarray:
        """The lowest value of each of its categories."""
        return np.array([self.start, *(top + self.step for top in self.tops[:-1])])


@dataclass(frozen=True)
class Scale:
    name: str
    categories: tuple[Category, ...]
    tables: tuple[Table, ...]

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Scale":
        try:
            categories = tuple(Category(**entry) for entry in data["categories"])
            return cls(data["name"], categories, tuple(Table(**entry) for entry in data["tables"]))
        except TypeError as error:
            raise ValueError(error) from error

    def tables_for(self, variable: Variable) -> list[Table]:
        return [table for table in self.tables if table.variable == variable.name]

    def bottoms(self, variable: Variable) -> dict[str, float]:
        """The lowest usual daily value of each category, if the variable has an index."""
        for table in self.tables_for(variable):
            if table.statistic == variable.daily:
                bottoms = variable.in_units(table.units).convert(table.bottoms, variable.units)
                return dict(zip((each.name for each in self.categories), bottoms, strict=False))
        return {}

    def index(self, variable: Variable, daily: Mapping[Statistic, np.ndarray]) -> np.ndarray:
        """The highest index that the given daily statistics reach; NaN where they are missing."""
        tables = [table for table in self.tables_for(variable) if table.statistic in daily]
        indices = [
            self._index(
                table, variable.convert(np.asarray(daily[table.statistic], float), table.units)
            )
            for table in tables
        ]
        return np.fmax.reduce(indices)

    def category(self, index: np.ndarray) -> np.ndarray:
        """The category's name, or "" for a missing index."""
        names = np.array([category.name for category in self.categories] + [""])
        tops = [category.top for category in self.categories[:-1]]
        return names[np.where(np.isnan(index), -1, np.searchsorted(tops, index))]

    def _index(self, table: Table, values: np.ndarray) -> np.ndarray:
        """Truncate, interpolate, round. The sums are in whole steps, so that halves are exact."""
        steps = np.floor(np.maximum(values, 0) / table.step + TRUNCATION_SLACK)
        bottoms, tops = (
            np.rint(np.array(ends) / table.step) for ends in (table.bottoms, table.tops)
        )
        highs = np.array([category.top for category in self.categories])
        lows = np.concatenate([[0], highs[:-1] + 1])
        if table.first_category + len(tops) < len(highs):
            steps = np.minimum(steps, tops[-1])
        row = np.searchsorted(tops[:-1], steps)
        low, high = lows[row + table.first_category], highs[row + table.first_category]
        index = low + (high - low) * (steps - bottoms[row]) / (tops[row] - bottoms[row])
        return np.where(steps >= bottoms[0], np.floor(index + 0.5), np.nan)
