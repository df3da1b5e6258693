"""One cycle as the maps show it: raw and corrected, by the hour or by the day."""

import numpy as np
import xarray as xr

from trueplume.engine.pipeline import days, fields, results
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.layout import from_hours, valid_hours
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Statistic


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
