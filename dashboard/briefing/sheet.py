"""A slide's surface, in pixels from its top left corner.

It uses Matplotlib's objects and none of its global settings, so that any thread may draw on one.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Polygon
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from trueplume.dashboard.plots.look import Look

WIDTH, HEIGHT, DPI = 1920, 1080, 144
POINTS = 72 / DPI  # in a pixel
LEADING = 1.32
_FONTS = ("Liberation Sans", "Arial", "Helvetica", "DejaVu Sans", "Noto Sans CJK JP")


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def middle(self) -> float:
        return self.top + self.height / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        across, down = self.width - left - right, self.height - top - bottom
        return Box(self.left + left, self.top + top, across, down)

    def columns(self, shares: Sequence[float], gap: float = 0) -> list["Box"]:
        widths = np.array(shares) / sum(shares) * (self.width - gap * (len(shares) - 1))
        lefts = self.left + np.cumsum(widths + gap) - widths - gap
        return [Box(x, self.top, w, self.height) for x, w in zip(lefts, widths, strict=True)]

    def rows(self, shares: Sequence[float], gap: float = 0) -> list["Box"]:
        turned = Box(self.top, self.left, self.height, self.width).columns(shares, gap)
        return [Box(self.left, each.left, self.width, each.width) for each in turned]


class Sheet:
    def __init__(self, look: Look) -> None:
        self.look = look
        self.figure = Figure((WIDTH / DPI, HEIGHT / DPI), DPI, facecolor=look.paper)
        flipped = Affine2D().scale(1 / WIDTH, -1 / HEIGHT).translate(0, 1)
        self._pixels = flipped + self.figure.transFigure

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str = "",
        *,
        bold: bool = False,
        align: str = "left",
        room: float = np.inf,
    ) -> float:
        """One line with its middle at `y`, cut short if it lacks `room`. Gives its width."""
        text = shortened(" ".join(text.split()), size, room, bold)
        style = lettering(size, colour or self.look.ink, bold)
        self._add(Text(x, y + 0.35 * size, text, ha=align, zorder=5, **style))
        return width_of(text, size, bold)

    def lines(self, x: float, top: float, lines: Sequence[str], size: float, colour: str) -> float:
        """Gives the bottom of the last."""
        for row, line in enumerate(lines):
            self.text(x, top + (row + 0.5) * size * LEADING, line, size, colour)
        return top + len(lines) * size * LEADING

    def fill(self, box: Box, colour: str, radius: float = 0, edge: str = "none") -> None:
        shape = f"round,pad=0,rounding_size={radius}" if radius else "square,pad=0"
        style: dict[str, Any] = {"fc": colour, "ec": edge, "lw": (edge != "none") * 1.0}
        self._add(FancyBboxPatch(box[:2], box.width, box.height, shape, **style))

    def polygon(self, corners: Sequence[tuple[float, float]], colour: str) -> None:
        self._add(Polygon(corners, fc=colour, lw=0))

    def stroke(self, x: Any, y: Any, colour: str, width: float = 2, **style: Any) -> None:
        self._add(Line2D(x, y, color=colour, lw=width * POINTS, **style))

    def axes(self, box: Box) -> Axes:
        place = (box.left / WIDTH, 1 - box.bottom / HEIGHT, box.width / WIDTH, box.height / HEIGHT)
        return self.figure.add_axes(place, facecolor="none", zorder=2)

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._pixels)
        self.figure.add_artist(artist)


def font(size: float, bold: bool = False) -> FontProperties:
    return FontProperties(
        family=_families(), weight="bold" if bold else "normal", size=size * POINTS
    )


def lettering(size: float, colour: str, bold: bool = False) -> dict[str, Any]:
    """Matplotlib's options for text in which a `$` is only a dollar sign."""
    return {"fontproperties": font(size, bold), "color": colour, "parse_math": False}


def width_of(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(letter, bold) for letter in text)


def shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    if width_of(text, size, bold) <= room:
        return text
    return text[: _fitting(text, size, room - size, bold)].rstrip() + "…"


def wrapped(text: str, size: float, room: float) -> list[str]:
    """Its own line breaks are kept, and a word too long for a line is broken."""
    lines = []
    for paragraph in text.splitlines():
        rest = " ".join(paragraph.split())
        while (count := max(_fitting(rest, size, room), 1)) < len(rest):
            end = space if (space := rest.rfind(" ", 0, count + 1)) > 0 else count
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
        lines.append(rest)
    return lines


def _fitting(text: str, size: float, room: float, bold: bool = False) -> int:
    """The number of its first letters that fit."""
    ends = size * np.cumsum([_advance(letter, bold) for letter in text[:400]])
    return int(np.searchsorted(ends, room, side="right"))


@lru_cache(4096)
def _advance(letter: str, bold: bool) -> float:
    """As a part of the font's size."""

    def measured(text: str) -> float:
        return text_to_path.get_text_width_height_descent(text, font(200, bold), ismath=False)[0]

    return (measured(f"|{letter}|") - measured("||")) / (200 * POINTS)


@cache
def _families() -> list[str]:
    """Matplotlib brings DejaVu Sans, and would warn of any that is not installed."""
    installed = set(fontManager.get_font_names())
    return [name for name in _FONTS if name in installed]
