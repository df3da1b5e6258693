"""The table of stations, and the colours of their map."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from trueplume.dashboard.plots import palette, words
from trueplume.dashboard.plots.tables import joined


def hundredths(value: float) -> str:
    return words.MISSING if np.isnan(value) else f"{value:z.2f}".replace("-", "−")


def percent(value: float) -> str:
    return words.MISSING if np.isnan(value) else f"{value:+z.0%}".replace("-", "−")


class Column(NamedTuple):
    label: str
    meaning: str
    text: Callable = hundredths


COLUMNS = {
    "name": Column("Station", "A click chooses it.", str),
    "outlook": Column("Outlook", "Unclear where the gain's 95% interval includes zero.", str),
    "gain": Column("Gain", "The part of the raw RMSE that is removed. Higher is better.", percent),
    "ioa_raw": Column("Raw agreement", "The index of agreement, from 0 to a perfect 1."),
    "ioa_corrected": Column("Corrected agreement", "The same after correction."),
    "distance_raw": Column(
        "Raw distance",
        "The usual miss once timing is forgiven, in standard deviations of the observations.",
    ),
    "irregularity_raw": Column(
        "Raw irregularity", "How much that miss changes from week to week. 0 is steady."
    ),
    "irregularity_corrected": Column("Corrected irregularity", "The same after correction."),
    "n": Column("Cases", "Times with a forecast and an observation.", "{:,}".format),
}
ORDERS = [sign + name for name in ("gain", *COLUMNS) for sign in ("-", "")]  # "-" is downward
# For each measure on the map: its legend's title, its colours and the factor to their levels.
SHADES = {
    "gain": ("Raw RMSE removed (%)", palette.diverging(np.array([2, 10, 20, 35, 50]), "PiYG"), 100),
    "irregularity_raw": (
        "Irregularity of raw",
        palette.banded(np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7]), "YlOrBr"),
        1,
    ),
}


def table(stations: pd.DataFrame, order: str) -> Markup:
    """A heading holds the order that a click on it asks for, and a row its station."""
    by, downward = order.removeprefix("-"), order.startswith("-")
    key = (lambda names: names.str.casefold()) if by == "name" else None
    ranked = stations.sort_values(by, ascending=not downward, kind="stable", key=key)
    head = []
    for name, column in COLUMNS.items():
        state = "none" if name != by else "descending" if downward else "ascending"
        down_next = not downward if name == by else column.text is not str
        head.append((state, "-" * down_next + name, column.meaning, column.label))
    rows = (
        (id_, row[0], row[1], joined("<td>{}</td>", zip(row[2:])))
        for id_, *row in zip(
            ranked.index, *(map(c.text, ranked[name]) for name, c in COLUMNS.items()), strict=True
        )
    )
    return Markup("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>").format(
        joined('<th aria-sort="{}" data-sort="{}" title="{}"><button>{}</button></th>', head),
        joined(
            '<tr data-station="{0}"><td><button>{1}</button></td><td class="{2}">{2}</td>{3}</tr>',
            rows,
        ),
    )
