"""A run's daily values and their air quality index."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from trueplume.engine.aqi import daily
from trueplume.engine.aqi.scale import Scale
from trueplume.engine.distributions import Distribution, Ensemble, member_mean
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.pipeline.tasks import Ids
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DAY, HOUR, is_daily
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic, Variable

# How far back the cycles that fill a day's elapsed hours can lie.
FILL = (daily.ELAPSED + daily.PREVIOUS_CYCLE_HOURS) * HOUR
MOST_HOURS_SEEN = 12


def statistic_of(subject: Subject, name: str | None) -> Statistic:
    """The named daily statistic, or the variable's usual one."""
    usual = subject.variable.daily
    chosen = next((known for known in daily.STATISTICS if known == (name or usual)), None)
    if chosen is None:
        raise unknown("daily statistic", name, daily.STATISTICS)
    if subject.is_daily and chosen != usual:
        raise TrueplumeError(f"The data is daily, so it has no {daily.STATISTICS[chosen]}.")
    return chosen


def with_fill(period: Period) -> Period:
    return Period(period.start - FILL, period.end)


def of_run(
    run: Run, period: Period, statistic: Statistic, ids: Ids = None, progress: Progress = silent
) -> xr.Dataset:
    """See `daily.of_forecasts`. A raw ensemble's day is the mean of its members' days."""
    hourly = results.values(run, with_fill(period), ids, progress)
    if run.method.name != "raw" or "member" not in run.subject.forecasts.axes:
        return of_hours(run, hourly, period, statistic)
    members = run.subject.forecasts.read(with_fill(period), station=hourly["station"].values)
    days = of_hours(run, members, period, statistic)
    whole = member_mean(daily.counted(days))
    value = whole.fillna(member_mean(days["value"].rename(whole.name)))
    return days.max("member", keep_attrs=True).assign(value=value, complete=whole.notnull())


def still_ahead(days: xr.Dataset) -> xr.DataArray:
    """A run that had already observed most of a day did not forecast it."""
    return days.get("observed_hours", xr.DataArray(0)) <= MOST_HOURS_SEEN


def distribution(
    run: Run, period: Period, statistic: Statistic | None, ids: Ids = None, *, partial: bool = False
) -> Distribution | None:
    """Of hours or, with a statistic, of each member's days. Part days count only if `partial`."""
    if statistic is None or run.subject.is_daily:
        return results.distribution(run, period, ids)
    hourly = results.distribution(run, with_fill(period), ids)
    if hourly is None:
        return None
    members = hourly.members().transpose("station", "cycle", "lead", "member")
    days = of_hours(run, members, period, statistic)
    return Ensemble(days["value"].rename(members.name) if partial else daily.counted(days))


def of_hours(run: Run, hourly: xr.DataArray, period: Period, statistic: Statistic) -> xr.Dataset:
    """The period's days, from a run's values or members over `with_fill(period)`."""
    subject, ids, cycles = run.subject, hourly["station"].values, hourly["cycle"].values
    if subject.is_daily:
        days = daily.as_given(hourly)
    else:
        elapsed = Period(cycles[0] - 2 * DAY, cycles[-1] + run.method.cutoff * HOUR)
        observed = subject.observed(elapsed, ids, screened=True)
        stations = subject.stations.loc[ids]
        days = daily.of_forecasts(hourly, stations, statistic, observed, run.method.cutoff)
    return days.isel(cycle=period.holds(cycles))


def of_rival(
    rival: Run, period: Period, statistic: Statistic | None, ids: Ids
) -> xr.DataArray | None:
    """Its hours or scorable days, as the subject beside it has them. None if it has no such."""
    subject, usual = rival.subject, rival.variable.daily
    assert rival.beside is not None
    statistic = statistic or (usual if rival.beside.is_daily else None)
    if not period.holds(subject.forecasts.steps).any() or (subject.is_daily and statistic != usual):
        return None
    return scorable(rival, period, statistic, ids)


def scorable(
    run: Run, period: Period, statistic: Statistic | None, ids: Ids, progress: Progress = silent
) -> xr.DataArray:
    """Hours, or the days that are complete and were still ahead."""
    if statistic is None:
        return results.values(run, period, ids, progress)
    found = of_run(run, period, statistic, ids, progress)
    return daily.counted(found).where(still_ahead(found))


def flags(subject: Subject, observed: xr.DataArray) -> xr.DataArray:
    """Quality control's flag of each observation. A day takes the highest of its hours'."""
    screened, times = subject.screened_observations, observed["time"].values
    if not is_daily(observed):
        return screened.flags(observed)
    flagged = xr.zeros_like(observed, np.int8).drop_attrs(deep=False).rename("flag")
    if not observed.size:
        return flagged
    hours = subject.observed(Period(times[0] - DAY, times[-1] + 2 * DAY), flagged["station"].values)
    found = screened.flags(hours).values
    if not found.any():
        return flagged
    stations = subject.stations.loc[flagged["station"].values]
    for kind in np.unique(found[found > 0]):
        marks = daily.of_observations(hours.copy(data=hours * 0 + (found == kind)), stations, "max")
        flagged.values[marks["value"].reindex(time=times).values > 0] = kind
    return flagged


def index(
    scale: Scale,
    variable: Variable,
    value_of: Callable[[Statistic], xr.DataArray],
    daily_only: bool,
) -> xr.DataArray | None:
    """The index of each day, from every statistic that the scale looks at; None if it has none."""
    statistics = [table.statistic for table in scale.tables_for(variable)]
    if variable.daily not in statistics:
        return None
    usual = value_of(variable.daily)
    others = [] if daily_only else [name for name in statistics if name != variable.daily]
    values = {name: value_of(name).reindex_like(usual).values for name in others}
    found = scale.index(variable, {variable.daily: usual.values, **values})
    return usual.copy(data=found.astype(np.float32)).where(usual.notnull()).drop_attrs(deep=False)
