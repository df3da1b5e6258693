"""What should make a forecaster wary of a station's corrected forecast."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi.scale import ACTION_INDEX
from trueplume.engine.distributions import member_mean
from trueplume.engine.pipeline import days, results
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, to_hours, valid_hours
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.variables import Variable

TRAINING_DAYS = 365  # the most that is looked through
RECENT_DAYS, SMOKY_SHARE = 14, 0.25
SILENT_DAYS = 4  # longer than monitors that sample every third day wait

Found = Iterator[tuple[str, str]]  # a station's id, and the words


class Caution(NamedTuple):
    kind: str
    text: str


def warnings(
    run: Run, cycle: np.datetime64, ids: Sequence[str] | np.ndarray, units: str | None = None
) -> dict[str, list[Caution]]:
    """For each of the stations that has any, from what the cycle knew."""
    subject = run.subject
    found: dict[str, list[Caution]] = {}
    if run.method.name == "raw" or not subject.has_model or cycle not in subject.forecasts.steps:
        return found
    ids = np.intersect1d(ids, subject.forecasts.axes["station"])
    if not len(ids):
        return found
    known = _known(run, cycle, ids)
    checks = {
        "lowered": _lowered(run, cycle, ids),
        "outside": _outside(run, cycle, ids, run.variable.in_units(units or run.variable.units)),
        "smoky": _smoky(run, cycle, known),
        "unobserved": _unobserved(run, cycle, known),
    }
    for kind, check in checks.items():
        for station, text in check:
            found.setdefault(str(station), []).append(Caution(kind, text))
    return found


def _known(run: Run, cycle: np.datetime64, ids: np.ndarray) -> xr.DataArray:
    cutoff = cycle + run.method.cutoff * HOUR
    observed = run.subject.verifying(Period(cutoff - RECENT_DAYS * DAY, cutoff), ids)
    delays = hindsight.delays(observed, run.subject.stations.loc[ids])[:, None]
    known = hindsight.is_known(to_hours(observed["time"].values), delays, to_hours(cutoff))
    return observed.copy(data=np.where(known, observed.values, np.nan))


def _outside(run: Run, cycle: np.datetime64, ids: np.ndarray, shown: Variable) -> Found:
    span = min(run.method.history_days or TRAINING_DAYS, TRAINING_DAYS)
    raw = member_mean(run.subject.forecasts.read(Period(cycle - span * DAY, cycle), station=ids))
    if raw.sizes["cycle"] < 2 or shown.circular:
        return
    values = run.variable.convert(raw.values, shown.units)
    held = round((cycle - raw["cycle"].values[0]) / DAY)
    for side, sign in (("above", 1), ("below", -1))[: 1 if shown.bounds[0] == 0 else 2]:
        peaks = np.fmax.reduce(sign * values, axis=2)
        today, before = peaks[:, -1], np.fmax.reduce(peaks[:, :-1], axis=1)
        for at in np.flatnonzero(today > before):
            yield (
                ids[at],
                f"Outside the training range: raw reaches {sign * today[at]:.1f}, {side} all of "
                f"the last {held} days ({sign * before[at]:.1f}).",
            )


def _lowered(run: Run, cycle: np.datetime64, ids: np.ndarray) -> Found:
    scale, variable = run.subject.workspace.aqi_scale, run.variable
    if variable.daily not in (table.statistic for table in scale.tables_for(variable)):
        return
    both = [
        days.of_run(each, Period(cycle, cycle), variable.daily, ids)
        for each in (run.subject.run("raw"), run)
    ]
    raw, own = (each.isel(cycle=0) for each in xr.align(*both))
    before, after = (scale.index(variable, {variable.daily: d["value"].values}) for d in (raw, own))
    lowered = (after < before) & (scale.category(before) != scale.category(after))
    lowered &= days.still_ahead(own).values & (
        own["complete"].values | ~own["complete"].values.any()
    )
    dates = pd.DatetimeIndex(from_hours(valid_hours(own)))
    for at in np.flatnonzero(lowered.any(axis=1)):
        day = np.where(lowered[at], before[at], 0).argmax()
        was, now = (scale.category(index[at, day]) for index in (before, after))
        yield ids[at], f"The correction lowers {dates[day]:%A} from {was} to {now}."


def _smoky(run: Run, cycle: np.datetime64, known: xr.DataArray) -> Found:
    scale, variable = run.subject.workspace.aqi_scale, run.variable
    if "mean" not in (table.statistic for table in scale.tables_for(variable)) or not known.size:
        return
    ages = (known["time"].values[-1] - known["time"].values) // HOUR
    table = pd.DataFrame(known.values.T, ages)
    index = scale.index(variable, {"mean": table.groupby(ages // 24).mean().to_numpy().T})
    smoky, observed = (index > ACTION_INDEX).sum(axis=1), (~np.isnan(index)).sum(axis=1)
    latest = table[ages < 72].ffill().tail(1) if run.subject.is_daily else table[ages < 6]
    # Twice as much would still be no action day.
    clean = scale.index(variable, {"mean": 2 * latest.mean().to_numpy()}) <= ACTION_INDEX
    for at in np.flatnonzero(clean & (smoky >= np.maximum(SMOKY_SHARE * observed, 2))):
        yield (
            known["station"].values[at],
            f"Smoke weighs on the training: {smoky[at]} of the last {observed[at]} days passed AQI "
            f"{ACTION_INDEX}, but the air is now clean.",
        )


def _unobserved(run: Run, cycle: np.datetime64, known: xr.DataArray) -> Found:
    ids, wait = known["station"].values, SILENT_DAYS if run.subject.is_daily else 1
    result = results.load(run, Period(cycle, cycle), ids)
    lately = known.values[:, known["time"].values >= cycle - wait * DAY]
    forecast = ~np.isnan(result["value"].values[:, 0])
    passed_on = (result["uncorrected"].values[:, 0] == forecast).all(axis=1)
    for at in np.flatnonzero(forecast.any(axis=1)):
        if passed_on[at]:
            yield (
                ids[at],
                "Not corrected: there is too little history, so this is the raw forecast.",
            )
        elif "regional" in result and result["regional"].values[at].any():
            yield ids[at], "A regional correction: this monitor has not reported for weeks."
        elif np.isnan(lately[at]).all():
            yield ids[at], f"This monitor had been silent for {24 * wait} hours at the issue time."
