"""What the forecaster issues, kept with the guidance that they saw, and scored once observed."""

import getpass
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date as Date
from typing import Any

import numpy as np
import pandas as pd

from trueplume.engine.aqi.scale import Scale
from trueplume.engine.pipeline import areas, days, outlook, outlook_runs, outlook_scores
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import DAWN, Moment, Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace import issued as stored
from trueplume.engine.workspace.folder import Location
from trueplume.engine.workspace.issued import Entry

LONGEST_NOTE, LONGEST_AUTHOR = 2000, 80
_SEEN = ("aqi", "category", "variable", "value", "units", "station", "chance", "raw_aqi", "doubt")


@dataclass(frozen=True)
class Draft:
    area: str
    date: str
    category: str
    action_day: bool = False
    note: str = ""
    seen: int | None = None  # the number of the entry that stood when it was begun, 0 for none


@dataclass(frozen=True)
class Receipt:
    entry: Entry
    before: Entry | None

    def __str__(self) -> str:
        entry, before = self.entry, self.before
        if entry.clashed and before:
            return (
                f"Not issued: while you were editing, {before.author} issued {_call(before)}. "
                "Yours is kept in the history. Issue it again to replace theirs."
            )
        text = f"Issued {_call(entry)} for {entry.area} on {entry.date}."
        text += f" It replaces {_call(before)} by {before.author}." if before else ""
        return text + " Most of that day had been observed already." * entry.guidance["late"]


def issue(
    workspace: Location,
    area: str,
    date: str | Date,
    category: str,
    *,
    action_day: bool = False,
    note: str = "",
    author: str | None = None,
    cycle: Moment = None,
    method: str | None = None,
    progress: Progress = silent,
) -> Receipt:
    """Issue a category for an area's local date, beside the guidance of the newest cycle."""
    place, day = Workspace(workspace), str(Period.of(date).start.astype("datetime64[D]"))
    run, at = outlook_runs.chosen(place, None, cycle, method)
    runs = outlook_runs.with_companions(run, at)
    table = outlook.of_runs(runs, at, progress=progress)
    draft = Draft(area, day, category, action_day, note)
    return submit(runs, table, [draft], getpass.getuser() if author is None else author)[0]


def issued(
    workspace: Location, start: Moment = None, end: Moment = None, *, history: bool = False
) -> pd.DataFrame:
    """The forecasts issued for the dates from `start` to `end`, beside guidance and observation.

    Each area and date has a row for each day on which it was issued, or with `history` for each
    entry. `attrs["scores"]` sums them up.
    """
    place, period = Workspace(workspace), Period.of(start, end)
    first, last = np.datetime_as_string([period.start, period.end], "D")
    table = outlook_scores.scored(place, outlook.entries(place, first, last))
    scores = outlook_scores.summary(table[table["status"] == "issued"], place.aqi_scale)
    table = table if history else table[table["status"].isin(["issued", "late"])]
    table.attrs = {"scores": scores.to_dict("records"), "simulated": place.simulated}
    return table.reset_index(drop=True)


def submit(
    runs: Sequence[Run], table: pd.DataFrame, drafts: Sequence[Draft], author: str
) -> list[Receipt]:
    """Save all of the drafts or none. `table` is the outlook of the runs that their author saw."""
    workspace, scale, author = runs[0].subject.workspace, table.attrs["scale"], author.strip()
    if workspace.as_of is not None:
        raise TrueplumeError("Nothing can be issued as of a past time. Clear that clock first.")
    if scale is None:
        raise TrueplumeError("A category is issued for pollutants, and there is none here.")
    if not 0 < len(author) <= LONGEST_AUTHOR:
        raise TrueplumeError(f"Give your name, in up to {LONGEST_AUTHOR} characters.")
    if any(len(draft.note) > LONGEST_NOTE for draft in drafts):
        raise TrueplumeError(f"A note can have up to {LONGEST_NOTE:,} characters.")
    guidance, now, entries = with_guidance(runs, table), str(np.datetime64("now", "s")), []
    for draft in drafts:
        area = _area(draft.area, list(dict.fromkeys(table["area"])))
        if (area, draft.date) not in guidance:
            dates = ", ".join(day for name, day in guidance if name == area)
            raise TrueplumeError(f"This cycle forecasts {dates} for {area}, and not {draft.date}.")
        call = (category_named(scale, draft.category), draft.action_day, draft.note.strip())
        entry = Entry(area, draft.date, *call, author, now, guidance[area, draft.date])
        entries.append((entry, draft.seen))
    return [Receipt(*saved) for saved in stored.add(workspace.path, entries)]


