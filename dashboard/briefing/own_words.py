"""What the forecaster wrote or issued. It has slides of its own, which hold no guidance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from trueplume.dashboard.briefing.board import badge
from trueplume.dashboard.briefing.sheet import LEADING, WIDTH, Box, Sheet, wrapped
from trueplume.dashboard.briefing.slide import FORECASTER, MARGIN, Slide
from trueplume.dashboard.plots import tables
from trueplume.dashboard.plots.outlook import Board, Cell
from trueplume.engine.schema.errors import TrueplumeError

LONGEST_NOTE = 4000
WHOSE = "The forecaster's own judgement, not model guidance"
_ROOM = 780  # the height that every slide has
_PAD, _REASON_SIZE, _REASON_WIDTH, _REASON_LINES = 40, 24, 900, 22


@dataclass(frozen=True)
class Note:
    lines: Sequence[str]
    size: float

    @property
    def height(self) -> float:
        return len(self.lines) * self.size * LEADING + 2 * _PAD + 20

    def draw(self, sheet: Sheet, box: Box) -> None:
        look, card = sheet.look, box.inset(bottom=20)
        sheet.fill(card, look.land, 10)
        sheet.fill(card._replace(width=10), look.raw)
        sheet.lines(card.left + _PAD, card.top + _PAD, self.lines, self.size, look.ink)


@dataclass(frozen=True)
class Issued:
    area: str
    day: str
    cell: Cell

    @property
    def lines(self) -> list[str]:
        lines = wrapped(printable(self.cell.note), _REASON_SIZE, _REASON_WIDTH)
        return lines if len(lines) <= _REASON_LINES else [*lines[: _REASON_LINES - 1], "…"]

    @property
    def height(self) -> float:
        return max(88, (len(self.lines) + 1) * _REASON_SIZE * LEADING + 22)

    def draw(self, sheet: Sheet, box: Box) -> None:
        look, cell, y, lines = sheet.look, self.cell, box.middle, self.lines
        sheet.text(box.left, y - 15, self.area, 29, bold=True, room=380)
        sheet.text(box.left, y + 18, self.day, 22, look.muted)
        badge(sheet, Box(box.left + 400, y - 33, 260, 66), cell.issued)
        if cell.action_day:
            sheet.fill(Box(box.left + 684, y - 21, 190, 42), look.ink, 21)
            sheet.text(box.left + 779, y, "ACTION DAY", 21, look.paper, bold=True, align="center")
        left, top = box.right - _REASON_WIDTH, y - (len(lines) + 1) * _REASON_SIZE * LEADING / 2
        end = sheet.lines(left, top, lines, _REASON_SIZE, look.ink)
        author = f"Issued by {cell.author}" * bool(cell.author)
        sheet.text(left, end + 16, author, 20, look.muted, room=_REASON_WIDTH)
        sheet.stroke((box.left, box.right), (box.bottom, box.bottom), look.rule, 1.5)


def checked(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise TrueplumeError(f"The note has {len(note):,} characters. Keep it to {LONGEST_NOTE:,}.")
    return printable(note)


def printable(text: str) -> str:
    """With no run of blank lines."""
    kept = "".join(letter for letter in text if letter.isprintable() or letter.isspace())
    return re.sub(r"\n\s*\n", "\n\n", "\n".join(kept.strip().splitlines()))


def issued_in(board: Board) -> list[Issued]:
    return [
        Issued(row.area, day.title, row.cells[position])
        for position, day in enumerate(board.days)
        for row in board.rows
        if row.cells[position].issued.name
    ]


def slides(blank: Slide, note: str, issued: Sequence[Issued] = ()) -> Iterator[Slide]:
    pages: list[list[Note | Issued]] = []
    blocks: list[Note | Issued] = [*_notes(note), *issued]
    for block in blocks:
        if not pages or sum(each.height for each in pages[-1]) + block.height > _ROOM:
            pages.append([])
        pages[-1].append(block)
    title = "Issued forecast" if issued else "Forecaster's note"
    for page in pages:
        html = _as_html(note, issued) * (page is pages[0])
        yield blank.but(title=title, body=partial(_stacked, page), kind=FORECASTER, html=html)


def _notes(note: str) -> list[Note]:
    """In the largest letters that fit one slide, or else over several."""
    for size in (42, 36, 32, 28):
        lines = wrapped(note, size, WIDTH - 2 * MARGIN - 2 * _PAD)
        if len(lines) <= (fitting := int((_ROOM - Note([], size).height) / (size * LEADING))):
            break
    return [Note(lines[first : first + fitting], size) for first in range(0, len(lines), fitting)]


def _stacked(blocks: Sequence[Note | Issued], sheet: Sheet, box: Box) -> None:
    top = box.top + max(box.height - sum(block.height for block in blocks), 0) / 3
    for block in blocks:
        block.draw(sheet, box._replace(top=top, height=block.height))
        top += block.height


def _as_html(note: str, issued: Sequence[Issued]) -> Markup:
    def row(entry: Issued) -> list[tables.Cell]:
        cell = entry.cell
        call = cell.issued.name + ", action day" * cell.action_day
        return list(map(tables.Cell, (entry.area, entry.day, call, cell.note, cell.author)))

    head = list(map(tables.Cell, ("Area", "Day", "Issued", "Reason", "By")))
    table = tables.table(head, map(row, issued)) * bool(issued)
    return Markup('<p class="note">{}</p>').format(note) * bool(note) + table
