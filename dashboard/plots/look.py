"""The colours of each theme, and the frame that every chart shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import DatetimeAxis

FONT = "-apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
GREY = "#8A949E"  # in both themes
GLYPH_FONT = {"value": FONT}  # a glyph takes plain text for the name of a column


@dataclass(frozen=True)
class Look:
    ink: str  # also the observations
    muted: str
    rule: str
    paper: str
    sea: str
    land: str
    raw: str
    corrected: str
    flagged: str
    others: tuple[str, ...]
    assist: bool = False  # whether the AQI has its colours for colour-vision deficiency

    def colours(self, names: Sequence[str], corrected: str = "") -> dict[str, str]:
        """Observed, raw, persistence and the chosen method keep their colours among any others."""
        fixed = {"observed": self.ink, "raw": self.raw, "persistence": GREY}
        fixed[corrected] = self.corrected
        spare = cycle([each for each in self.others if each != GREY or "persistence" not in names])
        return {name: fixed.get(name) or next(spare) for name in names}


LOOKS = {
    "light": Look(
        ink="#17212B",
        muted="#5B6875",
        rule="#E4E8EC",
        paper="#FFFFFF",
        sea="#E6EDF3",
        land="#F7F6F2",
        raw="#D2690D",
        corrected="#1565C0",
        flagged="#D01C4B",
        others=("#12917C", "#9350B9", GREY, "#C9366F", "#8C7A10", "#38A9D6"),
    ),
    "dark": Look(
        ink="#E9EEF3",
        muted="#9BA9B7",
        rule="#2A3541",
        paper="#18212B",
        sea="#121A23",
        land="#27323E",
        raw="#F5A04A",
        corrected="#5CAEFF",
        flagged="#FF6B8E",
        others=("#3CCDB2", "#C392E6", GREY, "#F279A8", "#CDBB4A", "#A5E1F7"),
    ),
}
PALETTES = ("standard", "assist")


def look_of(theme: str, palette: str = "") -> Look:
    """One of `LOOKS` with one of `PALETTES`. An unknown name means the first."""
    return replace(LOOKS.get(theme, LOOKS["light"]), assist=palette == "assist")


def chart(layers: Sequence[hv.Element], look: Look, dates: int = 6, **options: Any) -> hv.Overlay:
    """`dates` is about how many labels a time axis gets."""

    def dress(plot: Any, _: hv.Element) -> None:
        figure = plot.state
        figure.update(background_fill_color=None, border_fill_color=None, outline_line_color=None)
        figure.toolbar.active_drag = figure.toolbar.active_scroll = None
        if figure.title:
            figure.title.update(
                text_color=look.ink, text_font=FONT, text_font_size="12px", standoff=2
            )
        figure.grid.grid_line_color = look.rule
        for axis in figure.axis:
            axis.update(
                axis_line_color=look.rule,
                major_tick_line_color=look.rule,
                minor_tick_line_color=None,
                axis_label_text_font_style="normal",
                **_lettering("axis_label", look.muted),
                **_lettering("major_label", look.muted),
            )
        if isinstance(figure.below[0], DatetimeAxis):
            figure.below[0].ticker.desired_num_ticks = dates
        for legend in figure.legend:
            legend.update(
                location="top_left",
                click_policy="none",
                background_fill_alpha=0,
                border_line_color=None,
                margin=0,
                padding=0,
                spacing=10,
                glyph_width=16,
                glyph_height=12,
                label_height=14,
                label_standoff=4,
                **_lettering("label", look.ink),
            )

    usual = {"responsive": True, "toolbar": None, "show_grid": True, "legend_position": "top"}
    usual |= {"shared_axes": False, "title": "", "framewise": True}
    layers = [layer.opts(default_tools=[], framewise=True) for layer in layers]
    return hv.Overlay(layers).opts(hooks=[dress], **usual | options)


def hidden_legend(overlay: hv.Overlay) -> dict[str, str]:
    """The colour of each named layer, if the chart does not show them itself."""
    if overlay.opts.get().kwargs.get("show_legend", True):
        return {}
    return {layer.label: layer.opts.get().kwargs["color"] for layer in overlay if layer.label}


def one_line(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Many curves as one with breaks, which is far quicker to draw."""
    broken = np.column_stack([rows, np.full(len(rows), np.nan)])
    return np.tile(np.append(x, x[-1:]), len(rows)), broken.ravel()


def _lettering(part: str, colour: str) -> dict[str, str]:
    styles = {"color": colour, "font": FONT, "font_size": "11px"}
    return {f"{part}_text_{name}": value for name, value in styles.items()}
