"""What the forecaster wrote or issued. It has slides of its own, which hold no guidance."""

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
_ROOM = 740  # the height that every slide has
_PAD, _NOTE_SIZE, _NOTE_WIDTH = 48, 22, 880


@dataclass(frozen=True)
class Issued:
    area: str
    day: str
    cell: Cell

    @property
    def lines(self) -> list[str]:
        return wrapped(self.cell.note, _NOTE_SIZE, _NOTE_WIDTH)[:20]

    @property
    def height(self) -> float:
        return max(74, (len(self.lines) + 1) * _NOTE_SIZE * LEADING + 16)


def checked(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise TrueplumeError(f"The note has {len(note):,} characters. Keep it to {LONGEST_NOTE:,}.")
    return "".join(letter for letter in note if letter.isprintable() or letter.isspace()).strip()


def note_slides(blank: Slide, title: str, note: str) -> Iterator[Slide]:
    """In the largest letters that fit one slide, or else over several."""
    for size in (44, 38, 32, 28):
        lines = wrapped(note, size, WIDTH - 2 * MARGIN - 2 * _PAD)
        if len(lines) <= (fitting := int((_ROOM - _PAD) / (size * LEADING))):
            break
    html = Markup('<p class="note">{}</p>').format(note)
    for first in range(0, len(lines), fitting):
        body = partial(_note, lines[first : first + fitting], size)
        yield blank.but(title=title, body=body, kind=FORECASTER, html=html * (not first))


def issued_slides(blank: Slide, board: Board) -> Iterator[Slide]:
    entries = [
        Issued(row.area, day.title, row.cells[position])
        for position, day in enumerate(board.days)
        for row in board.rows
        if row.cells[position].issued.name
    ]
    pages: list[list[Issued]] = []
    for entry in entries:
        if not pages or sum(each.height for each in pages[-1]) + entry.height > _ROOM:
            pages.append([])
        pages[-1].append(entry)
    for page in pages:
        body = partial(_issued, page)
        yield blank.but(title="Issued forecast", body=body, kind=FORECASTER, html=_as_html(page))


def _note(lines: Sequence[str], size: float, sheet: Sheet, box: Box) -> None:
    look, height = sheet.look, len(lines) * size * LEADING + 2 * _PAD
    card = box._replace(top=box.top + max(box.height - height, 0) / 3, height=height)
    sheet.fill(card, look.land, 10)
    sheet.fill(card._replace(width=10), look.raw)
    sheet.lines(card.left + _PAD, card.top + _PAD, lines, size, look.ink)


def _issued(entries: Sequence[Issued], sheet: Sheet, box: Box) -> None:
    look, top = sheet.look, box.top
    for entry in entries:
        cell, middle = entry.cell, top + 37
        sheet.text(box.left, middle - 13, entry.area, 26, bold=True, room=400)
        sheet.text(box.left, middle + 16, entry.day, 21, look.muted)
        badge(sheet, Box(box.left + 420, top + 9, 250, 56), cell.issued)
        if cell.action_day:
            sheet.fill(Box(box.left + 690, top + 17, 190, 40), look.ink, 20)
            sheet.text(
                box.left + 785, middle, "ACTION DAY", 21, look.paper, bold=True, align="center"
            )
        left = box.right - _NOTE_WIDTH
        end = sheet.lines(left, top + (8 if entry.lines else 22), entry.lines, _NOTE_SIZE, look.ink)
        author = f"Issued by {cell.author}" * bool(cell.author)
        sheet.text(left, end + 14, author, 19, look.muted, room=_NOTE_WIDTH)
        top += entry.height
        sheet.stroke((box.left, box.right), (top, top), look.rule, 1.5)


def _as_html(entries: Sequence[Issued]) -> Markup:
    def row(entry: Issued) -> list[tables.Cell]:
        cell = entry.cell
        call = cell.issued.name + ", action day" * cell.action_day
        return list(map(tables.Cell, (entry.area, entry.day, call, cell.note, cell.author)))

    head = ("Area", "Day", "Issued", "Note", "By")
    return tables.table(list(map(tables.Cell, head)), map(row, entries))
