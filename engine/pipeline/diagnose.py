"""When a correction can be trusted: diagnostics of every station, or of one in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.diagnostics import dataset, network
from trueplume.engine.diagnostics.record import Record, latest
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.distributions import member_mean
from trueplume.engine.pipeline import days, verify, writers
from trueplume.engine.pipeline.correct import provenance
from trueplume.engine.pipeline.runs import Run, Settings, Subject, share_out
from trueplume.engine.pipeline.stations import some_of
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, is_daily, valid_hours
from trueplume.engine.schema.period import ALWAYS, Moment, Period, stamp
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import CATALOGUE, Statistic, variable_of
from trueplume.engine.workspace import Workspace, cf
from trueplume.engine.workspace.folder import Location
from trueplume.engine.workspace.series import Series


@dataclass(frozen=True)
class Diagnosis:
    stations: pd.DataFrame  # a row for each
    links: pd.DataFrame  # how their measures go with what the correction achieves
    station: xr.Dataset | None  # all of the diagnostics, if there is only one station
    attrs: dict[str, str]


def diagnose(
    workspace: Location,
    variable: str,
    method: str,
    *,
    station: str | None = None,
    start: Moment = None,
    end: Moment = None,
    split: Moment = None,
    leads: Sequence[int] = (),
    daily: bool = False,
    statistic: str | None = None,
    units: str | None = None,
    out: Location | None = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Diagnose a method's latest run, by default over the cycles that it was run for.

    With `split`, only the cycles before it are diagnosed, and the rest give each station's
    `later_gain` and `later_ioa`. `out` is a `.csv` for the stations, or a `.nc` for one station.
    """
    subject = Subject.of(Workspace(workspace), variable, source)
    ((name, own),) = share_out([method], settings).items()
    run, period = subject.latest_run(name, own), Period.of(start, end)
    period = run.period if period == ALWAYS else period
    subject.require_forecasts(period)
    ids = _ids(subject, station)
    as_netcdf = out is not None and writers.is_netcdf(Path(out), subject.workspace)
    if as_netcdf and len(ids) > 1:
        raise TrueplumeError("NetCDF holds one station's diagnostics. Choose a --station.")
    chosen = days.statistic_of(subject, statistic) if daily or statistic else None

    def gather(cycles: Period, step: int) -> Record:
        return record(run, cycles, chosen, ids, units, part(progress, step, 3), leads)

    earlier, later = (period, None) if split is None else _split(subject, period, split)
    found = gather(earlier, 0)
    table = network.table(found, part(progress, 1, 3))
    if later:
        gains = network.gains(gather(later, 2))
        table = table.assign(later_gain=gains["gain"], later_ioa=gains["ioa_corrected"])
    attrs = provenance(run) | {"variable": subject.variable.name}
    attrs |= {"value_units": found.observed.attrs["units"]}
    attrs |= {"daily_statistic": STATISTICS[chosen]} if chosen else {}
    attrs |= {"data": "simulated"} if subject.workspace.simulated else {}
    whole = _in_full(subject, found, table, attrs) if len(ids) == 1 else None
    diagnosis = Diagnosis(table, network.links(table), whole, attrs)
    if out is not None:
        _write(diagnosis, Path(out), as_netcdf)
    progress(1)
    return diagnosis


def record(
    run: Run,
    period: Period,
    statistic: Statistic | None,
    ids: Sequence[str] | np.ndarray,
    units: str | None,
    progress: Progress = silent,
    leads: Sequence[int] = (),
) -> Record:
    subject = run.subject
    if subject.variable.circular:
        raise TrueplumeError(
            f"{subject.variable.label} goes round in a circle, so it has no peaks to match. "
            "Diagnose another variable, and choose this one as its predictor."
        )
    cases = verify.sample(
        [subject.run("raw"), run],
        period,
        statistic,
        ids=ids,
        leads=leads,
        units=units,
        references=(),
        progress=progress,
    )
    return Record.of(cases, run.label)


