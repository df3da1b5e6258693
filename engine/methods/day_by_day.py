"""The frame for methods that treat each station, cycle hour and lead as a series of days."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Ensemble, member_mean
from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.base import Method, Task, settle
from trueplume.engine.methods.dates import exclude_setting, within
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Variable

CASES_AT_A_TIME = 400_000  # few enough for a block's tables to stay in the processor's cache


@dataclass(frozen=True)
class Calendar:
    """The cycles of one hour of the day, on an axis that has every day."""

    valid: np.ndarray  # (day, lead) valid times, in hours since 1970
    issued: np.ndarray  # (day) issue times, likewise
    cycles: np.ndarray  # (day) positions in the task, or -1
    first: int  # the first wanted day
    columns: np.ndarray  # (day, lead) positions in the observations
    tables: dict[str, np.ndarray]  # the task's forecasts and earlier results


@dataclass(frozen=True)
class Days:
    """A block of stations at one cycle hour. Its tables are (station, day, lead)."""

    task: Task
    method: "DayByDay"
    calendar: Calendar
    stations: slice

    @property
    def variable(self) -> Variable:
        return self.task.variable

    @property
    def first(self) -> int:
        return self.calendar.first

    def table(self, name: str) -> np.ndarray:
        """A forecast variable, or a part of the earlier results, which end before `first`."""
        cycles = self.calendar.cycles[: None if name in self.task.forecasts else self.first]
        return take(self.calendar.tables[name][self.stations], cycles)

    @cached_property
    def raw(self) -> np.ndarray:
        return self.table(self.variable.name)

    @cached_property
    def observed(self) -> np.ndarray:
        """What came true, known yet or not: see `lag`. Excluded dates are missing."""
        observed = take(self.task.observed.values[self.stations], self.calendar.columns)
        if self.method.exclude:
            observed[within(self.local_hours, self.method.exclude)] = np.nan
        if self.variable.circular:  # within half a turn of the forecast, so that errors subtract
            turned = self.raw + self.variable.difference(observed, self.raw)
            return np.where(np.isnan(turned), observed, turned)
        return observed

    @cached_property
    def lag(self) -> np.ndarray:
        """(station, lead): how many days old the youngest known outcome is.

        It is at least 1, so that no forecast is corrected by its own outcome.
        """
        delays, leads = self.task.delays[self.stations, None], self.task.forecasts["lead"].values
        return np.maximum(hindsight.days_until_known(leads, delays, self.method.cutoff), 1)

    @cached_property
    def local_hours(self) -> np.ndarray:
        """Valid times in local standard time."""
        offsets = self.task.offsets[self.stations] * (not is_daily(self.task.observed))
        return self.calendar.valid + offsets[:, None, None]


class DayByDay(Method):
    exclude = exclude_setting()

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        """Tables from `days.first` on: `value`, NaN where history is lacking, and any others."""
        raise NotImplementedError

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        def work(days: Days) -> dict[str, np.ndarray]:
            tables = self.correct_days(days)
            return tables | settle(task.variable, days.raw[:, days.first :], tables["value"])

        return self.over_blocks(task, work, progress)

    def over_blocks(
        self, task: Task, work: Callable[[Days], dict[str, np.ndarray]], progress: Progress
    ) -> xr.Dataset:
        """Gather `work`'s tables for the wanted cycles. A fourth axis is of members."""
        coords = {dim: task.wanted[dim] for dim in ("station", "cycle", "lead")}
        shape = tuple(map(len, coords.values()))
        gathered: dict[str, np.ndarray] = {}

        def gather(block: tuple[Calendar, slice]) -> None:
            days = Days(task, self, *block)  # made here, so that its tables are soon freed
            cycles = days.calendar.cycles[days.first :]
            for name, table in work(days).items():
                whole = gathered.setdefault(name, np.empty(shape + table.shape[3:], table.dtype))
                whole[days.stations, cycles[cycles >= 0] - task.first] = table[:, cycles >= 0]

        in_parallel(gather, list(self._blocks(task)), progress)
        dims = (*coords, "member")
        return xr.Dataset({name: (dims[: a.ndim], a) for name, a in gathered.items()}, coords)

    def ensemble(self, task: Task, members: xr.DataArray, result: xr.Dataset) -> Ensemble:
        """A case without any member is its value alone."""
        value = result["value"].values
        alone = np.isnan(members.values[..., -1])  # rules out most cases cheaply
        alone[alone] = np.isnan(members.values[alone]).all(-1)
        alone |= np.isnan(value)
        members.values[alone] = value[alone][:, None]
        return Ensemble(members.rename(task.variable.name).assign_attrs(task.wanted.attrs))

    def _blocks(self, task: Task) -> Iterator[tuple[Calendar, slice]]:
        tables = {str(name): member_mean(data).values for name, data in task.forecasts.items()}
        tables |= {str(name): data.values for name, data in (task.earlier or {}).items()}
        tables = {name: np.require(table, np.float32, ["C", "W"]) for name, table in tables.items()}
        issued, leads = to_hours(task.forecasts["cycle"].values), task.forecasts["lead"].values
        seen = to_hours(task.observed["time"].values)
        for hour in np.unique(issued[task.first :] % 24):
            start, end = issued[issued % 24 == hour][[0, -1]]
            if not self.needs_model and len(seen):  # those before the first forecast count too
                start -= max((start + leads[-1] - seen[0]) // 24, 0) * 24
            axis = np.arange(start, end + 1, 24)
            cycles, valid = columns(issued, axis), axis[:, None] + leads
            first = int(np.argmax(cycles >= task.first))
            calendar = Calendar(valid, axis, cycles, first, columns(seen, valid), tables)
            step = max(CASES_AT_A_TIME // valid.size, 1)
            for station in range(0, len(task.stations), step):
                yield calendar, slice(station, station + step)
