"""What a workspace holds."""

from dataclasses import dataclass

import numpy as np

from trueplume.engine.methods import as_text
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.pipeline.sources import MISSING, PARTIAL, Source, count, sources
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import ALWAYS, stamp
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import FORMAT, Location
from trueplume.engine.workspace.series import Series

GAPS_LISTED = 3  # the latest ones


@dataclass(frozen=True)
class Info:
    heading: str
    variables: dict[str, list[str]]  # a line for each thing held
    ages: dict[str, list[str]]  # and for each feed and source

    def __str__(self) -> str:
        sections = (*self.variables.items(), *self.ages.items())
        parts = ["\n  ".join([name, *lines]) for name, lines in sections if lines]
        return "\n\n".join([self.heading, *parts])


def info(workspace: Location) -> Info:
    """The stations, observations, forecasts, grids and runs; what is stale, old or missing."""
    folder = Workspace(workspace)
    label = ", simulated data" if folder.simulated else ""
    heading = (
        f"{folder.path}: format {FORMAT}, {count(len(folder.stations()), 'listed station')}{label}"
    )
    variables = {}
    for name in folder.variables():
        variable, lines = folder.variable(name), []
        for daily in (False, True):
            if series := folder.observations(name, daily=daily):
                kind = "daily observations" if daily else "observations"
                lines.append(f"{kind}: {_stations(series)}, {_span(series.steps, dates=daily)}")
        for source in folder.sources():
            lines += _forecasts(Subject(folder, variable, source))
        variables[f"{name} [{variable.units}]"] = lines
    found = sources(folder)
    ages = {
        title: [line for source in rows for line in _age(source, found.now)]
        for title, rows in (("Feeds", found.feeds), ("Age and gaps", found.held))
    }
    return Info(heading, variables, ages)


def _age(source: Source, now: np.datetime64) -> list[str]:
    facts, check = ["nothing yet"], source.check
    if source.newest is not None:
        age = max(now - source.newest, 0 * HOUR)
        old = f"{age // HOUR} h" if age < 3 * DAY else f"{age // DAY:,} days"
        facts = [f"newest {stamp(source.newest)}, {old} old{', overdue' * source.overdue}"]
    facts += filter(None, [source.gaps(ALWAYS), check.at and f"checked {_when(check.at)}"])
    lines = [f"{source.name} ({source.what}): {'; '.join(facts)}"]
    gaps = [stretch for stretch in source.stretches(ALWAYS) if stretch[0] in (MISSING, PARTIAL)]
    for state, first, last, _ in gaps[-GAPS_LISTED:]:
        lines.append(f"  {state}: {' to '.join(dict.fromkeys(map(stamp, (first, last))))}")
    lines += [
        f"  refused: {why}" for why in source.refused[-GAPS_LISTED:] if why != check.last_error
    ]
    if check.last_error:
        lines.append(f"  last error, {_when(check.last_error_at)}: {check.last_error}")
    return lines


def _when(text: str) -> str:
    return stamp(np.datetime64(text))


def _forecasts(subject: Subject) -> list[str]:
    lines, series, cycles = [], subject.forecasts, subject.grids.cycles
    if series:
        leads, members = series.axes["lead"], series.axes.get("member", ())
        facts = [_stations(series), count(len(series.steps), "cycle"), _span(series.steps)]
        facts += ["daily" if subject.is_daily else f"leads {leads[0]} to {leads[-1]} h"]
        facts += [count(len(members), "member")] if len(members) else []
        lines.append(f"forecasts ({subject.source}): {', '.join(facts)}")
    if len(cycles):
        sizes = subject.grids.outline(cycles[-1]).sizes
        facts = [f"{sizes['x']}x{sizes['y']}", count(len(cycles), "cycle"), _span(cycles)]
        lines.append(f"grids ({subject.source}): {', '.join(facts)}")
    for stored in subject.workspace.all_results(subject.variable.name, subject.source):
        lines.append(_run(subject.run(stored.record["method"], stored.record["settings"])))
    return lines


def _run(run: Run) -> str:
    cycles = run.subject.forecasts.steps[run.period.holds(run.subject.forecasts.steps)]
    behind = results.lacking(
        run, run.period, results.only_current(run, run.stored.headers(run.period))
    )
    changes = " ".join(f"{name}={as_text(value)}" for name, value in run.changes.items())
    state = f"{len(behind):,} stale or not yet corrected" if len(behind) else "current"
    return (
        f"run {run.label} ({run.subject.source}; {changes or 'default settings'}; reads "
        f"{', '.join(run.inputs)}): {count(len(cycles), 'cycle')}, {state}"
    )


def _stations(series: Series) -> str:
    return count(len(series.axes["station"]), "station")


def _span(times: np.ndarray, dates: bool = False) -> str:
    return (
        " to ".join(stamp(time)[: 10 if dates else None] for time in times[[0, -1]])
        if len(times)
        else "empty"
    )
