"""A calibration applied to a grid itself, which needs no spreading from the stations."""

from collections.abc import Mapping
from functools import partial
from math import prod

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.distributions import Distribution, member_mean, with_fallback
from trueplume.engine.methods import Task
from trueplume.engine.methods.calibration import Calibration
from trueplume.engine.pipeline import fits, on_demand
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.layout import ANALYSIS, DAY
from trueplume.engine.schema.period import DAWN, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.spatial.zones import standard_offsets
from trueplume.engine.workspace.grids import Grids, same_cells

VALUES_AT_A_TIME = 60_000_000  # of a band of rows through all its past cycles


def distribution(
    run: Run, cycle: np.datetime64, progress: Progress = silent, **part_of: slice
) -> Distribution | None:
    """On (lead, y, x), or slices of them. None where the fit holds only at stations."""
    if not isinstance(run.method, Calibration):
        return None
    grids = _grids(run, run.subject.source)
    if not all(cycle in each.cycles for each in grids.values()):
        return None
    own, *lent = (each.outline(cycle) for each in grids.values())
    if not all(same_cells(own, other) for other in lent):
        return None
    cells = {dim: cut for dim, cut in part_of.items() if dim != "lead"}
    fit = _against_analysis(run, run.method, cycle, progress, cells)
    if fit is None and cycle in run.subject.forecasts.steps:
        fit = fits.load(run, Period(cycle, cycle), progress)
    if fit is None or "station" in fit.dims:
        return None
    forecasts = _read(grids, cycle, **part_of)
    fitted = run.method.predict(fit, forecasts)
    return with_fallback(fitted, forecasts[run.subject.variable.name])


def _against_analysis(
    run: Run,
    method: Calibration,
    cycle: np.datetime64,
    progress: Progress,
    cells: Mapping[str, slice],
) -> xr.Dataset | None:
    """A fit for each cell, by a method that fits each station alone."""
    subject = run.subject
    outline = subject.grids.outline(cycle)
    analysis = subject.workspace.grids(subject.variable.name, ANALYSIS)
    if not method.trains_on_reforecasts or method.loaded or not analysis:
        return None
    sources = {"own": _grids(run, subject.source), "analysis": {subject.variable.name: analysis}}
    sources |= (
        {"reforecast": _grids(run, subject.reforecast_source)} if subject.reforecast_source else {}
    )
    past = Period(DAWN if method.history_days is None else cycle - method.history_days * DAY, cycle)
    known = Period(past.start, cycle + 2 * DAY)  # the method finds what its cut-off knew
    cycles = {
        name: _cycles(grids, outline, known if name == "analysis" else past)
        for name, grids in sources.items()
    }
    if not len(cycles["analysis"]):
        return None

    key = (run.stored.folder, cycle, repr(cells), subject.workspace.revision)
    with on_demand.turn(key):
        if held := on_demand.recall(key):
            return held[0]
        rows = range(outline.sizes["y"])[cells.get("y", slice(None))]
        size = prod(outline.shape) // outline.sizes["y"] * sum(map(len, cycles.values()))
        starts, bands = range(0, len(rows), max(VALUES_AT_A_TIME // size, 1)), []
        for position, start in enumerate(starts):
            some = rows[start : start + starts.step]
            band = {**cells, "y": slice(some.start, some.stop, some.step)}
            read = partial(_as_stations, sources, cycles, band)
            place = outline.isel(band)
            fit = method.fit(_task(read, place, cycles), part(progress, position, len(starts)))
            bands.append(
                fit.drop_vars("station")
                .coarsen(station=place.sizes["x"])
                .construct(station=("y", "x"))
            )
        fit = xr.concat(bands, "y")
        on_demand.keep(key, [fit])
    return fit


def _task(read: partial, place: xr.DataArray, cycles: Mapping[str, np.ndarray]) -> Task:
    lat, lon = (np.nan_to_num(place[name].values.ravel()) for name in ("latitude", "longitude"))
    stations = pd.DataFrame({"lat": lat, "lon": lon, "gmt_offset": standard_offsets(lat, lon)})
    (analysed,) = read("analysis").isel(lead=0, drop=True).rename(cycle="time").values()
    reforecasts = read("reforecast") if len(cycles.get("reforecast", ())) else None
    first = len(cycles["own"]) - 1
    return Task(read("own"), member_mean(analysed), stations, first, reforecasts=reforecasts)


def _as_stations(
    sources: Mapping[str, Mapping[str, Grids]],
    cycles: Mapping[str, np.ndarray],
    band: Mapping[str, slice],
    name: str,
) -> xr.Dataset:
    runs = [
        _read(sources[name], cycle, **band).drop_vars(
            ["y", "x", "latitude", "longitude"], errors="ignore"
        )
        for cycle in cycles[name]
    ]
    flat = xr.concat(runs, "cycle", "all", join="outer").stack(
        station=("y", "x"), create_index=False
    )
    numbered = flat.assign_coords(station=np.arange(flat.sizes["station"]))
    return numbered.transpose("station", "cycle", "lead", ...)


def _grids(run: Run, source: str) -> dict[str, Grids]:
    """Of the variable and its predictors."""
    subject = run.subject
    names = run.inputs if subject.forecasts else [subject.variable.name]
    owners = {name: name.rpartition(".") for name in names}
    return {
        name: subject.workspace.grids(variable, owner or source)
        for name, (owner, _, variable) in owners.items()
    }


def _cycles(grids: Mapping[str, Grids], outline: xr.DataArray, period: Period) -> np.ndarray:
    """Those for which all of them lie on this grid."""
    first, *others = grids.values()
    cycles = first.cycles[period.holds(first.cycles)]
    for other in others:
        cycles = np.intersect1d(cycles, other.cycles)
    return cycles[[same_cells(first.outline(cycle), outline) for cycle in cycles]]


def _read(grids: Mapping[str, Grids], cycle: np.datetime64, **part_of: slice) -> xr.Dataset:
    (name, first), *others = grids.items()
    raw = first.read(cycle, **part_of)
    cells = {dim: cut for dim, cut in part_of.items() if dim != "lead"}
    predictors = {key: member_mean(each.read(cycle, **cells)) for key, each in others}
    return xr.Dataset({name: raw} | {k: p.reindex(lead=raw["lead"]) for k, p in predictors.items()})
