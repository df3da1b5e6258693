"""One cycle's days at each site, of which an outlook picks the worst in each area.

A site is a monitor, or a place at which the corrected grid stands in for one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi import nowcast
from trueplume.engine.aqi.scale import TRUNCATION_SLACK, Scale, Table
from trueplume.engine.distributions import Ensemble
from trueplume.engine.pipeline import days, fields, on_demand, results, tasks
from trueplume.engine.pipeline.odds import Question
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, to_hours
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic, Variable
from trueplume.engine.spatial.grid import locate

CELLS_AT_A_TIME = 20_000
SILENT = (3 * DAY, 13 * DAY)  # after which an hourly or a daily monitor is taken to be gone
OLDEST_CURRENT = 6 * HOUR  # before the cycle


def table_of(variable: Variable, scale: Scale) -> Table | None:
    """The index's table for the variable's usual day. Weather has none."""
    return next((t for t in scale.tables_for(variable) if t.statistic == variable.daily), None)


@dataclass(frozen=True)
class Watch:
    """A run's cycle, and what is watched for: the index's third category, unless `question`."""

    run: Run
    cycle: np.datetime64
    question: Question | None = None

    @property
    def below(self) -> bool:
        return bool(self.question and self.question.kind == "below")

    @property
    def statistic(self) -> Statistic:
        """Frost is a matter of the lowest hour, and heat or wind of the highest."""
        variable = self.run.variable
        if variable.daily != "mean" or variable.is_concentration or self.run.subject.is_daily:
            return variable.daily
        return "min" if self.below else "max"

    @property
    def event(self) -> Question:
        if self.question:
            return self.question
        table = table_of(self.run.variable, self.run.subject.workspace.aqi_scale)
        assert table is not None
        start = table.bottoms[min(2, len(table.tops) - 1)]
        return Question("above", start - TRUNCATION_SLACK * table.step, table.units)


def at_monitors(watch: Watch, progress: Progress = silent, *, chances: bool = True) -> pd.DataFrame:
    """A row for each station and date that the cycle reaches."""
    run, subject = watch.run, watch.run.subject
    if not subject.forecasts or watch.cycle not in subject.forecasts.steps:
        return pd.DataFrame()
    # Remembered by its inputs, since saving an entry makes the page ask again.
    inputs = tasks.fingerprints(run)[subject.forecasts.steps == watch.cycle].item()
    asked = (watch.cycle, watch.question, repr(subject.workspace.aqi_scale), chances)
    with on_demand.turn(key := (run.stored.folder, inputs, *asked)):
        (found,) = on_demand.recall(key) or [_at_stations(watch, progress, chances)]
        on_demand.keep(key, [found])
    lately = Period(watch.cycle - SILENT[subject.is_daily], watch.cycle - HOUR)
    reporting = subject.verifying(lately, found["station"].values).notnull().any("time")
    return _rows(watch, found.assign(reporting=reporting))


def at_places(watch: Watch, places: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """The same from the grid's nearest cell, for `lat`, `lon` and `gmt_offset` by name."""
    subject, cycle = watch.run.subject, watch.cycle
    if not len(places) or cycle not in subject.grids.cycles:
        return pd.DataFrame()
    outline = subject.grids.outline(cycle)
    row, column = np.rint(locate(outline, places["lat"], places["lon"]))
    inside = places.assign(y=row, x=column % outline.sizes["x"]).dropna(subset="y")
    groups, tables = list(_neighbourhoods(inside.astype({"y": int, "x": int}))), [pd.DataFrame()]
    for position, group in enumerate(groups):
        progress(position / len(groups))
        tables.append(_in_window(watch, group))
    return pd.concat(tables)


def current(watch: Watch) -> pd.DataFrame:
    """Each station's NowCast or latest hour: now for the newest cycle, and else at its cut-off."""
    subject, variable, cycle = watch.run.subject, watch.run.variable, watch.cycle
    times = subject.hourly_observations.steps
    if cycle < subject.cycles[-1]:
        times = times[times <= cycle + (watch.run.method.cutoff - variable.is_concentration) * HOUR]
    if not len(times) or times[-1] < cycle - OLDEST_CURRENT:
        return pd.DataFrame()
    hours = times[-1] - HOUR * np.arange(nowcast.HOURS)[::-1]
    ids = subject.hourly_observations.axes["station"]
    reported = subject.observed(Period(hours[0], hours[-1]), ids, screened=True)
    hourly = reported.reindex(time=hours).values
    if variable.name in nowcast.PARTICLES:
        value, lag = nowcast.nowcast(hourly), np.zeros(len(ids), int)
    else:  # monitors do not all report at once
        lag = np.isnan(hourly[:, -1]).astype(int)
        value = hourly[np.arange(len(ids)), -1 - lag]
    table = pd.DataFrame({"station": ids, "value": value, "time": hours[-1 - lag]})
    scale = subject.workspace.aqi_scale
    table["aqi"] = np.nan if watch.question else scale.index(variable, {variable.daily: value})
    return table.dropna(subset="value").assign(variable=variable.name)


