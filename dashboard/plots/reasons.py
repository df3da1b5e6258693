"""Why a forecast was corrected as it was, as HTML."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import Look
from trueplume.dashboard.plots.palette import category_colour, ink_on
from trueplume.dashboard.plots.tables import joined
from trueplume.engine.aqi.scale import Scale

MOST_CAUSES = 4
_ROW = (
    '<span class="{0}">{1}</span><span class="track">'
    '<i style="left:{2:.1f}%;width:{3:.1f}%;background:{4}"></i></span><span class="{0}">{5}</span>'
)


def cautions(texts: Iterable[str]) -> Markup:
    return joined('<p class="caution">{}</p>', zip(texts))


def chances(by_category: Mapping[str, float], scale: Scale, look: Look) -> Markup:
    """One bar, shared out among the categories."""
    colours = {each.name: category_colour(each, look) for each in scale.categories}
    parts = (
        (
            chance,
            colours[name],
            ink_on(colours[name]),
            name,
            f"{words.short(name)} " * (chance >= 0.3) + f"{chance:.0%}" * (chance >= 0.08),
        )
        for name, chance in by_category.items()
        if chance > 0
    )
    part = '<span style="flex:{0:.3f};background:{1};color:{2}" title="{3}: {0:.0%}">{4}</span>'
    return Markup('<div class="by-category"><b>Chances</b>{}</div>').format(joined(part, parts))


def steps(
    raw: float, by_cause: Mapping[str, float], value: float, label: str, look: Look
) -> Markup:
    """A waterfall from the raw value to the corrected one, the largest causes first."""
    moves = pd.Series(by_cause, dtype=float).sort_values(key=abs, ascending=False)
    moves = moves[moves.abs() >= moves.abs().sum() / 100]
    if len(moves) > MOST_CAUSES:
        rest = {"Other causes": moves.iloc[MOST_CAUSES - 1 :].sum()}
        moves = pd.concat([moves.iloc[: MOST_CAUSES - 1], pd.Series(rest)])
    ends = raw + np.append(0, moves.cumsum())
    low, span = min(ends.min(), value), max(np.ptp([*ends, value]), 1e-6)

    def row(kind: str, name: str, start: float, end: float, colour: str, text: str) -> tuple:
        left, width = 97 * (min(start, end) - low) / span, 97 * abs(end - start) / span
        return kind, name, left, width + 3, colour, text

    rows = [row("end", "Raw", raw, raw, look.raw, words.number(raw))]
    for (cause, move), start, end in zip(moves.items(), ends, ends[1:], strict=False):
        colour = "var(--raises)" if move > 0 else "var(--lowers)"
        rows.append(row("", str(cause), start, end, colour, words.number(move, signed=True)))
    rows.append(row("end", label, value, value, look.corrected, words.number(value)))
    return Markup('<div class="steps">{}</div>').format(joined(_ROW, rows))
