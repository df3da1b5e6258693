"""The review of a case: what happened, what was known, and how the forecasts fared."""

from collections.abc import Callable, Sequence

from trueplume.dashboard import reviewing
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Choose, Tab, Text, Together, box
from trueplume.dashboard.views.case import base, happened, judged, training
from trueplume.dashboard.views.case.shelf import Shelf
from trueplume.dashboard.views.clock import set_clock
from trueplume.dashboard.views.widgets import button, switch
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR

SECTIONS: dict[str, tuple[str, Callable[[Choose], list[Card]]]] = {
    "happened": ("What happened", happened.cards),
    "timing": ("Timing or amount", judged.timing_cards),
    "helped": ("Did correction help", judged.score_cards),
    "training": ("Next week", training.cards),
}


class Case(Tab):
    by_cycle = False

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        labels = {label: name for name, (label, _) in SECTIONS.items()}
        self._section = switch(labels, lambda name: choose(section=name), "questions")
        self._ahead = switch(base.AHEAD, lambda days: choose(ahead=days), "small inline", "Runs")
        self._clock = button("", lambda: set_clock(choose, self._time), "rewind")
        self._shelf, self._nothing = Shelf(choose), Text("message")
        self._slots = {name: box("slot", visible=False) for name in SECTIONS}
        self._cards: dict[str, list[Card]] = {}
        bar = box("strip", self._section.view, self._ahead.view, box("spacer"), self._clock)
        review = box("review", bar, self._nothing, *self._slots.values())
        self.view = box("tab case", self._shelf.view, review)

    def arrange(self, selection: Selection) -> Sequence[Card]:
        section, self._time = one_of(selection.asked.section, SECTIONS), selection.time
        nothing = _why_not(selection, section)
        self._nothing.say(nothing)
        self._nothing.visible = bool(nothing)
        self._section.show(section)
        ahead = one_of(selection.asked.ahead, base.AHEAD.values())
        self._ahead.show(ahead, visible=section in {"timing", "helped"} and selection.makes_days)
        as_of = selection.workspace.as_of
        self._clock.label = f"What did we know on {selection.clock.label(selection.time)}?"
        self._clock.visible = not nothing and not (
            as_of is not None and 0 <= (as_of - selection.time) / HOUR <= 1
        )
        for name, slot in self._slots.items():
            if name == section and name not in self._cards:
                cards = self._cards[name] = SECTIONS[name][1](self.choose)
                slot.append(box(f"section case-{name}", *(card.view for card in cards)))
            slot.visible = name == section and not nothing
        return [self._shelf] if nothing else [self._shelf, Together(*self._cards[section])]


def _why_not(selection: Selection, section: str) -> str:
    try:
        reviewing.happened(selection)
    except TrueplumeError as error:
        return str(error)
    if section == "training" and not selection.subject.has_model:
        return "There is no model to correct here, so no analogs that this case could spoil."
    return ""
