"""The wind, fires and smoke that can be laid on a map, for the page and for slides."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.dashboard.plots import layers
from trueplume.dashboard.plots.canvas import Canvas, Extent
from trueplume.dashboard.selection import Selection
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
    asked = selection.asked.layers or USUAL * selection.variable.is_concentration
    return [name for name in NAMES.values() if name in asked.split(",")]


def overlaid(
    selection: Selection, weather: Weather, time: np.datetime64, canvas: Canvas, extent: Extent
) -> layers.Shapes:
    """The chosen layers at an instant."""
    wanted, seen = chosen(selection), weather.seen.at(time)
    fires, plumes = (getattr(seen, n)[: None if n in wanted else 0] for n in ("fires", "plumes"))
    wind = weather.wind_at(time) if "wind" in wanted else None
    return layers.shapes(canvas, extent, fires, plumes, wind)
