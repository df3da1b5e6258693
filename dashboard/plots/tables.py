"""Tables and legends, as HTML in which all given text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.palette import Palette, ink_on
from trueplume.engine.verification import SCORES


class Cell(NamedTuple):
    text: str
    tip: str = ""
    kind: str = ""


def joined(template: str, rows: Iterable[Sequence]) -> Markup:
    return Markup().join(Markup(template).format(*row) for row in rows)


def table(head: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> Markup:
    cells = (joined('<td title="{1}" class="{2}">{0}</td>', row) for row in rows)
    return Markup("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>").format(
        joined('<th title="{1}" class="{2}">{0}</th>', head), joined("<tr>{}</tr>", zip(cells))
    )


def legend(palette: Palette, title: str) -> Markup:
    count = len(palette.colours)
    ticks = ((100 * (tick + 1) / count, text) for tick, text in palette.labels.items())
    return Markup(
        '<div class="legend"><b>{}</b><div class="scale"><div class="bands">{}</div>'
        '<div class="names">{}</div><div class="ticks">{}</div></div></div>'
    ).format(
        title,
        joined('<i style="background:{}"></i>', zip(palette.colours)),
        joined(
            '<span style="flex:{1};color:{2}" title="{3}">{0}</span>',
            (
                (words.short(name), len(bands), ink_on(colour), name)
                for name, bands, colour in palette.spans
            ),
        ),
        joined('<span style="left:{:.2f}%">{}</span>', ticks),
    )


def series_key(colours: Mapping[str, str]) -> Markup:
    return joined(
        '<span class="series-key"><i class="dot" style="background:{1}"></i>{0}</span>',
        colours.items(),
    )


def analogs(found: xr.Dataset, dates: np.ndarray) -> Markup:
    head = [
        Cell("Date"),
        Cell("Distance", "How unlike today's forecast it was, in standard deviations."),
        Cell("Raw", "What the model forecast then."),
        Cell("Observed"),
        Cell("Miss", "Observed less raw. The correction is a mean of these."),
    ]
    columns = (found[name].values for name in ("distance", "forecast", "observed"))
    rows = (
        map(
            Cell,
            (
                words.date(date),
                f"{distance:.2f}",
                words.number(raw),
                words.number(observed),
                words.number(observed - raw, signed=True),
            ),
        )
        for date, distance, raw, observed in zip(dates, *columns, strict=True)
        if not np.isnan(distance)
    )
    return table(head, map(list, rows))


def parameters(fit: xr.Dataset, *, roomy: bool = False) -> Markup:
    """The single numbers of a fit, and beneath them a row for each kind of member.

    Where they have a card to themselves, `roomy` spells out what each means.
    """

    def named(name: object) -> Cell:
        meaning = fit[name].attrs.get("long_name", "")
        return Cell(str(name).replace("_", " "), meaning, "explained")

    def figure(cell: xr.DataArray) -> str:
        value, codes = float(cell), cell.attrs.get("flag_meanings", "").split()
        if np.isnan(value):
            return words.MISSING
        if codes:
            return codes[int(value)]
        return f"{value:z,.{3 * (abs(value) < 999)}f}".removesuffix(".000").replace("-", "−")

    single = ((*named(name), figure(value)) for name, value in fit.items() if not value.ndim)
    names = [name for name, value in fit.items() if value.dims == ("member",)]
    if roomy and not names:
        return Markup('<dl class="meanings">{}</dl>').format(
            joined("<div><dt>{0}<small>{1}</small></dt><dd>{3}</dd></div>", single)
        )
    html = Markup('<p class="facts">{}</p>').format(
        joined('<span title="{1}" class="{2}">{0} <b>{3}</b></span>', single)
    )
    if names:
        alike: dict[tuple, list[str]] = {}
        for i, member in enumerate(fit["member"].values.tolist()):
            alike.setdefault(tuple(figure(fit[name][i]) for name in names), []).append(member)
        rows = (
            [Cell(f"Each of {len(own)}" if own[1:] else own[0], ", ".join(own)), *map(Cell, cells)]
            for cells, own in alike.items()
        )
        html += table([Cell("Member"), *map(named, names)], rows)
    return html


def scorecard(
    scores: pd.DataFrame,
    names: Sequence[str],
    colours: Mapping[str, str],
    counts: Sequence[str] = (),
) -> Markup:
    """A row per method. The best of each score is marked, and its interval stands beneath it."""
    head = [Cell("Method"), *(Cell(name.replace("_", " ").capitalize()) for name in counts)]
    head += [Cell(SCORES[name].label, SCORES[name].meaning, "explained") for name in names]
    rows = []
    for _, row in scores.iterrows():
        swatch = Markup('<i class="dot" style="background:{}"></i>{}')
        cells = [Cell(swatch.format(colours[row["method"]], row["method"]))]
        cells += [Cell(f"{row[name]:,}") for name in counts]
        for name in names:
            best = scores[name].count() > 1 and row[name] == _best(scores[name], SCORES[name].best)
            low, high = (_score(row.get(f"{name}_{end}", np.nan), name) for end in ("low", "high"))
            interval = "" if low == high else f"{low} to {high}"
            text = Markup("{}<small>{}</small>").format(_score(row[name], name), interval)
            cells.append(Cell(text, kind="best" * bool(best)))
        rows.append(cells)
    return table(head, rows)


def _best(values: pd.Series, ideal: float | None) -> float:
    if ideal is None:
        return np.nan
    return values[(values - np.clip(ideal, values.min(), values.max())).abs().idxmin()]


def _score(value: float, name: str) -> str:
    decimals = 4 if name == "brier" else 2  # rare events have small ones
    return words.MISSING if np.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−")
