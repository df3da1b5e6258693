"""Which runs and cycles an outlook is made of."""

from collections.abc import Sequence

import numpy as np

from trueplume.engine.pipeline import fresher
from trueplume.engine.pipeline.odds import Question
from trueplume.engine.pipeline.outlook_sites import Watch, table_of
from trueplume.engine.pipeline.runs import Run, Settings, Subject, forecasting_sources
from trueplume.engine.pipeline.shift import freshness
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Moment, Period, stamp
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.workspace import Workspace

OLDEST_STAND_IN = DAY
UNTIL_USED = 8 * HOUR  # a run of 00 UTC serves America's next morning


def chosen(
    workspace: Workspace,
    variable: str | None = None,
    cycle: Moment = None,
    method: str | None = None,
    settings: Settings | None = None,
    source: str | None = None,
) -> tuple[Run, np.datetime64]:
    """The run and cycle that the page would open with, as far as they are not given."""
    names = [variable] if variable else pollutants(workspace) or _in_order(workspace)[:1]
    if not names:
        raise TrueplumeError("There are no forecasts or observations yet. Ingest some.")
    names = [name for name in names if source in forecasting_sources(workspace, name)] or names
    period, subjects = Period.of(cycle, cycle), [Subject.of(workspace, n, source) for n in names]
    subject = max(subjects, key=lambda each: each.cycles[period.holds(each.cycles)][-1:].tolist())
    subject.require_forecasts(period)
    at = subject.cycles[period.holds(subject.cycles)][-1]
    stored = [name for name in subject.records() if name != "raw"]
    usual = subject.usual_method if subject.usual_method in stored or not stored else stored[-1]
    run = subject.latest_run(method or usual, settings)
    return (at == subject.cycles[-1] and fresher.find(run)) or run, at


def pollutants(workspace: Workspace) -> list[str]:
    """Those with an index that a model forecasts or, without any model, that are observed."""
    scale = workspace.aqi_scale
    indexed = {table.variable for table in scale.tables}
    names = [name for name in _in_order(workspace) if name in indexed]
    found = [name for name in names if table_of(workspace.variable(name), scale)]
    return [name for name in found if forecasting_sources(workspace, name)] or found


def with_companions(run: Run, cycle: np.datetime64) -> list[Run]:
    """The run, and that of each other pollutant by the same method and source if it can be."""
    workspace, runs = run.subject.workspace, [run]
    if not table_of(run.variable, workspace.aqi_scale):
        return runs
    for name in (name for name in pollutants(workspace) if name != run.variable.name):
        sources = forecasting_sources(workspace, name)
        source = run.subject.source if run.subject.source in sources else next(iter(sources), None)
        subject = Subject.of(workspace, name, source)
        try:
            other = subject.latest_run(run.method.name)
        except TrueplumeError:
            other = subject.latest_run(subject.usual_method)
        is_fresher = isinstance(run, fresher.Fresher) and cycle in subject.cycles[-1:]
        runs.append((is_fresher and fresher.find(other)) or other)
    return runs


def watches(
    runs: Sequence[Run], cycle: np.datetime64, question: Question | None
) -> tuple[list[Watch], list[str]]:
    """And notes on the runs that lack the cycle, for which one of the day before stands in."""
    found, notes = [], []
    for run in runs:
        near = recent_cycles(run.subject, cycle)
        found += [Watch(run, at, question) for at in near[-1:]]
        if cycle not in near:
            instead = f"is from {stamp(near[-1])}" if len(near) else "is left out"
            notes.append(f"{run.variable.label} has no run of this cycle, and {instead}.")
    return found, notes


def recent_cycles(subject: Subject, cycle: np.datetime64) -> np.ndarray:
    return subject.cycles[Period(cycle - OLDEST_STAND_IN, cycle).holds(subject.cycles)]


def local_date(subject: Subject, time: np.ndarray | np.datetime64) -> np.ndarray:
    """In the middle of the network."""
    offset = int(np.nan_to_num(subject.stations["gmt_offset"].median())) * HOUR
    return (time + offset).astype("datetime64[D]")


def issue_date(subject: Subject, cycle: np.ndarray | np.datetime64) -> np.ndarray:
    """The date of the shift that works from the cycle."""
    return local_date(subject, cycle + UNTIL_USED)


def today(subject: Subject, cycle: np.datetime64) -> np.ndarray | None:
    """The local date, if the cycle is the current one. Past data has no today."""
    state = freshness(subject, subject.workspace.as_of or np.datetime64("now"))
    if cycle < state.newest or state.overdue:
        return None
    return local_date(subject, state.newest + state.age)


def _in_order(workspace: Workspace) -> list[str]:
    held = workspace.variables()
    return sorted(held, key=[*CATALOGUE, *held].index)
