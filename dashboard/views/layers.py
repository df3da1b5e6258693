"""The layers that a visitor can lay on the maps."""

import numpy as np
import panel as pn
from markupsafe import Markup

from trueplume.dashboard.briefing.weather import NONE, Weather, chosen, overlaid
from trueplume.dashboard.plots import layers
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Choose
from trueplume.dashboard.views.widgets import Control


class Layers:
    def __init__(self, choose: Choose, atlas: Atlas) -> None:
        self._choose, self._atlas = choose, atlas
        self._control = Control(pn.widgets.CheckButtonGroup(), self._picked, "small")
        self._control.widget.css_classes = ["small", "layers"]
        self.view = self._control.view
        self._elsewhere: list[str] = []  # chosen, but not to be had in this view

    def show(self, selection: Selection, weather: Weather, time: np.datetime64) -> list[Markup]:
        """Draw those of an instant, and return their key."""
        wanted, offered, seen = chosen(selection), weather.offered, weather.seen.at(time)
        self._elsewhere = [name for name in wanted if name not in offered.values()]
        here = [name for name in wanted if name in offered.values()]
        self._control.show(here, options=offered, visible=bool(offered))
        drawn = overlaid(selection, weather, time, self._atlas.canvas, self._atlas.extent)
        for each in self._atlas.overlaid:
            each.show(drawn)
        key = layers.key(drawn)
        satellite = any(len(rows) for name, rows in drawn.items() if name != "wind")
        if satellite and seen.until is not None and seen.until < time:
            when = Markup("as seen by {}").format(selection.clock.label(seen.until))
            key.insert(len(key) - bool(len(drawn["wind"])), when)
        return key

    def _picked(self, names: list[str]) -> None:
        self._choose(layers=",".join([*names, *self._elsewhere]) or NONE)
