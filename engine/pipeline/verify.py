"""Score runs against the observations."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import and_

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.distributions import Distribution, with_fallback
from trueplume.engine.methods import METHODS
from trueplume.engine.pipeline import days
from trueplume.engine.pipeline.runs import Run, Settings, Subject
from trueplume.engine.pipeline.tasks import Ids
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import from_hours, to_hours, valid_hours
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS, Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.schema.variables import Statistic, with_units
from trueplume.engine.verification import REFERENCES, Sample, Tally
from trueplume.engine.verification.sample import arranged
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location

TABLES = ("scores", "histogram", "reliability")


def verify(
    workspace: Location,
    variable: str,
    methods: str | Sequence[str] = (),
    *,
    by: str | Sequence[str] = (),
    start: Moment = None,
    end: Moment = None,
    cycle_hour: int | None = None,
    leads: Sequence[int] = (),
    daily: bool = False,
    statistic: str | None = None,
    thresholds: Sequence[float] = (),
    probabilistic: bool = True,
    fair: bool = False,
    show: str = "scores",
    units: str | None = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Scores on the cases that all methods share: a row per method, group and threshold.

    Each method is taken as its latest `correct` ran it. Without methods, those are `raw` and all
    that have been run, with the rivals that share any case. Without a period, the cycles are those
    that they were all run for.
    `show` can ask for the bins of the rank or PIT `histogram`, or of the `reliability` diagram.
    """
    if show not in TABLES:
        raise unknown("table called", show, TABLES)
    subject = Subject.of(Workspace(workspace), variable, source)
    names = [methods] if isinstance(methods, str) else list(methods)
    runs = subject.latest_runs(names or [*corrected_methods(subject), *subject.rivals], settings)
    period = Period.of(start, end)
    if period == ALWAYS:
        period = reduce(and_, (run.period for run in runs))
    if period.start > period.end:
        raise TrueplumeError("The methods' runs share no cycle. Choose some with --from and --to.")
    chosen = days.statistic_of(subject, statistic) if daily or statistic else None
    spread = show != "scores" or (probabilistic and any(run.is_probabilistic for run in runs))
    first, second = (part(progress, step, 1 + spread) for step in (0, 1))
    cases = sample(
        runs,
        period,
        chosen,
        cycle_hour=cycle_hour,
        leads=leads,
        units=units,
        references=[name for name in REFERENCES if name != "raw" or subject.has_model],
        spare_rivals=not names,
        progress=first,
    )
    groups = [name for text in ([by] if isinstance(by, str) else by) for name in text.split(",")]
    thresholds = list(dict.fromkeys(thresholds))
    sums = partial(tally, cases, runs, period, chosen, groups, thresholds, progress=second)
    if show == "histogram":
        table = sums().histograms()
    elif show == "reliability":
        table = sums().diagrams()
    else:
        table = cases.scores(groups, thresholds)
        if spread:
            table = arranged(table.assign(**sums(fair=fair).scores()), table.attrs["by"])
    table.attrs |= {
        "units": cases.observed.attrs["units"],
        "simulated": subject.workspace.simulated,
    }
    return table


def corrected_methods(subject: Subject) -> list[str]:
    baseline, records = "raw" if subject.has_model else "persistence", subject.records()
    return [name for name in METHODS if name == baseline or name in records]


