"""Score runs against the observations."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import and_

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi import daily as daily_values
from trueplume.engine.distributions import Distribution, with_fallback
from trueplume.engine.methods import METHODS
from trueplume.engine.pipeline import days, results
from trueplume.engine.pipeline.runs import Run, Settings, Subject, share_out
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
    that have been run, and without a period, the cycles that they were all run for.
    `show` can ask for the bins of the rank or PIT `histogram`, or of the `reliability` diagram.
    """
    if show not in TABLES:
        raise unknown("table called", show, TABLES)
    subject = Subject.of(Workspace(workspace), variable, source)
    names = [methods] if isinstance(methods, str) else list(methods) or corrected_methods(subject)
    runs = [subject.latest_run(name, own) for name, own in share_out(names, settings).items()]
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
    progress: Progress = silent,
) -> Sample:
    """The runs' forecasts beside what was observed, hourly or as a daily statistic."""
    subject, cutoff = runs[0].subject, max(run.method.cutoff for run in runs)
    subject.require_forecasts(period)
    unit = spelling(units or subject.variable.units)
    rivals = _references(runs, references)
    distinct = {run.stored.folder: run for run in (*rivals.values(), *runs)}
    loaded = {}
    for position, (key, run) in enumerate(distinct.items()):
        step = part(progress, position, len(distinct))
        if statistic:
            found = days.of_run(run, period, statistic, ids, step)
            forecast = daily_values.counted(found).where(days.still_ahead(found))
        else:
            forecast = results.values(run, period, ids, step)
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
        {run.label: loaded[run.stored.folder] for run in runs},
        observed,
        stations,
        {name: loaded[run.stored.folder] for name, run in rivals.items()},
    )
    if not len(cases):
        if statistic and not all(forecast.count() for forecast in loaded.values()):
            raise TrueplumeError("The forecasts cover too few hours of a local day to be scored.")
        what = "a complete observed day" if statistic else "an observation"
        raise TrueplumeError(
            f"No forecast of {subject.variable.name} in that selection has {what} to be scored "
            "against. Ingest observations with the same station ids, or choose another period."
        )
    return cases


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
    axes = {dim: cases.observed[dim].values for dim in ("cycle", "lead")}
    named = _references(runs, list(cases.references)) | {run.label: run for run in runs}
    values = {**cases.references, **cases.forecasts}

    def spread(name: str, ids: np.ndarray) -> Distribution | None:
        run = named[name]
        found = days.distribution(run, period, statistic, ids)
        found = found and found.reindex(**axes)
        if found and statistic:  # a day can be complete though none of its members is
            value = with_units(values[name].sel(station=ids), run.variable.units)
            return with_fallback(found, value)
        return found

    sources = {name: partial(spread, name) for name in named}
    return Tally.of(cases, sources, by, thresholds, fair=fair, progress=progress)


def _references(runs: Sequence[Run], names: Sequence[str]) -> dict[str, Run]:
    """One that uses observations gets as many as the best-informed method."""
    subject, cutoff = runs[0].subject, max(run.method.cutoff for run in runs)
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
