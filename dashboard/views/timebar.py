"""The time slider, on the steps of whatever a view shows."""

import numpy as np

from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.cards import Choose
from trueplume.dashboard.views.widgets import TimeBar
from trueplume.engine.schema.layout import HOUR


def instants(selection: Selection, leads: np.ndarray, daily: bool) -> np.ndarray:
    """Of the cycle's leads. A local date counts as its noon."""
    return selection.cycle + leads * HOUR + daily * (12 * HOUR - selection.clock.offset)


def nearest(selection: Selection, times: np.ndarray) -> int:
    return int(np.abs(times - selection.time).argmin())


class Slider:
    def __init__(self, choose: Choose) -> None:
        self._choose, self._showing = choose, False
        self.view = TimeBar(margin=0, css_classes=["time"])
        self.view.param.watch(self._moved, "position")

    def show(self, selection: Selection, leads: np.ndarray, partial: np.ndarray) -> None:
        """`partial` marks the part days."""
        daily, clock = bool(selection.statistic), selection.clock
        self._times = instants(selection, leads, daily)
        valid = selection.cycle + leads * HOUR
        notes = np.where(partial, " · part day", "") if daily else [f" · +{h} h" for h in leads]
        labels = [clock.label(t, daily=daily) + n for t, n in zip(valid, notes, strict=True)]
        ticks = [[i, text] for i, label in enumerate(labels) if (text := _tick(label, leads))]
        self._showing = True
        position = nearest(selection, self._times)
        self.view.param.update(labels=labels, ticks=ticks, position=position)
        self._showing = False

    def position(self, selection: Selection) -> int:
        return nearest(selection, self._times)

    def _moved(self, event: object) -> None:
        if not self._showing and 0 <= self.view.position < len(self._times):
            self._choose(time=as_choice(self._times[self.view.position]))


def _tick(label: str, leads: np.ndarray) -> str:
    """A date at each midnight, and between them a few hours."""
    date, _, time = label.partition(", ")
    if not time or time.startswith("00:"):
        return " ".join(date.split()[:3]) if len(leads) > 1 else ""
    return time[:5] if int(time[:2]) % (6 if np.ptp(leads) < 80 else 24) == 0 else ""
