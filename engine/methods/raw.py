"""The forecast as it came."""

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble, member_mean
from trueplume.engine.methods.base import Method, Task
from trueplume.engine.schema.progress import Progress, silent


class Raw(Method):
    """The model's own forecast; of an ensemble, its mean."""

    cutoff = param.Integer(0, readonly=True, precedence=-1)

    @property
    def history_days(self) -> int:
        return 0

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        value = member_mean(task.wanted).drop_attrs(deep=False)
        return xr.Dataset(
            {"value": value, "uncorrected": (value.dims, np.zeros(value.shape, bool))}
        )

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution | None:
        return Ensemble(task.wanted) if "member" in task.wanted.dims else None
