"""The outlook: for each area and day, the worst that one cycle expects there."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from trueplume.engine.pipeline import areas, fresher, odds, outlook_areas, outlook_sites, writers
from trueplume.engine.pipeline.odds import Question
from trueplume.engine.pipeline.outlook_areas import action_level
from trueplume.engine.pipeline.outlook_sites import Watch, table_of
from trueplume.engine.pipeline.runs import Run, Settings, Subject, forecasting_sources
from trueplume.engine.pipeline.shift import freshness
from trueplume.engine.pipeline.stations import some_of
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, TIME
from trueplume.engine.schema.period import Moment, Period, stamp
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import CATALOGUE, Variable
from trueplume.engine.spatial.zones import zone_names
from trueplume.engine.workspace import Workspace, issued
from trueplume.engine.workspace.folder import Location
from trueplume.engine.workspace.issued import Entry

COLUMNS = [
    *("area", "date", "category", "aqi", "variable", "value", "units", "station", "monitor"),
    *("worst_time", "zone", "chance", "members", "over", "raw_category", "raw_aqi", "raw_variable"),
    *("raw_value", "part_day", "observed_hours", "uncorrected", "standing", "doubt", "monitors"),
    *("now_category", "now_aqi", "now_variable", "now_value", "now_monitor", "now_time"),
]
ISSUED = {"category": "issued", "action_day": "action_day", "note": "note", "author": "author"}
_UNLESS_GIVEN = {"chance": np.nan, "members": np.nan, "observed_hours": 0, "uncorrected": False}
OLDEST_COMPANION = DAY


def outlook(
    workspace: Location,
    variable: str | None = None,
    cycle: Moment = None,
    method: str | None = None,
    *,
    above: float | None = None,
    below: float | None = None,
    units: str | None = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each area and day of a cycle, by default the newest, with what has been issued.

    Without a variable, the highest index of all pollutants sets each row. Weather, or a variable
    with a threshold `above` or `below`, gets the chance of passing that and no index.
    """
    place = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
    run, at = chosen(place, variable, cycle, method, settings, source)
    if above is not None and below is not None:
        raise TrueplumeError("Give one threshold, either --above or --below.")
    shown, question = run.variable.in_units(units or run.variable.units), None
    if (level := below if above is None else above) is not None:
        if not np.isfinite(level):
            raise TrueplumeError(f"A threshold is a number, not {level}.")
        question = Question("below" if above is None else "above", level, shown.units)
    runs = [run] if variable or question else with_companions(run, at)
    return with_issued(place, of_runs(runs, at, question, shown.units, progress))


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
    period, subjects = Period.of(cycle, cycle), []
    for name in names:
        with suppress(*[] if name == names[-1] and not subjects else [TrueplumeError]):
            subjects.append(Subject.of(workspace, name, source))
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
    found = [name for name in _in_order(workspace) if table_of(workspace.variable(name), scale)]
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
        is_fresher = isinstance(run, fresher.Fresher) and cycle >= subject.cycles[-1]
        runs.append((is_fresher and fresher.find(other)) or other)
    return runs


def of_runs(
    runs: Sequence[Run],
    cycle: np.datetime64,
    question: Question | None = None,
    units: str | None = None,
    progress: Progress = silent,
    *,
    quickly: bool = False,
) -> pd.DataFrame:
    """The guidance alone. `units` are the first run's. `quickly` leaves out chances and doubts.

    A run that lacks the cycle gives its latest of the day before, or is named in `attrs["notes"]`.
    """
    first, workspace, scale = (
        runs[0],
        runs[0].subject.workspace,
        runs[0].subject.workspace.aqi_scale,
    )
    shown = {run.variable.name: run.variable for run in runs}
    shown[first.variable.name] = first.variable.in_units(units or first.variable.units)
    if question is None and not table_of(first.variable, scale):
        level = odds.usual_threshold(first.subject, cycle, shown[first.variable.name])
        question = Question("above", level, shown[first.variable.name].units)
    watches, notes = _watches(runs, cycle, question)
    every, stations = areas.of_workspace(workspace), areas.network(workspace)
    members = outlook_areas.monitors(every, stations)
    places = outlook_areas.places([a for a in every if a.name not in set(members["area"])])
    tables, currents = [], []
    for position, watch in enumerate(watches):
        step = part(progress, position, len(watches))
        sites = outlook_sites.at_monitors(watch, step, chances=not quickly)
        found = [outlook_areas.of_monitors(sites, members)] if len(sites) else []
        if len(gridded := outlook_sites.at_places(watch, places)):
            found.append(gridded.assign(area=gridded["station"], station=""))
        tables += [_converted(each, watch.run.variable, shown) for each in found]
        if not quickly and len(now := outlook_sites.current(watch)):
            currents.append(_converted(members.merge(now), watch.run.variable, shown))
    if not sum(map(len, tables)):
        raise TrueplumeError(
            f"The cycle of {stamp(cycle)} has no forecast in any area. "
            "Choose another cycle, or define areas that hold some stations."
        )
    sites = pd.concat(tables, ignore_index=True)
    sites = sites.reindex(columns=sites.columns.union([*_UNLESS_GIVEN, "worst_time"]))
    sites = sites.fillna(_UNLESS_GIVEN).astype({"uncorrected": bool, "worst_time": TIME})
    below, level = watches[0].below, question.number if question else action_level(scale)
    table = outlook_areas.combined(sites, below)
    table = _described(table, members, stations, places)
    if currents:
        now = outlook_areas.worst(pd.concat(currents), ["area"], below).set_index("area")
        now["monitor"] = now["station"].map(stations["name"])
        table = table.join(now.add_prefix("now_"), "area")
    table = table.reindex(columns=table.columns.union(COLUMNS))
    for kind in ("", "raw_", "now_"):
        table[f"{kind}category"] = scale.category(table[f"{kind}aqi"].to_numpy(float))
    table["excess"] = (table["value" if question else "aqi"] - level) * (-1 if below else 1)
    table["over"] = table["excess"] > 0
    table["units"] = table["variable"].map({name: each.units for name, each in shown.items()})
    table = outlook_areas.with_doubts(table, scale, {} if quickly else _warnings(watches, table))
    table = table[COLUMNS].astype({"observed_hours": int, "now_time": TIME})
    if unserved := sorted(set(places.index) - set(table["area"])):
        notes.append(f"No monitor, and no grid in this cycle: {some_of(unserved)}.")
    table.attrs = {
        "cycle": cycle,
        "issue_date": local_date(first.subject, cycle),
        "today": _today(first.subject, cycle),
        "variables": {w.run.variable.name: shown[w.run.variable.name] for w in watches},
        "methods": {watch.run.variable.name: watch.run.label for watch in watches},
        "statistics": {watch.run.variable.name: watch.statistic for watch in watches},
        "side": "below" if below else "above",
        "threshold": level,
        "scale": None if question else scale,
        "simulated": workspace.simulated,
        "notes": notes,
    }
    return table


