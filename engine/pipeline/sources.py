"""Each feed, and each kind of data held: how old it is, and where it has gaps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from trueplume.engine.feeds.ledger import Check, Ledger
from trueplume.engine.feeds.public import FEEDS
from trueplume.engine.feeds.settings import Settings
from trueplume.engine.pipeline import layers, origins
from trueplume.engine.pipeline.shift import GRACE
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import (
    ANALYSIS,
    DAY,
    HOUR,
    REFORECAST,
    TIME,
    from_hours,
    to_hours,
)
from trueplume.engine.schema.period import DUSK, Moment, Period
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG

PRESENT, PARTIAL, MISSING, AWAITED = STATES = ("present", "partial", "missing", "awaited")
AIRNOW_TERMS = (
    "AirNow observations are preliminary and not fully verified. "
    "Credit: US EPA AirNow and its reporting agencies."
)


@dataclass(frozen=True)
class Source:
    name: str
    what: str
    unit: str  # what one of its times stands for: an hour, a day, a cycle or a file
    times: np.ndarray  # all that are expected
    states: np.ndarray  # one of `STATES` for each
    overdue: bool = False
    check: Check = field(default_factory=Check)  # for a feed

    @property
    def newest(self) -> np.datetime64 | None:
        held = self.times[np.isin(self.states, (PRESENT, PARTIAL))]
        return held[-1] if len(held) else None

    def stretches(self, period: Period) -> list[tuple[str, np.datetime64, np.datetime64, int]]:
        """Each unbroken run of one state: its first and last time, and how many it has."""
        inside = period.holds(self.times)
        times, states = self.times[inside], self.states[inside]
        runs = np.split(np.arange(len(times)), 1 + np.flatnonzero(states[1:] != states[:-1]))
        return [(str(states[r[0]]), times[r[0]], times[r[-1]], len(r)) for r in runs if len(r)]

    def gaps(self, period: Period) -> str:
        states = self.states[period.holds(self.times)]
        due, found = int((states != AWAITED).sum()), list[str]()
        for state, word in ((MISSING, "missing"), (PARTIAL, "incomplete")):
            if lacking := int((states == state).sum()):
                among = "" if found else f" of {count(due, self.unit)}"
                found.append(f"{lacking:,}{among} {word}")
        if self.unit == "file":
            return count(due, self.unit)
        return ", ".join(found) or ("no gaps" if due else "")

    @property
    def refused(self) -> list[str]:
        return [miss["why"] for miss in self.check.misses.values() if miss["kind"] == "refused"]


@dataclass(frozen=True)
class Sources:
    now: np.datetime64
    feeds: list[Source]
    held: list[Source]


def settings_of(workspace: Workspace) -> Settings:
    try:
        return Settings.of(workspace.config, workspace.path)
    except TrueplumeError as error:
        raise TrueplumeError(f"{workspace.path / CONFIG}: {error}") from None


def moment(now: Moment = None) -> np.datetime64:
    return np.datetime64("now", "s") if now is None else Period.of(now).start


def sources(workspace: Workspace, now: Moment = None) -> Sources:
    """A simulated workspace keeps its own clock, which stops with its data."""
    settings, ledger, clock = (
        settings_of(workspace),
        Ledger(workspace.path),
        moment(now or workspace.as_of),
    )
    held = list(_held(workspace))
    if workspace.simulated and held:
        clock = max(times[-1] for *_, times in held) + HOUR
    feeds = [_public(name, settings, ledger, clock.astype(datetime)) for name in settings.addresses]
    feeds += [_watched(name, settings, ledger) for name in settings.watched]
    expects = settings.period.end == DUSK
    return Sources(clock, feeds, [_regular(*each, clock if expects else None) for each in held])


def uses_airnow(workspace: Workspace) -> bool:
    feeds = workspace.config.get("feeds")
    return origins.holds_airnow(workspace) or (isinstance(feeds, dict) and "airnow" in feeds)


def _public(name: str, settings: Settings, ledger: Ledger, now: datetime) -> Source:
    feed, taken = FEEDS[name], ledger.taken(name)
    arrived = defaultdict(list)
    for item in reversed(feed.items(settings, now)):
        arrived[item.time].append(item.name in taken)
    states = [
        PRESENT
        if all(got)
        else AWAITED
        if now - time <= feed.late
        else PARTIAL
        if any(got)
        else MISSING
        for time, got in arrived.items()
    ]
    latest = [state for state in states if state != AWAITED][-1:]
    unit = "cycle" if feed.source else "day" if name == "hms" else "hour"
    times, overdue = (
        np.array(list(arrived), TIME),
        latest == [MISSING] and bool(settings.period.end == DUSK),
    )
    return Source(name, feed.label, unit, times, np.array(states, str), overdue, ledger.check(name))


def _watched(name: str, settings: Settings, ledger: Ledger) -> Source:
    times = np.sort(np.array([entry["at"] for entry in ledger.taken(name).values()], TIME))
    what, states = f"Files in {settings.watched[name].folder}", np.full(len(times), PRESENT)
    return Source(name, what, "file", times, states, check=ledger.check(name))


def _held(workspace: Workspace) -> Iterator[tuple[str, str, str, np.ndarray]]:
    """A source's variables that have the same cycles share a row."""
    for name in workspace.observed_variables():
        for daily in (False, True):
            if series := workspace.observations(name, daily=daily):
                stations = count(len(series.axes["station"]), "station")
                what = f"{'Daily o' if daily else 'O'}bservations at {stations}"
                yield workspace.variable(name).label, what, "day" if daily else "hour", series.steps
    for source in workspace.sources():
        alike = defaultdict(list)
        for name in workspace.forecast_variables(source):
            steps, grids = workspace.forecasts(name, source).steps, workspace.grids(name, source)
            if len(cycles := np.union1d(steps, grids.cycles)):
                alike[cycles.tobytes()].append(name)
        for cycles_, names in alike.items():
            yield source, f"Forecasts of {', '.join(names)}", "cycle", np.frombuffer(cycles_, TIME)
    for kind, days in layers.days_held(workspace).items():
        if len(days):
            yield kind.title(), "Seen by satellite", "day", days.astype(TIME)


def _regular(
    name: str, what: str, unit: str, held: np.ndarray, now: np.datetime64 | None
) -> Source:
    """Its rhythm is read from the data: the usual hours of the day, on every day or every nth."""
    hours = to_hours(held)
    days, counts = np.unique(hours // 24), np.bincount(hours % 24, minlength=24)
    every = np.bincount(np.diff(days)).argmax() if len(days) > 3 else 1
    usual = np.flatnonzero(counts >= counts.max() / 4)
    slots = (np.arange(days[0], days[-1] + every + 1, every)[:, None] * 24 + usual).ravel()
    times = np.union1d(hours, slots[(slots > hours[0]) & (slots < hours[-1])])
    states = np.where(np.isin(times, hours), PRESENT, MISSING)
    if every > 1 and not np.isin(hours, slots).all():  # no rhythm, so nothing is known to lack
        times, states = hours, np.full(len(hours), PRESENT)
    due = from_hours(slots[slots > hours[-1]][0]) + GRACE + DAY * (unit == "day")
    trains_only = name.rpartition("-")[2] in (ANALYSIS, REFORECAST)
    overdue = now is not None and now > due and not trains_only
    return Source(name, what, unit, from_hours(times), states, bool(overdue))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def size(number: float) -> str:
    """Of so many bytes."""
    if number >= 1e9:
        return f"{number / 1e9:,.1f} GB"
    return f"{number / 1e6:.0f} MB" if number >= 1e6 else f"{number / 1e3:.0f} kB"
