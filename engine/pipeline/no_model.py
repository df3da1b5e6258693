"""Cycles for a variable that no model forecasts, so that methods which need none can run."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import DAY, from_hours, to_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.workspace.pieces import Axes
from trueplume.engine.workspace.series import Series

NO_MODEL = "no-model"  # as the name of a source
HOURS_AHEAD = 48
OLDEST_DAYS = 3


class Persisted(Series):
    """A forecast each midnight UTC, of the latest observation known at the same hour of day."""

    def __init__(
        self, observations: Series, stations: Callable[[np.ndarray], pd.DataFrame]
    ) -> None:
        self._observations, self._stations = observations, stations

    def __bool__(self) -> bool:
        return bool(self._observations)

    @cached_property
    def axes(self) -> Axes:
        hours = to_hours(self._observations.steps)
        midnights = np.arange(hours[0] // 24 + 1, max(hours[-1] + 1, hours[0] + 24) // 24 + 1) * 24
        recent = np.searchsorted(hours, midnights - OLDEST_DAYS * 24) < np.searchsorted(
            hours, midnights
        )
        leads = np.arange(HOURS_AHEAD)
        return {
            "station": self._observations.axes["station"],
            "cycle": from_hours(midnights[recent]),
            "lead": leads[np.isin(leads % 24, hours % 24)],
        }

    @property
    def attrs(self) -> dict[str, str]:
        return self._observations.attrs

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        """Nothing beyond the observations, which have a digest of their own."""
        return np.zeros(len(times), np.uint64)

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        axes = self.axes | {"cycle": self.steps[period.holds(self.steps)]}
        axes |= {dim: np.asarray(values) for dim, values in labels.items()}
        before = Period(period.start - (OLDEST_DAYS + 4) * DAY, period.end)
        observed = self._observations.read(before, station=axes["station"])
        delays = hindsight.delays(observed, self._stations(axes["station"]))
        times, valid = to_hours(observed["time"].values), to_hours(axes["cycle"])[:, None]
        values = np.full([len(axis) for axis in axes.values()], np.nan, np.float32)
        for delay in np.unique(delays):
            rows = delays == delay
            lag = np.maximum(hindsight.days_until_known(axes["lead"], delay, 0), 1)
            for older in reversed(range(OLDEST_DAYS)):
                then = columns(times, valid + axes["lead"] - 24 * (lag + older))
                found = take(observed.values[rows], then)
                values[rows] = np.where(np.isnan(found), values[rows], found)
        return xr.DataArray(values, axes, tuple(axes), observed.name, self.attrs)
