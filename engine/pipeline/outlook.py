"""The outlook: for each area and day, the worst that one cycle expects there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trueplume.engine.pipeline import (
    areas,
    odds,
    outlook_areas,
    outlook_runs,
    outlook_sites,
    wary,
    writers,
)
from trueplume.engine.pipeline.odds import Question
from trueplume.engine.pipeline.outlook_areas import action_level
from trueplume.engine.pipeline.outlook_runs import chosen, with_companions
from trueplume.engine.pipeline.outlook_sites import Watch, table_of
from trueplume.engine.pipeline.runs import Run, Settings
from trueplume.engine.pipeline.stations import some_of
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import TIME
from trueplume.engine.schema.period import Moment, stamp
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Variable
from trueplume.engine.workspace import Workspace, issued
from trueplume.engine.workspace.folder import Location
from trueplume.engine.workspace.issued import Entry

COLUMNS = [
    *("area", "date", "category", "aqi", "variable", "value", "units", "station", "monitor"),
    *("worst_time", "zone", "chance", "members", "over", "raw_category", "raw_aqi", "raw_variable"),
    *("raw_value", "part_day", "observed_hours", "uncorrected", "standing", "close_call", "doubt"),
    *("now_category", "now_aqi", "now_variable", "now_value", "now_station", "now_monitor"),
    *("now_time", "monitors"),
]
ISSUED = {"category": "issued", "action_day": "action_day", "note": "note", "author": "author"}
_UNLESS_GIVEN = {"chance": np.nan, "members": np.nan, "observed_hours": 0, "uncorrected": False}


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
    place = Workspace(workspace)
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


def of_runs(
    runs: Sequence[Run],
    cycle: np.datetime64,
    question: Question | None = None,
    units: str | None = None,
    progress: Progress = silent,
    *,
    quickly: bool = False,
) -> pd.DataFrame:
    """The guidance alone, with all that describes it in `attrs`. `units` are the first run's.

    `quickly` leaves out places, chances, warnings and current conditions.
    """
    first, workspace = runs[0], runs[0].subject.workspace
    scale, shown = workspace.aqi_scale, {run.variable.name: run.variable for run in runs}
    variable = shown[first.variable.name] = first.variable.in_units(units or first.variable.units)
    if question is None and not table_of(variable, scale):
        usual = odds.usual_threshold(first.subject, cycle, variable)
        question = Question("above", usual, variable.units)
    every, stations = areas.of_workspace(workspace), areas.network(workspace)
    members = outlook_areas.monitors(every, stations)
    monitored = set(members["area"])
    places = outlook_areas.places([a for a in every if a.name not in monitored and not quickly])
    for at in outlook_runs.recent_cycles(first.subject, cycle)[::-1]:
        watches, notes = outlook_runs.watches(runs, at, question)
        sites = _sites(watches, members, places, shown, progress, chances=not quickly)
        if len(sites):
            break
    else:
        raise TrueplumeError(
            f"The cycle of {stamp(cycle)} has no forecast of a day in any area. "
            "Choose another cycle, or define areas that hold some stations."
        )
    if at != cycle:
        notes.append(f"The cycle of {stamp(cycle)} reaches no day, so this is an earlier one.")
    if unserved := set(places.index) - set(sites["area"]):
        notes.append(f"No monitor, and no grid there in this cycle: {some_of(unserved)}.")

    below, level = watches[0].below, question.number if question else action_level(scale)
    table = outlook_areas.located(outlook_areas.combined(sites, below), members, stations, places)
    if not quickly:
        table = table.join(_now(watches, members, stations, shown), "area")
    table = table.reindex(columns=table.columns.union(COLUMNS))
    for kind in ("", "raw_", "now_"):
        table[f"{kind}category"] = scale.category(table[f"{kind}aqi"].to_numpy(float))
    table["excess"] = (table["value" if question else "aqi"] - level) * (-1 if below else 1)
    table["over"] = table["excess"] > 0
    table["units"] = table["variable"].map({name: each.units for name, each in shown.items()})
    warnings = {} if quickly else _warnings(watches, table, shown)
    table = outlook_areas.with_doubts(table, scale, warnings)
    table = table[COLUMNS].astype({"observed_hours": int, "now_time": TIME})
    by_name = {watch.run.variable.name: watch for watch in watches}
    table.attrs = {
        "cycle": at,
        "issue_date": outlook_runs.issue_date(first.subject, at),
        "today": outlook_runs.today(first.subject, at),
        "variables": {name: shown[name] for name in by_name},
        "cycles": {name: watch.cycle for name, watch in by_name.items()},
        "methods": {name: watch.run.label for name, watch in by_name.items()},
        "statistics": {name: watch.statistic for name, watch in by_name.items()},
        "side": "below" if below else "above",
        "threshold": level,
        "scale": None if question else scale,
        "simulated": workspace.simulated,
        "notes": notes,
    }
    return table


def entries(workspace: Workspace, first: str = "", last: str = "9") -> list[Entry]:
    """Of those dates, less any saved after the workspace's clock."""
    as_of, found = workspace.as_of, issued.read(workspace.path, first, last)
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
    about, table = table.attrs, pd.DataFrame(table).copy()
    if "cycles" in about:
        table["cycle"] = table["variable"].map(about["cycles"])
        table["method"] = table["variable"].map(about["methods"])
        table["chance_of"] = (
            f"{'aqi' if about['scale'] else 'value'} {about['side']} {about['threshold']:g}"
        )
    if about.get("simulated"):
        table["data"] = "simulated"
    if "date" in table:
        table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].map(lambda cell: writers.as_cell(str(cell)), na_action="ignore")
    style = {"float_format": "%.6g", "date_format": "%Y-%m-%dT%H:%M:%SZ", "lineterminator": "\n"}
    return table.to_csv(index=False, **style)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with writers.staged(path) as temporary:
        temporary.write_text(as_csv(table), "utf-8")


