"""The first screen."""

from collections.abc import Sequence

from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose, Tab, box
from trueplume.dashboard.views.maps import Maps
from trueplume.dashboard.views.reasons import Reasons
from trueplume.dashboard.views.station import Bias, Series


class Forecast(Tab):
    by_cycle = True

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        self._maps = Maps(choose)
        self._cards = [self._maps, Series(), Bias(), Reasons()]
        self._beneath = box("cards", *(card.view for card in self._cards[1:]))
        self.view = box("tab forecast", self._maps.view, self._beneath)

    def arrange(self, selection: Selection) -> Sequence[Card]:
        self._beneath.visible = selection.asked.maps != "large"
        return self._cards if self._beneath.visible else [self._maps]
