"""Corrected grids, derived when asked from the raw field and the stations' corrections."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi import daily
from trueplume.engine.distributions import member_mean
from trueplume.engine.pipeline import calibrated, results
from trueplume.engine.pipeline.days import FILL
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import unknown
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.spatial import spreading
from trueplume.engine.spatial.zones import standard_offsets
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG

CELLS_AT_A_TIME = 100_000


def field(
    run: Run, cycle: np.datetime64, progress: Progress = silent, **cells: slice
) -> xr.DataArray:
    """One cycle on (lead, y, x), or on the slices of `y` and `x` that are given."""
    subject = run.subject
    if found := calibrated.distribution(run, cycle, progress, **cells):
        return found.mean().transpose("lead", "y", "x")
    raw = member_mean(subject.grids.read(cycle, **cells))
    if run.method.name == "raw" or cycle not in subject.forecasts.steps:
        return raw
    once = Period(cycle, cycle)
    result = results.load(run, once, progress=part(progress, 0, 2))
    change = subject.variable.difference(result["value"], results.values(subject.run("raw"), once))
    # A station without history knows nothing, and must not pull its neighbours' corrections to 0.
    unobserved = result["uncorrected"] | result.get("regional", False)
    change = change.where(~unobserved).isel(cycle=0).reindex(lead=raw["lead"])
    ids, scheme = change["station"].values, scheme_of(subject.workspace)
    corrected = spread(run, ids, change.values, raw, scheme, part(progress, 1, 2))
    for hour, values in enumerate(raw.values):
        corrected[hour] = spreading.apply(subject.variable, values, corrected[hour])
    return raw.copy(deep=False, data=corrected)


def scheme_of(workspace: Workspace) -> spreading.Scheme:
    maps = workspace.config.get("maps", {})
    name = str(maps.get("spreading", "local") if isinstance(maps, dict) else maps).lower()
    if name not in spreading.SCHEMES:
        raise unknown(f"spreading, under [maps] in {CONFIG}, called", name, spreading.SCHEMES)
    return spreading.SCHEMES[name]


def spread(
    run: Run,
    ids: np.ndarray,
    table: np.ndarray,
    grid: xr.DataArray,
    scheme: spreading.Scheme,
    progress: Progress = silent,
) -> np.ndarray:
    """From (station, column) to (column, y, x)."""
    stations = run.subject.stations.loc[ids]
    sites = (stations["lat"].to_numpy(), stations["lon"].to_numpy())
    nodes = (grid["latitude"].values, grid["longitude"].values)
    return spreading.spread(table, sites, nodes, scheme, progress)


def values(
    run: Run,
    cycle: np.datetime64,
    statistic: Statistic | None,
    progress: Progress = silent,
    **cells: slice,
) -> xr.DataArray:
    """Of hours or, with a statistic, of complete days."""
    if statistic:
        return daily.counted(daily_field(run, cycle, statistic, progress, **cells))
    return field(run, cycle, progress, **cells)


def daily_field(
    run: Run,
    cycle: np.datetime64,
    statistic: Statistic,
    progress: Progress = silent,
    **cells: slice,
) -> xr.Dataset:
    """`value` and `complete` on (lead, y, x), for each cell's own local day.

    A grid has no observations, so the elapsed hours of today come from the previous cycles.
    """
    if run.subject.is_daily:
        return daily.as_given(field(run, cycle, progress, **cells))
    grids = run.subject.grids
    outline = grids.outline(cycle)
    used = [
        other
        for other in grids.cycles[Period(cycle - FILL, cycle).holds(grids.cycles)]
        if np.array_equal(grids.outline(other)["latitude"], outline["latitude"])
    ]
    # Older cycles are of use only until one of them began before today did.
    old = [other for other in used if other <= cycle - daily.ELAPSED * HOUR]
    used = used[max(len(old) - 1, 0) :]
    fields = [
        field(run, other, part(progress, i, len(used)), **cells) for i, other in enumerate(used)
    ]
    return _days(fields, statistic)


def _days(fields: list[xr.DataArray], statistic: Statistic) -> xr.Dataset:
    """Of the last field. The rule for stations serves, with each cell as a station."""
    last = fields[-1]
    lat, lon = (np.nan_to_num(last[name].values.ravel()) for name in ("latitude", "longitude"))
    zones = pd.DataFrame({"gmt_offset": standard_offsets(lat, lon)})
    bands = []
    for start in range(0, len(zones), CELLS_AT_A_TIME):
        band = slice(start, start + CELLS_AT_A_TIME)
        cycles = [
            xr.DataArray(
                each.values.reshape(len(each), -1)[:, band].T[:, None],
                {
                    "station": zones.index[band],
                    "cycle": [each["cycle"].values],
                    "lead": each["lead"].values,
                },
            )
            for each in fields
        ]
        hourly = xr.concat(cycles, "cycle", join="outer").rename(last.name).assign_attrs(last.attrs)
        days = daily.of_forecasts(hourly, zones.iloc[band], statistic)
        bands.append(days[["value", "complete"]].isel(cycle=-1))
    days = xr.concat(
        bands, "station", join="outer", fill_value={"value": np.nan, "complete": False}
    )
    days = days.isel(lead=days["value"].notnull().any("station").values)
    on_grid = {
        name: (last.dims, table.values.T.reshape(-1, *last.shape[1:]), table.attrs)
        for name, table in days.items()
    }
    coords = {**last.isel(lead=0, drop=True).coords, "lead": days["lead"].values}
    return xr.Dataset(on_grid, coords, days.attrs)