def _sites(
    watches: Sequence[Watch],
    members: pd.DataFrame,
    places: pd.DataFrame,
    shown: Mapping[str, Variable],
    progress: Progress,
    chances: bool,
) -> pd.DataFrame:
    """A row for each area, site, date and variable. A place has no `station`."""
    tables = [pd.DataFrame()]
    for position, watch in enumerate(watches):
        step = part(progress, position, len(watches))
        if len(sites := outlook_sites.at_monitors(watch, step, chances=chances)):
            tables.append(_converted(outlook_areas.of_monitors(sites, members), watch, shown))
        if len(sites := outlook_sites.at_places(watch, places, step)):
            tables.append(_converted(sites.assign(area=sites["station"], station=""), watch, shown))
    found = pd.concat(tables, ignore_index=True)
    if len(found):  # an older run that stands in adds no days of its own
        own = found["variable"] == watches[0].run.variable.name
        found = found[~(found["date"] < found["date"][own].min())]
    found = found.reindex(columns=found.columns.union([*_UNLESS_GIVEN, "worst_time"]))
    return found.fillna(_UNLESS_GIVEN).astype({"uncorrected": bool, "worst_time": TIME})


def _now(
    watches: Sequence[Watch],
    members: pd.DataFrame,
    stations: pd.DataFrame,
    shown: Mapping[str, Variable],
) -> pd.DataFrame:
    """Each area's worst current conditions."""
    found = ((watch, outlook_sites.current(watch)) for watch in watches)
    tables = [_converted(members.merge(now), watch, shown) for watch, now in found if len(now)]
    if not tables:
        return pd.DataFrame(index=pd.Index([], str))
    now = outlook_areas.worst(pd.concat(tables), ["area"], watches[0].below).set_index("area")
    return now.assign(monitor=now["station"].map(stations["name"])).add_prefix("now_")


def _converted(table: pd.DataFrame, watch: Watch, shown: Mapping[str, Variable]) -> pd.DataFrame:
    variable, names = watch.run.variable, {"value", "raw_value"} & set(table)
    units = shown[variable.name].units
    return table.assign(**{name: variable.convert(table[name].to_numpy(), units) for name in names})


def _warnings(
    watches: Sequence[Watch], table: pd.DataFrame, shown: Mapping[str, Variable]
) -> dict[tuple[str, str], list[str]]:
    """Of the monitors that set an area. A lowered category is told for the area instead."""
    found = {}
    for watch in watches:
        name = watch.run.variable.name
        ids = table["station"][table["variable"] == name].to_numpy(str)
        for id_, own in wary.warnings(watch.run, watch.cycle, ids, shown[name].units).items():
            found[name, id_] = [each.text for each in own if each.kind != "lowered"]
    return found
