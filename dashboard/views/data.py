"""The Data tab: each source's age and gaps, and a place to drop a monitor's file."""

import asyncio
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from trueplume.dashboard.memory import shared
from trueplume.dashboard.plots import strips, words
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.camera import Camera
from trueplume.dashboard.views.cards import Card, Choose, Tab, Text, box
from trueplume.dashboard.views.monitor import Monitor
from trueplume.dashboard.views.widgets import switch
from trueplume.engine.feeds.ledger import changed_at
from trueplume.engine.pipeline.sources import Source, Sources, count, sources
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, TIME
from trueplume.engine.schema.period import Period
from trueplume.engine.workspace import Workspace

SPANS = {"30 days": "30", "7 days": "7", "All": "all"}
REFUSALS_SHOWN = 3
_HEADING = Markup("<h2>Sources{}</h2><p>Days are in UTC. Point at a gap for its times.</p>")
_NO_FEEDS = Markup(
    '<p class="hint">This workspace has no feeds. <code>trueplume live</code> sets it up to '
    "follow NOAA's forecast and AirNow.</p>"
)


class Data(Tab):
    """It needs no selection, so it also serves a workspace that is still empty."""

    by_station = False
    by_cycle = False

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        self._heading, self._strips, key = Text("heading"), Text("sources"), Text("swatches")
        key.say(strips.key())
        self._span = switch(SPANS, lambda span: choose(span=span), "small")
        top = box("strip", self._heading, box("spacer"), key, self._span.view)
        self._monitor = Monitor(choose)
        self._camera = Camera()
        self.view = box(
            "tab data", box("card ages", top, self._strips, self._camera), self._monitor.view
        )

    def arrange(self, selection: Selection) -> Sequence[Card]:
        self._span.show(one_of(selection.asked.span, SPANS.values()))  # before it is first drawn
        return []

    async def show(self, workspace: Workspace, span: str) -> None:
        label = Markup("<mark>simulated</mark>" * workspace.simulated)
        span = one_of(span, SPANS.values())
        self._monitor.show(workspace, label)
        self._span.show(span)
        self._heading.say(_HEADING.format(label))
        self._camera.describe(workspace, "data", ["Age and gaps of the data", "Times in UTC"])
        self._camera.visible = True
        minute = np.datetime64("now", "m")
        key = ("sources", workspace.path, workspace.revision, changed_at(workspace.path), minute)
        try:
            html = await asyncio.to_thread(
                shared, (*key, span), lambda: _drawn(sources(workspace), span)
            )
        except TrueplumeError as error:
            html = Markup('<p class="hint">{}</p>').format(error)
        self._strips.say(html)


def _drawn(found: Sources, span: str) -> Markup:
    """The window ends with the newest data, or with what a feed should have brought by now."""
    times = [source.times for source in (*found.feeds, *found.held) if len(source.times)]
    first = min((each[0] for each in times), default=found.now)
    last = max((each[-1] for each in times), default=found.now)
    first, end = np.array([first, last + DAY]).astype("datetime64[D]").astype(TIME)
    window = Period(first if span == "all" else end - int(span) * DAY, end)
    parts = {"Feeds": found.feeds, "In this workspace": found.held}
    html = Markup().join(
        strips.section(title, (_row(source, found.now, window) for source in rows), window)
        for title, rows in parts.items()
        if rows
    )
    return html if found.feeds else html + _NO_FEEDS


def _row(source: Source, now: np.datetime64, window: Period) -> strips.Row:
    def when(time: np.datetime64) -> str:
        return Clock().label(time, daily=source.unit == "day")

    times, check, stretches = source.times, source.check, []
    step = HOUR if source.unit == "file" or len(times) < 2 else np.diff(times).min()
    for state, first, last, number in source.stretches(
        Period(window.start - step + HOUR, window.end)
    ):
        span = " to ".join(dict.fromkeys(map(when, (first, last))))
        tip = f"{strips.KEY[state]}: {count(number, source.unit)}, {span}"
        end = min(times[times > last][:1], default=last + step)
        stretches.append(strips.Stretch(state, first, end, tip))
    if source.unit == "file":  # they come when they come, so each is a mark of its own
        arrivals = np.unique(times[window.holds(times)].astype("datetime64[h]"))
        stretches = [strips.Stretch("present", at, at + HOUR, when(at)) for at in arrivals]

    remarks = []
    if check.last_error:
        kind, title = ("fault", "Error") if check.error else ("past", "Last error")
        at = Clock().label(np.datetime64(check.last_error_at))
        remarks.append((kind, f"{title}, {at}: {check.last_error}"))
    others = [why for why in source.refused if why != check.last_error]
    remarks += [("past", f"Refused: {why}") for why in others[-REFUSALS_SHOWN:]]
    name, what = source.name, source.what
    if check.at:
        name, what = (name, what) if source.unit == "file" else (what, name)
        what = f"Checked {_ago(now, check.at)} · {what}"
    health, age, newest = "stale" if source.overdue else "quiet", "Nothing yet", ""
    if source.newest is not None:
        old = words.age(max(now - source.newest, 0 * HOUR))
        health, newest = "stale" if source.overdue else "fresh", when(source.newest)
        age = f"{'Overdue: ' * source.overdue}{old} old"
    gaps = source.gaps(window).capitalize()
    return strips.Row(name, what, stretches, health, age, newest, gaps, remarks)


def _ago(now: np.datetime64, then: str) -> str:
    span = max(now - np.datetime64(then), 0 * HOUR)
    return f"{span // np.timedelta64(1, 'm')} min ago" if span < HOUR else f"{words.age(span)} ago"
