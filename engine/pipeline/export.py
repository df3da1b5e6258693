"""Results and observations out of a workspace, as CSV or CF NetCDF."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr

from trueplume.engine.aqi.daily import STATISTICS, counted
from trueplume.engine.distributions import Ensemble
from trueplume.engine.pipeline import days, fields, results, writers
from trueplume.engine.pipeline.correct import provenance
from trueplume.engine.pipeline.runs import Run, Settings, Subject, share_out
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import ALWAYS, Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.schema.variables import Statistic, with_units
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location

STATIONS_AT_A_TIME = 50  # for quantiles, whose members are ten times the values
Getter = Callable[[Statistic | None], xr.DataArray]


def export(
    workspace: Location,
    variable: str,
    method: str,
    out: Location,
    *,
    units: str | None = None,
    quantiles: Sequence[float] = (),
    daily: bool = False,
    statistic: str | None = None,
    stations: bool = False,
    start: Moment = None,
    end: Moment = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Write a method's latest run, or `observed`, to a `.csv`, `.csv.gz` or `.nc` file.

    NetCDF holds the grids where there are any, unless `stations` is set.
    """
    path, period = Path(out), Period.of(start, end)
    as_netcdf = path.suffix.lower() == ".nc"
    if not (as_netcdf or path.name.lower().endswith((".csv", ".csv.gz"))):
        raise TrueplumeError(f"Cannot tell the format of {path.name}. End it in .csv or .nc.")
    if not all(0 <= level <= 1 for level in quantiles):
        raise TrueplumeError("Quantiles lie from 0 to 1, as in --quantiles 0.1,0.9.")
    subject = Subject.of(Workspace(workspace), variable, source)
    if subject.workspace.owns(path):
        raise TrueplumeError(f"The workspace keeps its own data at {path}. Choose another --out.")
    chosen = days.statistic_of(subject, statistic) if daily or statistic else None
    unit = spelling(units or subject.variable.units)
    form = _Form(subject, chosen, unit, list(dict.fromkeys(quantiles)))
    subject.variable.in_units(unit)  # refuse a wrong unit before the work

    run, attrs = None, {"method": "observed"}
    if method.strip().lower() != "observed":
        ((name, own),) = share_out([method], settings).items()
        run = subject.latest_run(name, own)
        period, attrs = run.period if period == ALWAYS else period, provenance(run)
    attrs |= {"daily_statistic": STATISTICS[chosen]} if chosen else {}
    attrs |= {"data": "simulated"} if subject.workspace.simulated else {}
    attrs |= {"cutoff_hours": str(run.method.cutoff)} if run and run.method.cutoff else {}

    cycles = subject.grids.cycles[period.holds(subject.grids.cycles)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        staged = Path(folder, path.name)
        if run and as_netcdf and len(cycles) and not stations:
            writers.write_grids(form.grids(run, cycles, progress), staged, attrs)
        else:
            data = form.stations(run, period, progress) if run else form.observations(period)
            if as_netcdf:
                writers.write_stations(data, subject.stations, staged, attrs)
            else:
                writers.write_csv(data, subject.workspace.aqi_scale, staged, attrs)
        staged.replace(path)
    progress(1)
    return path


@dataclass(frozen=True)
class _Form:
    """What an export holds: the value, and beside it `aqi` and `quantiles` if asked for."""

    subject: Subject
    statistic: Statistic | None
    unit: str
    levels: list[float]

    def observations(self, period: Period) -> xr.Dataset:
        subject, ids = self.subject, self.subject.stations.index.to_numpy(str)
        if self.levels:
            raise TrueplumeError("Observations have no quantiles.")
        usual = None if subject.hourly_observations else subject.variable.daily
        data = self._table(lambda statistic: subject.observed(period, ids, statistic or usual))
        if not data[subject.variable.name].count():
            raise TrueplumeError(f"There are no observations of {subject.variable.name} to export.")
        return data

    def stations(self, run: Run, period: Period, progress: Progress) -> xr.Dataset:
        def get(statistic: Statistic | None) -> xr.DataArray:
            if statistic:
                return counted(days.of_run(run, period, statistic, progress=part(progress, 0, 2)))
            return results.values(run, period, progress=part(progress, 0, 2))

        self.subject.require_forecasts(period)
        data = self._table(get)
        if not self.statistic:
            data["uncorrected"] = results.load(run, period)["uncorrected"]
        if self.levels:
            ids, found = data["station"].values, []
            step = len(ids) if run.method.pools else STATIONS_AT_A_TIME  # to fit only once
            for start in range(0, len(ids), step):
                found.append(self._quantiles(run, period, ids[start : start + step]))
                progress((1 + start / len(ids)) / 2)
            data["quantiles"] = xr.concat(found, "station", join="outer")
        return data

    def grids(self, run: Run, cycles: np.ndarray, progress: Progress) -> Iterator[xr.Dataset]:
        is_raw = run.method.name == "raw"
        if not is_raw:
            self.subject.require_forecasts()
        outlines = [self.subject.grids.outline(cycle) for cycle in cycles]
        if not all(np.array_equal(each["latitude"], outlines[0]["latitude"]) for each in outlines):
            raise TrueplumeError("These cycles lie on different grids. Narrow --from and --to.")
        if self.levels and not (is_raw and self.subject.is_ensemble and not self.statistic):
            raise TrueplumeError(f"{run.label} has no such quantiles on the grid. Add --stations.")
        frames: Iterable[xr.Dataset] = (
            self._frame(run, cycle, part(progress, i, len(cycles)))
            for i, cycle in enumerate(cycles)
        )
        if self.statistic:  # days are small, and their leads show only once they are made
            frames = list(frames)
        shapes = frames if self.statistic else outlines
        leads = np.unique(np.concatenate([each["lead"].values for each in shapes]))
        for frame in frames:
            yield frame.reindex(lead=leads, copy=False)

    def _frame(self, run: Run, cycle: np.datetime64, progress: Progress) -> xr.Dataset:
        def get(statistic: Statistic | None) -> xr.DataArray:
            if statistic:
                return counted(fields.daily_field(run, cycle, statistic, progress))
            return fields.field(run, cycle, progress)

        data = self._table(get)
        if self.levels:
            members = with_units(self.subject.grids.read(cycle), self.unit)
            data["quantiles"] = Ensemble(members).quantile(self.levels).transpose("quantile", ...)
        stored = self.subject.grids.outline(cycle).attrs
        return data.assign_attrs({key: stored[key] for key in stored.keys() & {"crs_wkt"}})

    def _table(self, get: Getter) -> xr.Dataset:
        subject, once = self.subject, cache(get)
        data = with_units(once(self.statistic), self.unit).to_dataset()
        if self.statistic:
            scale = subject.workspace.aqi_scale
            index = days.index(scale, subject.variable, once, subject.is_daily)
            if index is not None:
                data["aqi"] = index.reindex_like(data)
        return data

    def _quantiles(self, run: Run, period: Period, ids: np.ndarray) -> xr.DataArray:
        cycles = days.with_fill(period) if self.statistic else period
        spread = results.distribution(run, cycles, ids)
        if spread is None:
            raise TrueplumeError(f"{run.label} gives one value, so it has no quantiles.")
        if self.statistic:
            spread = Ensemble(counted(days.of_hours(run, spread.members(), period, self.statistic)))
        return with_units(spread.quantile(self.levels), self.unit)
