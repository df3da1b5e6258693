"""Maps that pan and zoom together, on which a click chooses a station."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.events import Tap
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.plots.layers import Overlaid
from trueplume.dashboard.plots.maps import Map, inks
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Choose, Text, box

CLICK_REACH = 0.035  # of the width in view

Arrays = Sequence[np.ndarray]


class Atlas:
    def __init__(self, choose: Choose, count: int, tips: Sequence[str]) -> None:
        self._choose, self._tips = choose, tips
        self._panes = [pn.pane.Bokeh(sizing_mode="stretch_both", margin=0) for _ in range(count)]
        self._titles = [Text("label") for _ in range(count)]
        self.frames = [
            box("map", title, box("plot", pane))
            for title, pane in zip(self._titles, self._panes, strict=True)
        ]
        self.view = box("atlas", *self.frames)
        self.maps: list[Map] = []
        self.overlaid: list[Overlaid] = []
        self._made_for: tuple = ()

    def lay_out(
        self,
        selection: Selection,
        canvas: Canvas,
        ids: np.ndarray,
        focus: pd.DataFrame | None = None,
    ) -> None:
        """For these stations, zoomed to the `focus` or else the area.

        The maps, and their zoom, are kept if they still fit.
        """
        stations = selection.subject.stations.loc[ids]
        self.canvas = canvas
        self.ids, self.names = ids, stations["name"].to_numpy(object)
        self.points = canvas.project(stations["lat"].to_numpy(), stations["lon"].to_numpy())
        located = (selection.stations if focus is None else focus).dropna(subset="lat")
        crowd, zoom = len(located), selection.area if focus is None else tuple(sorted(focus.index))
        made_for = (canvas.crs, canvas.extent, selection.look, zoom)
        if made_for == self._made_for:
            return
        self._made_for, extent = made_for, canvas.extent
        if zoom and crowd:
            margin = 0.12 if focus is None or crowd > 50 else 0.5  # with room for the fires
            extent = canvas.extent_of(located["lat"].to_numpy(), located["lon"].to_numpy(), margin)
        self.maps = [Map(canvas, extent, selection.look, self._tips, crowd) for _ in self._panes]
        ink, self.extent = inks(canvas, selection.look)[0], extent
        self.overlaid = [
            Overlaid(each.figure, ink, veiled=canvas.cells is None) for each in self.maps
        ]
        for each, pane in zip(self.maps, self._panes, strict=True):
            each.follow(self.maps[0])
            each.figure.on_event(Tap, self._clicked)
            pane.object = each.figure

    def entitle(self, selection: Selection, note: str = "") -> None:
        """As raw, corrected and their difference."""
        raw, corrected = "Raw model", f"Corrected by {selection.run.label}"
        if not selection.subject.has_model:
            raw, corrected = "No model, so raw is persistence", f"Forecast by {selection.run.label}"
        titles = {"raw": raw, "corrected": corrected + note, "": "Corrected less raw"}
        label = Markup("<mark>simulated</mark>" * selection.workspace.simulated)
        for text, (kind, title) in zip(self._titles, titles.items(), strict=False):
            text.say(Markup('<h2 class="{}">{}{}</h2>').format(kind, title, label))

    def colour_by(self, palettes: Sequence[Palette], unit: str) -> None:
        self._palettes = palettes
        for each, colours in zip(self.maps, palettes, strict=True):
            each.colour_by(colours, unit)

    def paint(self, fields: Arrays, forecasts: Arrays, monitors: Arrays, tips: Arrays) -> None:
        """For each map a field or, without fields, the stations' forecasts; and the monitors."""
        # Worst last, so that it lies on top.
        order = np.lexsort(np.nan_to_num([forecasts[1], monitors[0]], nan=-np.inf))
        rows = [self.names[order].tolist()]
        rows += [list(map(words.number, values[order].tolist())) for values in tips]
        for i, (each, colours) in enumerate(zip(self.maps, self._palettes, strict=True)):
            if fields:
                each.show_field(colours.encode(self.canvas.pixels(fields[i])))
            squares = colours.colour(forecasts[i][order] + (np.nan if fields else 0))
            each.show_stations(
                self.points[order], squares, colours.colour(monitors[i][order]), rows
            )

    def ring(self, station: str | None) -> None:
        for each in self.maps:
            each.ring(self.points[self.ids == station])

    def _clicked(self, event: Any) -> None:
        distances = np.nan_to_num(np.hypot(*(self.points - (event.x, event.y)).T), nan=np.inf)
        across = self.maps[0].figure.x_range
        if distances.min(initial=np.inf) < CLICK_REACH * (across.end - across.start):
            self._choose(station=str(self.ids[distances.argmin()]))
