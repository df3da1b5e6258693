"""What a live workspace tells an open page: a new cycle, a fresher correction, whom to credit."""

import numpy as np

from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.cards import Choose, Text, box
from trueplume.dashboard.views.widgets import button
from trueplume.engine.pipeline.sources import AIRNOW_TERMS, uses_airnow
from trueplume.engine.schema.layout import HOUR


class Offer:
    """A cycle that came while the page was open. The page stays put until the visitor takes it."""

    def __init__(self, choose: Choose) -> None:
        self._choose, self._text = choose, Text("news")
        self._seen: dict[tuple[str, str], np.datetime64] = {}  # the newest cycle, by subject
        buttons = (button("Go to it", self._go, "primary"), button("Not now", self._dismiss))
        self.view = box("offer", self._text, *buttons, visible=False)

    def show(self, selection: Selection) -> None:
        self._time, self._newest = selection.time, selection.subject.cycles[-1]
        self._subject = (selection.variable.name, selection.subject.source)
        if selection.cycle == self._newest or self._subject not in self._seen:
            self._seen[self._subject] = self._newest
        self._text.say(f"A new cycle is in: {Clock().label(self._newest)}")
        self.view.visible = bool(self._newest > self._seen[self._subject])

    def _go(self) -> None:
        time = as_choice(self._time) if self._time >= self._newest else ""
        self._choose(cycle=as_choice(self._newest), time=time)

    def _dismiss(self) -> None:
        self._seen[self._subject], self.view.visible = self._newest, False


class Footer:
    def __init__(self, choose: Choose) -> None:
        self._credit, self._about = Text("credit"), Text("fresher")
        self._other = ""
        self._button = button("", lambda: choose(known=self._other), "link")
        self.view = box("footer", self._credit, self._about, self._button, visible=False)

    def show(self, selection: Selection) -> None:
        fresher = selection.fresher
        credits = selection.remember("credit", (), lambda: uses_airnow(selection.workspace))
        self._credit.say(AIRNOW_TERMS if credits else "")
        self.view.visible = credits or bool(fresher)
        self._about.visible = self._button.visible = bool(fresher)
        if fresher:
            until = selection.clock.label(selection.cycle + fresher.method.cutoff * HOUR)
            if selection.run is fresher:
                self._about.say(f"{fresher.label}: corrected again with observations to {until}.")
                self._other, self._button.label = "issue", "Show as issued"
            else:
                self._about.say("Corrected with only what was known at the issue time.")
                self._other, self._button.label = "", f"Show {fresher.label}"
