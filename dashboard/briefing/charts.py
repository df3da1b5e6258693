"""The screen's HoloViews charts, on a slide.

HoloViews' own Matplotlib back end takes other options than its Bokeh one, and changes Matplotlib's
global settings while it draws. So the layers are read here, with the options that the screen has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patheffects import withStroke

from trueplume.dashboard.briefing.sheet import POINTS, Box, Sheet, font, lettering, width_of
from trueplume.dashboard.plots.look import Look

ZOOM = 1.9 * POINTS  # points on a slide for a pixel on the screen
_LETTERS = 22
_MARKERS = {"circle": "o", "x": "x", "square": "s", "triangle": "^", "diamond": "D"}


@dataclass(frozen=True)
class Layer:
    kind: str
    label: str
    columns: list[np.ndarray]
    style: dict[str, Any]  # an option that names a column holds that column

    @classmethod
    def of(cls, element: hv.Element) -> "Layer":
        named = {dim.name: element.dimension_values(dim) for dim in element.dimensions()}
        if isinstance(element, hv.Image):
            named = {str(i): element.dimension_values(i, i == 2, flat=False) for i in range(3)}
        style = {
            name: named.get(value, value) if isinstance(value, str) else value
            for name, value in element.opts.get().kwargs.items()
            if not isinstance(value, hv.Cycle)
        }
        return cls(type(element).__name__, element.label, list(map(_plain, named.values())), style)

    @property
    def stroke(self) -> dict[str, Any]:
        style = self.style
        found = {"color": style.get("color"), "alpha": style.get("alpha"), "label": self.label}
        return found | {"lw": ZOOM * style.get("line_width", 1), "ls": style.get("line_dash", "-")}

    @property
    def wash(self) -> dict[str, Any]:
        return self.stroke | {"lw": 0}


@dataclass(frozen=True)
class Chart:
    layers: list[Layer]
    options: dict[str, Any]

    @classmethod
    def of(cls, overlay: hv.Overlay) -> "Chart":
        """Only on the thread that made the overlay. Any thread may then draw it."""
        return cls([Layer.of(element) for element in overlay], overlay.opts.get().kwargs)

    @property
    def margin(self) -> float:
        """At its left, for the labels."""
        names = [tick[1] for tick in self.options.get("yticks", ()) if isinstance(tick, tuple)]
        return max((width_of(name, _LETTERS) + 16 for name in names), default=104)

    def but(self, **options: Any) -> "Chart":
        return Chart(self.layers, self.options | options)

    def __call__(self, sheet: Sheet, box: Box) -> None:
        look, options = sheet.look, self.options
        axes = sheet.axes(box.inset(self.margin, 44, 36, 76 if options.get("xlabel") else 42))
        for layer in self.layers:
            _DRAW[layer.kind](axes, layer)
        self._scale(axes)
        axes.set_xlabel(options.get("xlabel", ""), **lettering(_LETTERS, look.muted))
        axes.set_ylabel(options.get("ylabel", ""), **lettering(_LETTERS, look.muted))
        _dress(axes, look)
        axes.grid(options["show_grid"])
        if axes.get_legend_handles_labels()[0]:
            where: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 8}
            spacing: dict[str, Any] = {"borderaxespad": 0.1, "columnspacing": 1.4}
            legend = axes.legend(prop=font(_LETTERS), frameon=False, **where, **spacing)
            for text in legend.get_texts():
                text.set(color=look.ink, parse_math=False)

    def _scale(self, axes: Axes) -> None:
        options = self.options
        axes.set(
            **{end: _plain(np.array(options[end])) for end in ("xlim", "ylim") if end in options}
        )
        for name, axis in {"xticks": axes.xaxis, "yticks": axes.yaxis}.items():
            if ticks := options.get(name):
                named = dict(ticks) if isinstance(ticks[0], tuple) else {x: str(x) for x in ticks}
                axis.set_ticks(list(named), list(named.values()), parse_math=False)
        if "xformatter" in options:
            days = options["xformatter"].days
            formats = ["%Y", "%b %Y", days, "%H:%M", "%H:%M", "%H:%M"]
            locator = dates.AutoDateLocator(
                minticks=2, maxticks=max(int(axes.bbox.width) // 170, 5), interval_multiples=False
            )
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(
                dates.ConciseDateFormatter(
                    locator, None, formats, None, formats[1:3] + [days] * 2 + formats[4:], False
                )
            )


def _dress(axes: Axes, look: Look) -> None:
    axes.spines[:].set_visible(False)
    axes.grid(color=look.rule, lw=ZOOM)
    axes.set_axisbelow(True)
    letters = font(_LETTERS)
    axes.tick_params(
        length=0,
        pad=5,
        labelcolor=look.muted,
        labelsize=letters.get_size(),
        labelfontfamily=letters.get_family(),
    )


def _plain(values: np.ndarray) -> np.ndarray:
    return dates.date2num(values) if values.dtype.kind == "M" else values


def _dots(axes: Axes, layer: Layer) -> None:
    style, (x, y, *_) = layer.style, layer.columns
    shown = np.broadcast_to(np.asarray(style.get("alpha", 1)) > 0, x.shape)
    axes.plot(
        x[shown],
        y[shown],
        ls="none",
        marker=_MARKERS[style.get("marker", "circle")],
        ms=ZOOM * (style["size"] + 1),
        mfc=style.get("fill_color", style.get("color", "none")),
        mec=style.get("line_color", style.get("color", "none")),
        mew=ZOOM * style.get("line_width", 1),
        label=layer.label,
    )


def _labels(axes: Axes, layer: Layer) -> None:
    style = layer.style
    letters = lettering(ZOOM / POINTS * float(style["text_font_size"][:-2]), style["text_color"])
    if style["text_color"] != "#FFFFFF":  # so that a name can be read over a curve
        letters["path_effects"] = [
            withStroke(linewidth=2.5, foreground=axes.figure.get_facecolor())
        ]
    letters["va"] = style["text_baseline"].replace("middle", "center")
    columns = np.broadcast_arrays(*layer.columns[:3], style.get("angle", 0), style["text_align"])
    for x, y, text, angle, side in zip(*columns, strict=True):
        axes.text(x, y, text, rotation=angle, ha=side, clip_on=True, **letters)


def _band(axes: Axes, layer: Layer) -> None:
    x, low, high = layer.columns
    axes.fill_between(x, low, high, **layer.wash)


def _boxes(axes: Axes, layer: Layer) -> None:
    left, bottom, right, top = layer.columns[:4]
    axes.bar(left, top - bottom, right - left, bottom, align="edge", **layer.wash)


def _image(axes: Axes, layer: Layer) -> None:
    (x, y, values), (low, high) = layer.columns, layer.style["clim"]
    dx, dy = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
    axes.imshow(
        values,
        ListedColormap(layer.style["cmap"]),
        Normalize(low, high),
        extent=(x[0] - dx, x[-1] + dx, y[0] - dy, y[-1] + dy),
        origin="lower",
        aspect="auto",
        interpolation="none",
    )


def _segments(axes: Axes, layer: Layer) -> None:
    ends = np.array(layer.columns[:4])
    axes.plot(ends[::2], ends[1::2], **layer.stroke)


def _rules(axes: Axes, layer: Layer) -> None:
    for value in layer.columns[0]:
        (axes.axvline if layer.kind == "VLines" else axes.axhline)(value, **layer.stroke)


_DRAW: dict[str, Callable[[Axes, Layer], object]] = {
    "Curve": lambda axes, layer: axes.plot(*layer.columns[:2], **layer.stroke),
    "Area": _band,
    "Scatter": _dots,
    "Image": _image,
    "Labels": _labels,
    "Rectangles": _boxes,
    "Segments": _segments,
    "HLines": _rules,
    "VLines": _rules,
}
