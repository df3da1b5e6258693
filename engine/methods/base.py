"""What every method is given, and what it gives back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
import param
import xarray as xr

from trueplume.engine.distributions import Distribution
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Variable, variable_of


@dataclass(frozen=True)
class Task:
    """Cycles to correct, with the history before them. All parts share one station axis.

    `observed` may run past the cycles. A method finds what each cycle knew through `hindsight`.
    """

    forecasts: xr.Dataset  # the variable and its predictors; the wanted cycles come last
    observed: xr.DataArray
    stations: pd.DataFrame  # with `lat`, `lon` and `gmt_offset`
    first: int = 0  # the position of the first wanted cycle
    earlier: xr.Dataset | None = None  # the results before that, for a method that resumes
    reforecasts: xr.Dataset | None = None  # like `forecasts`, with cycles and members of their own
    fit: xr.Dataset | None = None  # for a `Learner`, the fits that serve the wanted cycles
    also_observed: Mapping[str, xr.DataArray] = field(default_factory=dict)  # other variables

    @cached_property
    def variable(self) -> Variable:
        return variable_of(self.observed)

    @cached_property
    def offsets(self) -> np.ndarray:
        return self.stations["gmt_offset"].to_numpy(np.int64)

    @cached_property
    def delays(self) -> np.ndarray:
        return hindsight.delays(self.observed, self.stations)

    @property
    def ahead(self) -> xr.Dataset:
        """The wanted cycles of the variable and its predictors."""
        return self.forecasts.isel(cycle=slice(self.first, None))

    @property
    def wanted(self) -> xr.DataArray:
        """The raw forecasts to correct."""
        return self.ahead[self.variable.name]


class Method(param.Parameterized):
    """A way to correct forecasts. Its parameters are its settings."""

    name: str  # as in the registry
    revision: ClassVar[int] = 1  # raise it when results change, and stored ones go stale
    probabilistic: ClassVar[bool] = False  # whether it gives a `distribution`
    trains_on_reforecasts: ClassVar[bool] = False
    needs_model: ClassVar[bool] = True  # if not, it also runs on observations alone
    resumes: ClassVar[tuple[str, ...]] = ()  # what it needs of all earlier cycles' results
    keeps: ClassVar[tuple[str, ...]] = ()  # further tables that are loaded with a result

    cutoff = param.Integer(
        0,
        bounds=(0, 48),
        label="Cut-off (hours)",
        doc="Also use observations from this many hours after the issue time.",
        precedence=9,
    )

    @property
    def history_days(self) -> int | None:
        """How far back a cycle looks; None for all the way."""
        return None

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        """Why it cannot correct such forecasts, to follow its name; None if it can."""
        return None

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        """The forecast variables that it reads."""
        return [variable]

    def observed_inputs(self, variable: str, available: Collection[str]) -> list[str]:
        """The other variables whose observations it reads."""
        return []

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        """`value` and `uncorrected` on (station, cycle, lead), and whatever else it keeps.

        Where history is lacking, the value is the raw one and `uncorrected` is set.
        """
        raise NotImplementedError

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution | None:
        """The uncertainty around `result`, for a method that has any."""
        return None


def settle(variable: Variable, raw: np.ndarray, value: np.ndarray) -> dict[str, np.ndarray]:
    """Pass the raw value on where `value` is NaN, flag that, and keep to the bounds."""
    absent, lacking = np.isnan(raw), np.isnan(value)
    value = variable.confine(np.where(absent | lacking, raw, value))
    return {"value": value.astype(np.float32, copy=False), "uncorrected": lacking & ~absent}
