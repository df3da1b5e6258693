"""The frame for methods whose fits are stored, and can be inspected, exported and loaded."""

from dataclasses import replace

import numpy as np
import param
import xarray as xr

from trueplume.engine.methods.base import Method, Task
from trueplume.engine.schema.progress import Progress, silent


class Learner(Method):
    loaded = param.String(
        "",
        regex=r"^[a-z0-9-]{0,64}$",
        label="Loaded fit",
        doc="The name of a fit from `correct --fit`, to use in place of fitting.",
        precedence=9,
    )

    @property
    def applying_days(self) -> int | None:
        """How far back a cycle looks once it has its fit; None for as far as a fit does."""
        return None

    def fitted_at(self, cycles: np.ndarray) -> np.ndarray:
        """For each cycle, the one whose fit serves it: itself, or an earlier one."""
        return cycles

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        """On `cycle`: a fit at each wanted cycle that serves itself, from what that cycle knew."""
        raise NotImplementedError

    def fit_for(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        """The fits that serve the wanted cycles: the stored ones, if the task brings them."""
        if task.fit is not None:
            return task.fit
        cycles = task.forecasts["cycle"].values
        first = np.searchsorted(cycles, self.fitted_at(cycles)[task.first :]).min(
            initial=task.first
        )
        return self.fit(replace(task, first=int(first)), progress)
