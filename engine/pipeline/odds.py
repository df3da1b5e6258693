"""One lead of a run's distribution, as maps and as a station's density."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble, Mixture
from trueplume.engine.pipeline import days, fits, results, surfaces
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.pipeline.summaries import Summaries
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic, Variable, with_units

POINTS = 240


@dataclass(frozen=True)
class Question:
    """`above` or `below` a threshold in `unit`, a `quantile`, or the `member` of that number."""

    kind: str
    number: float
    unit: str

    @property
    def is_chance(self) -> bool:
        return self.kind in ("above", "below")

    def answer(self, spread: Distribution, variable: Variable) -> xr.DataArray:
        if self.kind == "member":
            return self.member_of(spread.members())
        asked: dict = {"quantiles" if self.kind == "quantile" else self.kind: [self.number]}
        (found,) = Summaries(variable, self.unit, **asked).of(spread).values()
        return found.isel({found.dims[-1]: 0}, drop=True)

    def member_of(self, members: xr.DataArray) -> xr.DataArray:
        position = (int(self.number) - 1) % members.sizes["member"]
        return with_units(members.isel(member=position, drop=True), self.unit)


def usual_threshold(subject: Subject, cycle: np.datetime64, variable: Variable) -> float:
    """The one of the variable's thresholds that this cycle leaves most in doubt."""
    values = np.zeros(1)
    if cycle in subject.forecasts.steps:
        raw = results.values(subject.run("raw"), Period(cycle, cycle))
        values = subject.variable.convert(raw.values[raw.notnull().values], variable.units)
    typical = np.percentile(values, 50 if variable.family == "normal" else 95)
    return min(variable.thresholds or [float(f"{typical:.2g}")], key=lambda x: abs(x - typical))


def at_stations(
    run: Run, cycle: np.datetime64, lead: int, statistic: Statistic | None, ids: list | None = None
) -> Distribution:
    """On `station`. A single value is an ensemble of one."""
    once = Period(cycle, cycle)
    spread = days.distribution(run, once, statistic, ids, partial=True)
    if spread is None:
        if statistic:
            value = days.of_run(run, once, statistic, ids)["value"].rename(run.variable.name)
        else:
            value = results.values(run, once, ids)
        spread = Ensemble(value.expand_dims(member=1, axis=-1))
    return spread.reindex(cycle=[cycle], lead=[lead]).isel(cycle=0, lead=0)


def on_grid(
    run: Run,
    centre: xr.DataArray,
    statistic: Statistic | None,
    question: Question,
    progress: Progress = silent,
    **cells: slice,
) -> np.ndarray:
    """The answer in each cell, for the one lead of the run's field that `centre` holds."""
    cycle, lead = centre["cycle"].values.flat[0], centre["lead"].item()
    if not run.is_probabilistic:
        found = question.answer(Ensemble(centre.expand_dims(member=1)), run.variable)
    elif question.kind != "member":
        spread = surfaces.distribution(run, cycle, lead, statistic, progress, centre, **cells)
        found = question.answer(spread, run.variable)
    elif statistic and not run.subject.is_daily:
        raise TrueplumeError("Member fields are hourly. Switch to hourly values.")
    else:
        found = question.member_of(surfaces.members(run, cycle, lead, progress, **cells))
    return found.transpose("lead", "y", "x").values[0]


def curves(
    spread: Distribution, raw: Distribution, variable: Variable, unit: str, also: list[float]
) -> xr.Dataset:
    """Of one case, along `value` in `unit`, which takes in the values `also`.

    `density` and `cdf`, `raw_cdf`, the `raw_members`, the `mass` at the lower bound, and a
    mixture's weighted `components` or an ensemble's `members`.
    """
    shown, raw_members = variable.in_units(unit), with_units(raw.members(), unit)
    ends = with_units(
        spread.quantile([0.002, 0.998 if variable.family == "normal" else 0.99]), unit
    )
    if ends.isnull().any():
        raise TrueplumeError("This station has no forecast at this time. Choose another.")
    marks = np.concatenate([ends, raw_members, also])
    margin = 0.1 * (np.nanmax(marks) - np.nanmin(marks)) or 0.5
    low, high = np.clip([np.nanmin(marks) - margin, np.nanmax(marks) + margin], *shown.bounds)
    values = np.linspace(low, high, POINTS)
    stored = shown.convert(values, variable.units)
    points, stretch = xr.DataArray(stored, dims="value"), np.ptp(stored) / np.ptp(values)

    found = xr.Dataset(coords={"value": values})
    found["density"] = ("value", spread.density(stored).values * stretch)
    found["cdf"], found["raw_cdf"] = (("value", each.cdf(points).values) for each in (spread, raw))
    found["raw_members"] = ("raw_member", raw_members.values)
    found["mass"] = float(spread.cdf(variable.bounds[0])) if variable.bounds[0] == 0 else 0.0
    if isinstance(spread, Mixture):
        found["components"] = (("component", "value"), spread.components(stored).values * stretch)
    else:
        found["members"] = ("member", with_units(spread.members(), unit).values)
    return found


def parameters(run: Run, cycle: np.datetime64, lead: int, station: str | None) -> xr.Dataset:
    """The fit that serves one case, at the fitted lead nearest to the given one."""
    fit = fits.load(run, Period(cycle, cycle)).isel(cycle=0)
    fit = fit.sel(lead=lead, method="nearest") if "lead" in fit.dims else fit
    with suppress(KeyError):
        fit = fit.sel(station=station) if "station" in fit.dims else fit
        if any(table.notnull().any() for table in fit.values()):
            return fit
    raise TrueplumeError("There is too little history for a fit, so the raw forecast stands.")
