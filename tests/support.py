"""Small seeded data sets, as a method's task or as a workspace."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.dashboard import commands
from trueplume.engine.methods import Task
from trueplume.engine.pipeline.ingest import store
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.workspace import Workspace

# Name, latitude, longitude and UTC offset. Further stations lie near these.
PLACES = [
    ("Seattle", 47.6, -122.3, -8),
    ("Atlanta", 33.75, -84.39, -5),
    ("Denver", 39.74, -104.99, -7),
    ("Tokyo", 35.68, 139.69, 9),
]


def moment(text):
    return np.datetime64(text, "s")


def hours_from(start, count, step=1):
    return moment(start) + np.arange(count) * step * HOUR


def array(name, values, units=None, daily=False, **axes):
    attrs = {"units": units or CATALOGUE[name].units} | ({"period": "day"} if daily else {})
    axes = {dim: np.asarray(labels) for dim, labels in axes.items()}
    values = np.broadcast_to(np.asarray(values, np.float32), [len(a) for a in axes.values()])
    return xr.DataArray(values.copy(), axes, tuple(axes), name, attrs)


def network(count):
    rows = {
        f"S{i:02}": (name, lat + i // 4 * 0.1, lon + i // 4 * 0.05, offset)
        for i, (name, lat, lon, offset) in enumerate((PLACES * count)[:count])
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["name", "lat", "lon", "gmt_offset"])
    return table.rename_axis("station")


def grid(name, cycle, leads, values, **options):
    """On 2° cells over the contiguous US. `values` broadcast to (lead[, member], y, x)."""
    lat, lon = np.arange(26.0, 52, 2), np.arange(-126.0, -68, 2)
    field = array(name, values, lead=leads, **options, y=lat, x=lon)
    latitude, longitude = np.meshgrid(lat, lon, indexing="ij")
    cells = {"latitude": (("y", "x"), latitude), "longitude": (("y", "x"), longitude)}
    return field.drop_vars(["y", "x"]).assign_coords(cycle=moment(cycle), **cells)


def deliver(path, **parts):
    """Store `stations`, `observations`, `forecasts` or `grids`, and return the workspace."""
    config, seldom = Path(path, "trueplume.toml"), "methods.blend.refit_days = 64\n"
    is_new = not config.exists()
    workspace, source = Workspace.create(path), parts.pop("source", "model")
    if is_new:  # or the default method's daily fits would take most of the tests' time
        with workspace.writing() as batch:
            batch.stage(config).write_text(config.read_text().removesuffix(seldom) + seldom)
    store(workspace, [Delivery(Account("test", "stations"), **parts)], source)
    return workspace


@dataclass(frozen=True)
class Data:
    forecasts: xr.Dataset
    observed: xr.DataArray
    stations: pd.DataFrame
    ends: np.ndarray  # (station, time): when each observation's period ends

    @property
    def raw(self):
        return self.forecasts[self.observed.name]

    @property
    def cycles(self):
        return self.forecasts["cycle"].values

    def task(self, first=0):
        return Task(self.forecasts, self.observed, self.stations, first)

    def altered(self, where):
        """With other observations wherever the (station, time) mask is set."""
        other = self.observed.values[:, ::-1] * 1.5 + 3
        changed = np.where(where, other % 360, self.observed.values)
        return replace(self, observed=self.observed.copy(data=changed))

    def workspace(self, path, **parts):
        held = {"observations": [self.observed], "forecasts": list(self.forecasts.values())}
        return deliver(path, **{"stations": self.stations, **held, **parts})


def make_data(
    variable="pm25",
    *,
    stations=3,
    days=40,
    start="2023-05-01",
    cycle_hours=(12,),
    leads=(0, 1, 2, 22, 23, 24, 25),
    step=1,
    members=0,
    predictors=("temperature", "wind_direction"),
    gaps=0.1,
    seed=0,
):
    """Biased forecasts, with gaps and a lost cycle. A `step` of "day" gives daily data."""
    rng, table, daily = np.random.default_rng(seed), network(stations), step == "day"
    ids, hours = table.index.to_numpy(str), 24 if daily else step
    cycles = (hours_from(start, days, 24)[:, None] + np.array(cycle_hours) * HOUR).ravel()
    cycles = np.delete(cycles, 9) if gaps and len(cycles) > 12 else cycles
    times = hours_from(start, ((days + 1) * 24 + max(leads)) // hours + 1, hours)
    at = np.searchsorted(times, cycles[:, None] + np.array(leads) * HOUR)

    def finish(name, values, missing):
        values = {"wind_direction": values * 15 % 360, "precipitation": values - 10}.get(
            name, values
        )
        return np.where(rng.random(values.shape) < missing, np.nan, np.maximum(values, 0))

    truth = rng.gamma(4, 3, (stations, len(times)))
    axes = {"station": ids, "cycle": cycles, "lead": leads}
    values = 1.2 * truth[:, at] + 2 + rng.normal(0, 2, (stations, *at.shape))
    own = axes
    if members:
        own = axes | {"member": [str(member) for member in range(members)]}
        noise = rng.normal(size=(*values.shape, members))
        values = values[..., None] + noise * rng.uniform(0.5, 2, values.shape)[..., None]
    forecasts = {variable: array(variable, finish(variable, values, gaps / 4), daily=daily, **own)}
    for name in (name for name in predictors if name != variable):
        values = finish(name, rng.gamma(4, 3, (stations, *at.shape)), gaps / 4)
        forecasts[name] = array(name, values, daily=daily, **axes)
    observed = array(variable, finish(variable, truth, gaps), daily=daily, station=ids, time=times)

    length = np.full(stations, step if CATALOGUE[variable].stamp == "start" and not daily else 0)
    if daily:  # an ozone day's last eight-hour mean runs until 07:00
        length = (31 if variable == "o3" else 24) - table["gmt_offset"].to_numpy()
    return Data(xr.Dataset(forecasts), observed, table, times + length[:, None] * HOUR)


def command_line(capsys):
    """A function that runs `trueplume` and returns its `code`, `out` and `err`."""

    def run(*words):
        with mock.patch.object(sys, "argv", ["trueplume", *map(str, words)]):
            try:
                commands.main()
            except SystemExit as stop:
                code = stop.code
        out, err = capsys.readouterr()
        if isinstance(code, str):  # Python prints such a code, and exits with 1
            code, err = 1, err + code
        return SimpleNamespace(code=code, out=out, err=err)

    return run
