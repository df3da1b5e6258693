"""The chosen station's charts, for the page and for slides."""

import holoviews as hv
import pandas as pd
import xarray as xr

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.plots.timeline import timeline
from trueplume.dashboard.selection import Selection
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


def series(selection: Selection, progress: Progress) -> xr.Dataset:
    request = (selection.run, selection.cycle, station_of(selection), selection.statistic)
    data = story.timeline(*request, progress, members=selection.asked.fan == "members")
    if not data["raw"].count():
        raise TrueplumeError("This station has no forecast near this cycle. Choose another.")
    return data.assign({name: selection.shown(data[name]) for name in story.VALUES & set(data)})


def series_plot(selection: Selection, data: xr.Dataset) -> hv.Overlay:
    variable = selection.variable
    thresholds = dict(list(selection.workspace.aqi_scale.bottoms(variable).items())[1:])
    return timeline(data, variable, selection.cycle, selection.clock, thresholds, selection.look)


def series_notes(selection: Selection, data: xr.Dataset) -> list[str]:
    clock, statistic = selection.clock, selection.statistic
    notes = [f"Daily {STATISTICS[statistic]}; hollow is a part day" if statistic else clock.name]
    if "fan" in data:
        parts = "analogs" if story.has_analogs(selection.run) else "members"
        made_of, ends = f"{selection.run.member_count} {parts}", "extremes"
        if data.attrs["fitted"]:
            made_of, ends = "the fitted distribution", "1–99%"
        elif statistic and not selection.subject.is_daily:
            made_of = "each member's day"
        median = "as a bar" if data.attrs["sparse"] else "dotted"
        notes.append(f"fan of {made_of}: median {median}, 25–75%, 10–90%, {ends}")
    return [*notes, "upright: issue time", *["arrows: wind"] * ("wind_direction" in data)]


def bias(selection: Selection, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
    """Each method's by hour or by date, and its RMSE."""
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


def bias_plot(selection: Selection, table: pd.DataFrame) -> hv.Overlay:
    look, ylabel = selection.look, words.heading(selection.variable, "Bias")
    table = table.assign(Raw=table["raw"], Corrected=table[selection.as_issued.run.label])
    axis = scores.HOURS if table.index.name == "hour" else scores.DATES
    colours = {"Raw": look.raw, "Corrected": look.corrected}
    return scores.lines(table, colours, look, level=0, ylabel=ylabel, **axis)
