"""Find episodes in the observations, and keep some of them as cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi.scale import ACTION_INDEX
from trueplume.engine.diagnostics import episodes as finder
from trueplume.engine.pipeline import areas
from trueplume.engine.pipeline.runs import Subject, forecasting_sources
from trueplume.engine.pipeline.stations import ELSEWHERE, some_of
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import Period
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.cases import Case
from trueplume.engine.workspace.folder import Location

if TYPE_CHECKING:
    from trueplume.engine.pipeline.review import Review

AREA_COLUMNS = ("side", "region", "area")
RARE = 98  # the percentile of daily values that marks an episode, without an index
MOST_DAYS, LONGEST_NAME, LONGEST_NOTES = 120, 100, 10_000


@dataclass(frozen=True)
class Found:
    """An episode, as a case that nobody has saved yet."""

    case: Case
    peak: float  # the highest daily value
    station_days: int


def cases(workspace: Location) -> list[Case]:
    """The saved cases, the latest first."""
    return Workspace(workspace).cases.all()


def episodes(workspace: Location, variable: str, *, threshold: float | None = None) -> list[Found]:
    """The largest first. The threshold is of daily values, and by default the AQI's 101."""
    return found_in(_any_subject(Workspace(workspace), variable), threshold)


def save_case(
    workspace: Location,
    name: str,
    *,
    variable: str | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    area: str | None = None,
    stations: str | Sequence[str] | None = None,
    threshold: float | None = None,
    notes: str | None = None,
    kept_out: bool | None = None,
    rename: str | None = None,
) -> Case:
    """Save a case, or change what is given of the one with that name.

    An episode's name needs only its variable. `start` and `end` are local dates.
    `kept_out` keeps them out of every method's training.
    """
    folder = Workspace(workspace)
    was = next((case for case in folder.cases.all() if case.name == _plain(name)), None)
    case = was or Case(name, "", date.min, date.min)
    if not was and variable and start is None and end is None:
        found = episodes(folder, variable, threshold=threshold)
        case = next((each.case for each in found if each.case.name == _plain(name)), case)
    if not case.variable and None in (variable, start, end):
        raise TrueplumeError(
            f"There is no case {name!r} yet, and a new one needs a variable and both dates."
        )
    given: dict[str, Any] = {
        "variable": variable,
        "start": start,
        "end": end,
        "area": area,
        "stations": stations,
    }
    given |= {"threshold": threshold, "notes": notes, "kept_out": kept_out, "name": rename}
    changes = {key: value for key, value in given.items() if value is not None}
    return store(folder, case, was, **changes)


def delete_case(workspace: Location, name: str) -> None:
    """If it was kept out of training, its days come back in."""
    folder = Workspace(workspace)
    folder.cases.delete(saved(folder, name).name)


def review(
    workspace: Location, case: str | Case, methods: str | Sequence[str] = (), **options: Any
) -> "Review":
    """All that a case shows. See `pipeline.review.gather` for the options."""
    from trueplume.engine.pipeline.review import gather  # which builds on this module

    return gather(
        Workspace(workspace), case, [methods] if isinstance(methods, str) else methods, **options
    )


def saved(workspace: Workspace, name: str) -> Case:
    held = {case.name: case for case in workspace.cases.all()}
    if _plain(name) not in held:
        raise unknown("case", name, map(repr, held))
    return held[_plain(name)]


def store(workspace: Workspace, case: Case, was: Case | None, **typed: Any) -> Case:
    """Check the case with what was typed laid over it, and save it in place of `was`."""
    case = replace(case, **typed)
    subject = _any_subject(workspace.until(None), case.variable)
    case = replace(
        case,
        name=_plain(case.name),
        variable=subject.variable.name,
        start=_day(case.start),
        end=_day(case.end),
        area=_area(subject, case.area),
        stations=_stations(subject, case.stations),
    )
    if not 0 < len(case.name) <= LONGEST_NAME:
        raise TrueplumeError(f"A case needs a name, of up to {LONGEST_NAME} characters.")
    if len(case.notes) > LONGEST_NOTES:
        raise TrueplumeError(f"The notes can have up to {LONGEST_NOTES:,} characters.")
    if not 0 <= (case.end - case.start).days < MOST_DAYS:
        raise TrueplumeError(
            f"A case runs forward, for up to {MOST_DAYS} days, and not {case.start} to {case.end}."
        )
    _check(subject, case.threshold)
    first, last = (moment.astype("datetime64[D]").item() for moment in _observed_span(subject))
    if case.end < first - timedelta(1) or case.start > last + timedelta(1):
        raise TrueplumeError(f"Those days have no observations, which run from {first} to {last}.")
    workspace.cases.save(case, was)
    return case


