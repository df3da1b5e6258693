"""The time slider, on the steps of whatever a view shows."""

from collections.abc import Callable

import numpy as np

from trueplume.dashboard.briefing.scene import instants, nearest
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.cards import Choose
from trueplume.dashboard.views.widgets import TimeBar
from trueplume.engine.schema.layout import HOUR, to_hours

MOST_TICKS = 8


class Steps:
    """A slider that reports the position that a visitor moves it to."""

    def __init__(self, moved: Callable[[int], None]) -> None:
        self._report, self._showing = moved, False
        self.view = TimeBar(margin=0, css_classes=["time"])
        self.view.param.watch(self._moved, "position")

    def place(
        self, selection: Selection, labels: list[str], local: np.ndarray, position: int
    ) -> None:
        # A slider that has run ahead of the page, as in a drag, is not pulled back.
        if labels == self.view.labels and not selection.is_current():
            position = self.view.position
        self._showing = True
        self.view.param.update(labels=labels, ticks=_ticks(local, labels), position=position)
        self._showing = False

    def _moved(self, event: object) -> None:
        if not self._showing and 0 <= self.view.position < len(self.view.labels):
            self._report(self.view.position)


class Slider(Steps):
    """It runs through a cycle's leads or, where the model has just one, through the cycles."""

    def __init__(self, choose: Choose) -> None:
        self._choose = choose
        super().__init__(self._go)

    def show(self, selection: Selection, leads: np.ndarray, partial: np.ndarray) -> None:
        """`partial` marks the part days."""
        daily, clock = bool(selection.statistic), selection.clock
        notes = np.where(partial, " · part day", "") if daily else [f" · +{h} h" for h in leads]
        cycles, position = np.repeat(selection.cycle, len(leads)), nearest(selection, leads, daily)
        if len(leads) == 1 and not selection.makes_days:
            cycles = selection.subject.cycles
            position, notes = (
                int(np.searchsorted(cycles, selection.cycle)),
                [notes[0]] * len(cycles),
            )
        valid = cycles + leads * HOUR
        self._steps = list(zip(cycles, instants(selection, valid, daily), strict=True))
        labels = [clock.label(t, daily=daily) + note for t, note in zip(valid, notes, strict=True)]
        self.place(selection, labels, valid if daily else valid + clock.offset, position)

    def _go(self, position: int) -> None:
        cycle, time = self._steps[position]
        self._choose(cycle=as_choice(cycle), time=as_choice(time))


def _ticks(local: np.ndarray, labels: list[str]) -> list[list]:
    """Where a period begins: the shortest kind of period that gives few enough."""
    hours, months = to_hours(local), local.astype("datetime64[M]").astype(int)
    periods = [hours // 3, hours // 6, hours // 12, hours // 24, hours // 168]
    periods += [months, months // 6, months // 24, months // 120, months * 0]
    beginnings = (1 + np.flatnonzero(np.diff(period)) for period in periods)
    starts = next(found for found in beginnings if len(found) <= MOST_TICKS).tolist()
    long = np.ptp(months) > 2

    def text(position: int) -> str:
        weekday, day, month, year, *time = labels[position].replace(",", "").split()
        if long:
            return f"{month} {year}"
        within_a_day = hours[position] // 24 == hours[position - 1] // 24
        return time[0] if within_a_day else f"{weekday} {day} {month}"

    return [[position, text(position)] for position in starts]
