"""Which case a visitor has open, and where in it. The other tabs keep their cycle meanwhile."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from trueplume.dashboard.memory import shared
from trueplume.engine.pipeline import cases
from trueplume.engine.pipeline.review import Happened
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.workspace.cases import Case

if TYPE_CHECKING:
    from trueplume.dashboard.selection import Selection


def episodes(subject: Subject) -> list[cases.Found]:
    workspace = subject.workspace
    key = ("episodes", workspace.path, workspace.revision, subject.variable.name)
    return shared(key, lambda: cases.found_in(subject))


def open_case(selection: "Selection") -> Case | None:
    """The one asked for, or else the variable's latest saved case, or else its largest episode."""
    subject, asked, saved = selection.subject, selection.asked.case, selection.workspace.cases.all()
    own = [case for case in saved if case.variable == subject.variable.name]
    if named := [case for case in saved if case.name == asked] or own * (not asked):
        return named[0]
    found: list[Case] = []
    # An episode that was opened before the clock was set back stays open.
    whole = Subject(subject.workspace.until(None), subject.variable, subject.source)
    for each in (whole, subject) if asked else (subject,):
        with suppress(TrueplumeError):  # the list of episodes says why
            found = [episode.case for episode in episodes(each)]
            if named := [case for case in found if case.name == asked]:
                return named[0]
    if asked:
        selection.notices.append(f"There is no case or episode {asked!r} here.")
    return next(iter(own + found), None)


def happened(selection: "Selection") -> Happened:
    if (case := selection.case) is None:
        raise TrueplumeError("No case is open. Choose one on the left, or make a new one.")
    daily = bool(selection.statistic)
    return selection.remember(
        "happened",
        ("case", "units", "statistic"),
        lambda: Happened.of(selection.subject, case, selection.units, daily=daily),
    )


def instants(seen: Happened) -> np.ndarray:
    """Of the case's times. A day counts as its noon."""
    stations = seen.subject.stations.loc[seen.course["station"].values]
    noon = (12 - int(stations["gmt_offset"].median())) * HOUR
    return seen.course["time"].values + noon * bool(seen.statistic)


def place(
    selection: "Selection", time: np.datetime64 | None
) -> tuple[str, np.datetime64, np.datetime64]:
    """A station, a time and the latest cycle for it. It opens at the highest peak."""
    seen, subject = happened(selection), selection.subject
    station = (
        selection.asked.site if selection.asked.site in subject.stations.index else seen.showcase
    )
    times = instants(seen)
    if time is None:
        peak = seen.course["peak"].sel(station=seen.showcase).values
        time = times[np.argmax(seen.course["time"].values == peak)]
    time = times[np.abs(times - time).argmin()]
    first = subject.forecasts.axes["lead"][0] if subject.forecasts else 0
    issued = subject.cycles[subject.cycles + max(first, 0) * HOUR <= time]
    return station, time, issued[-1] if len(issued) else subject.cycles[0]
