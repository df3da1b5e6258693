"""One cycle as the maps show it: raw and corrected, by the hour or by the day."""

import numpy as np
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.pipeline import days, fields, results
from trueplume.engine.pipeline.runs import Run, Subject, forecasting_sources
from trueplume.engine.schema.layout import HOUR, from_hours, valid_hours
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Statistic, with_units

WIND = ("wind_speed", "wind_direction")
WIND_CELLS = 110  # along a grid's longer side: plenty for arrows


def at_stations(
    run: Run, cycle: np.datetime64, statistic: Statistic | None, progress: Progress = silent
) -> xr.Dataset:
    """On (station, lead): `raw`, `corrected`, `observed` and its `flag`, `complete`,
    `uncorrected`, and how many of a forecast day's hours were `observed_hours`."""
    subject, once = run.subject, Period(cycle, cycle)
    if not subject.forecasts or cycle not in subject.forecasts.steps:
        nothing = xr.DataArray(np.zeros((0, 0)), {"station": np.zeros(0, str), "lead": []})
        names = ("raw", "corrected", "observed", "flag", "observed_hours")
        return xr.Dataset(dict.fromkeys(names, nothing))
    result = results.load(run, once, progress=progress)
    if statistic:
        raw, corrected = (days.of_run(each, once, statistic) for each in (subject.run("raw"), run))
        corrected = corrected.reindex_like(raw, fill_value={"complete": False})
    else:
        raw, corrected = results.load(subject.run("raw"), once), result
    valid = from_hours(valid_hours(raw))
    observed = subject.observed(Period(valid.min(), valid.max()), raw["station"].values, statistic)
    scene = xr.Dataset(
        {
            "raw": raw["value"],
            "corrected": corrected["value"],
            "observed": paired(observed, raw["value"]),
            "flag": paired(days.flags(subject, observed).astype(np.float32), raw["value"]),
            "observed_hours": corrected.get("observed_hours", xr.zeros_like(raw["value"])),
            "complete": raw.get("complete", raw["value"].notnull()),
            "uncorrected": (result["uncorrected"] | result["value"].isnull()).all("lead"),
        }
    ).isel(cycle=0)
    reached = scene["raw"].notnull().any("station").values
    return scene.isel(lead=reached) if reached.any() else scene


def on_grid(
    run: Run,
    cycle: np.datetime64,
    statistic: Statistic | None,
    progress: Progress = silent,
    **cells: slice,
) -> xr.Dataset:
    """`raw` and `corrected` on (lead, y, x), and for days `complete`."""
    runs, scene = {"raw": run.subject.run("raw"), "corrected": run}, xr.Dataset()
    for position, (name, each) in enumerate(runs.items()):
        step = part(progress, position, len(runs))
        if statistic:
            daily = fields.daily_field(each, cycle, statistic, step, **cells)
            scene[name], scene["complete"] = daily["value"], daily["complete"]
        else:
            scene[name] = fields.field(each, cycle, step, **cells)
    return scene


def wind(subject: Subject, cycle: np.datetime64) -> xr.Dataset | None:
    """`speed` and `direction` on (time, point), with `lat` and `lon`; None if there is none.

    From the latest run up to the cycle, of its own source if that has any: on a grid or else at
    the stations.
    """
    workspace, lately = subject.workspace, Period(cycle - 24 * HOUR, cycle)
    sources = forecasting_sources(workspace, WIND[0])
    for source in sorted(sources, key=lambda name: name != subject.source):
        grids = [workspace.grids(name, source) for name in WIND]
        series = [workspace.forecasts(name, source) for name in WIND]
        mapped = np.intersect1d(grids[0].cycles, grids[1].cycles)
        listed = np.intersect1d(series[0].steps, series[1].steps)
        held = np.union1d(mapped, listed)
        for last in held[lately.holds(held)][-1:]:
            if last in mapped:
                step = -(-max(grids[0].outline(last).shape[-2:]) // WIND_CELLS)
                cells = dict.fromkeys(("y", "x"), slice(step // 2, None, step))
                both = [member_mean(each.read(last, **cells)) for each in grids]
                lat, lon = (both[0][name].values.ravel() for name in ("latitude", "longitude"))
            else:
                both = [member_mean(each.read(Period(last, last)))[:, 0].T for each in series]
                both = list(xr.align(*both))
                lat, lon = workspace.stations(both[0]["station"].values)[["lat", "lon"]].T.values
            speed, direction = xr.align(*both, exclude=("y", "x"))
            if "period" in speed.attrs or speed.shape != direction.shape:
                continue
            tables = {"speed": with_units(speed, "m/s"), "direction": direction}
            return xr.Dataset(
                {n: (("time", "point"), t.values.reshape(len(t), -1)) for n, t in tables.items()},
                {
                    "time": last + speed["lead"].values * HOUR,
                    "lat": ("point", lat),
                    "lon": ("point", lon),
                },
            )
    return None
