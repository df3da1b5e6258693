"""The top of the page: the tabs, how fresh the data is, the colours, and the ways to share."""

from collections.abc import Mapping

import numpy as np
import param
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import LOOKS
from trueplume.dashboard.plots.tables import joined
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.state import search
from trueplume.dashboard.views.briefing import Briefing
from trueplume.dashboard.views.cards import Choose, Text, box
from trueplume.dashboard.views.messages import Sender, sending
from trueplume.dashboard.views.widgets import switch
from trueplume.engine.pipeline import shift

_BRAND = Markup('<img src="web/logo.svg" alt=""><h1>Trueplume</h1>')


class Share(Sender):
    search = param.String(doc="What reopens the view, also after the next cycle has come.")
    assist = param.Boolean(False)
    _esm = sending("share.js")

    def __init__(self, choose: Choose) -> None:
        super().__init__(lambda sent: choose(palette="assist" * bool(sent["assist"])), "share")


class Header:
    def __init__(self, choose: Choose, tabs: Mapping[str, str]) -> None:
        self._names = list(tabs.values())
        self._tabs = switch(tabs, lambda tab: choose(tab=tab), "tabs")
        looks = {name.title(): name for name in LOOKS}
        self._look = switch(looks, lambda look: choose(look=look), "looks")
        brand, self._status = Text("brand"), Text("status")
        brand.say(_BRAND)
        self._share, self._briefing = Share(choose), Briefing()
        tools = box("group", self._look.view, self._share)
        self.view = box("header", brand, self._tabs.view, self._status, tools, self._briefing)

    def mark(self, tab: str, look: str) -> None:
        self._tabs.show(one_of(tab, self._names))
        self._look.show(one_of(look, LOOKS))

    def show(self, selection: Selection) -> None:
        self.mark(selection.asked.tab, selection.asked.look)
        self._share.param.update(search=search(selection.pinned), assist=selection.look.assist)
        self._briefing.follow(selection)
        now = np.datetime64("now", "h")
        fresh = selection.remember(
            f"freshness at {now}", (), lambda: shift.freshness(selection.subject, now)
        )
        chips = [("simulated", "", "Simulated data")] * selection.workspace.simulated
        age, newest = words.age(max(fresh.age, 0 * fresh.age)), Clock().label(fresh.newest)
        kind = "stale" if fresh.overdue else "fresh"
        chips.append((kind, newest, f"{'Stale: n' if fresh.overdue else 'N'}ewest cycle {age} old"))
        if selection.cycle != fresh.newest and not selection.reviews:
            chips.append(("older", f"The newest is {newest}", "Showing an older cycle"))
        if fresh.last_observed is None:
            chips.append(("older", "", "No observations yet"))
        else:
            daily = not selection.subject.hourly_observations
            last = selection.clock.label(fresh.last_observed, daily=daily)
            reporting = f"{fresh.reporting:,} of {fresh.monitors:,} monitors reporting"
            chips += [("", "", f"Observed to {last}"), ("", "In the last observed day", reporting)]
        kinds = ([chip for chip in chips if bool(chip[0]) == loud] for loud in (True, False))
        rows = (joined('<span class="{}" title="{}">{}</span>', each) for each in kinds)
        self._status.say(joined("<p>{}</p>", zip(rows)))
