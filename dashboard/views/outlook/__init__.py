"""The morning shift: the areas' outlook, what to issue, how it went, and the areas themselves."""

from collections.abc import Sequence

import panel as pn

from trueplume.dashboard.briefing import outlooks, questions
from trueplume.dashboard.plots.outlook import day_title
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Choose, Tab, box
from trueplume.dashboard.views.outlook import review
from trueplume.dashboard.views.outlook.areas import Areas
from trueplume.dashboard.views.outlook.form import Form
from trueplume.dashboard.views.outlook.table import Table
from trueplume.dashboard.views.widgets import Control, menu, switch
from trueplume.engine.schema.units import printed

SECTIONS = {
    "Areas by day": "table",
    "Issue": "issue",
    "How it went": "review",
    "Edit areas": "areas",
}
OF_POLLUTANTS = ("issue", "review")


class Outlook(Tab):
    by_station = False
    by_cycle = True

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        self._section = switch(SECTIONS, lambda name: choose(section=name), "sections", "Show")
        self._pollutant = switch({}, lambda name: choose(pollutant=name), "pollutants", "Set by")
        sides = {"Above": "above", "Below": "below"}
        self._side = switch(sides, lambda side: choose(show=side), "sides", "Chance")
        field = pn.widgets.FloatInput(width=None, format="0[.][000]")
        self._threshold = Control(
            field, lambda x: choose(threshold="" if x is None else f"{x:g}"), "date", "Threshold"
        )
        self._past = menu("Day", lambda day: choose(day=day), "cycle")
        self._cards: dict[str, Card] = {
            "table": Table(choose),
            "issue": Form(choose),
            "review": review.Review(choose),
            "areas": Areas(choose),
        }
        controls = (self._section, self._pollutant, self._side, self._threshold, self._past)
        bar = box("controls", *(control.view for control in controls))
        self.view = box("tab shift", bar, *(card.view for card in self._cards.values()))

    def arrange(self, selection: Selection) -> Sequence[Card]:
        indexed = outlooks.has_index(selection)
        offered = {k: name for k, name in SECTIONS.items() if indexed or name not in OF_POLLUTANTS}
        section = one_of(selection.asked.section, offered.values())
        self._section.show(section, options=offered)
        labels = {run.variable.label: run.variable.name for run in outlooks.runs(selection)}
        choices = {"The worst pollutant": "", **labels}
        self._pollutant.show(
            one_of(selection.asked.pollutant, choices.values()),
            options=choices,
            visible=section == "table" and len(labels) > 1,
        )
        asks = section == "table" and not indexed and not selection.variable.circular
        self._side.view.visible = self._threshold.view.visible = asks
        if asks:
            question = questions.threshold(selection)
            self._side.show(question.kind)
            self._threshold.show(question.number, label=f"Threshold ({printed(question.unit)})")
        self._past.view.visible = section == "review"
        if section == "review":
            days = {day_title(day): day for day in review.days(selection)}
            self._past.show(review.day(selection), options=days)
        for name, card in self._cards.items():
            card.view.visible = name == section
        return [self._cards[section]]
