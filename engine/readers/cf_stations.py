"""Time series at stations in CF NetCDF: orthogonal, incomplete or ragged."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import arrays, limits
from trueplume.engine.readers.cf import Field, attribute, labels
from trueplume.engine.readers.cf_space import degrees_of, points_in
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
        """None unless the file has points, and their ids or the word that they are stations."""
        if not (points := points_in(file)):
            return None
        lat, lon = points
        beside = [file[key] for key, each in file.variables.items() if each.dims == lat.dims]
        named = [each for each in beside if attribute(each, "cf_role") == "timeseries_id"]
        named += (each for name in _ID_NAMES for each in beside if each.name == name)
        declared = str(file.attrs.get("featureType", "")).lower().startswith("timeseries")
        if not (named or declared or hints.station):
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
        if (count := int(present.sum())) > limits.ROWS:
            raise TrueplumeError(
                f"{data.data.name} has {count:,} values, more than the limit of {limits.ROWS:,}. "
                "Split the file by period."
            )

        def for_each_value(numbers: np.ndarray, *dims: str | None) -> np.ndarray:
            sizes = {dim: source.sizes[dim] for dim in dims if dim}
            table = xr.Variable(list(sizes), numbers.astype(np.int32).reshape([*sizes.values()]))
            return table.set_dims(dict(source.sizes)).transpose(*source.dims).values[present]

        case = for_each_value(np.arange(len(timing.cycle)), *timing.positions)
        owner = for_each_value(self.owners[place] if place else np.zeros(1), place)
        account.read += len(case)
        kept = np.ones(len(case), bool)
        for fault, mask in timing.faults.items():
            if count := int((kept & mask[case]).sum()):
                account.set_aside[fault] += count
                kept &= ~mask[case]
        if not kept.any():
            return []

        member = None
        if members:
            codes = for_each_value(np.arange(len(members[1])), members[0])
            member = _categories(members[1], codes[kept])
        keys = arrays.Keys(
            _categories(self.table.index.to_numpy(object), owner[kept]),
            None if observed else timing.cycle.astype(np.int32)[case[kept]],
            timing.seconds[case[kept]],
            member,
        )
        found = arrays.arrange(keys, {variable.name: values[present][kept]}, account)
        return [array.assign_attrs(DAILY if timing.daily else {}) for array in found]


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
