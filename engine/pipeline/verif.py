"""A run's cases in the NetCDF layout that MET Norway's `verif` opens."""

from collections.abc import Sequence
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble
from trueplume.engine.pipeline import verify
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.pipeline.summaries import Summaries
from trueplume.engine.schema.layout import to_hours
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic, variable_of, with_units
from trueplume.engine.verification import Sample
from trueplume.engine.verification.cases import Cases
from trueplume.engine.workspace import cf

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
STATIONS_AT_A_TIME = 50
_DIMS = ("time", "leadtime", "location")
_LAST_DIM = {"x": "quantile", "cdf": "threshold", "ensemble": "ensemble_member"}


def write_verif(
    cases: Sample,
    run: Run,
    period: Period,
    statistic: Statistic | None,
    path: Path,
    quantiles: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    progress: Progress = silent,
) -> None:
    """`obs` and `fcst`; of a distribution also `x`, `cdf`, `pit` and an ensemble's members."""
    subject, variable = run.beside or run.subject, variable_of(cases.observed)
    # Numbered among all monitors, so that the files of several methods and areas agree.
    series = filter(None, (subject.hourly_observations, subject.daily_observations))
    monitors = np.unique(np.concatenate([each.axes["station"] for each in series]))
    ids = np.intersect1d(cases.observed["station"].values, monitors)
    stations, levels, limits = cases.stations.loc[ids], quantiles or LEVELS, sorted({*thresholds})
    summaries = Summaries(subject.variable, variable.units, sorted({*levels}), limits)
    axes = {
        "time": to_hours(cases.observed["cycle"].values) * 3600.0,
        "leadtime": cases.observed["lead"].values.astype(np.float32),
        "location": np.searchsorted(monitors, ids).astype(np.int32),
    }
    if run.is_probabilistic:
        axes |= {"quantile": np.array(summaries.quantiles, float)}
        axes |= {"threshold": np.array(limits, float)} if limits else {}
    columns = {"lat": stations["lat"], "lon": stations["lon"], "station_id": ids}
    label = variable.label + " (simulated)" * subject.workspace.simulated
    attrs = {"long_name": label, "units": variable.units, "method": run.label}
    frame = xr.Dataset({k: ("location", np.asarray(v)) for k, v in columns.items()}, axes, attrs)
    frame["time"].attrs["units"] = "seconds since 1970-01-01 00:00:00 +00:00"
    with cf.LOCK:
        frame.to_netcdf(path, engine="netcdf4")

    for start in range(0, len(ids), STATIONS_AT_A_TIME):
        some = ids[start : start + STATIONS_AT_A_TIME]
        observed = cases.observed.sel(station=some)
        tables = {"obs": observed, "fcst": cases.forecasts[run.label].sel(station=some)}
        if spread := verify.distribution(cases, run, run.label, period, statistic, some):
            tables |= _of_distribution(spread, observed, summaries)
        _add(path, tables, slice(start, start + len(some)))
        progress((start + len(some)) / len(ids))


def _of_distribution(
    spread: Distribution, observed: xr.DataArray, summaries: Summaries
) -> dict[str, xr.DataArray]:
    found, cases = summaries.of(spread), Cases(spread, observed)
    pit = observed.copy()
    # A rank or a point mass spans a range, in which the PIT is drawn at random.
    low, high = cases.ranks()
    pit.values[cases.counted] = low + (high - low) * np.random.default_rng(0).random(len(low))
    tables = {"x": found["quantiles"], "pit": pit}
    if summaries.above:
        tables["cdf"] = 1 - found["probability_above"]
    if isinstance(spread, Ensemble):
        tables["ensemble"] = with_units(spread.members(), summaries.unit)
    return tables


def _add(path: Path, tables: dict[str, xr.DataArray], places: slice) -> None:
    with cf.LOCK, netCDF4.Dataset(path, "a") as file:
        for name, table in tables.items():
            values = table.transpose("cycle", "lead", "station", ...).values
            if name not in file.variables:
                dims = (*_DIMS, _LAST_DIM[name]) if name in _LAST_DIM else _DIMS
                if dims[-1] not in file.dimensions:
                    file.createDimension(dims[-1], values.shape[-1])
                chunks = (min(len(values), 32), *values.shape[1:])
                file.createVariable(name, "f4", dims, fill_value=np.nan, chunksizes=chunks)
            file[name][:, :, places] = values
