"""Where a selection's maps lie, and what is laid over them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trueplume.dashboard.briefing.maps import Ground, Panel
from trueplume.dashboard.plots import layers
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline.layers import Seen


def ground_of(
    selection: Selection, canvas: Canvas, ids: np.ndarray, focus: pd.DataFrame | None = None
) -> Ground:
    """Zoomed to the stations in `focus`, or else to any chosen area."""
    located = (selection.stations if focus is None else focus).dropna(subset="lat")
    zoomed = (selection.area or focus is not None) and len(located)
    extent = canvas.extent_of(*_places(located), 0.12) if zoomed else canvas.extent
    points = canvas.project(*_places(selection.subject.stations.loc[ids]))
    return Ground(canvas, extent, points, ids == selection.station, len(located))


def overlaid(selection: Selection, ground: Ground, seen: Seen) -> layers.Shapes:
    """The fires and plumes of an instant, unless they are switched off."""
    wanted = (selection.asked.layers or "fires,plumes").split(",")
    fires, plumes = (getattr(seen, n)[: None if n in wanted else 0] for n in ("fires", "plumes"))
    return layers.shapes(ground.canvas, ground.extent, fires, plumes, None)


def key_of(panels: Sequence[Panel]) -> list[str]:
    drawn = {name for panel in panels for name, rows in panel.overlaid.items() if len(rows)}
    key = ["× Flagged"] * any(np.any(panel.flagged) for panel in panels)
    key += ["▲ Fire"] * ("fires" in drawn)
    return key + ["Grey: smoke aloft, seen by satellite"] * bool(drawn & set(layers.PLUMES))


def _places(stations: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return stations["lat"].to_numpy(), stations["lon"].to_numpy()
