"""A case's findings in words and tables."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case.forecasts import PHASES, SIGNS
from trueplume.dashboard.plots.tables import Cell, joined, table
from trueplume.engine.diagnostics.episodes import MOMENTS, SMOOTHING_HOURS
from trueplume.engine.schema.layout import is_daily
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import Variable

_MEANINGS = {
    "onset": "When the running value first reached the threshold.",
    "peak": "When the running value was highest.",
    "clearing": "When the running value fell below the threshold for the last time.",
    "before": "Until 12 hours before a station's onset.",
    "between": "The other times from a station's onset to its clearing.",
    "during": "The case's own days.",
    "after": "Once it had cleared.",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("es" if noun.endswith("s") else "s") * (number != 1)


def dates(start: date, end: date) -> str:
    last = words.date(np.datetime64(end))
    if start == end:
        return last
    shared = 2 if (start.year, start.month) == (end.year, end.month) else start.year == end.year
    return f"{' '.join(words.date(np.datetime64(start)).split()[: 3 - shared])} to {last}"


def curve(course: xr.Dataset, variable: Variable) -> str:
    """What a course's `smooth` is."""
    if is_daily(course["observed"]):
        return "daily value"
    hours = SMOOTHING_HOURS[variable.daily]
    kind = "total" if variable.daily == "total" else "mean"
    return f"running {hours}-hour {kind}" if hours > 1 else "value"


def summary(course: xr.Dataset, variable: Variable, threshold: float) -> str:
    unit, top = (
        printed(variable.units),
        course.isel(station=np.argsort(-course["height"].values)[0]),
    )
    return (
        f"{int(course['passed'].sum()):,} of {count(course.sizes['station'], 'station')} reached "
        f"{threshold:.4g}\u00a0{unit}. Highest {curve(course, variable)}: "
        f"{words.number(top['height'].item())}, at {top['name'].item()}."
    )


def lateness(hours: float) -> str:
    if np.isnan(hours):
        return words.MISSING
    size = f"{abs(hours):.0f} h" if abs(hours) < 48 else f"{abs(hours) / 24:.1f} d"
    return "on time" if abs(hours) < 0.75 else f"{size} {'late' if hours > 0 else 'early'}"


def timing(errors: pd.DataFrame, colours: Mapping[str, str]) -> Markup:
    """Of one station's `Review.timing`, or of `usual_timing`. A row for each method."""
    many = "stations" in errors
    head = [Cell("Method"), *(Cell(n.title(), _MEANINGS[n], "explained") for n in MOMENTS)]
    head.append(Cell("Amount", "Its highest running value less the observed one.", "explained"))
    head += [Cell("Called", "At how many it reached the threshold at all.", "explained")] * many
    rows = []
    for method, row in errors.iterrows():
        times = [Cell(lateness(row[name])) for name in MOMENTS]
        if row["uncleared"] > row["called"] / 2:
            times[2] = Cell(f"≥{times[2].text}", "It had not cleared by the end.")
        if not row["called"]:
            times[0] = Cell("missed", "It never reached the threshold.", "missed")
        cells = [
            _named(str(method), colours),
            *times,
            Cell(words.number(row["height"], signed=True)),
        ]
        rows.append(cells + ([Cell(f"{row['called']:.0f}")] if many else []))
    return table(head, rows)


def scores(found: pd.DataFrame, colours: Mapping[str, str]) -> Markup:
    """Of `Review.phases`: each phase's mean absolute error, the least in bold, and its bias."""
    phases = found.groupby("phase", sort=False)
    head = [Cell("Method")]
    for phase, own in phases:
        meaning = _MEANINGS[str(phase)]
        meaning = "Within 12 hours of it. " + meaning if phase in ("onset", "peak") else meaning
        label = PHASES.get(str(phase), str(phase).title())
        head.append(Cell(label, f"{meaning} {own['n'].iloc[0]:,} values.", "explained"))
    rows = []
    for method, own in found.assign(least=phases["mae"].transform("min")).groupby(
        "method", sort=False
    ):
        cells = [
            Cell(
                Markup("{}<small>{}</small>").format(
                    words.number(mae), words.number(bias, signed=True)
                ),
                kind="best" * (mae == least and len(colours) > 1),
            )
            for mae, bias, least in own[["mae", "bias", "least"]].to_numpy().tolist()
        ]
        rows.append([_named(str(method), colours), *cells])
    return table(head, rows)


def help_or_harm(found: pd.DataFrame, method: str) -> str:
    """In which phases a method's mean absolute error is at least 5% off raw's."""
    errors = found.set_index(["phase", "method"])["mae"].unstack(sort=False)
    if not {"raw", method} <= set(errors) or method == "raw":
        return ""
    change = (errors[method] / errors["raw"] - 1).rename(lambda phase: PHASES[phase].lower())
    kinds = {"Helped": change[change <= -0.05], "Harmed": change[change >= 0.05]}
    parts = [
        f"{kind}: " + ", ".join(f"{phase} {value:+.0%}" for phase, value in own.items()) + "."
        for kind, own in kinds.items()
        if len(own)
    ]
    return f"Error of {method} against raw. " + (" ".join(parts) or "Within 5%.").replace("-", "−")


def counts(tally: pd.Series) -> Markup:
    """One method's row of `Review.tally`, as a key to the plot of its verdicts."""
    rows = ((colour, sign, count(int(tally[kind]), kind)) for kind, (sign, colour) in SIGNS.items())
    return joined('<span class="verdict"><i style="background:{}">{}</i>{}</span>', rows)


def analogs(found: pd.DataFrame) -> Markup:
    """Of one cycle of `review_training.analogs`, the most used first."""
    head = [Cell("Date"), Cell("Share", "Of all analogs at all leads.", "explained")]
    head += [Cell("Raw"), Cell("Observed"), Cell("Miss", "Observed less raw.", "explained")]
    rows = (
        [
            Cell(
                Markup("{}{}").format(
                    words.date(np.datetime64(row["date"])),
                    Markup('<em class="from-case">case</em>' * row["in_case"]),
                )
            ),
            Cell(words.chance(row["count"] / found["count"].sum())),
            *(Cell(words.number(row[name])) for name in ("raw", "observed")),
            Cell(words.number(row["observed"] - row["raw"], signed=True)),
        ]
        for _, row in found.sort_values("count", ascending=False).iterrows()
    )
    return table(head, rows)


def _named(method: str, colours: Mapping[str, str]) -> Cell:
    return Cell(
        Markup('<i class="dot" style="background:{}"></i>{}').format(colours[method], method)
    )
