"""Time series at stations in CF NetCDF: orthogonal, incomplete or ragged."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import arrays, limits
from trueplume.engine.readers.cf import Field, attribute, labels
from trueplume.engine.readers.cf_space import degrees_of, positions_in
from trueplume.engine.readers.cf_time import has_issue_time, timing_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import Variable

_ID_NAMES = ("station", "station_id", "site", "site_id", "id", "location", "station_name")


@dataclass
class Network:
    """A file's stations, and which of them each place along a dimension belongs to."""

    table: pd.DataFrame
    owners: dict[str, np.ndarray]  # empty for a file of one station

    @classmethod
    def of(cls, file: xr.Dataset, hints: Hints) -> "Network | None":
        """None unless the file's positions lie along one dimension, or it says that it has none."""
        lat, lon = positions_in(file)
        declared = str(file.attrs.get("featureType", "")).lower().startswith("timeseries")
        ids = [v for v in map(file.get, file.variables) if v is not None and _is_id(v)]
        named = ids or [file[name] for name in _ID_NAMES if name in file.variables]
        if lat is None or lon is None:
            if not (named and named[0].ndim == 1 and (ids or named[0].name == "station")):
                return None
            lat = lon = xr.DataArray(np.full(named[0].size, np.nan), dims=named[0].dims)
        if lat.dims != lon.dims or lat.ndim > 1:
            return None
        named = [each for each in named if each.dims == lat.dims]
        if not (named or declared):
            return None
        if not named and not (hints.station and lat.size == 1):
            raise TrueplumeError(
                "The stations have no ids. Add a variable with cf_role = 'timeseries_id' or, for "
                "one station, give --station."
            )
        index = pd.Index(labels(named[0]) if named else [hints.station], name="station")
        if index.has_duplicates or "" in index:
            raise TrueplumeError(
                "Each station needs an id of its own, and some are blank or repeat."
            )
        titles = file.get("station_name")
        names = labels(titles) if titles is not None and titles.dims == lat.dims else index
        north, east = degrees_of(lat, lon)
        unlocated = np.isnan(north + east) | ((north == 0) & (east == 0))
        table = pd.DataFrame({"name": np.where(names == "", index, names)}, index)
        table["lat"], table["lon"] = np.where(unlocated, np.nan, [north, east])
        return cls(table, _owners(file, str(lat.dims[0]), len(table)) if lat.ndim else {})

    def series(self, data: Field, variable: Variable, account: Account, hints: Hints) -> list:
        """Forecasts or observations, told apart as in a table."""
        observed = not has_issue_time(data) and "valid_time" not in data.file.variables
        hinted = hints.issue_time or hints.lead is not None
        if observed and hinted and data.file.attrs.get("method") != "observed":
            raise TrueplumeError(
                f"{data.data.name} has only a time, as observations do. If it is observed, ingest "
                "it without --issue-time and --lead. If it is forecast, call the time valid_time."
            )
        timing = timing_of(data, variable, replace(hints, analysis=observed), limits.ROWS)
        members = data.members()
        if observed and members:
            raise TrueplumeError(f"The ensemble {data.data.name} has no issue time or valid_time.")
        place = next((dim for dim in self.owners if dim in data.data.dims), None)
        if place is None and self.owners:
            raise TrueplumeError(f"{data.data.name} does not vary by station.")
        known = {place, *timing.positions, members[0] if members else None}
        source = data.at_surface(known, account.notes)
        limits.check_cells({f"along {dim}": size for dim, size in source.sizes.items()})

        values = source.values.astype(np.float32)
        present = np.isfinite(values)
        at = dict(zip(source.dims, np.nonzero(present), strict=True))
        first = np.zeros(int(present.sum()), int)
        sizes = [source.sizes[dim] for dim in timing.positions]
        case = (
            np.ravel_multi_index([at[dim] for dim in timing.positions], sizes) if sizes else first
        )
        owner = self.owners[place][at[place]] if place else first
        account.read += len(case)
        kept = np.ones(len(case), bool)
        for fault, mask in timing.faults.items():
            if count := np.count_nonzero(kept & mask[case]):
                account.set_aside[fault] += count
                kept &= ~mask[case]
        if not kept.any():
            return []

        keys = arrays.Keys(
            _categories(self.table.index.to_numpy(object), owner[kept]),
            None if observed else timing.cycle[case[kept]],
            timing.seconds[case[kept]],
            members and _categories(members[1], at.get(members[0] or "", first)[kept]),
        )
        found = arrays.arrange(keys, {variable.name: values[present][kept]}, account)
        return [array.assign_attrs(DAILY if timing.daily else {}) for array in found]


def _is_id(variable: xr.DataArray) -> bool:
    return attribute(variable, "cf_role") == "timeseries_id"


def _categories(names: np.ndarray, codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical(names).take(codes)


def _owners(file: xr.Dataset, dim: str, count: int) -> dict[str, np.ndarray]:
    owners = {dim: np.arange(count)}
    for variable in file.variables.values():
        sample, instance = (variable.attrs.get(f"{k}_dimension") for k in ("sample", "instance"))
        if sample not in file.dims and instance != dim:
            continue
        numbers = np.nan_to_num(variable.values, nan=-1).astype(np.int64)
        if sample and variable.dims == (dim,) and min(numbers) >= 0:
            if numbers.sum() == file.sizes[sample]:
                owners[sample] = np.repeat(owners[dim], numbers)
                continue
        elif instance and variable.ndim == 1 and np.isin(numbers, owners[dim]).all():
            owners[str(variable.dims[0])] = numbers
            continue
        raise TrueplumeError("The counts or indices of this ragged array do not fit its stations.")
    return owners
