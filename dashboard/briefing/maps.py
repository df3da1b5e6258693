"""Maps on a slide, with the screen's canvas and colours."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from trueplume.dashboard.briefing.sheet import POINTS, Box, Sheet, lettering, width_of
from trueplume.dashboard.plots import layers, words
from trueplume.dashboard.plots.canvas import Canvas, Extent
from trueplume.dashboard.plots.look import Look
from trueplume.dashboard.plots.maps import LINES, inks, monitor_size
from trueplume.dashboard.plots.palette import Palette, ink_on

_TITLE, _LEGEND, _GAP = 44, 84, 20


@dataclass(frozen=True)
class Ground:
    """What all the maps of a briefing have in common."""

    canvas: Canvas
    extent: Extent
    points: np.ndarray  # of the stations
    chosen: np.ndarray  # whether each is ringed
    crowd: int
    _towns: dict[Extent, pd.DataFrame] = field(default_factory=dict)

    @property
    def place(self) -> tuple[Canvas, Extent]:
        return self.canvas, self.extent

    def towns(self, view: Extent) -> pd.DataFrame:
        if view not in self._towns:
            towns = self.canvas.towns(view, 12)
            top = view[3] - 0.05 * (view[3] - view[1])  # a name stands above its town
            inside = towns["x"].between(*view[::2]) & towns["y"].between(view[1], top)
            self._towns[view] = towns[inside]
        return self._towns[view]

    def fitted(self, box: Box) -> Extent:
        """The extent, widened to the shape of a box: towards the rest of any grid."""
        (low, high), shape = np.reshape(self.extent, (2, 2)), np.array([box.width, box.height])
        size = ((high - low) / shape).max() * shape
        start = (low + high - size) / 2
        if self.canvas.cells is not None:
            first, last = np.reshape(self.canvas.extent, (2, 2))
            within = np.where(size < last - first, np.clip(start, first, last - size), start)
            start = np.clip(within, high - size, low)
        return (*start.tolist(), *(start + size).tolist())


@dataclass(frozen=True)
class Panel:
    title: str
    colour: str
    grid: np.ndarray | None
    forecasts: np.ndarray  # at the stations, shown where there is no grid
    monitors: np.ndarray
    flagged: np.ndarray | bool = False
    overlaid: layers.Shapes = field(default_factory=dict)


@dataclass(frozen=True)
class Maps:
    ground: Ground
    panels: Sequence[Panel]
    palette: Palette
    quantity: str

    def __call__(self, sheet: Sheet, box: Box) -> None:
        places = self._places(box.inset(bottom=_LEGEND))
        for panel, place in zip(self.panels, places, strict=True):
            sheet.text(
                place.left,
                place.top + 16,
                panel.title,
                28,
                panel.colour,
                bold=True,
                room=place.width,
            )
            frame = place.inset(top=_TITLE)
            self._draw(sheet.axes(frame), self.ground.fitted(frame), panel, sheet.look)
        legend(sheet, box._replace(top=places[-1].bottom + 20), self.palette, self.quantity)

    def _places(self, box: Box) -> list[Box]:
        """Side by side. A wide grid gets no empty bands above and beneath it."""
        ground, places = self.ground, box.columns([1] * len(self.panels), _GAP)
        if ground.canvas.cells is None or ground.extent != ground.canvas.extent:
            return places
        left, bottom, right, top = ground.extent
        spare = max(box.height - _TITLE - places[0].width * (top - bottom) / (right - left), 0)
        return [place.inset(top=spare / 2, bottom=spare / 2) for place in places]

    def _draw(self, axes: Axes, view: Extent, panel: Panel, look: Look) -> None:
        canvas = self.ground.canvas
        ink, strong, halo = inks(canvas, look)
        axes.set(xlim=view[::2], ylim=view[1::2], xticks=[], yticks=[], facecolor=look.sea)
        axes.spines[:].set(color=look.rule, linewidth=0.6)
        for name, colour in {"land": look.land, "lakes": look.sea}.items():
            axes.add_artist(PathPatch(rings(canvas.layers[name]), fc=colour, lw=0, zorder=0))
        if panel.grid is not None:
            left, bottom, right, top = canvas.extent
            shades = (255 * to_rgba_array([*self.palette.colours, "none"])).astype(np.uint8)
            image = shades[self.palette.band(canvas.pixels(panel.grid))]
            where = {"extent": (left, right, bottom, top), "origin": "lower", "aspect": "auto"}
            axes.imshow(image, interpolation="none", zorder=1, **where)  # type: ignore[arg-type]
        for name, (width, opacity) in LINES.items():
            axes.plot(*canvas.layers[name].T, color=ink, lw=0.8 * width, alpha=opacity)
        # Smoke must not muddy a field's colours.
        _overlay(axes, panel.overlaid, ink, veiling=1 if panel.grid is None else 0.25)
        self._stations(axes, panel, ink, strong)
        glow = withStroke(linewidth=2.2, foreground=halo, alpha=0.85)
        letters: dict[str, Any] = lettering(19, strong) | {"path_effects": [glow], "zorder": 6}
        letters |= {"xytext": (0, 3.5), "textcoords": "offset points", "clip_on": True}
        for town in self.ground.towns(view).itertuples():
            axes.annotate(town.name, (town.x, town.y), ha=town.align, **letters)

    def _stations(self, axes: Axes, panel: Panel, ink: str, strong: str) -> None:
        """The worst lie on top."""
        points, size = self.ground.points, 1.8 * POINTS * monitor_size(self.ground.crowd)

        def mark(values: np.ndarray, shown: np.ndarray, size: float, marker: str) -> None:
            order = np.argsort(np.nan_to_num(values, nan=-np.inf), kind="stable")
            order = order[shown[order]]
            colours = np.array([*self.palette.colours, "none"])[self.palette.band(values[order])]
            x, y = points[order].T
            axes.scatter(x, y, size**2, colours, marker=marker, ec=ink, lw=0.5, zorder=4)

        squared = ~np.isnan(panel.forecasts) & (panel.grid is None)
        mark(panel.forecasts, squared, 1.65 * size, "s")
        mark(panel.monitors, ~(squared & np.isnan(panel.monitors)), size, "o")
        for which, marker, extra in ((panel.flagged, "x", 4), (self.ground.chosen, "o", 11)):
            x, y = points[np.broadcast_to(which, len(points))].T
            axes.plot(x, y, marker, ms=size + extra, mec=strong, mfc="none", mew=1.5, zorder=5)


def _overlay(axes: Axes, shapes: layers.Shapes, ink: str, veiling: float) -> None:
    for name, rows in shapes.items():
        style = layers.styles(ink)[name]
        edge = to_rgba(style["line_color"], style.get("line_alpha"))
        if name == "fires":
            marks = {"ms": 0.9 * style["size"], "mfc": style["fill_color"], "mec": edge, "mew": 0.5}
            axes.plot(*rows.T, "^", zorder=3, **marks)
        elif name == "wind":
            axes.plot(*rows.T, color=edge, lw=style["line_width"])
        else:
            veil = to_rgba(style["fill_color"], veiling * style["fill_alpha"])
            axes.add_artist(PathPatch(rings(rows), fc=veil, ec=edge, lw=0.6, zorder=2))


def rings(line: np.ndarray) -> Path:
    """From closed rings with NaN between them."""
    there = ~np.isnan(line).any(axis=1)
    codes = np.where(np.r_[False, there[:-1]][: len(there)], Path.LINETO, Path.MOVETO)
    return Path(line[there].reshape(-1, 2), codes[there])


def legend(sheet: Sheet, box: Box, palette: Palette, title: str) -> None:
    """Its top is open, so it ends in a point."""
    used = sheet.text(box.left, box.top + 17, title, 23, bold=True, room=box.width / 2.5)
    bar = Box(box.left + used + 24, box.top, box.width - used - 44, 34)
    bands = bar.columns([1] * len(palette.colours))
    for band, colour in zip(bands, palette.colours, strict=True):
        sheet.fill(band.inset(right=-1), colour)
    tip = [(bar.right, bar.top), (bar.right + 20, bar.middle), (bar.right, bar.bottom)]
    sheet.polygon(tip, palette.colours[-1])
    for tick, text in palette.labels.items():
        sheet.text(bands[tick].right, bar.bottom + 17, text, 21, sheet.look.muted, align="center")
    for name, span, colour in palette.spans:
        left, right, name = bands[span[0]].left, bands[span[-1]].right, words.short(name)
        size = min(20, (right - left - 6) / width_of(name, 1, bold=True))
        ink = ink_on(colour)
        sheet.text((left + right) / 2, bar.middle, name, size, ink, bold=True, align="center")
