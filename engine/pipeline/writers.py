"""The file formats of an export. Each takes a dataset whose first variable is the value."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

from trueplume.engine.aqi.scale import Scale
from trueplume.engine.quality.checks import FLAGS
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY, from_hours, is_daily, to_hours, valid_hours
from trueplume.engine.schema.variables import canonical_name
from trueplume.engine.workspace import Workspace, cf

ROWS_AT_A_TIME = 1_000_000
# CSV has no header for attributes, so those that must not get lost become its last columns.
LABELS = ("cutoff_hours", "data")
# Each summary of a distribution: the start of its columns' names, and what it is.
SUMMARIES = {
    "quantiles": ("q", "quantiles of {}"),
    "probability_above": ("p_above_", "probability that {} is above the threshold"),
    "probability_below": ("p_below_", "probability that {} is below the threshold"),
    "probability_category": ("p_", "probability of each category of the index of {}"),
}
_AXES = {"quantile": "probability", "category": "category of the index, from 1 for the best"}
# What is said of each value beside it, where it applies.
MARKS: dict[str, dict[str, Any]] = {
    "aqi": {"long_name": "air quality index"},
    "uncorrected": {"long_name": "the raw value was passed on for lack of history"},
    "regional": {"long_name": "corrected from other stations, for lack of observations here"},
    "observed_hours": {"long_name": "number of the day's hours that were observed, not forecast"},
    "flag": {
        "long_name": "verdict of quality control",
        "flag_values": np.arange(len(FLAGS), dtype=np.int8),
        "flag_meanings": " ".join(FLAGS),
    },
}


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    is_formula = re.match(r"[=+\-@\t\r]", text) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return f"'{text}" if is_formula else text


def is_netcdf(path: Path, workspace: Workspace, others: tuple[str, ...] = ()) -> bool:
    """Or else CSV, or one of the `others`. A path that will not do is refused."""
    if not path.name.lower().endswith((".nc", ".csv", ".csv.gz", *others)):
        endings = " or ".join((".csv", ".nc", *others))
        raise TrueplumeError(f"Cannot tell the format of {path.name}. End it in {endings}.")
    if workspace.owns(path):
        raise TrueplumeError(f"The workspace keeps its own data at {path}. Choose another --out.")
    return path.suffix.lower() == ".nc"


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Where to write a file that replaces `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def write_csv(data: xr.Dataset, scale: Scale, path: Path, attrs: Mapping[str, str]) -> None:
    value = next(iter(data.values()))
    ids = [as_cell(str(id_)) for id_ in data["station"].values]
    heading = f"{value.name} [{value.attrs['units']}]"
    members = [as_cell(str(m)) for m in data["member"].values] if "member" in data.dims else []
    texts = [*ids, *members, heading, *(category.name for category in scale.categories)]
    quoting = "needed" if any(re.search('[,"\r\n]', text) for text in texts) else "none"
    times = _time_columns(value, as_days="daily_statistic" in attrs)
    if members:
        case, member = np.divmod(np.arange(value[0].size), len(members))
        times = {name: column.take(case) for name, column in times.items()}
        times["member"] = pa.array(members).take(member)

    def tables() -> Iterator[pa.Table]:
        step = max(ROWS_AT_A_TIME * len(ids) // max(value.size, 1), 1)
        for start in range(0, len(ids), step):
            block = data.isel(station=slice(start, start + step))
            values = block[value.name].values.reshape(block.sizes["station"], -1)
            station, case = np.nonzero(~np.isnan(values))
            columns = {"station": pa.array(ids).take(start + station)}
            columns |= {name: texts.take(case) for name, texts in times.items()}
            columns[heading] = pa.array(values[station, case])
            if "aqi" in block:
                index = block["aqi"].values.reshape(values.shape)[station, case]
                names = [as_cell(name) for name in scale.category(index).tolist()]
                columns["aqi"] = pa.array(index, from_pandas=True).cast(pa.int64())
                columns["category"] = pa.array(names, pa.string())
            for name in filter(block.__contains__, SUMMARIES):
                found = block[name].values.reshape(*values.shape, -1)[station, case]
                for level, column in zip(block[block[name].dims[-1]].values, found.T, strict=True):
                    label = f"{level:g}"
                    if name == "probability_category":
                        label = canonical_name(scale.categories[level - 1].name)
                    columns[SUMMARIES[name][0] + label] = pa.array(column, from_pandas=True)
            for name in filter(block.__contains__, ("observed_hours", "flag")):
                found = block[name].values.reshape(values.shape)[station, case]
                columns[name] = pa.array(FLAGS).take(found) if name == "flag" else pa.array(found)
            labels = {name: pa.repeat(attrs[name], len(case)) for name in LABELS if name in attrs}
            yield pa.table(columns | labels)

    with pa.output_stream(path) as file:
        for position, table in enumerate(tables()):
            options = pyarrow.csv.WriteOptions(
                include_header=not position, quoting_style=quoting, quoting_header=quoting
            )
            pyarrow.csv.write_csv(table, file, options)


def write_stations(
    data: xr.Dataset, stations: pd.DataFrame, path: Path, attrs: Mapping[str, str]
) -> None:
    listed = stations.loc[data["station"].values]
    positions = {"latitude": listed["lat"].to_numpy(), "longitude": listed["lon"].to_numpy()}
    positions["station_name"] = listed["name"].to_numpy(str)
    placed = data.assign_coords({name: ("station", column) for name, column in positions.items()})
    # A coordinate named after its dimension must hold numbers.
    data = _described(placed, attrs).drop_vars("station")
    about = {"long_name": "station identifier", "cf_role": "timeseries_id"}
    data.coords["station_id"] = ("station", listed.index.to_numpy(str), about)
    data["station_name"].attrs = {"long_name": "station name", "standard_name": "platform_name"}
    growing = cf.CF_NAMES["cycle"] if "cycle" in data.dims else None
    cf.write(data if growing else data.assign_attrs(featureType="timeSeries"), path, growing)


def write_grids(frames: Iterator[xr.Dataset], path: Path, attrs: Mapping[str, str]) -> None:
    """One cycle at a time, as all of them may not fit in memory."""
    cycle = cf.CF_NAMES["cycle"]
    for position, frame in enumerate(frames):
        data = _described(frame.expand_dims("cycle"), attrs)
        if not position:
            cf.write(cf.with_projection(data, frame.attrs.get("crs_wkt")), path, growing=cycle)
            continue
        with cf.LOCK, netCDF4.Dataset(path, "a") as file:
            for name, array in data.variables.items():
                if "cycle" in array.dims:
                    values = to_hours(array.values) if array.dtype.kind == "M" else array.values
                    file[cf.CF_NAMES.get(str(name), str(name))][position] = values[0]


def _described(data: xr.Dataset, attrs: Mapping[str, str]) -> xr.Dataset:
    data = _numbered(data).copy()
    value = next(iter(data.values()))
    name, period = str(value.name), DAILY if is_daily(value) else {}
    if "cycle" in data.dims:
        data.coords["time"] = (("cycle", "lead"), from_hours(valid_hours(data)))
    data[name].attrs = cf.described(name, value.attrs["units"]) | period
    if data[name].attrs.get("standard_name") == "air_temperature":
        data[name].attrs["units_metadata"] = "temperature: on_scale"
    if value.attrs["units"] == "mph":  # which UDUNITS reads as milliphot
        data[name].attrs["units"] = "mile/h"
    for key in MARKS.keys() & set(data):
        data[key].attrs = MARKS[key]
    for key in SUMMARIES.keys() & set(data):
        unit = data[name].attrs["units"] if key == "quantiles" else "1"
        data[key].attrs = {"long_name": SUMMARIES[key][1].format(name), "units": unit}
        (level,) = set(data[key].dims) - set(value.dims)
        data[level].attrs["long_name"] = _AXES.get(str(level), "threshold")
        data = data.rename({key: f"{name}_{key}"})
    what = f"{data[name].attrs['long_name']}, {attrs['method']}"
    return data.drop_attrs(deep=False).assign_attrs(
        title=f"{what} (simulated data)" if "data" in attrs else what,
        history=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} trueplume export",
        **attrs,
    )


def _numbered(data: xr.Dataset) -> xr.Dataset:
    """With axes of rising numbers, as CF wants them. Members keep their names as labels."""
    if "member" in data.dims:
        names = data["member"].values.astype(str)
        plain = all(re.fullmatch(r"0|[1-9][0-9]{0,8}", name) for name in names)
        data = data.assign_coords(member=(names if plain else np.arange(len(names))).astype("i4"))
        data.coords["member_name"] = ("member", names, {"long_name": "name of the member"})
    for dim in {"member", "quantile", "above", "below"} & set(data.dims):
        data = data if data.indexes[dim].is_monotonic_increasing else data.sortby(dim)
    return data


def _time_columns(value: xr.DataArray, as_days: bool) -> dict[str, pa.Array]:
    """The text of each of a station's cases."""

    def text(hours: np.ndarray, dates: bool) -> pa.Array:
        distinct, places = np.unique(hours.ravel(), return_inverse=True)
        spelled = np.datetime_as_string(from_hours(distinct), "D" if dates else "s", "UTC")
        return pa.array(spelled.tolist(), pa.string()).take(places)

    if "time" in value.dims:
        return {
            "date" if as_days else "time": text(to_hours(value["time"].values), is_daily(value))
        }
    valid = valid_hours(value)
    return {
        "issue_time": text(valid - value["lead"].values, False),
        "date" if as_days else "valid_time": text(valid, is_daily(value)),
    }
