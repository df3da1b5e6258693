"""Tasks for the calibration methods: from the papers' wide tables, and from simulated samples."""

import json
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr
from support import array, hours_from, moment, network

from trueplume.engine.methods import Task
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.pairing import paired

LEAD = 48


@cache
def wide(shared, name):
    return pd.read_csv(shared / f"data/wide-tables/{name}.csv.gz")


def reference(shared, name):
    path = shared / "reference" / name
    return json.loads(path.read_text()) if name.endswith("json") else pd.read_csv(path)


def issue_time(valid):
    return np.datetime64(pd.to_datetime(str(valid)[:8]), "s") - LEAD * HOUR


def table_task(name, units, members, observed, dates, start, end=None):
    """For the valid dates from `start` to `end`. A date's nth row counts as the nth station."""
    days, day = np.unique([str(date)[:8] for date in dates], return_inverse=True)
    row, cycles = pd.Series(day).groupby(day).cumcount(), np.array(list(map(issue_time, days)))
    values = np.full((row.max() + 1, len(days), 1, members.shape[1] + 1), np.nan)
    values[row, day, 0] = np.column_stack([members, observed])
    ids = [f"{number:04}" for number in range(len(values))]
    axes = {"station": ids, "cycle": cycles, "lead": [LEAD], "member": list(members)}
    forecast = array(name, values[..., :-1], units, **axes)
    return Task(
        forecast.sel(cycle=slice(issue_time(end or start))).to_dataset(),
        array(name, values[:, :, 0, -1], units, station=ids, time=cycles + LEAD * HOUR),
        network(len(ids)).set_axis(ids),
        int(np.searchsorted(cycles, issue_time(start))),
    )


def srft(shared, start, end=None, missing=False):
    table = wide(shared, "srft")
    members = table.iloc[:, :8].mask(np.broadcast_to(missing, (len(table), 8)))
    return table_task("temperature", "K", members, table["observation"], table["date"], start, end)


def prcp(shared):
    table = wide(shared, "prcpDJdata")
    parts = table.iloc[:, :9], table["observations"], table["dates"]
    return table_task("precipitation", "centiinch", *parts, 20030115)


def field(name, units, members, valid):
    """A table of grid cells as the forecasts of one cycle."""
    values = array(name, members, units, cell=members.index, member=list(members))
    return values.assign_coords(cycle=issue_time(valid), lead=LEAD).to_dataset()


def sample_task(name, members, observed, labels=None, wanted=1, **predictors):
    """From (station, day, member) forecasts at a lead of a day, and (station, day) outcomes."""
    stations, days, count = members.shape
    table, cycles = network(stations), hours_from(moment("2020-01-01"), days, 24)
    axes = {"station": table.index.to_numpy(str), "cycle": cycles, "lead": [24]}
    labels = labels or [str(number) for number in range(count)]
    forecasts = {name: array(name, members[:, :, None], **axes, member=labels)}
    for other, values in predictors.items():
        units = forecasts[name].attrs["units"]
        forecasts[other] = array(other, values[..., None], units, **axes)
    outcomes = array(name, observed, station=axes["station"], time=cycles + 24 * HOUR)
    return Task(xr.Dataset(forecasts), outcomes, table, days - wanted)


def outcomes(task):
    return paired(task.observed, task.wanted)


def in_order(values):
    """A `table_task`'s cases in the order of the table's rows."""
    rows = values.squeeze("lead").transpose("cycle", "station", ...).values
    rows = rows.reshape(-1, *rows.shape[2:])
    return rows[~np.isnan(rows.reshape(len(rows), -1)[:, 0])]
