"""The chosen station: its time series and its recent bias."""

import pandas as pd
import xarray as xr

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.plots.palette import categories
from trueplume.dashboard.plots.timeline import timeline
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Chart
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import story
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress


def station_of(selection: Selection) -> str:
    if selection.station is None:
        raise TrueplumeError(
            "There is no forecast at a station. Ingest a table of stations that lie on the grid."
        )
    return selection.station


def station_name(selection: Selection) -> str:
    if selection.station is None:
        return "Station"
    name = selection.subject.stations.loc[selection.station, "name"]
    return name if name == selection.station else f"{name} ({selection.station})"


class Series(Card):
    uses = ("cycle", "method", "station", "statistic", "clock", "fan")

    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("series", self._chart.view)

    def title(self, selection: Selection) -> str:
        return station_name(selection)

    def load(self, selection: Selection, progress: Progress) -> xr.Dataset:
        request = (selection.run, selection.cycle, station_of(selection), selection.statistic)
        data = story.timeline(*request, progress, members=selection.asked.fan == "members")
        if not data["raw"].count():
            raise TrueplumeError("This station has no forecast near this cycle. Choose another.")
        return data.assign({name: selection.shown(data[name]) for name in story.VALUES & set(data)})

    def draw(self, selection: Selection, data: xr.Dataset) -> None:
        variable, clock, statistic = selection.variable, selection.clock, selection.statistic
        bottoms = categories(variable, selection.workspace.aqi_scale)
        thresholds = dict(list(bottoms.items())[1:])
        plot = timeline(data, variable, selection.cycle, clock, thresholds, selection.look)
        self._chart.show(plot, (variable, selection.look, tuple(data)))
        notes = [
            f"Daily {STATISTICS[statistic]}; hollow is a part day" if statistic else clock.name
        ]
        if "fan" in data:
            parts = "analogs" if story.has_analogs(selection.run) else "members"
            made_of, ends = f"{selection.run.member_count} {parts}", "extremes"
            if data.attrs["fitted"]:
                made_of, ends = "the fitted distribution", "1–99%"
            elif statistic and not selection.subject.is_daily:
                made_of = "each member's day"
            notes.append(f"fan of {made_of}: median dotted, 25–75%, 10–90%, {ends}")
        notes += ["upright: issue time", *["arrows: wind"] * ("wind_direction" in data)]
        self.head(selection, " · ".join(notes))


class Bias(Card):
    uses = ("cycle", "method", "station", "statistic")

    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("bias", self._chart.view)

    def title(self, selection: Selection) -> str:
        return f"Bias over the last {story.RECENT_DAYS} days"

    def load(self, selection: Selection, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
        run = selection.as_issued.run  # it looks back at cycles that were corrected on time
        request = (run, selection.cycle, station_of(selection), selection.statistic)
        cases = story.recent(*request, selection.units, progress)
        if cases is None:
            raise TrueplumeError(
                "No forecast at this station has been paired with an observation lately. "
                "Choose another, or ingest observations."
            )
        table = None if selection.statistic else cases.scores(["hour"], intervals=False)
        if table is None or table["hour"].nunique() < 2:
            table = cases.scores(["date"], intervals=False).astype({"date": "datetime64[s]"})
        (by,) = {"hour", "date"} & set(table)
        overall = cases.scores(intervals=False).set_index("method")["rmse"]
        return table.pivot(index=by, columns="method", values="bias"), overall

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, pd.Series]) -> None:
        (bias, rmse), look = data, selection.look
        bias = bias.assign(Raw=bias["raw"], Corrected=bias[selection.as_issued.run.label])
        hourly = bias.index.name == "hour"
        axis = scores.HOURS if hourly else scores.DATES
        colours = {"Raw": look.raw, "Corrected": look.corrected}
        ylabel = words.heading(selection.variable, "Bias")
        plot = scores.lines(bias, colours, look, level=0, ylabel=ylabel, **axis)
        self._chart.show(plot, (ylabel, look, hourly))
        errors = " · ".join(f"{name} {words.number(value)}" for name, value in rmse.items())
        self.head(selection, f"RMSE: {errors}")