def with_guidance(runs: Sequence[Run], table: pd.DataFrame) -> dict[tuple[str, str], dict]:
    """By area and date, all that is needed to score a call later, whatever changes meanwhile."""
    subject, about = runs[0].subject, table.attrs
    baseline = [run.subject.run("persistence") for run in runs if len(run.subject.forecasts.steps)]
    try:
        persisted = outlook.of_runs(baseline, about["cycle"], quickly=True)
        persistence = persisted.set_index(["area", "date"])["aqi"].to_dict()
    except TrueplumeError:  # nothing has been observed
        persistence = {}
    members = areas.members(subject.workspace, areas.network(subject.workspace))
    over = max(passed(run.subject) for run in runs)

    def seen(row: Any) -> dict:
        date = np.datetime64(row.date, "D")
        found = {name: getattr(row, name) for name in _SEEN}
        found["persistence_aqi"] = persistence.get((row.area, row.date))
        return {name: None if pd.isna(value) else value for name, value in found.items()} | {
            "cycle": str(about["cycle"]),
            "methods": about["methods"],
            "days_ahead": int((date - about["issue_date"]).astype(int)),
            "stations": list(map(str, members.get(row.area, ()))),
            "late": bool(date <= over),
        }

    return {(row.area, f"{row.date:%Y-%m-%d}"): seen(row) for row in table.itertuples()}


def review(runs: Sequence[Run], date: np.datetime64, progress: Progress = silent) -> pd.DataFrame:
    """How a day went in each area. Where nothing was issued, by the guidance of the day before."""
    subject, day = runs[0].subject, str(date)
    entries = outlook.entries(subject.workspace, day, day)
    called, guidance = {entry.area for entry in entries}, _guidance_for(runs, date, progress)
    entries += [Entry(area, day, "", guidance=guidance[area]) for area in guidance.keys() - called]
    table = outlook_scores.scored(subject.workspace, entries)
    table = table[table["status"].isin(["issued", "late"])]
    return table.sort_values(["observed_aqi", "area"], ascending=[False, True], kind="stable")


def category_named(scale: Scale, text: str) -> str:
    """In any case, or by its initials, as USG."""
    names = [category.name for category in scale.categories]
    initials = {"".join(filter(str.isupper, name)): name for name in names if " " in name}
    spellings = {
        key.casefold(): name for key, name in (*initials.items(), *zip(names, names, strict=True))
    }
    if found := spellings.get(" ".join(text.split()).casefold()):
        return found
    raise unknown("category", text, names)


def _guidance_for(runs: Sequence[Run], date: np.datetime64, progress: Progress) -> dict[str, dict]:
    """By area, from the last cycle of an earlier day that reached the date, or else of that day."""
    cycles = runs[0].subject.cycles[::-1]
    ahead = (date - outlook_runs.issue_date(runs[0].subject, cycles)).astype(int)
    for cycle in (*cycles[(ahead == 1) | (ahead == 2)], *cycles[ahead == 0]):
        table = outlook.of_runs(runs, cycle, progress=progress, quickly=True)
        if len(own := table[table["date"] == date]):
            return {
                area: seen | {"late": False} for (area, _), seen in with_guidance(runs, own).items()
            }
    return {}


def _area(text: str, names: Sequence[str]) -> str:
    alike = [name for name in names if name.casefold() == text.strip().casefold()]
    if text in names or len(alike) == 1:
        return text if text in names else alike[0]
    raise unknown("forecast for the area", text, sorted(names))


def passed(subject: Subject) -> np.ndarray:
    """The last date that has been mostly observed, and so can no longer be forecast."""
    hours, dates = subject.hourly_observations.steps, subject.daily_observations.steps
    seen = outlook_runs.local_date(subject, hours[-1:] - days.MOST_HOURS_SEEN * HOUR)
    return np.concatenate([[DAWN], seen, dates[-1:]]).max().astype("datetime64[D]")


def _call(entry: Entry) -> str:
    return entry.category + " with an action day" * entry.action_day
