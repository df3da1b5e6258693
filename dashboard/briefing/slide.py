"""A slide: its banner, its body, and the small print that lets it stand alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.sheet import HEIGHT, LEADING, WIDTH, Box, Sheet, width_of, wrapped
from trueplume.dashboard.plots.look import Look
from trueplume.dashboard.selection import Selection

MARGIN, BANNER = 56, 136
NAVY, PALE = "#14395F", "#C9D8E8"
GUIDANCE, CASE, FORECASTER = "Guidance", "Case review", "From the forecaster"
_SMALL_PRINT = 20

Body = Callable[[Sheet, Box], None]


@dataclass(frozen=True)
class Slide:
    title: str
    subtitle: str
    body: Body
    key: str  # how to read it
    facts: Sequence[str]
    look: Look
    simulated: bool
    credit: str
    kind: str = GUIDANCE
    html: str = ""  # the same as text, for a page

    @classmethod
    def of(
        cls,
        selection: Selection,
        title: str,
        subtitle: str,
        body: Body,
        key: Sequence[str] = (),
        uses: Sequence[str] = ("statistic", "cycle", "clock", "area"),
    ) -> "Slide":
        own = (selection.look, selection.workspace.simulated, captions.credit(selection.workspace))
        facts = captions.facts(selection, uses)
        return cls(title, subtitle, body, "   ·   ".join(filter(None, key)), facts, *own)

    @classmethod
    def of_case(
        cls, selection: Selection, title: str, subtitle: str, body: Body, key: Sequence[str] = ()
    ) -> "Slide":
        facts = captions.case_facts(selection, ("statistic", "clock"))
        return cls.of(selection, title, subtitle, body, key).but(facts=facts, kind=CASE)

    def but(self, **changes: object) -> "Slide":
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def description(self) -> str:
        return ". ".join([self.title, self.subtitle, *self.facts])

    def drawn(self, page: str = "") -> Sheet:
        sheet = Sheet(self.look)
        self._banner(sheet)
        bottom = self._small_print(sheet, page)
        top = BANNER + 26
        self.body(sheet, Box(MARGIN, top, WIDTH - 2 * MARGIN, bottom - top - 14))
        return sheet

    def _banner(self, sheet: Sheet) -> None:
        sheet.fill(Box(0, 0, WIDTH, BANNER), NAVY)
        right: float = WIDTH - MARGIN
        brand = sheet.text(right, 46, "Trueplume", 30, "#FFFFFF", bold=True, align="right")
        _logo(sheet, right - brand - 62, 20, 1.6)
        tones = ("#F5A04A", "#2B1700") if self.kind == FORECASTER else ("#2C5784", "#FFFFFF")
        chips = [(self.kind.upper(), *tones)]
        chips += [("SIMULATED DATA", "#ECE1FF", "#40208A")] * self.simulated
        for text, ground, ink in chips:
            across = width_of(text, 19, bold=True) + 32
            sheet.fill(Box(right - across, 82, across, 36), ground, 18)
            sheet.text(right - across / 2, 100, text, 19, ink, bold=True, align="center")
            right -= across + 12
        room = WIDTH - 2 * MARGIN - brand - 100
        size = float(np.clip(room / width_of(self.title, 1, bold=True), 32, 46))
        sheet.text(MARGIN, 48, self.title, size, "#FFFFFF", bold=True, room=room + 1)
        room = right - MARGIN - 12
        size = float(np.clip(room / (width_of(self.subtitle, 1) or 1), 21, 28))
        sheet.text(MARGIN, 100, self.subtitle, size, PALE, room=room + 1)

    def _small_print(self, sheet: Sheet, page: str) -> float:
        """Gives its top."""
        look, room, step = self.look, WIDTH - 2 * MARGIN, _SMALL_PRINT * LEADING
        facts = wrapped(" · ".join(filter(None, self.facts)), _SMALL_PRINT, room - 90)
        facts += wrapped(self.credit, _SMALL_PRINT, room - 90)
        top = HEIGHT - len(facts) * step - 28
        sheet.fill(Box(0, top, WIDTH, HEIGHT - top), look.sea)
        sheet.lines(MARGIN, top + 14, facts, _SMALL_PRINT, look.ink)
        sheet.text(WIDTH - MARGIN, HEIGHT - 27, page, _SMALL_PRINT, look.muted, align="right")
        key = wrapped(self.key, _SMALL_PRINT, room)
        top -= len(key) * step + 12
        sheet.lines(MARGIN, top, key, _SMALL_PRINT, look.muted)
        return top


def _logo(sheet: Sheet, left: float, top: float, scale: float) -> None:
    """As `assets/web/logo.svg`."""
    t = np.linspace(0, 1, 16)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    plumes = {"#F5A04A": [(9, 12), (15, 8), (26, 7)], "#7CC0FF": [(12, 17), (18, 16), (26, 17)]}
    for colour, handles in plumes.items():
        x, y = (scale * weights @ [(6, 25), *handles] + (left, top)).T
        sheet.stroke(x, y, colour, 3 * scale, solid_capstyle="round")
    sheet.stroke(x[:1], y[:1], "#FFFFFF", marker="o", markersize=3 * scale)
