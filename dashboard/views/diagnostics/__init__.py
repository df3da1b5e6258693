"""When a correction can be trusted."""

from collections.abc import Callable, Sequence
from itertools import groupby

from trueplume.dashboard.plots.diagnostics.waves import power_legend
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Choose, Tab, Text, Together, box
from trueplume.dashboard.views.diagnostics import (
    base,
    conditions,
    outlook,
    periods,
    warping,
    wavelets,
)
from trueplume.dashboard.views.verification.base import dates
from trueplume.dashboard.views.widgets import Control, DateField, menu, switch

SECTIONS: dict[str, tuple[str, Callable[[Choose], list[Card]]]] = {
    "wavelets": ("Rhythms", wavelets.cards),
    "periods": ("Rhythm and skill", periods.cards),
    "warping": ("Timing", warping.cards),
    "conditions": ("Season and weather", conditions.cards),
    "outlook": ("Where it helps", outlook.cards),
}


class Diagnostics(Tab):
    by_cycle = False

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        labels = {label: name for name, (label, _) in SECTIONS.items()}
        self._section = switch(labels, lambda name: choose(section=name), "sections", "Show")
        self._start = Control(DateField(), lambda day: choose(start=day), "date", "Cycles from")
        self._end = Control(DateField(), lambda day: choose(end=day), "date", "to")
        self._predictor = menu("Predictor", lambda name: choose(predictor=name), "predictor")
        self._week = menu("Week", lambda day: choose(week=day), "week")
        self._measure = switch(outlook.MEASURES, lambda name: choose(measure=name), "", "Map of")
        self._legend = Text("power")
        self._legend.say(power_legend())
        controls = (
            self._section,
            self._start,
            self._end,
            self._predictor,
            self._week,
            self._measure,
        )
        bar = box("controls", *(control.view for control in controls), self._legend)
        self._slots = {name: box("slot", visible=False) for name in SECTIONS}
        self._cards: dict[str, list[Card]] = {}
        self.view = box("tab diagnostics", bar, *self._slots.values())

    def arrange(self, selection: Selection) -> Sequence[Card]:
        section = one_of(selection.asked.section, SECTIONS)
        self._show_controls(selection, section)
        for name, slot in self._slots.items():
            if name == section and name not in self._cards:
                cards = self._cards[name] = SECTIONS[name][1](self.choose)
                slot.append(box(f"section {name}", *(card.view for card in cards)))
            slot.visible = name == section
        # The station's cards do not wait for those that need every station.
        groups = groupby(self._cards[section], lambda card: "area" in card.uses)
        return [Together(*cards) for _, cards in groups]

    def _show_controls(self, selection: Selection, section: str) -> None:
        self._section.show(section)
        first, last = map(str, selection.subject.cycles[[0, -1]].astype("datetime64[D]"))
        for control, day in zip((self._start, self._end), dates(selection), strict=True):
            control.show(str(day), start=first, end=last)
        self._predictor.show(
            base.predictor_name(selection),
            options={label: name for name, label in base.predictor_labels(selection).items()},
            visible=section in {"wavelets", "conditions"},
        )
        weeks = warping.weeks(selection)
        week = one_of(selection.asked.week, weeks.values())
        self._week.show(week, options=weeks, visible=section == "warping")
        self._measure.show(outlook.measure(selection), visible=section == "outlook")
        self._legend.visible = section == "wavelets"
