"""The first screen."""

from collections.abc import Sequence

from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose, Tab, box
from trueplume.dashboard.views.maps import Maps
from trueplume.dashboard.views.station import Analogs, Bias, Series
from trueplume.engine.pipeline import story


class Forecast(Tab):
    label = "Forecast"
    by_cycle = True

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        self._maps, self._analogs = Maps(choose), Analogs()
        self._cards = [self._maps, Series(), Bias()]
        self._beneath = box("cards", *(card.view for card in (*self._cards[1:], self._analogs)))
        self.view = box("tab forecast", self._maps.view, self._beneath)

    def arrange(self, selection: Selection) -> Sequence[Card]:
        self._beneath.visible = selection.asked.maps != "large"
        if not self._beneath.visible:
            return [self._maps]
        self._analogs.view.visible = story.has_analogs(selection.run)
        return self._cards + [self._analogs] * self._analogs.view.visible
