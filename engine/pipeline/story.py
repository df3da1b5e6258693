"""One station around one cycle: its time series, its analogs and its recent errors."""

from contextlib import suppress

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Ensemble, member_mean
from trueplume.engine.methods.analog.method import AnalogSearch
from trueplume.engine.methods.predictors import own_or_lent
from trueplume.engine.pipeline import days, results, tasks, verify
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, to_hours, valid_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.verification import Sample

LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
VALUES = {"observed", "raw", "corrected", "previous", "rivals", "fan", "raw_fan", "members"}
WEATHER = ("wind_speed", "wind_direction", "pbl_height")
RECENT_DAYS = 30
FEWEST_LEADS_FOR_A_CURVE = 6


def timeline(
    run: Run,
    cycle: np.datetime64,
    station: str,
    statistic: Statistic | None,
    progress: Progress = silent,
    *,
    members: bool = False,
) -> xr.Dataset:
    """On `time`: the observations, and at each time the latest forecast up to the cycle.

    `raw`, `corrected` and `previous` (the run before) are always there; `fan`, `raw_fan`,
    `complete`, `flag`, `rivals` and the weather are where they apply. Too few leads for a curve
    set `sparse`.
    """
    subject, ids = run.subject, [station]
    sparse = bool(statistic) or len(subject.forecasts.axes["lead"]) < FEWEST_LEADS_FOR_A_CURVE
    period = Period(cycle - (14 if sparse else 3) * DAY, cycle)
    earlier = Period(period.start - DAY, cycle)
    parts, fitted = {}, False
    for name, each in {"raw": subject.run("raw"), "corrected": run}.items():
        if statistic:
            daily = days.of_run(each, earlier, statistic, ids, progress)
            parts[name] = daily["value"]
            parts["complete"] = daily["complete"].where(daily["value"].notnull())
        else:
            parts[name] = results.values(each, earlier, ids, progress)
        if spread := days.distribution(each, earlier, statistic, ids, partial=True):
            # A fitted distribution has no extremes.
            levels = LEVELS if isinstance(spread, Ensemble) else np.clip(LEVELS, 0.01, 0.99)
            fan = spread.quantile(levels).assign_coords(quantile=list(LEVELS))
            parts["raw_fan" if name == "raw" else "fan"] = fan
            fitted = not isinstance(spread, Ensemble)
            parts |= {"members": spread.members()} if members and name != "raw" else {}
    if statistic:
        ahead = days.still_ahead(daily) | (daily["cycle"] == cycle)
        parts = {name: table.where(ahead) for name, table in parts.items()}
    parts["previous"] = parts["corrected"].isel(cycle=slice(-2, -1))
    for name in () if statistic else WEATHER:
        held = own_or_lent(name, subject.predictors)
        if held and name != subject.variable.name:
            parts[name] = member_mean(subject.predictors[held].read(earlier, station=ids))

    lines = {
        name: _latest(table.isel(station=0).transpose("cycle", "lead", ...))
        for name, table in parts.items()
    }
    end = max([cycle, *lines["raw"]["time"].values])
    observed = subject.observed(Period(period.start, end), ids, statistic)
    lines["observed"] = observed.isel(station=0, drop=True).dropna("time")
    flags = days.flags(subject, observed).isel(station=0, drop=True)
    lines |= {"flag": flags[flags.values > 0]} if flags.any() else {}
    lines |= _rivals(subject, earlier, statistic, station)
    times = np.unique(np.concatenate([line["time"].values for line in lines.values()]))
    times = times[(times >= period.start) & (times <= end)]
    data = {name: line.reindex(time=times) for name, line in lines.items()}
    return xr.Dataset(data, attrs={"sparse": sparse, "fitted": fitted})


def has_analogs(run: Run) -> bool:
    return isinstance(run.method, AnalogSearch)


def analogs(run: Run, cycle: np.datetime64, station: str) -> xr.Dataset:
    """On (lead, member), nearest first: `time`, `distance`, `forecast` and `observed`."""
    assert isinstance(run.method, AnalogSearch)
    run.subject.require_forecasts(Period(cycle, cycle))
    task = tasks.task(run, Period(cycle, cycle), [station])
    found = run.method.analogs(task).isel(station=0, cycle=0, drop=True)
    ages, dims = found["age"].values, found["age"].dims
    then = (to_hours(cycle) + found["lead"].values)[:, None] - 24 * np.nan_to_num(ages).astype(int)
    observed = take(task.observed.values, columns(to_hours(task.observed["time"].values), then))[0]
    observed[np.isnan(ages)] = np.nan
    forecast = task.variable.confine(observed - found["error"].values)
    tables = {"time": from_hours(then), "forecast": forecast, "observed": observed}
    return found[["distance"]].assign({name: (dims, table) for name, table in tables.items()})


def recent(
    run: Run,
    cycle: np.datetime64,
    station: str,
    statistic: Statistic | None,
    units: str,
    progress: Progress = silent,
) -> Sample | None:
    """The last month's cases of raw, the run and persistence; None if nothing was observed."""
    runs = [run.subject.run("raw"), run, run.subject.run("persistence")]
    period = Period(cycle - RECENT_DAYS * DAY, cycle - HOUR)
    with suppress(TrueplumeError):
        return verify.sample(
            runs, period, statistic, ids=[station], units=units, references=(), progress=progress
        )
    return None


def _rivals(
    subject: Subject, period: Period, statistic: Statistic | None, station: str
) -> dict[str, xr.DataArray]:
    """`rivals` on (rival, time), if any has a forecast there."""
    tables = {
        n: days.of_rival(run, period, statistic, [station]) for n, run in subject.rivals.items()
    }
    lines = {n: _latest(t[0]) for n, t in tables.items() if t is not None and t.count()}
    if not lines:
        return {}
    joined = xr.concat(list(lines.values()), "rival", join="outer")
    return {"rivals": joined.assign_coords(rival=list(lines))}


def _latest(table: xr.DataArray) -> xr.DataArray:
    """From (cycle, lead, ...) to (time, ...), where a later cycle wins."""
    valid = valid_hours(table).ravel()[::-1]
    values = table.values.reshape(len(valid), *table.shape[2:])[::-1]
    there = np.flatnonzero(~np.isnan(values).all(axis=tuple(range(1, values.ndim))))
    times, first = np.unique(valid[there], return_index=True)
    coords = {"time": from_hours(times), **{str(dim): table[dim].values for dim in table.dims[2:]}}
    return xr.DataArray(values[there[first]], coords, attrs=table.attrs)
