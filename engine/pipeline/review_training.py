"""What a case's days do to later corrections, at one station and at all of the case's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics.episodes_scores import by_mask
from trueplume.engine.methods.dates import within
from trueplume.engine.pipeline import days, story
from trueplume.engine.pipeline.review import Happened, as_run, latest
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, TIME, from_hours, to_hours, valid_hours
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import with_units

DAYS_AFTER = 10
STAND_IN = "kfan"  # for a method without analogs, or without the setting `exclude`
WITH, WITHOUT = "as run", "without the case"


def analog_run(run: Run) -> Run:
    return run if story.has_analogs(run) else run.subject.latest_run(STAND_IN)


def training_run(run: Run) -> Run:
    return run if "exclude" in run.settings else run.subject.latest_run(STAND_IN)


def analogs(
    happened: Happened, run: Run, station: str, progress: Progress = silent
) -> pd.DataFrame:
    """For each `cycle` and local `date`: the `count` of analogs from it, their mean `raw` and
    `observed`, and whether the date is `in_case`. The method is as it was run, with those days.
    """
    run, subject = as_run(analog_run(run), happened.case), happened.subject
    cycles = subject.forecasts.steps[_affected(happened).holds(subject.forecasts.steps)]
    offset = 0 if subject.is_daily else int(subject.stations.loc[station, "gmt_offset"])
    tables = []
    for position, cycle in enumerate(cycles):
        progress(position / len(cycles))
        found = story.analogs(run, cycle, station)
        used = found["distance"].notnull().values
        local = found["time"].values[used] + offset * HOUR
        raw, observed = (
            subject.variable.convert(found[name].values[used], happened.variable.units)
            for name in ("forecast", "observed")
        )
        columns = {"cycle": cycle, "date": local.astype("datetime64[D]").astype(TIME)}
        tables.append(pd.DataFrame(columns | {"raw": raw, "observed": observed}))
    if not sum(map(len, tables)):
        raise TrueplumeError("This station had no analogs on these days. Choose another.")
    groups = pd.concat(tables).groupby(["cycle", "date"])
    table = groups.mean().assign(count=groups.size()).reset_index()
    return table.assign(in_case=within(to_hours(table["date"]), [happened.case.dates]))


@dataclass(frozen=True)
class Rerun:
    """Raw, and a method as it was run and `WITHOUT` the case's days, in and after the case."""

    method: str
    forecasts: xr.DataArray  # (method, station, time), from the latest run
    observed: xr.DataArray  # without flagged values
    after: np.ndarray  # whether each time is past the case

    @classmethod
    def of(cls, happened: Happened, run: Run, progress: Progress = silent) -> "Rerun":
        subject, case, run = happened.subject, happened.case, training_run(run)
        period, ids = _affected(happened), np.sort(happened.course["station"].values)
        runs = {"raw": subject.run("raw"), WITH: as_run(run, case)}
        runs[WITHOUT] = as_run(run, case, without=True)
        tables = [
            days.scorable(each, period, happened.statistic, ids, part(progress, i, len(runs)))
            for i, each in enumerate(runs.values())
        ]
        whole = xr.concat(tables, "method", join="outer").assign_coords(method=list(runs))
        times = np.unique(from_hours(valid_hours(whole)))
        times = times[period.holds(times)]
        forecasts = latest(whole, times)
        if not forecasts.count():
            raise TrueplumeError("No forecast reaches here on these days. Choose another station.")
        observed = subject.observed(period, ids, happened.statistic, screened=True)
        observed = observed.reindex(time=times)
        zone = 0 if happened.statistic else int(subject.stations.loc[ids, "gmt_offset"].median())
        after = times >= np.datetime64(case.end) + DAY - zone * HOUR
        seen = times[after & observed.notnull().any("station").values]
        after &= len(seen) > 0 and np.ptp(seen) >= DAY  # a few hours would show nothing
        units = happened.variable.units
        return cls(run.label, with_units(forecasts, units), with_units(observed, units), after)

    @property
    def nbytes(self) -> int:
        return self.forecasts.nbytes + self.observed.nbytes

    @property
    def scores(self) -> pd.DataFrame:
        """Like `Review.phases`, for the phases `during` and `after`."""
        masks = {"during": ~self.after, "after": self.after}
        return by_mask(self.forecasts - self.observed, masks)


def _affected(happened: Happened) -> Period:
    happened.subject.require_model()
    cycles = happened.subject.forecasts.steps
    start, end = np.array([happened.case.start, happened.case.end], TIME)
    period = Period(start, end + (DAYS_AFTER + 1) * DAY)
    if not period.holds(cycles).any():
        raise TrueplumeError("No forecast was issued in or after these days.")
    return period
