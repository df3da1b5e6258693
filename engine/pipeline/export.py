"""Results and observations out of a workspace, as CSV or CF NetCDF, or for other verifiers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.aqi.daily import STATISTICS, counted
from trueplume.engine.pipeline import days, fields, met, results, surfaces, verif, verify, writers
from trueplume.engine.pipeline.correct import provenance
from trueplume.engine.pipeline.runs import Run, Settings, Subject
from trueplume.engine.pipeline.summaries import Summaries
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import ANALYSIS
from trueplume.engine.schema.period import ALWAYS, Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.schema.variables import Statistic, Variable, with_units
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location
from trueplume.engine.workspace.grids import same_cells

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
    above: Sequence[float] = (),
    below: Sequence[float] = (),
    categories: bool = False,
    members: bool = False,
    daily: bool = False,
    statistic: str | None = None,
    stations: bool = False,
    for_verif: bool = False,
    start: Moment = None,
    end: Moment = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Write a method's latest run, or `observed`, to a `.csv`, `.csv.gz` or `.nc` file.

    NetCDF holds the grids where there are any, unless `stations` is set. `above` and `below` add
    the probability of passing each threshold, and `categories` that of each day's AQI categories.
    `members` writes them in place of their mean.
    A `.stat` file holds MET's partial sums, and `for_verif` lays a `.nc` out for `verif`.
    """
    path, period = Path(out), Period.of(start, end)
    subject = Subject.of(Workspace(workspace), variable, source)
    as_netcdf = writers.is_netcdf(path, subject.workspace, (".stat",))
    if for_verif and not as_netcdf:
        raise TrueplumeError("A file for verif is NetCDF. End --out in .nc.")
    chosen = days.statistic_of(subject, statistic) if daily or statistic or categories else None
    unit = spelling(units or subject.variable.units)
    bottoms = subject.workspace.aqi_scale.bottoms(subject.variable) if categories else {}
    if categories and not (bottoms and chosen == subject.variable.daily):
        raise TrueplumeError("Only a pollutant's usual daily value has AQI categories.")
    summaries = Summaries(subject.variable, unit, quantiles, above, below, bottoms)
    form = _Form(subject, chosen, summaries, members)
    if members and (form.summaries or chosen):
        raise TrueplumeError(
            "Members are exported by the hour, with no quantiles or probabilities."
        )

    run, attrs = None, {"method": "observed"}
    if method.strip().lower() != "observed":
        (run,) = subject.latest_runs([method], settings)
        period, attrs = run.period if period == ALWAYS else period, provenance(run)
    if for_verif or path.suffix.lower() == ".stat":
        with writers.staged(path) as staged:
            form.cases(run, period, staged, progress)
        return path
    if run and run.beside:  # a rival, on its own stations, cycles and grids
        subject, form = run.subject, replace(form, subject=run.subject)
    attrs |= {"daily_statistic": STATISTICS[chosen]} if chosen else {}
    attrs |= {"data": "simulated"} if subject.workspace.simulated else {}
    attrs |= {"cutoff_hours": str(run.method.cutoff)} if run and run.method.cutoff else {}

    cycles = subject.grids.cycles[period.holds(subject.grids.cycles)]
    with writers.staged(path) as staged:
        if run and as_netcdf and len(cycles) and not stations:
            writers.write_grids(form.grids(run, cycles, progress), staged, attrs)
        else:
            data = form.stations(run, period, progress) if run else form.observations(period)
            if as_netcdf:
                writers.write_stations(data, subject.stations, staged, attrs)
            else:
                writers.write_csv(data, subject.workspace.aqi_scale, staged, attrs)
    progress(1)
    return path


def require_linear(variable: Variable) -> None:
    if variable.circular:
        raise TrueplumeError("MET and verif would take 359° and 1° to be 358° apart.")