def sample(
    runs: Sequence[Run],
    period: Period,
    statistic: Statistic | None = None,
    *,
    ids: Ids = None,
    cycle_hour: int | None = None,
    leads: Sequence[int] = (),
    units: str | None = None,
    references: Sequence[str] = REFERENCES,
    spare_rivals: bool = False,
    progress: Progress = silent,
) -> Sample:
    """The runs' forecasts beside what was observed, hourly or as a daily statistic.

    With `spare_rivals`, a rival that shares no case with the rest is left out and is no error.
    """
    subject, cutoff = runs[0].beside or runs[0].subject, max(run.method.cutoff for run in runs)
    subject.require_forecasts(period)
    unit = spelling(units or subject.variable.units)
    baselines, own = _references(runs, references), [run for run in runs if not run.beside]
    distinct = {run.stored.folder: run for run in (*baselines.values(), *own)}
    distinct = distinct or {subject.workspace.path: subject.run("raw")}  # for its axes
    loaded = {}
    for position, (key, run) in enumerate(distinct.items()):
        step = part(progress, position, len(distinct))
        forecast = days.scorable(run, period, statistic, ids, step)
        loaded[key] = with_units(_selected(forecast, cycle_hour, leads), unit)

    like = next(iter(loaded.values()))
    stations = subject.stations.loc[like["station"].values]
    valid = valid_hours(like)
    span = Period(*from_hours([valid.min(), valid.max()]))
    usual = subject.variable.daily if subject.is_daily else None
    series = subject.observed(span, stations.index.to_numpy(str), statistic or usual)
    observed = with_units(paired(series, like), unit)
    if cutoff:  # score only what was still ahead
        delays = hindsight.delays(series, stations)[:, None, None]
        observed = observed.where(~hindsight.is_known(like["lead"].values, delays, cutoff))
    cases = Sample.common(
        {run.label: loaded[run.stored.folder] for run in own},
        observed,
        stations,
        {name: loaded[run.stored.folder] for name, run in baselines.items()},
    )
    if not len(cases):
        if statistic and not all(forecast.count() for forecast in loaded.values()):
            raise TrueplumeError("The forecasts cover too few hours of a local day to be scored.")
        what = "a complete observed day" if statistic else "an observation"
        raise TrueplumeError(
            f"No forecast of {subject.variable.name} in that selection has {what} to be scored "
            "against. Ingest observations with the same station ids, or choose another period."
        )
    for rival in (run for run in runs if run.beside):
        theirs = days.of_rival(rival, period, statistic, like["station"].values)
        shared = theirs is not None and cases.joined(rival.label, with_units(theirs, unit))
        if not (shared or spare_rivals):
            raise TrueplumeError(
                f"{rival.label} shares no station, cycle and lead with the cases in that selection."
            )
        cases = shared or cases
    return cases


def distribution(
    cases: Sample, run: Run, name: str, period: Period, statistic: Statistic | None, ids: np.ndarray
) -> Distribution | None:
    """Of the run that the `sample` holds under that name, on its cycles and leads."""
    found = days.distribution(run, period, statistic, ids)
    found = found and found.reindex(
        **{dim: cases.observed[dim].values for dim in ("cycle", "lead")}
    )
    if found and statistic:  # a day can be complete though none of its members is
        value = {**cases.references, **cases.forecasts}[name].sel(station=ids)
        return with_fallback(found, with_units(value, run.variable.units))
    return found


def tally(
    cases: Sample,
    runs: Sequence[Run],
    period: Period,
    statistic: Statistic | None = None,
    by: Sequence[str] = (),
    thresholds: Sequence[float] = (),
    *,
    fair: bool = False,
    progress: Progress = silent,
) -> Tally:
    """The probabilistic sums of the `sample` of those runs."""
    named = _references(runs, list(cases.references))
    named |= {run.label: run for run in runs if run.label in cases.forecasts}
    sources = {
        name: partial(distribution, cases, run, name, period, statistic)
        for name, run in named.items()
    }
    return Tally.of(cases, sources, by, thresholds, fair=fair, progress=progress)


def _references(runs: Sequence[Run], names: Sequence[str]) -> dict[str, Run]:
    """One that uses observations gets as many as the best-informed method."""
    subject, cutoff = runs[0].beside or runs[0].subject, max(run.method.cutoff for run in runs)
    return {name: subject.run(name, {} if name == "raw" else {"cutoff": cutoff}) for name in names}


def _selected(forecast: xr.DataArray, cycle_hour: int | None, leads: Sequence[int]) -> xr.DataArray:
    axes = {"cycle": to_hours(forecast["cycle"].values) % 24, "lead": forecast["lead"].values}
    for dim, wanted in {"cycle": [] if cycle_hour is None else [cycle_hour], "lead": leads}.items():
        if absent := sorted(set(wanted) - set(axes[dim].tolist())):
            what = "is issued at hour" if dim == "cycle" else "has the lead"
            there = ", ".join(map(str, np.unique(axes[dim])))
            raise TrueplumeError(f"No forecast {what} {absent[0]}. Choose from: {there}.")
        if len(wanted):
            forecast = forecast.isel({dim: np.isin(axes[dim], wanted)})
    return forecast
