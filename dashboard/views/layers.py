"""The layers that a visitor can lay on the maps."""

from dataclasses import dataclass

import numpy as np
import panel as pn
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots import layers
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Choose
from trueplume.dashboard.views.widgets import Control
from trueplume.engine.pipeline import scenes
from trueplume.engine.pipeline.layers import Seen
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import Period

NAMES = {"Wind": "wind", "Fires": "fires", "Smoke": "plumes"}
USUAL, NONE = "fires,plumes", "none"
WIND_HOLDS = 3 * HOUR


@dataclass(frozen=True)
class Weather:
    seen: Seen
    wind: xr.Dataset | None

    @classmethod
    def of(cls, selection: Selection, period: Period) -> "Weather":
        seen = selection.remember(
            f"seen {period}", (), lambda: Seen.of(selection.workspace, period)
        )
        request = (selection.subject, selection.cycle)
        return cls(seen, selection.remember("wind", ("cycle",), lambda: scenes.wind(*request)))

    @property
    def offered(self) -> dict[str, str]:
        held = (self.wind is not None, len(self.seen.fires), len(self.seen.plumes))
        return {label: name for (label, name), has in zip(NAMES.items(), held, strict=True) if has}

    def wind_at(self, time: np.datetime64) -> xr.Dataset | None:
        if self.wind is None or (off := np.abs(self.wind["time"].values - time)).min() > WIND_HOLDS:
            return None
        return self.wind.isel(time=off.argmin())


def chosen(selection: Selection) -> list[str]:
    return [name for name in NAMES.values() if name in (selection.asked.layers or USUAL).split(",")]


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
        fires, plumes = (
            getattr(seen, n)[: None if n in wanted else 0] for n in ("fires", "plumes")
        )
        wind = weather.wind_at(time) if "wind" in wanted else None
        drawn = layers.shapes(self._atlas.canvas, self._atlas.extent, fires, plumes, wind)
        for each in self._atlas.overlaid:
            each.show(drawn)
        key = layers.key(drawn)
        if seen.until is not None and seen.until < time and len(fires) + len(plumes):
            key.insert(
                len(key) - (wind is not None),
                Markup("as seen by {}").format(selection.clock.label(seen.until)),
            )
        return key

    def _picked(self, names: list[str]) -> None:
        self._choose(layers=",".join([*names, *self._elsewhere]) or NONE)
