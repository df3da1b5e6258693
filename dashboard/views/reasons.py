"""Why the chosen station's forecast was corrected as it was, and what to be wary of."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.briefing.scene import nearest
from trueplume.dashboard.briefing.stories import station_of
from trueplume.dashboard.plots import reasons, tables
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Text
from trueplume.engine.pipeline import explain, story, wary
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed


class Found(NamedTuple):
    by_lead: xr.Dataset
    chances: pd.DataFrame
    cautions: list[str]


class Reasons(Card):
    """The analogs of a method that has any, and else the steps from raw to corrected."""

    uses = ("cycle", "method", "station", "statistic")

    def __init__(self) -> None:
        self._cautions, self._table = Text("cautions"), Text("table")
        super().__init__("analogs", self._cautions, self._table)

    def title(self, selection: Selection) -> str:
        return "Analogs" if story.has_analogs(selection.run) else "What moved it"

    def load(self, selection: Selection, progress: Progress) -> Found:
        run, cycle, station = selection.run, selection.cycle, station_of(selection)
        if story.has_analogs(run):
            found = story.analogs(run, cycle, station)
        else:
            found = explain.moves(run, cycle, station, progress)
        values = {"forecast", "observed", "raw", "value"} & set(found)
        found = found.assign({name: selection.shown(found[name]) for name in values})
        if "moves" in found:
            found["moves"] = selection.shown(found["moves"]) - selection.shown(0.0)
        cautions = wary.warnings(run, cycle, [station], selection.units).get(station, [])
        by_day = selection.statistic and not story.has_analogs(run)
        if by_day and not run.subject.is_daily:
            found = explain.by_day(found, run.subject.stations.loc[station, "gmt_offset"])
        chances = explain.chances(run, cycle, station) if by_day else pd.DataFrame()
        return Found(found, chances, [caution.text for caution in cautions])

    def draw(self, selection: Selection, data: Found) -> None:
        self._found = data
        self._cautions.say(reasons.cautions(data.cautions))

    def step(self, selection: Selection) -> None:
        (found, chances, _), given_daily = self._found, selection.subject.is_daily
        daily = given_daily or bool(selection.statistic and "distance" not in found)
        found = found.isel(lead=nearest(selection, found["lead"].values, daily))
        time = selection.cycle + found["lead"].item() * HOUR
        told = Markup.escape(_told(selection, found))
        if np.isin(time, chances.index.values.astype(time.dtype)):
            scale = selection.workspace.aqi_scale
            told += reasons.chances(chances.loc[time].to_dict(), scale, selection.look)
        self._table.say(told)
        what = "Mean of the forecast hours of" if daily and not given_daily else "For"
        when = selection.clock.label(time, daily=daily)
        self.head(selection, f"{what} {when}, in {printed(selection.units)}")


def _told(selection: Selection, found: xr.Dataset) -> Markup | str:
    if "distance" in found:
        if not found["distance"].count():
            return "There are none yet: a station needs three past forecasts with observations."
        offset = selection.clock.offset * (not selection.subject.is_daily)
        return tables.analogs(found, found["time"].values + offset)
    if found["value"].isnull():
        return "There is no forecast for this time."
    raw, value = float(found["raw"]), float(found["value"])
    moves = {"Its correction": selection.variable.difference(found["value"], found["raw"]).item()}
    if "moves" in found:
        moves = found["moves"].to_series().dropna().to_dict()
    return reasons.steps(raw, moves, value, selection.run.label, selection.look)
