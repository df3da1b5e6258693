"""The outlook's table of areas by days, on slides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from markupsafe import Markup

from trueplume.dashboard.briefing.sheet import Box, Sheet, width_of
from trueplume.dashboard.plots import tables
from trueplume.dashboard.plots.outlook import Badge, Board, Cell, Row

MOST_DAYS = 3
_HEAD, _LEGEND, _TALLEST_ROW = 68, 52, 136


@dataclass(frozen=True)
class Page:
    board: Board
    rows: Sequence[Row]

    def __call__(self, sheet: Sheet, box: Box) -> None:
        board, look, days = self.board, sheet.look, self.board.days
        has_now = any(row.now.row for row in board.rows)
        shares = [17, 9.6 * has_now, *[78 / len(days)] * len(days)]
        area, now, *heads = box.columns(shares, 14)
        for head, title, detail in [
            (area, "Area", ""),
            *[(now, "Now" if board.is_current else "Observed", board.now)] * has_now,
            *(
                (
                    head,
                    _joined(
                        day.relative * day.relative.startswith("To"),
                        day.title,
                        "part day" * day.part,
                    ),
                    day.summary,
                )
                for head, day in zip(heads, days, strict=True)
            ),
        ]:
            sheet.text(head.left, box.top + 12, title, 26, bold=True, room=head.width)
            sheet.text(head.left, box.top + 43, detail, 19, look.muted, room=head.width)
        room = box.height - _HEAD - _LEGEND * bool(board.legend)
        height = min(room / len(self.rows), _TALLEST_ROW)
        for position, row in enumerate(self.rows):
            line = Box(box.left, box.top + _HEAD + position * height, box.width, height)
            rule = (look.rule, 1.5) if position else (look.muted, 2)
            sheet.stroke((line.left, line.right), (line.top, line.top), *rule)
            area, now, *cells = line.inset(
                top=(pad := 6 + max(height - 90, 0) / 6), bottom=pad
            ).columns(shares, 14)
            size = min(
                25 + 5 * (height > 120),
                max(area.width / width_of(row.area, 1, bold=True) - 0.1, 19),
            )
            sheet.text(
                area.left, area.middle - 0.55 * size, row.area, size, bold=True, room=area.width
            )
            about = _joined(row.group * (row.group == "In doubt"), row.monitors)
            sheet.text(area.left, area.middle + 0.62 * size, about, 19, look.muted, room=area.width)
            if has_now:
                badge(sheet, now.inset(right=12), row.now.badge)
            for place, cell in zip(cells, row.cells, strict=True):
                self._cell(sheet, place, cell)
        if board.legend:
            key(sheet, Box(box.left, line.bottom + 16, box.width, 36), board.legend)

    def _cell(self, sheet: Sheet, box: Box, cell: Cell) -> None:
        look, wide = sheet.look, box.width > 1000
        across = 240 if wide else 176 if box.width > 600 else 138
        badge(sheet, box._replace(width=across), cell.badge)
        rest, size = (
            box.inset(left=across + 14),
            22 if wide else min(max(box.width / 28, 19), box.height / 3.5),
        )
        places = rest.columns([1, 1.25, 1.05], 16) if wide else rest.rows([1] * 3)
        for line, (place, parts) in enumerate(zip(places, self._lines(cell), strict=True)):
            while len(parts) > 1 and width_of(_joined(*parts), size, not line) > place.width:
                parts = parts[:-1]
            text, ink = _joined(*parts), look.muted if line else look.ink
            sheet.text(place.left, place.middle, text, size, ink, bold=not line, room=place.width)

    def _lines(self, cell: Cell) -> list[list[str]]:
        """Of each line's parts, the last give way where there is no room."""
        if cell.row is None:
            return [["No forecast"], [], []]
        raw = f"raw {cell.raw.text} {cell.raw.short}".strip()
        marks = [mark for mark in cell.marks if not mark.endswith("observed")]
        if not cell.amount:
            return [[cell.where], [cell.when], [*marks, raw]]
        chance = [f"{cell.chance} {self.board.event}"] * bool(cell.chance)
        return [
            [cell.amount, *marks],
            [cell.where, cell.when],
            [*chance, f"raw AQI {cell.raw.text}"],
        ]


def briefed(board: Board) -> Board:
    """For an audience: the worst areas first, and no part day where there are two whole ones."""
    whole = [i for i, day in enumerate(board.days) if not day.part]
    days = (whole if len(whole) > 1 else range(len(board.days)))[:MOST_DAYS]

    def gravity(row: Row) -> tuple:
        found = [cell.row for cell in row.cells if cell.row]
        keys = ((r.aqi,) if board.legend else (r.over, np.nan_to_num(r.chance)) for r in found)
        return max(keys, default=())

    rows = [replace(row, cells=[row.cells[i] for i in days]) for row in board.rows]
    rows.sort(key=gravity, reverse=True)
    return replace(board, days=[board.days[i] for i in days], rows=rows)


def pages(board: Board, most: int) -> list[Page]:
    """Of about the same length."""
    fitting = 11 if len(board.days) == 1 else 8
    rows = board.rows[: most * fitting]
    each = -(-len(rows) // -(-len(rows) // fitting))
    return [Page(board, rows[first : first + each]) for first in range(0, len(rows), each)]


def badge(sheet: Sheet, box: Box, badge: Badge) -> None:
    """A figure above its name, or either alone. A missing one is hollow."""
    look, x = sheet.look, box.left + box.width / 2
    sheet.fill(box, badge.fill or "none", 8, "none" if badge.fill else look.rule)
    ink, both = badge.ink or look.ink, bool(badge.text and badge.name)
    large = min(44, box.height * 0.5)
    sheet.text(
        x, box.middle - 0.36 * large * both, badge.text, large, ink, bold=True, align="center"
    )
    name = badge.short
    size = min(
        max(18, 0.5 * large) if both else 26, (box.width - 10) / (width_of(name, 1, bold=True) or 1)
    )
    sheet.text(x, box.middle + 0.56 * large * both, name, size, ink, bold=True, align="center")


def key(sheet: Sheet, box: Box, legend: Sequence[Badge]) -> None:
    texts = [f"{each.name}  {each.text}" for each in legend]
    places = box.columns([width_of(text, 19, bold=True) + 80 for text in texts], 3)
    for place, text, each in zip(places, texts, legend, strict=True):
        sheet.fill(place, each.fill)
        middle = place.left + place.width / 2
        sheet.text(middle, place.middle, text, 19, each.ink, bold=True, align="center")


def as_html(board: Board) -> Markup:
    """Every area and day, with the reasons for doubt."""

    def cell(each: Cell) -> tables.Cell:
        main, chance = each.badge, f"{each.chance} chance {board.event}" * bool(each.chance)
        raw = f"raw {each.raw.text} {each.raw.short}" * bool(each.row)
        details = _joined(each.amount, chance, each.where, each.when, raw, *each.marks, each.doubt)
        html = Markup('<b class="badge" style="background:{};color:{}">{} {}</b><small>{}</small>')
        return tables.Cell(html.format(main.fill, main.ink, main.text, main.name, details))

    head = [tables.Cell(text) for text in ("Area", *(day.title for day in board.days))]
    return tables.table(
        head, ([tables.Cell(row.area), *map(cell, row.cells)] for row in board.rows)
    )


def _joined(*texts: str) -> str:
    return " · ".join(filter(None, texts))
