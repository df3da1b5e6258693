"""Where a selection's maps lie, and the key to what is on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trueplume.dashboard.briefing.maps import Ground, Panel
from trueplume.dashboard.plots import layers
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.selection import Selection


def ground_of(
    selection: Selection, canvas: Canvas, ids: np.ndarray, focus: pd.DataFrame | None = None
) -> Ground:
    """Zoomed to the stations in `focus`, or else to any chosen area."""
    located = (selection.stations if focus is None else focus).dropna(subset="lat")
    zoomed = (selection.area or focus is not None) and len(located)
    extent = canvas.extent_of(*_places(located), 0.12) if zoomed else canvas.extent
    points = canvas.project(*_places(selection.subject.stations.loc[ids]))
    return Ground(canvas, extent, points, ids == selection.station, len(located))


def key_of(panels: Sequence[Panel]) -> list[str]:
    drawn = {name for panel in panels for name, rows in panel.overlaid.items() if len(rows)}
    key = ["× Flagged"] * any(np.any(panel.flagged) for panel in panels)
    key += ["▲ Fire"] * ("fires" in drawn)
    key += ["Grey outlines: smoke aloft"] * bool(drawn & set(layers.PLUMES))
    return key + [f"→ Wind, full at {layers.FULL_SPEED} m/s"] * ("wind" in drawn)


def _places(stations: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return stations["lat"].to_numpy(), stations["lon"].to_numpy()
