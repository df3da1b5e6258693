"""Areas by days, with a map of each day beside them."""

from collections.abc import Mapping
from math import hypot
from typing import NamedTuple

import numpy as np
import pandas as pd

from trueplume.dashboard.briefing import outlooks
from trueplume.dashboard.plots.locator import Locator
from trueplume.dashboard.plots.outlook import Badge, Board, describe
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.messages import Message
from trueplume.dashboard.views.outlook import base
from trueplume.engine import methods
from trueplume.engine.pipeline import areas, outlook
from trueplume.engine.schema.progress import Progress

ASPECTS = (1, 1.3, 1.75)  # of each map, where there are one, two or three
LARGE, SMALL = 15, 6.5  # a marker's radius
MOST_NAMED = 24


class Marker(NamedTuple):
    area: str
    badge: Badge
    x: float
    y: float
    radius: float
    numbered: bool
    named: bool


class Table(base.Desk):
    uses = (*outlooks.GUIDANCE, "pollutant", "area", "zone")

    def title(self, selection: Selection) -> str:
        return "Outlook"

    def load(self, selection: Selection, progress: Progress) -> tuple[pd.DataFrame, Board, str]:
        table = outlooks.guidance(selection, progress, selection.asked.pollutant)
        board = describe(table, selection.look, outlooks.zone(selection))
        days = [i for i, day in enumerate(board.days) if not day.part] or range(len(board.days))
        at = areas.positions(selection.workspace).reindex([row.area for row in board.rows]).dropna()
        locator, maps = None, []
        if len(at) > 1:
            lat, lon = at.to_numpy().T
            locator = Locator.around(lat, lon, ASPECTS[: len(days)][-1])
            spots = dict(zip(at.index, locator.place(lat, lon).tolist(), strict=True))
            maps = [(board.days[i], _markers(board, i, spots)) for i in days[: len(ASPECTS)]]
        can_issue = bool(board.legend) and selection.workspace.as_of is None
        html = base.MACROS.table(board, can_issue, locator, maps, selection.look)
        return table, board, html

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, Board, str]) -> None:
        self._table, self._board, html = data
        self._selection = selection
        self.head(selection, self._board.subtitle, self._board.title)
        self.sheet.html = str(html)

    def picture_facts(self, selection: Selection) -> list[str]:
        return [self._board.title, self._board.subtitle]

    def act(self, sent: Message) -> dict:
        name = f"outlook-{np.datetime_as_string(self._table.attrs['cycle'], 'h')}Z.csv"
        return {"text": "", "file": name, "content": outlook.as_csv(self._table)}

    def follow(self, link: Message) -> None:
        """A cell leads to its monitor at its worst hour, and current conditions to theirs."""
        own = self._table[self._table["area"] == link.get("area")]
        if not len(own):
            return super().follow(link)
        days = own[own["date"].dt.strftime("%Y-%m-%d") == link.get("date")]
        row = next((days if len(days) else own).itertuples())
        variable, station, time = (row.now_variable, row.now_station, row.now_time)
        if len(days):
            variable, station = row.variable, row.station
            time = row.date if pd.isna(row.worst_time) else row.worst_time
        selection = self._selection
        changes: dict[str, object] = {}
        if variable != selection.variable.name:
            (run,) = outlooks.runs(selection, variable)
            changes = {"variable": variable, "source": run.subject.source, "units": ""}
            changed = getattr(run, "on_time", run).changes
            settings = {name: methods.as_text(value) for name, value in changed.items()}
            changes |= {"method": run.method.name, "settings": settings, "threshold": ""}
        return self.choose(
            tab="forecast",
            station=station or selection.station or "",
            cycle=as_choice(self._table.attrs["cycles"][variable]),
            time=as_choice(time.to_datetime64()),
            period="",
            **changes,
        )


def _markers(board: Board, day: int, spots: Mapping[str, list[float]]) -> list[Marker]:
    """The worst last. One that would be partly covered, or is one of many mild ones, is a dot."""
    cells = [row.cells[day] for row in board.rows if row.area in spots and row.cells[day].row]
    few, found = len(spots) <= MOST_NAMED, list[Marker]()
    for cell in sorted(cells, key=lambda each: (each.row.over, each.row.aqi), reverse=True):
        row, (x, y) = cell.row, spots[cell.row.area]
        is_clear = all(hypot(x - m.x, y - m.y) > 1.8 * LARGE for m in found if m.numbered)
        large = is_clear and (few or row.over or row.close_call)
        found.append(
            Marker(row.area, cell.badge, x, y, LARGE if large else SMALL, large, large and few)
        )
    return sorted(found, key=lambda marker: not marker.numbered)[::-1]