def local_date(subject: Subject, time: np.datetime64) -> np.datetime64:
    """In the middle of the network."""
    offset = int(np.nan_to_num(subject.stations["gmt_offset"].median())) * HOUR
    return (time + offset).astype("datetime64[D]")


def entries(workspace: Workspace, first: str = "", last: str = "9") -> list[Entry]:
    """Of those dates, less any saved after the workspace's clock."""
    as_of, found = getattr(workspace, "as_of", None), issued.read(workspace.path, first, last)
    return [entry for entry in found if as_of is None or np.datetime64(entry.time) <= as_of]


def with_issued(workspace: Workspace, table: pd.DataFrame) -> pd.DataFrame:
    """Add the entry that stands for each area and day: `issued`, `action_day`, `note`, `author`."""
    dates = table["date"].dt.strftime("%Y-%m-%d")
    found = entries(workspace, dates.min(), dates.max()) if table.attrs["scale"] else []
    standing = {(entry.area, entry.date): entry for entry in found if not entry.clashed}
    rows = [standing.get(key, Entry("", "", "")) for key in zip(table["area"], dates, strict=True)]
    return table.assign(**{to: [getattr(e, name) for e in rows] for name, to in ISSUED.items()})


def as_csv(table: pd.DataFrame) -> str:
    """Of an outlook, of issued forecasts or of areas."""
    table = table.assign(data="simulated") if table.attrs.get("simulated") else table.copy()
    if "cycle" in table.attrs:
        table = table.assign(cycle=table.attrs["cycle"])
        table["method"] = table["variable"].map(table.attrs["methods"])
    if "date" in table:
        table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].map(lambda cell: writers.as_cell(str(cell)), na_action="ignore")
    style = {"float_format": "%.6g", "date_format": "%Y-%m-%dT%H:%M:%SZ", "lineterminator": "\n"}
    return table.to_csv(index=False, **style)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with writers.staged(path) as temporary:
        temporary.write_text(as_csv(table), "utf-8")


def _in_order(workspace: Workspace) -> list[str]:
    held = workspace.variables()
    return sorted(held, key=lambda name: [*CATALOGUE, *held].index(name))


def _watches(
    runs: Sequence[Run], cycle: np.datetime64, question: Question | None
) -> tuple[list[Watch], list[str]]:
    watches, notes = [], []
    for run in runs:
        cycles = run.subject.cycles
        near = cycles[Period(cycle - OLDEST_COMPANION, cycle).holds(cycles)]
        watches += [Watch(run, at, question) for at in near[-1:]]
        if cycle not in near:
            instead = f"is from {stamp(near[-1])}" if len(near) else "is left out"
            notes.append(f"{run.variable.label} has no run of this cycle, and {instead}.")
    return watches, notes


def _converted(table: pd.DataFrame, variable: Variable, shown: dict[str, Variable]) -> pd.DataFrame:
    names, units = {"value", "raw_value"} & set(table), shown[variable.name].units
    return table.assign(**{name: variable.convert(table[name].to_numpy(), units) for name in names})


def _described(
    table: pd.DataFrame, members: pd.DataFrame, stations: pd.DataFrame, places: pd.DataFrame
) -> pd.DataFrame:
    """Add the setting monitor's name and zone, and how many the area has."""
    site = stations.reindex(table["station"]).set_axis(table.index)
    site = site.combine_first(places.reindex(table["area"]).set_axis(table.index))
    located = site.dropna(subset="lat")
    zones = pd.Series(
        zone_names(located["lat"].to_numpy(), located["lon"].to_numpy()), located.index
    )
    return table.assign(
        monitor=site["name"].fillna(""),
        zone=zones.reindex(table.index, fill_value="UTC"),
        monitors=members["area"].value_counts().reindex(table["area"], fill_value=0).to_numpy(),
    )


def _warnings(watches: Sequence[Watch], table: pd.DataFrame) -> dict[tuple[str, str], list[str]]:
    return {}


def _today(subject: Subject, cycle: np.datetime64) -> np.datetime64 | None:
    """The network's local date, if the cycle is the current one. Past data has no today."""
    now = getattr(subject.workspace, "as_of", None) or np.datetime64("now")
    state = freshness(subject, now)
    if cycle < state.newest or state.overdue:
        return None
    return local_date(subject, state.newest + state.age)
