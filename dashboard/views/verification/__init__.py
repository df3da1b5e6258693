"""How the methods have scored."""

from collections.abc import Callable, Sequence

import panel as pn

from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Choose, Tab, Together, box
from trueplume.dashboard.views.verification import (
    base,
    ensembles,
    files,
    means,
    scorecard,
    stations,
    thresholds,
)
from trueplume.dashboard.views.widgets import Control, DateField, menu, switch
from trueplume.engine.verification import SCORES

SECTIONS: dict[str, tuple[str, Callable[[Choose], list[Card]]]] = {
    "scores": ("Scores", scorecard.cards),
    "means": ("Means", means.area_cards),
    "bias": ("Bias", means.bias_cards),
    "thresholds": ("Thresholds", thresholds.cards),
    "stations": ("Stations", stations.cards),
    "crps": ("CRPS", ensembles.crps_cards),
    "spread": ("Spread", ensembles.spread_cards),
    "odds": ("Chances", ensembles.chance_cards),
    "files": ("Files", files.cards),
}


class Verification(Tab):
    by_cycle = False

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        names = {label: name for name, (label, _) in SECTIONS.items()}
        self._section = switch(names, lambda name: choose(section=name), "sections", "Show")
        self._dates = [self._date("start", "Cycles from"), self._date("end", "to")]
        rivals = pn.widgets.MultiChoice(width=None, placeholder="Add a method")
        self._compare = Control(
            rivals,
            lambda names: choose(compare=",".join(["raw", *names])),
            "rivals",
            "Compare with",
        )
        self._score = menu("Score", lambda name: choose(score=name), "score")
        self._threshold = menu("Threshold", lambda x: choose(threshold=f"{x:g}"), "threshold")
        controls = (self._section, *self._dates, self._compare, self._score, self._threshold)
        self._slots = {name: box("slot", visible=False) for name in SECTIONS}
        self._cards: dict[str, list[Card]] = {}
        bar = box("controls", *(control.view for control in controls))
        self.view = box("tab verification", bar, *self._slots.values())

    def arrange(self, selection: Selection) -> Sequence[Card]:
        section = one_of(selection.asked.section, SECTIONS)
        self._section.show(section)
        cycles = selection.subject.cycles[[0, -1]].astype("datetime64[D]")
        for control, day in zip(self._dates, base.dates(selection), strict=True):
            control.show(str(day), start=str(cycles[0]), end=str(cycles[1]))
        self._compare.show(base.rivals(selection), options=base.rival_choices(selection))
        scores = {SCORES[name].label: name for name in base.score_choices(selection)}
        self._score.show(base.score(selection), options=scores, visible=section == "scores")
        levels = {f"{level:g}": level for level in thresholds.levels(selection)}
        by_threshold = section in ("thresholds", "odds")
        self._threshold.show(thresholds.chosen(selection), options=levels, visible=by_threshold)

        if section not in self._cards:
            self._cards[section] = SECTIONS[section][1](self.choose)
            views = (card.view for card in self._cards[section])
            self._slots[section].append(box(f"section {section}", *views))
        for name, slot in self._slots.items():
            slot.visible = name == section
        return [Together(*self._cards[section])]

    def _date(self, name: str, label: str) -> Control:
        return Control(DateField(), lambda day: self.choose(**{name: day}), "date", label)
