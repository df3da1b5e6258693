"""The chosen station: its time series and its recent bias."""

import pandas as pd
import xarray as xr

from trueplume.dashboard.briefing import captions, stories
from trueplume.dashboard.plots import words
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Chart
from trueplume.engine.pipeline import story
from trueplume.engine.schema.progress import Progress

LONGEST_ID = 12


def station_name(selection: Selection) -> str:
    """With its id, unless that would push the rest of a title out of its card."""
    is_short = len(selection.station or "") <= LONGEST_ID
    return (captions.station_and_id if is_short else captions.station)(selection) or "Station"


class Series(Card):
    uses = ("cycle", "method", "station", "statistic", "clock", "fan")

    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("series", self._chart.view)

    def title(self, selection: Selection) -> str:
        return station_name(selection)

    def load(self, selection: Selection, progress: Progress) -> xr.Dataset:
        return stories.series(selection, progress)

    def draw(self, selection: Selection, data: xr.Dataset) -> None:
        form = (selection.variable, selection.look, tuple(data))
        self._chart.show(stories.series_plot(selection, data), form)
        self.head(selection, " · ".join(stories.series_notes(selection, data)))


class Bias(Card):
    uses = ("cycle", "method", "station", "statistic")

    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("bias", self._chart.view)

    def title(self, selection: Selection) -> str:
        return f"Bias over the last {story.RECENT_DAYS} days"

    def load(self, selection: Selection, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
        return stories.bias(selection, progress)

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, pd.Series]) -> None:
        bias, rmse = data
        form = (selection.variable, selection.look, bias.index.name)
        self._chart.show(stories.bias_plot(selection, bias), form)
        errors = " · ".join(f"{name} {words.number(value)}" for name, value in rmse.items())
        self.head(selection, f"RMSE: {errors}")