@dataclass(frozen=True)
class _Form:
    """What an export holds: the value, and beside it `aqi` and the summaries if asked for."""

    subject: Subject
    statistic: Statistic | None
    summaries: Summaries
    members: bool

    def observations(self, period: Period) -> xr.Dataset:
        subject, ids = self.subject, self.subject.stations.index.to_numpy(str)
        if self.summaries or self.members:
            raise TrueplumeError("Observations have no quantiles, probabilities or members.")
        usual = None if subject.hourly_observations else subject.variable.daily
        data = self._table(lambda statistic: subject.observed(period, ids, statistic or usual))
        if not data[subject.variable.name].count():
            raise TrueplumeError(f"There are no observations of {subject.variable.name} to export.")
        flags = days.flags(subject, data[subject.variable.name])
        return data.assign(flag=flags) if flags.any() else data

    def cases(self, run: Run | None, period: Period, path: Path, progress: Progress) -> None:
        """Write the run beside the observations: as MET's sums, or else for `verif`."""
        asked, statistic, is_stat = self.summaries, self.statistic, path.suffix.lower() == ".stat"
        if run is None:
            raise TrueplumeError("This file pairs a forecast with the observations. Name a method.")
        require_linear(run.variable)
        if is_stat and (asked.quantiles or asked.below or self.members):
            raise TrueplumeError("Partial sums take only --above, for the thresholds of CTC lines.")
        if not is_stat and (asked or self.members):
            run.require_distribution()
        first, second = part(progress, 0, 2), part(progress, 1, 2)
        cases = verify.sample(
            [run], period, statistic, units=asked.unit, references=(), progress=first
        )
        usual = run.variable.in_units(asked.unit).thresholds
        levels = sorted({*asked.above, *asked.below} or usual)
        if is_stat:
            met.write_stat(
                cases, statistic, levels, path, simulated=self.subject.workspace.simulated
            )
        else:
            verif.write_verif(cases, run, period, statistic, path, asked.quantiles, levels, second)
        progress(1)

    def stations(self, run: Run, period: Period, progress: Progress) -> xr.Dataset:
        days_of = cache(lambda how: days.of_run(run, period, how, progress=part(progress, 0, 2)))

        def get(statistic: Statistic | None) -> xr.DataArray:
            if statistic:
                return counted(days_of(statistic))
            return results.values(run, period, progress=part(progress, 0, 2))

        self.subject.require_forecasts(period)
        data = self._table(get)
        if self.statistic:
            seen = days_of(self.statistic).get("observed_hours", xr.DataArray(0))
            seen = seen.where(data[run.variable.name].notnull(), 0).astype(np.int8)
            data = data.assign(observed_hours=seen) if seen.any() else data
        elif not self.members:
            result = results.load(run, period)
            data = data.assign({name: result[name] for name in writers.MARKS if name in result})
        if not (self.summaries or self.members):
            return data
        run.require_distribution()
        ids, found = data["station"].values, []
        for start in range(0, len(ids), STATIONS_AT_A_TIME):
            some = ids[start : start + STATIONS_AT_A_TIME]
            spread = days.distribution(run, period, self.statistic, some)
            assert spread is not None
            found.append(
                self._whole(spread.members()) if self.members else self.summaries.of(spread)
            )
            progress((1 + start / len(ids)) / 2)
        joined = xr.concat(found, "station", join="outer").transpose(
            "station", "cycle", "lead", ...
        )
        return joined if self.members else data.merge(joined, join="left")

    def grids(self, run: Run, cycles: np.ndarray, progress: Progress) -> Iterator[xr.Dataset]:
        if run.method.name != "raw" and not self.subject.workspace.grids(
            run.variable.name, ANALYSIS
        ):
            self.subject.require_forecasts()
        outlines = [self.subject.grids.outline(cycle) for cycle in cycles]
        if not all(same_cells(each, outlines[0]) for each in outlines):
            raise TrueplumeError("These cycles lie on different grids. Narrow --from and --to.")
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
        outline = self.subject.grids.outline(cycle)
        if self.members:
            each = (surfaces.members(run, cycle, lead) for lead in outline["lead"].values)
            data = self._whole(xr.concat(list(each), "lead"))
        else:
            get = cache(lambda statistic: fields.values(run, cycle, statistic, progress))
            data = self._table(get)
        if self.summaries:
            centre = get(self.statistic)
            spreads = (
                surfaces.distribution(run, cycle, lead, self.statistic, centre=centre)
                for lead in centre["lead"].values
            )
            found = xr.concat([self.summaries.of(spread) for spread in spreads], "lead")
            data = data.merge(found.transpose(..., "lead", "y", "x"), compat="override")
        return data.assign_attrs({k: outline.attrs[k] for k in outline.attrs.keys() & {"crs_wkt"}})

    def _table(self, get: Getter) -> xr.Dataset:
        subject, once = self.subject, cache(get)
        data = with_units(once(self.statistic), self.summaries.unit).to_dataset()
        if self.statistic:
            scale = subject.workspace.aqi_scale
            index = days.index(scale, subject.variable, once, subject.is_daily)
            if index is not None:
                data["aqi"] = index.reindex_like(data)
        return data

    def _whole(self, members: xr.DataArray) -> xr.Dataset:
        return with_units(members, self.summaries.unit).to_dataset()
