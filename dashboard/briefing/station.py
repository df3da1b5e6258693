"""The slides of the chosen station: its forecast, and how far to trust it."""

from functools import partial

import pandas as pd

from trueplume.dashboard.briefing import captions, stories
from trueplume.dashboard.briefing.charts import Chart
from trueplume.dashboard.briefing.deck import Plotter
from trueplume.dashboard.briefing.sheet import Box, Sheet
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.plots import words
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import story
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

_USES = ("statistic", "cycle", "clock", "station")


def series(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    data = stories.series(selection, progress)
    daily, variable = bool(selection.statistic), selection.variable
    first, last = (selection.clock.label(t, daily=daily) for t in data["time"].values[[0, -1]])
    title = f"{variable.label} at {captions.station(selection)}"
    chart, key = (
        plot(partial(stories.series_plot, selection, data)),
        stories.series_notes(selection, data),
    )
    if selection.workspace.aqi_scale.bottoms(variable):
        key.append("rules: where the daily AQI's categories begin")
    key = [note[0].upper() + note[1:] for note in key[not daily :]]
    return [Slide.of(selection, title, f"{first} to {last}", chart, key, _USES)]


def errors(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    bias, rmse = stories.bias(selection, progress)
    body = partial(_beside, plot(partial(stories.bias_plot, selection, bias)), rmse, selection)
    title = f"Recent errors at {captions.station(selection)}"
    subtitle = f"{selection.variable.label} in the {story.RECENT_DAYS} days before this cycle"
    key = ["Bias is forecast less observed, so above zero is too high"]
    key += ["Persistence repeats the last observed day"] * ("persistence" in rmse)
    return [Slide.of(selection, title, subtitle, body, key, _USES)]


def _beside(chart: Chart, rmse: pd.Series, selection: Selection, sheet: Sheet, box: Box) -> None:
    """The chart, and a bar for each method's error."""
    (left, right), look = box.columns([2.5, 1], 64), sheet.look
    chart(sheet, left)
    sheet.fill(right, look.land, 10)
    inner, unit = right.inset(32, 32, 32, 32), printed(selection.units)
    sheet.text(inner.left, inner.top + 14, "Typical error", 30, bold=True)
    sheet.text(inner.left, inner.top + 50, f"RMSE in {unit}; lower is better", 21, look.muted)
    colours = {"raw": look.raw, selection.run.label: look.corrected}
    for row, (name, value) in zip(inner.inset(top=90).rows([1] * 3), rmse.items(), strict=False):
        colour = colours.get(name, look.muted)
        sheet.text(row.left, row.top + 34, str(name), 26)
        sheet.text(row.left, row.top + 88, words.number(value), 58, colour, bold=True)
        sheet.fill(Box(row.left, row.top + 128, row.width * value / (rmse.max() or 1), 16), colour)