def observed(subject: Subject, period: Period) -> pd.DataFrame:
    """The `value` and `aqi` of each station's complete days."""
    ids = subject.stations.index.to_numpy(str)
    value_of = cache(lambda how: subject.observed(period, ids, how, screened=True))
    index = days.index(subject.workspace.aqi_scale, subject.variable, value_of, False)
    found = xr.Dataset({"value": value_of(subject.variable.daily), "aqi": index})
    table = found.rename(time="date").to_dataframe().dropna(subset="aqi").reset_index()
    return table.assign(variable=subject.variable.name)


def _at_stations(watch: Watch, progress: Progress, chances: bool) -> xr.Dataset:
    run, once = watch.run, Period(watch.cycle, watch.cycle)
    result = results.load(run, days.with_fill(once), progress=progress).isel(cycle=-1)
    stations = run.subject.stations.loc[result["station"].values]
    found = _days(watch, lambda each, how: days.of_run(each, once, how), result["value"], stations)
    found["uncorrected"] = (result["uncorrected"] | result["value"].isnull()).all("lead")
    if spread := chances and days.distribution(run, once, watch.statistic, partial=True):
        chance = watch.event.answer(spread, run.variable).isel(cycle=0, drop=True)
        # Without history a single run has no spread, and would seem certain.
        found["chance"] = chance.where(~found["uncorrected"] | run.subject.is_ensemble)
        found["members"] = spread.values.sizes["member"] if isinstance(spread, Ensemble) else np.inf
    return found


def _days(
    watch: Watch,
    days_of: Callable[[Run, Statistic], xr.Dataset],
    hourly: xr.DataArray,
    sites: pd.DataFrame,
) -> xr.Dataset:
    """On (station, lead)."""
    subject = watch.run.subject

    def with_index(run: Run) -> xr.Dataset:
        of = cache(lambda how: days_of(run, how).isel(cycle=-1, drop=True))
        found, scale = of(watch.statistic), subject.workspace.aqi_scale
        if watch.question:
            return found.assign(aqi=found["value"] * np.nan)
        index = days.index(scale, run.variable, lambda how: of(how)["value"], subject.is_daily)
        return found.assign(aqi=index)

    found, raw = with_index(watch.run), with_index(subject.run("raw"))
    found = found.assign(raw_value=raw["value"], raw_aqi=raw["aqi"])
    if not subject.is_daily:
        found["worst_time"] = (("station", "lead"), _worst_times(watch, hourly, sites, found))
    return found


def _worst_times(
    watch: Watch, hourly: xr.DataArray, sites: pd.DataFrame, found: xr.Dataset
) -> np.ndarray:
    """Of each local day's forecast hours."""
    leads, values = hourly["lead"].values, hourly.values * (-1 if watch.below else 1)
    local = leads + sites["gmt_offset"].to_numpy()[:, None] - (watch.run.variable.stamp == "end")
    since_midnight = local[:, None] - found["lead"].values[:, None]
    first = 7 if watch.statistic == "max8" else 0  # earlier hours belong to the day before
    within = (since_midnight >= first) & (since_midnight < 24) & ~np.isnan(values[:, None])
    worst = leads[np.where(within, values[:, None], -np.inf).argmax(axis=2)]
    times = from_hours(to_hours(watch.cycle) + worst)
    return np.where(within.any(axis=2), times, np.datetime64("NaT"))


def _rows(watch: Watch, found: xr.Dataset) -> pd.DataFrame:
    table = found.reset_coords(drop=True).to_dataframe().dropna(subset="value").reset_index()
    dates = from_hours(to_hours(watch.cycle) + table.pop("lead").to_numpy())
    return table.assign(date=dates, variable=watch.run.variable.name)


def _neighbourhoods(places: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Groups that each fit in a small window, so that a national grid is not read whole."""
    spans = places[["y", "x"]].max() - places[["y", "x"]].min() + 1
    if len(places) and spans.prod() > CELLS_AT_A_TIME:
        along = places[spans.idxmax()]
        for _, half in places.groupby(along > (along.min() + along.max()) / 2):
            yield from _neighbourhoods(half)
    elif len(places):
        yield places


def _in_window(watch: Watch, places: pd.DataFrame) -> pd.DataFrame:
    cells = {dim: slice(places[dim].min(), places[dim].max() + 1) for dim in "yx"}
    at = {dim: ("station", places[dim].to_numpy() - cells[dim].start) for dim in "yx"}
    picked = xr.Dataset(at, {"station": places.index.to_numpy(str)})

    def days_of(run: Run, statistic: Statistic) -> xr.Dataset:
        found = fields.daily_field(run, watch.cycle, statistic, silent, **cells)
        return (
            found.isel(picked)
            .reset_coords(drop=True)
            .expand_dims("cycle")
            .transpose("station", ...)
        )

    hourly = (
        fields.field(watch.run, watch.cycle, silent, **cells).isel(picked).transpose("station", ...)
    )
    return _rows(watch, _days(watch, days_of, hourly, places))
