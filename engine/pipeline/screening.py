"""A variable's observations without those that quality control flags."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.pipeline import on_demand
from trueplume.engine.quality import checks
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, TIME
from trueplume.engine.schema.pairing import columns
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG
from trueplume.engine.workspace.pieces import Axes
from trueplume.engine.workspace.series import Series


def is_enabled(workspace: Workspace) -> bool:
    table = workspace.config.get("quality", {})
    if table not in ({}, {"enabled": True}, {"enabled": False}):
        raise TrueplumeError(
            f"{workspace.path / CONFIG}: [quality] takes only enabled = true or enabled = false."
        )
    return table.get("enabled", True)


class Screened(Series):
    """Flags are never stored: a month's are found when first asked for, and remembered."""

    def __init__(self, workspace: Workspace, variable: str) -> None:
        self._workspace, self._variable = workspace, variable
        self._all, self._enabled = workspace.observations(variable), is_enabled(workspace)

    def __bool__(self) -> bool:
        return bool(self._all)

    @cached_property
    def axes(self) -> Axes:
        return self._all.axes

    @property
    def attrs(self) -> dict[str, str]:
        return self._all.attrs

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        """Flags follow from the earlier values, the rules and who neighbours whom."""
        return self._all.digest_until(times) + self._rules

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        observed = self._all.read(period, **labels)
        rows, steps, _ = self._within(observed)
        observed.values[rows, steps] = np.nan
        return observed

    def flags(self, like: xr.DataArray) -> xr.DataArray:
        """A position in `checks.FLAGS` for each (station, time) of some observations."""
        table = np.zeros(like.shape, np.int8)
        rows, steps, kinds = self._within(like)
        table[rows, steps] = kinds
        return xr.DataArray(table, like.coords, like.dims, "flag")

    @cached_property
    def _stations(self) -> pd.DataFrame:
        return self._workspace.stations(self.axes["station"])[["lat", "lon"]]

    @cached_property
    def _checked(self) -> bool:
        return bool(self and self._enabled) and len(self._stations) > checks.FEWEST_NEIGHBOURS

    @cached_property
    def _rules(self) -> np.uint64:
        if not self._checked:
            return np.uint64(0)
        text = repr((checks.REVISION, self._stations.to_csv()))
        return np.uint64(int(hashlib.sha256(text.encode()).hexdigest()[:16], 16))

    def _within(self, like: xr.DataArray) -> tuple[np.ndarray, ...]:
        """The row, column and kind of each flag."""
        times = like["time"].values
        if not (self._checked and like.size):
            return tuple(np.zeros((3, 0), np.int64))
        found = [self._of_month(month) for month in np.unique(times.astype("datetime64[M]"))]
        stations, seconds, kinds = np.concatenate(found, axis=1)
        rows = like.indexes["station"].get_indexer(self._stations.index[stations])
        steps = columns(times, seconds.astype(TIME))
        there = (rows >= 0) & (steps >= 0)
        return rows[there], steps[there], kinds[there]

    def _of_month(self, month: np.datetime64) -> np.ndarray:
        start = month.astype(TIME)
        needed = Period(start - checks.LOOKS_BACK * HOUR, (month + 1).astype(TIME) - HOUR)
        digest = np.diff(self._all.digest_until(np.array([needed.start - HOUR, needed.end])))[0]
        as_of = self._workspace.as_of
        cut = as_of if as_of is not None and as_of < needed.end + DAY else None
        key = (self._workspace.path, self._variable, month, int(digest), int(self._rules), cut)
        if not (held := on_demand.recall(key)):
            observed = self._all.read(needed)
            table, times = checks.flags(observed, self._stations), observed["time"].values
            table[:, times < start] = checks.GOOD
            rows, steps = np.nonzero(table)
            held = [np.stack([rows, times[steps].astype(TIME).astype(int), table[rows, steps]])]
            on_demand.keep(key, held)
        return held[0]
