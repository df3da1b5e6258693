"""Why a station's forecast was corrected as it was, and whether to trust that."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.pipeline import days, fits, results, story, tasks, wary
from trueplume.engine.pipeline.outlook_runs import chosen
from trueplume.engine.pipeline.runs import Run, Settings
from trueplume.engine.pipeline.summaries import category_chances
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import from_hours, is_daily, valid_hours
from trueplume.engine.schema.period import Moment, Period, stamp
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location


@dataclass(frozen=True)
class Explanation:
    title: str
    moves: pd.DataFrame  # by valid time: `raw`, a column for each cause, and the corrected value
    chances: pd.DataFrame  # by local date, of each AQI category; empty if there are none
    scores: pd.DataFrame  # of the last 30 days, by method
    warnings: list[str]

    def __str__(self) -> str:
        lately = f"The last {story.RECENT_DAYS} days"
        scores = self.scores.to_string(float_format="{:.2f}".format, index_names=False)
        return "\n\n".join(
            [
                "\n".join([self.title, *(f"Warning: {text}" for text in self.warnings)]),
                self.moves.to_string(float_format="{:z.1f}".format),
                *[self.chances.to_string(float_format="{:.0%}".format)] * bool(len(self.chances)),
                f"{lately}:\n{scores}" if len(self.scores) else f"{lately} have no scores here.",
            ]
        )


def explain(
    workspace: Location,
    variable: str,
    station: str,
    cycle: Moment = None,
    method: str | None = None,
    *,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Explanation:
    """Of a cycle, by default the newest. Only `blend` splits its correction into causes."""
    run, at = chosen(Workspace(workspace), variable, cycle, method, settings, source)
    if station not in run.subject.forecasts.axes["station"]:
        raise TrueplumeError(f"There is no forecast of {run.variable.name} at {station!r}.")
    found, unit = moves(run, at, station, progress), run.variable.units
    times = from_hours(valid_hours(found))
    table = pd.DataFrame({"raw": found["raw"].values}, times)
    if "cause" in found.dims:
        causes = pd.DataFrame(found["moves"].values, times, found["cause"].values)
        table = table.join(causes.loc[:, causes.abs().max() > 0])
    table = table.assign(**{run.label: found["value"].values}).dropna(subset="raw")
    cases = story.recent(getattr(run, "on_time", run), at, station, None, unit)
    scores = cases.scores(intervals=False).set_index("method") if cases else pd.DataFrame()
    simulated = ", simulated" * run.subject.workspace.simulated
    return Explanation(
        f"{run.variable.label} [{unit}] at {station}, issued {stamp(at)}{simulated}",
        table.rename_axis("date" if is_daily(found["raw"]) else "UTC"),
        chances(run, at, station),
        scores.filter(["n", "bias", "mae", "rmse"]),
        [each.text for each in wary.warnings(run, at, [station]).get(station, [])],
    )


def moves(run: Run, cycle: np.datetime64, station: str, progress: Progress = silent) -> xr.Dataset:
    """On `lead`: `raw` and `value`, and on (lead, cause) the `moves`, if the method tells them."""
    once = Period(cycle, cycle)
    run.subject.require_forecasts(once)
    both = {"raw": run.subject.run("raw"), "value": run}
    found = xr.Dataset({k: results.values(r, once, [station], progress) for k, r in both.items()})
    found = found.isel(station=0, cycle=0)
    if split := getattr(run.method, "explain", None):
        # With all stations, as the neighbours count.
        task = tasks.task(run, once, days=getattr(run.method, "applying_days", None))
        if station in task.stations.index:
            found["moves"] = split(replace(task, fit=fits.load(run, once, progress)), station)
    return found


def by_day(hourly: xr.Dataset, offset: int) -> xr.Dataset:
    """The mean `moves` of each local date, whose lead is counted as for any daily data."""
    valid = valid_hours(hourly)
    leads = hourly["lead"].values + (valid + offset) // 24 * 24 - valid
    return hourly.assign_coords(lead=leads).dropna("lead", subset=["raw"]).groupby("lead").mean()


def chances(run: Run, cycle: np.datetime64, station: str) -> pd.DataFrame:
    """Of each AQI category, on each of the station's whole days."""
    bottoms = run.subject.workspace.aqi_scale.bottoms(run.variable)
    if not (bottoms and run.is_probabilistic):
        return pd.DataFrame()
    spread = days.distribution(run, Period(cycle, cycle), run.variable.daily, [station])
    assert spread is not None
    found = category_chances(spread, bottoms).isel(station=0, cycle=0)
    dates = pd.DatetimeIndex(from_hours(valid_hours(found)), name="date")
    return pd.DataFrame(found.values, dates, [*bottoms]).dropna()
