"""Maps. Each is drawn once, and after that only the data of its layers is swapped."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import geoviews as gv
import geoviews.plotting.bokeh
import holoviews as hv
import numpy as np
from bokeh import models

from trueplume.dashboard.plots.canvas import Canvas, Extent
from trueplume.dashboard.plots.look import GLYPH_FONT, Look
from trueplume.dashboard.plots.palette import Palette

LINES = {"state": (0.6, 0.5), "country": (1, 0.75), "coast": (0.8, 0.75)}  # width, opacity
_DECODE = """
    const place = (value - 0.5) / step, i = Math.min(Math.floor(place), knots.length - 2)
    const real = knots[i] + (knots[i + 1] - knots[i]) * (place - i)
    return value ? `${Number(real.toFixed(Math.abs(real) < 10 ? 2 : 1))} ${unit}` : "No value"
"""


def inks(canvas: Canvas, look: Look) -> tuple[str, str, str]:
    """For lines, for names, and behind names. A field's colours are the same in both themes."""
    if canvas.cells is None:
        return look.muted, look.ink, look.land
    return "#2B3640", "#10181F", "#FFFFFF"


def monitor_size(crowd: int) -> float:
    return float(np.clip(110 / np.sqrt(max(crowd, 1)), 4, 10))


class Map:
    """A field or squares for the forecast, and round monitors on top."""

    def __init__(
        self, canvas: Canvas, extent: Extent, look: Look, tips: Sequence[str], crowd: int
    ) -> None:
        """`tips` are the rows of a station's tooltip, and `crowd` is the number of stations."""
        self._canvas, self._tips = canvas, [f"tip{i}" for i in range(len(tips))]
        self._ink, strong, halo = inks(canvas, look)
        size = monitor_size(crowd)
        layers = self._ground(look) | self._marks(extent, strong, size)
        overlay = hv.Overlay([layer.opts(default_tools=[]) for layer in layers.values()]).opts(
            xaxis=None, yaxis=None, responsive=True, toolbar=None, show_legend=False, border=0
        )
        plot = hv.renderer("bokeh").get_plot(overlay)
        self.figure = plot.state
        self._drawn = {
            name: subplot.handles["glyph_renderer"]
            for name, subplot in zip(layers, plot.subplots.values(), strict=True)
        }
        self.figure.renderers = list(self._drawn.values())  # without the projection's outline
        self.figure.update(background_fill_color=look.sea, outline_line_color=None, title=None)
        self._drawn["towns"].glyph.update(
            y_offset=-5, background_fill_color=halo, background_fill_alpha=0.6, border_radius=3
        )
        self._add_tools(tips, size)
        left, bottom, right, top = self.figure.tags = [float(edge) for edge in extent]
        self.figure.x_range = models.Range1d(left, right)
        self.figure.y_range = models.Range1d(bottom, top)

    def follow(self, leader: "Map") -> None:
        self.figure.update(x_range=leader.figure.x_range, y_range=leader.figure.y_range)

    def colour_by(self, palette: Palette, unit: str) -> None:
        if "field" in self._drawn:
            bands = palette.by_code
            self._drawn["field"].glyph.color_mapper.update(
                palette=bands, low=0.5, high=0.5 + palette.step * len(bands), low_color="#00000000"
            )
            self._decoder.args = {"knots": list(palette.knots), "step": palette.step, "unit": unit}

    def show_field(self, codes: np.ndarray) -> None:
        self._drawn["field"].data_source.data["image"] = [codes]

    def show_stations(
        self, points: np.ndarray, cells: np.ndarray, monitors: np.ndarray, tips: Sequence[Sequence]
    ) -> None:
        """Colours for the squares and the monitors, and a column of text for each tooltip row."""
        columns = {"x": points[:, 0], "y": points[:, 1]}
        columns |= {"cell": cells.tolist(), "monitor": monitors.tolist()}
        columns |= {"edge": np.where(cells == "transparent", cells, self._ink).tolist()}
        self._drawn["monitors"].data_source.data = columns | dict(
            zip(self._tips, tips, strict=True)
        )

    def ring(self, points: np.ndarray) -> None:
        self._drawn["chosen"].data_source.data = {"x": points[:, 0], "y": points[:, 1]}

    def cross(self, points: np.ndarray) -> None:
        """Strike out the monitors whose values are flagged."""
        if len(points) or len(self._drawn["flagged"].data_source.data["x"]):
            self._drawn["flagged"].data_source.data = {"x": points[:, 0], "y": points[:, 1]}

    def _ground(self, look: Look) -> dict[str, hv.Element]:
        canvas, lines = self._canvas, self._canvas.layers
        layers = {
            name: hv.Polygons([lines[name]]).opts(fill_color=colour, line_color=None)
            for name, colour in {"land": look.land, "lakes": look.sea}.items()
        }
        if canvas.cells is not None:
            blank = (*canvas.centres(*canvas.cells.shape), np.zeros(canvas.cells.shape, np.uint16))
            layers["field"] = gv.Image(blank, crs=canvas.projection, rtol=0.01).opts(
                projection=canvas.projection, clim=(0, 1)
            )
        for name, (width, opacity) in LINES.items():
            layers[name] = hv.Curve(lines[name]).opts(
                color=self._ink, line_width=width, alpha=opacity, apply_ranges=False
            )
        return layers

    def _marks(self, extent: Extent, strong: str, size: float) -> dict[str, hv.Element]:
        def points(**style: Any) -> gv.Points:
            where = self._canvas.projection
            return gv.Points([], ["x", "y"], crs=where).opts(projection=where, **style)

        return {
            "cells": points(marker="square", size=size + 6, line_width=0.5, line_alpha=0.6),
            "monitors": points(size=size, line_color=self._ink, line_width=0.8, line_alpha=0.85),
            "flagged": points(marker="x", size=size + 8, line_color=strong, line_width=2),
            "towns": hv.Labels(self._canvas.towns(extent), ["x", "y"], ["name", "align"]).opts(
                text_color=strong,
                text_align="align",
                text_font=GLYPH_FONT,
                text_font_size="10px",
                text_baseline="bottom",
            ),
            "chosen": points(size=size + 12, fill_alpha=0, line_color=strong, line_width=2),
        }

    def _add_tools(self, tips: Sequence[str], size: float) -> None:
        cells, monitors = self._drawn["cells"], self._drawn["monitors"]
        empty = ("x", "y", "cell", "edge", "monitor", *self._tips)
        monitors.data_source.data = {name: [] for name in empty}
        cells.data_source = monitors.data_source
        cells.glyph.update(fill_color="cell", line_color="edge")
        monitors.glyph.update(fill_color="monitor", hit_dilation=1 + 5 / size)
        rows = [(label, f"@{column}") for label, column in zip(tips, self._tips, strict=True)]
        zoom, pan = models.WheelZoomTool(zoom_on_axis=False), models.PanTool()
        tools = [zoom, pan, models.HoverTool(renderers=[monitors], tooltips=rows, limit=1)]
        if "field" in self._drawn:
            self._decoder = models.CustomJSHover(code=_DECODE)
            value = models.HoverTool(
                renderers=[self._drawn["field"]],
                tooltips="@image{custom}",
                formatters={"@image": self._decoder},
                attachment="above",
                point_policy="follow_mouse",
            )
            tools.append(value)
        self.figure.toolbar.update(tools=tools, active_scroll=zoom, active_drag=pan)
        script = (files("trueplume.assets") / "web" / "fit.js").read_text()
        fit = models.CustomJS(args={"plot": self.figure}, code=script)
        for change in ("inner_width", "inner_height"):
            self.figure.js_on_change(change, fit)
        self.figure.js_on_event("doubletap", fit)