def found_in(subject: Subject, threshold: float | None = None) -> list[Found]:
    _check(subject, threshold)
    days = _days(subject)
    level = usual_threshold(subject, days) if threshold is None else threshold
    members = areas.members(subject.workspace, subject.stations)
    area_of = pd.Series({id_: name for name, ids in members.items() for id_ in ids}, dtype=object)
    found: dict[str, Found] = {}
    for episode in finder.find(days, subject.stations, level):
        reach = (MOST_DAYS // 2 - 1) * DAY
        ends = np.clip(
            [episode.start, episode.end], episode.peak_day - reach, episode.peak_day + reach
        )
        start, end = ends.astype("datetime64[D]").tolist()
        places = _places(subject, episode.stations, area_of)
        names = [_plain(f"{place[:70]}, {start.day} {start:%b %Y}") for place in places]
        name = next((name for name in names if name not in found), names[-1])
        case = Case(name, subject.variable.name, start, end, "", episode.stations, threshold)
        found[name] = Found(case, episode.peak, episode.station_days)
    return list(found.values())


def usual_threshold(subject: Subject, days: xr.DataArray | None = None) -> float:
    """The lowest daily value of an action day or, without an index, a rare one."""
    variable, scale = subject.variable, subject.workspace.aqi_scale
    acts = sum(category.top <= ACTION_INDEX for category in scale.categories)
    if 0 < acts < len(bottoms := [*scale.bottoms(variable).values()]):
        return float(bottoms[acts])
    if days is None or subject.workspace.as_of is not None:  # the clock must not move it
        days = _days(replace(subject, workspace=subject.workspace.until(None)))
    values = days.values[~np.isnan(days.values)]
    if not len(values):
        raise TrueplumeError(f"No day of {variable.name} has enough observations for a threshold.")
    return round(float(np.percentile(values, RARE)), 1)


def areas_of(subject: Subject) -> dict[str, np.ndarray]:
    """The ids in each forecast area, and then in each side, region and state."""
    table = subject.stations
    found = areas.members(subject.workspace, table)
    for column in AREA_COLUMNS:
        for name, group in table.groupby(column):
            found.setdefault(str(name), group.index.to_numpy(str))
    return {name: ids for name, ids in found.items() if name != ELSEWHERE}


def stations_of(subject: Subject, case: Case) -> pd.DataFrame:
    table = subject.stations
    if not (case.area or case.stations):
        return table
    inside = areas_of(subject).get(case.area, ()) if case.area else ()
    return table[table.index.isin([*inside, *case.stations])]


def _places(subject: Subject, ids: Sequence[str], area_of: pd.Series) -> list[str]:
    """What an episode at these stations could be named after, the best first."""
    names = area_of.reindex(ids).dropna().unique()[:2]
    own = subject.stations.loc[ids[0], "name"]
    return [" and ".join(names)] * (len(ids) > 1 and len(names) > 0) + [own, ids[0]]


def _any_subject(workspace: Workspace, variable: str) -> Subject:
    """The observations are the same for every source."""
    sources = forecasting_sources(workspace, workspace.variable(variable).name)
    return Subject.of(workspace, variable, next(iter(sources), None))


def _check(subject: Subject, threshold: float | None) -> None:
    if subject.variable.circular:
        raise TrueplumeError(f"{subject.variable.label} has no episodes. Choose another variable.")
    if threshold is not None and not isfinite(threshold):
        raise TrueplumeError(f"A threshold is a number, not {threshold}.")


def _observed_span(subject: Subject) -> tuple[np.datetime64, np.datetime64]:
    steps = np.union1d(subject.hourly_observations.steps, subject.daily_observations.steps)
    if not len(steps):
        raise TrueplumeError(
            f"There are no observations of {subject.variable.name}, so no episodes. Ingest some."
        )
    return steps[0], steps[-1]


def _days(subject: Subject) -> xr.DataArray:
    first, last = _observed_span(subject)
    ids = subject.stations.index.to_numpy(str)
    return subject.observed(Period(first - DAY, last), ids, subject.variable.daily, screened=True)


def _plain(name: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def _day(given: str | date) -> date:
    try:
        return date.fromisoformat(str(given).strip().removesuffix(" 00:00:00"))
    except ValueError:
        raise TrueplumeError(f"Cannot read the day {given!r}. Write it as 2015-08-20.") from None


def _area(subject: Subject, text: str) -> str:
    names = sorted(areas_of(subject)) if text else []
    matches = [name for name in ("", *names) if name.casefold() == text.strip().casefold()]
    if not matches:
        raise unknown("area", text, names)
    return matches[0]


def _stations(subject: Subject, given: str | Sequence[str]) -> tuple[str, ...]:
    """Ids, or the names of stations. Text has commas or new lines between them."""
    parts = given.replace("\n", ",").split(",") if isinstance(given, str) else given
    names = subject.stations["name"].drop_duplicates(keep=False)
    known = {str(name).casefold(): id_ for id_, name in names.items()}
    known |= {id_: id_ for id_ in subject.stations.index}
    asked = {
        text: known.get(text, known.get(text.casefold()))
        for text in (str(part).strip() for part in parts)
        if text
    }
    if strangers := [text for text, id_ in asked.items() if id_ is None]:
        raise TrueplumeError(
            f"No station of {subject.variable.name} is called {some_of(strangers)}."
        )
    return tuple(dict.fromkeys(map(str, asked.values())))