def predictors(subject: Subject) -> dict[str, Series]:
    """The source's other forecasts, weather first, and what is only observed."""
    workspace = subject.workspace
    forecast = {name for each in workspace.sources() for name in workspace.forecast_variables(each)}
    found = {
        name: workspace.forecasts(name, subject.source)
        if name in forecast
        else workspace.observations(name) or workspace.observations(name, daily=True)
        for name in workspace.variables()
        if name != subject.variable.name
    }
    weather = [name for name, each in CATALOGUE.items() if not each.is_concentration]
    return {name: found[name] for name in (*weather, *found) if found.get(name)}


def predictor(series: Series, site: Site) -> xr.DataArray:
    """At the site's times: the latest forecast, or the day's mean of those. NaN if it has none."""
    times, place = site.series.index.to_numpy(), site.record.stations
    lead = series.axes["lead"][-1] if "lead" in series.axes else 0
    span = Period(times[0] - 2 * DAY - lead * HOUR, times[-1] + 2 * DAY)
    values = series.read(span, station=place.index.to_numpy(str))
    if "lead" in values.dims:
        values = latest(member_mean(values), from_hours(np.unique(valid_hours(values))))
    line = values.isel(station=0, drop=True)
    if site.record.is_daily and not is_daily(line):
        line = _daily_means(line, int(place["gmt_offset"].iloc[0]))
    elif is_daily(line) and not site.record.is_daily:
        line = line * np.nan  # a date is no instant
    return line.reindex(time=times).assign_attrs(values.attrs)


def _daily_means(line: xr.DataArray, offset: int) -> xr.DataArray:
    dates = (line["time"].values + offset * HOUR).astype("datetime64[D]").astype(line["time"].dtype)

    def mean(values: np.ndarray) -> pd.Series:
        return pd.Series(values).groupby(dates).mean()

    means = mean(line.values)
    if variable_of(line).circular:
        angles = np.radians(line.values)
        means = np.degrees(np.arctan2(mean(np.sin(angles)), mean(np.cos(angles)))) % 360
    return xr.DataArray(means.to_numpy(), {"time": means.index.to_numpy()}, name=line.name)


def _ids(subject: Subject, station: str | None) -> np.ndarray:
    ids = subject.forecasts.axes["station"]
    if station is not None and station not in ids:
        raise TrueplumeError(
            f"There is no forecast of {subject.variable.name} at a station {station!r}. "
            f"Give its id: {some_of(ids.tolist())}."
        )
    return ids if station is None else np.array([station])


def _split(subject: Subject, period: Period, split: Moment) -> tuple[Period, Period]:
    first, cycles = Period.of(split).start, subject.cycles[period.holds(subject.cycles)]
    if not cycles[0] < first <= cycles[-1]:
        raise TrueplumeError(
            f"The split ({split}) needs cycles on both sides. "
            f"They run from {stamp(cycles[0])} to {stamp(cycles[-1])}."
        )
    return Period(period.start, first - np.timedelta64(1, "s")), Period(first, period.end)


def _in_full(
    subject: Subject, found: Record, table: pd.DataFrame, attrs: dict[str, str]
) -> xr.Dataset:
    site = Site(found)
    weather = {name: predictor(series, site) for name, series in predictors(subject).items()}
    data = dataset.of_site(site, {name: line for name, line in weather.items() if line.count()})
    row = table.reset_index().iloc[0].to_dict()
    title = f"Diagnostics of {subject.variable.label}, {attrs['method']}, at {row['name']}"
    title += " (simulated data)" * subject.workspace.simulated
    return data.assign_attrs({"title": title} | attrs | row)


def _write(diagnosis: Diagnosis, path: Path, as_netcdf: bool) -> None:
    with writers.staged(path) as staged:
        if as_netcdf and diagnosis.station is not None:
            cf.write(diagnosis.station, staged)
            return
        attrs = diagnosis.attrs
        labels = {"method": attrs["method"], "units": attrs["value_units"]}
        labels |= {name: attrs[name] for name in ("daily_statistic", "data") if name in attrs}
        table = diagnosis.stations.reset_index().assign(**labels)
        table = table.map(lambda cell: writers.as_cell(cell) if isinstance(cell, str) else cell)
        table.to_csv(staged, index=False, float_format="%.6g", lineterminator="\n")
