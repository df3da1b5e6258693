"""Data at national size: 1,000 stations, 365 days, 48 leads and 4 predictors, with gaps."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from support import array, hours_from

from trueplume.engine.methods import Task
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.pairing import paired

STATIONS, DAYS, LEADS = 1000, 366, np.arange(48)
CALENDAR, LOST_CYCLES = hours_from("2023-01-01T12", DAYS, 24), [100, 250]
PREDICTORS = ("pm25", "temperature", "wind_speed", "wind_direction")


def sites():
    return np.random.default_rng(0).uniform((26, -124), (49, -68), (STATIONS, 2)).T


def nodes():
    return np.meshgrid(np.linspace(22, 54, 265), np.linspace(-131, -59, 442), indexing="ij")


def year():
    """A task of all cycles. 5% of the observations are missing."""
    rng, (lat, lon) = np.random.default_rng(0), sites()
    ids = [f"{number:04}" for number in range(STATIONS)]
    cycles = np.delete(CALENDAR, LOST_CYCLES)
    forecasts = {}
    for name in PREDICTORS:
        table = forecasts[name] = array(name, 0, station=ids, cycle=cycles, lead=LEADS)
        for row in table.values:
            is_direction = name == "wind_direction"
            row[:] = rng.uniform(0, 360, row.shape) if is_direction else rng.gamma(4, 3, row.shape)
    observed = array("pm25", 0, station=ids, time=hours_from(cycles[0], 24 * DAYS + 24))
    for row in observed.values:
        row[:] = np.where(rng.random(row.shape) < 0.05, np.nan, rng.gamma(4, 3.5, row.shape))
    stations = pd.DataFrame({"lat": lat, "lon": lon, "gmt_offset": np.round(lon / 15)}, ids)
    return Task(xr.Dataset(forecasts), observed, stations)


def last_cycle(task, **parts):
    return replace(task, first=task.forecasts.sizes["cycle"] - 1, **parts)


def plain_analog(task, yardstick):
    """The yardstick's call for the last cycle, given the observations that it knew."""
    known = task.observed.where(task.observed["time"] + HOUR <= task.forecasts["cycle"][-1].values)
    forecasts = np.stack(list(task.forecasts.values()), -1, dtype=float)
    observed = paired(known, task.forecasts).values.astype(float)
    return partial(yardstick.analog_cycle, forecasts, observed)


def check_analog(ours, plain):
    """In float32, two near-tied analogs may swap."""
    assert np.mean(~np.isclose(ours, plain, atol=1e-3)) < 1e-3
