"""The frame for methods that fit parameters, and turn a forecast into a distribution by them."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, member_mean, with_fallback
from trueplume.engine.methods.base import Task, settle
from trueplume.engine.methods.dates import exclude_setting, within
from trueplume.engine.methods.learner import Learner
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.schema.progress import Progress, silent


class Curve(NamedTuple):
    """Points from training and the line fitted to them. In a label, braces stand for the unit."""

    x: str
    y: str
    training: tuple[np.ndarray, np.ndarray]
    fitted: tuple[np.ndarray, np.ndarray]


class Calibration(Learner):
    probabilistic = True

    exclude = exclude_setting()

    @property
    def applying_days(self) -> int:
        return 0

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        """Parameters for the wanted cycles, on (cycle, lead) and any further dimensions.

        They are NaN where history is lacking. Without `station`, they hold anywhere, as on a grid.
        """
        raise NotImplementedError

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Distribution:
        """From forecasts on the fit's cycles and leads, at stations or on a grid.

        The first of `forecasts` is the variable. Where the fit is NaN, so is the distribution.
        """
        raise NotImplementedError

    def curve(self, fit: xr.Dataset) -> Curve | None:
        """What is worth plotting of one case's fit, if anything."""
        return None

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        raw = member_mean(task.wanted)
        mean = self.predict(self.fit_for(task, progress), task.ahead).mean().transpose(*raw.dims)
        tables = settle(task.variable, raw.values, mean.values)
        return xr.Dataset({name: (raw.dims, table) for name, table in tables.items()}, raw.coords)

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution:
        """Where a fit is lacking, the raw forecast is passed on."""
        return with_fallback(self.predict(self.fit_for(task), task.ahead), task.wanted)

    def observed_at(
        self, task: Task, valid: np.ndarray, stations: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """What came true at each station at a table of times, known yet or not, unless excluded."""
        seen = columns(to_hours(task.observed["time"].values), valid)
        observed = take(task.observed.values[stations], seen)
        if self.exclude:
            offsets = task.offsets[stations, None, None] * (not is_daily(task.observed))
            observed[within(valid + offsets, self.exclude)] = np.nan
        return observed
