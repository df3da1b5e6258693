"""What a workspace holds, as far as it was known at some past time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import DAY, to_hours
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import variable_of
from trueplume.engine.workspace.grids import Grids
from trueplume.engine.workspace.layers import Layers
from trueplume.engine.workspace.pieces import Axes
from trueplume.engine.workspace.series import Series


class Issued(Series):
    """Forecasts. The other axes and the digests stay, so that stored results stay current."""

    def __init__(self, *folders: Path, as_of: np.datetime64) -> None:
        super().__init__(*folders)
        self._whole, self._as_of = Series(*folders), as_of

    def __bool__(self) -> bool:
        return bool(len(self._known))

    @cached_property
    def _known(self) -> np.ndarray:
        return self._whole.steps[self._whole.steps <= self._as_of]

    @cached_property
    def axes(self) -> Axes:
        return self._whole.axes | {list(self._whole.axes)[1]: self._known}

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        return self._whole.digest_until(times)

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        found = super().read(period, **labels)
        found.values[:, found[found.dims[1]].values > self._as_of] = np.nan
        return found


class Reported(Issued):
    """Observations, each from the end of its period on."""

    def __init__(
        self, folder: Path, as_of: np.datetime64, stations: Callable[[np.ndarray], pd.DataFrame]
    ) -> None:
        super().__init__(folder, as_of=as_of)
        self._stations = stations

    @cached_property
    def _lately(self) -> xr.DataArray:
        """Whether each value around the clock's time was known. All earlier ones were."""
        around = self._whole.read(Period(self._as_of - 7 * DAY, self._as_of + DAY))
        delays = hindsight.delays(around, self._stations(around["station"].values))
        stamps = to_hours(around["time"].values)
        return around.copy(data=hindsight.is_known(stamps, delays[:, None], to_hours(self._as_of)))

    @cached_property
    def _known(self) -> np.ndarray:
        steps = super()._known
        if not len(steps):
            return steps
        return np.setdiff1d(steps, self._lately["time"].values[~self._lately.values.any(axis=0)])

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        """A run whose cut-off lies past the clock knew more than this, and must not be reused."""
        digests, clock = super().digest_until(times), to_hours(self._as_of)
        if not self._whole:
            return digests
        beyond = to_hours(times) > hindsight.last_knowable(variable_of(self._lately), clock)
        return digests + beyond * clock.astype(np.uint64)

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        found = super().read(period, **labels)
        recent = found[:, np.searchsorted(found["time"].values, self._as_of - 2 * DAY) :]
        recent.values[~self._lately.reindex_like(recent, fill_value=False).values] = np.nan
        return found


class IssuedGrids(Grids):
    def __init__(self, folder: Path, as_of: np.datetime64) -> None:
        super().__init__(folder)
        self._as_of = as_of

    @property
    def cycles(self) -> np.ndarray:
        cycles = super().cycles
        return cycles[cycles <= self._as_of]


class SeenLayers(Layers):
    """A plume is drawn from a span of images, and so is known when that ends."""

    def __init__(self, folder: Path, as_of: np.datetime64) -> None:
        super().__init__(folder)
        self._as_of = as_of

    @property
    def days(self) -> np.ndarray:
        days = super().days
        return days[days <= self._as_of]

    def read(self, days: np.ndarray) -> pd.DataFrame:
        table = super().read(days)
        return table[table["end" if "end" in table else "time"] <= self._as_of]
