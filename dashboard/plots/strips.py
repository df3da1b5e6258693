"""Sources as strips of time, present and missing, in HTML."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from trueplume.dashboard.plots.tables import joined
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import Period

MOST_TICKS, MOST_DIVIDED_DAYS = 8, 62
KEY = {
    "present": "Present",
    "partial": "Incomplete",
    "missing": "Missing",
    "awaited": "Not yet due",
}


class Stretch(NamedTuple):
    state: str
    start: np.datetime64
    end: np.datetime64
    tip: str


class Row(NamedTuple):
    name: str
    what: str
    stretches: Sequence[Stretch]
    health: str  # fresh, stale or quiet
    age: str
    newest: str
    gaps: str
    remarks: Sequence[tuple[str, str]]  # each with its kind


def key() -> Markup:
    return joined('<span class="swatch"><i class="{}"></i>{}</span>', KEY.items())


def section(title: str, rows: Iterable[Row], window: Period) -> Markup:
    """The window starts and ends at midnight, UTC."""
    days = (window.end - window.start) // DAY
    return Markup(
        '<section class="strips" style="--days:{}"><header><h3>{}</h3>'
        '<div class="dates">{}</div></header>{}</section>'
    ).format(
        days if days <= MOST_DIVIDED_DAYS else 0.5,
        title,
        joined('<span style="left:{:.2f}%">{}</span>', _ticks(window)),
        Markup().join(_row(row, window) for row in rows),
    )


def _row(row: Row, window: Period) -> Markup:
    bars = (
        (each.state, _at(each.start, window), 100 - _at(each.end, window), each.tip)
        for each in row.stretches
    )
    return Markup(
        '<article><div class="who"><b>{0.name}</b><small title="{0.what}">{0.what}</small></div>'
        '<div class="days" role="img" aria-label="{0.gaps}">{1}</div>'
        '<div class="how"><b class="{0.health}" title="{0.newest}">{0.age}</b>'
        "<small>{0.gaps}</small></div>{2}</article>"
    ).format(
        row,
        joined('<i class="{}" style="left:{:.3f}%;right:{:.3f}%" title="{}"></i>', bars),
        joined('<p class="{}">{}</p>', row.remarks),
    )


def _at(time: np.datetime64, window: Period) -> float:
    return float(np.clip(100 * ((time - window.start) / (window.end - window.start)), 0, 100))


def _ticks(window: Period) -> list[tuple[float, str]]:
    days = (window.end - window.start) // DAY
    step, form = ("D", "{0.day} {0:%b}") if days < 120 else ("MS", "{0:%b %Y}")
    dates = pd.date_range(window.start, window.end - days * DAY // 16 - DAY, freq=step)
    shown = dates[:: max(-(-len(dates) // MOST_TICKS), 1)]
    return [(_at(date.to_datetime64(), window), form.format(date)) for date in shown]
