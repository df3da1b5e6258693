"""How the forecasts fared in a case, on slides."""

from collections.abc import Mapping, Sequence
from functools import partial

import holoviews as hv
import pandas as pd

from trueplume.dashboard import reviewing
from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.charts import Chart
from trueplume.dashboard.briefing.deck import Plotter
from trueplume.dashboard.briefing.sheet import Box, Sheet
from trueplume.dashboard.briefing.slide import Body, Slide
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case import forecasts as plots
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.selection import Selection
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.diagnostics.episodes import MOMENTS
from trueplume.engine.pipeline.review import Review, compared
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

_ROW = 52
_COUNTED = {"hit": "Hits", "miss": "Misses", "false alarm": "False alarms"}


def review(selection: Selection, progress: Progress, *, at_station: bool = False) -> Review:
    """Of the case's stations, or of the chosen one, which need not be among them."""

    def make() -> Review:
        seen = reviewing.happened(selection)
        seen = seen.at(str(selection.station)) if at_station else seen
        runs = compared(selection.subject, [selection.on_time])
        return Review.of(seen, runs, int(selection.asked.ahead == "1"), progress)

    names = ("case", "statistic", "method", "ahead", "units", *["station"] * at_station)
    return selection.remember("review", names, make)


def runs(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    found = review(selection, progress, at_station=True)
    if not found.forecasts.count():
        raise TrueplumeError("No run reaches this station on these days.")
    seen, names = found.happened, list(dict.fromkeys(["raw", selection.on_time.label]))
    course, own = seen.course.isel(station=0), found.runs.sel({"method": names}).isel(station=0)
    colours = _colours(selection, found)

    def successive(name: str) -> hv.Overlay:
        frame = (seen.variable, seen.threshold, selection.clock, selection.look)
        return plots.successive(course, own, name, colours[name], *frame)

    charts = [plot(partial(successive, name)) for name in names]

    def body(sheet: Sheet, box: Box) -> None:
        for chart, place in zip(charts, box.rows([1] * len(charts), 8), strict=True):
            chart(sheet, place)

    title = f"Run after run at {captions.station(selection)}"
    subtitle = "Raw above, corrected beneath" if names[1:] else "The raw model"
    key = ["Each run is a line from a dot", "Dashed: the case's threshold"]
    return [_slide(selection, title, subtitle, body, key)]


def errors(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    found = review(selection, progress)
    if found.timing.empty or found.phases.empty:
        raise TrueplumeError("No station both reached the threshold and had a forecast.")
    colours, timing = _colours(selection, found), found.usual_timing
    heading = words.heading(selection.variable, "Mean abs. error")
    chart = plot(partial(plots.phases, found.phases, "mae", heading, colours, selection.look))

    def body(sheet: Sheet, box: Box) -> None:
        height = _ROW * (len(timing) + 1)
        chart(sheet, box.inset(bottom=height + 20))
        _timing(sheet, box.inset(104, box.height - height, 36), timing, colours, selection.units)

    subtitle = wording.help_or_harm(found.phases, selection.on_time.label)
    stations = wording.count(int(timing["stations"].max()), "station")
    key = [
        "Bars: lower is better",
        f"Table: the median of the {stations} that reached the threshold",
        "Times are from those where it was called",
    ]
    return [_slide(selection, "Errors of amount and of timing", subtitle, body, key)]


def verdicts(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    found = review(selection, progress)
    if not found.verdicts["verdict"].count():
        raise TrueplumeError("No complete observed day of this case has a forecast of it.")
    seen, tally = found.happened, found.tally
    wanted = dict.fromkeys(["issued", "raw", selection.on_time.label, "persistence"])
    names = [name for name in wanted if name in tally.index]
    charts = {n: plot(partial(plots.verdicts, found.verdicts, n, selection.look)) for n in names}
    level = f"{STATISTICS[seen.variable.daily]} of {seen.threshold:.4g} {printed(selection.units)}"
    key = ["✓ Hit", "✕ Miss", "! False alarm", "Grey is rightly quiet"]
    if (count := found.verdicts.sizes["area"]) > plots.MOST_AREAS:
        key.append(f"{plots.MOST_AREAS} of {count} areas are drawn, and all are counted")
    body = partial(_side_by_side, charts, tally, _colours(selection, found))
    subtitle = f"Whether an area's highest monitor reached a {level}"
    return [_slide(selection, "Hits, misses and false alarms", subtitle, body, key)]


def _slide(
    selection: Selection, title: str, subtitle: str, body: Body, key: Sequence[str]
) -> Slide:
    slide = Slide.of_case(selection, title, subtitle, body, key)
    older = "Runs a day older than the latest" * (selection.asked.ahead == "1")
    return slide.but(facts=[*slide.facts, captions.method(selection), older])


def _colours(selection: Selection, found: Review) -> dict[str, str]:
    return selection.look.colours(found.runs["method"].values.tolist(), selection.on_time.label)


def _timing(
    sheet: Sheet, box: Box, table: pd.DataFrame, colours: Mapping[str, str], unit: str
) -> None:
    rows = [["Method", *map(str.title, MOMENTS), f"Height ({printed(unit)})", "Called"]]
    for method, row in table.iterrows():
        times = [wording.lateness(row[name]) for name in MOMENTS]
        times[0] = times[0] if row["called"] else "missed"
        called = f"{row['called']:.0f} of {row['stations']:.0f}"
        rows.append([str(method), *times, words.number(row["height"], signed=True), called])
    look = sheet.look
    for position, (line, texts) in enumerate(zip(box.rows([1] * len(rows)), rows, strict=True)):
        sheet.stroke((line.left, line.right), (line.bottom, line.bottom), look.rule, 1.5)
        first, *others = line.columns([1] * len(texts))
        size, ink = (26, look.ink) if position else (21, look.muted)
        sheet.text(
            first.left, line.middle, texts[0], size, colours.get(texts[0], ink), bold=position > 0
        )
        for place, text in zip(others, texts[1:], strict=True):
            sheet.text(place.right, line.middle, text, size, ink, align="right")


def _side_by_side(
    charts: Mapping[str, Chart],
    tally: pd.DataFrame,
    colours: Mapping[str, str],
    sheet: Sheet,
    box: Box,
) -> None:
    """Only the first names the areas."""
    first = next(iter(charts.values()))
    rows = len(first.options["yticks"])
    box = box._replace(height=min(box.height, 120 + 90 * rows))
    places = box.inset(left=first.margin).columns([1] * len(charts), 8)
    for (name, chart), place in zip(charts.items(), places, strict=True):
        counts = (f"{label}: {tally.loc[name, kind]:,}" for kind, label in _COUNTED.items())
        sheet.text(place.left, place.top + 16, name, 28, colours.get(name, ""), bold=True)
        sheet.text(place.left, place.top + 50, " · ".join(counts), 21, room=place.width)
        names = chart.options["yticks"] if chart is first else [(0, "")]
        shown = chart.but(yticks=names, ylim=(0.5 - rows, 0.5))
        shown(sheet, place.inset(-shown.margin, 30))
