"""The built-in example: a year of monitors and model runs over the US, ending in a wildfire."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.demo import domain, network, satellite
from trueplume.engine.demo.arrays import labelled, on_grid
from trueplume.engine.demo.chemistry import TRUTH
from trueplume.engine.demo.domain import Cells, Sites
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.model import LEADS, VARIABLES, daily_runs
from trueplume.engine.demo.transport import carry_smoke, haze_by_day, is_smoky
from trueplume.engine.demo.weather import surface_weather
from trueplume.engine.demo.world import HOURS_OBSERVED_SINCE, World, make_world
from trueplume.engine.schema.delivery import Account, Delivery, Layer
from trueplume.engine.schema.layout import from_hours
from trueplume.engine.schema.progress import Progress, silent

_UNBROKEN_CYCLES = 30
_WIND, _WIND_STEP = ("wind_speed", "wind_direction"), 3  # mapped coarsely, for the arrows


def simulate(seed: int = 0, *, progress: Progress = silent, **size: int) -> Delivery:
    """The air quality of a new world, whose `size` is its number of `stations` and `days`."""
    return air_quality(make_world(seed, **size), progress)


def air_quality(world: World, report: Progress = silent) -> Delivery:
    """Stations, observations, a forecast a day, and grids of the last forecasts.

    There are grids for one cycle in 15, but for at least 2 and at most 10.
    """
    rng, cycles, hours, pattern = world.rng, world.cycles, world.hours, world.pattern
    ground, table = world.ground, world.stations
    stations, days = len(table), len(cycles)
    first_mapped = days - min(max(days // 15, 2), 10)

    monitors, cells = Sites(table["lat"].to_numpy(), table["lon"].to_numpy()), Cells()
    at_monitors, at_cells = ground.at(monitors), ground.at(cells)

    haze = np.empty((hours.size, stations), np.float32)
    mapped_haze = []
    for day, field in enumerate(haze_by_day(pattern, ground)):
        haze[24 * day :][:24] = monitors.from_grid(field)
        if day >= first_mapped:
            mapped_haze.append(cells.from_grid(field))
        report(0.1 + 0.4 * day / days)

    observed = slice(hours.size - LEADS.size + HOURS_OBSERVED_SINCE)
    truth = (pattern[observed], hours[observed], haze[observed])
    observations, layers = _observe(rng, table, monitors, at_monitors, *truth)

    early = max(days - _UNBROKEN_CYCLES, 0)
    lost = rng.choice(np.arange(1, early), size=min(early // 7, 2), replace=False)
    issued = np.delete(cycles, lost)
    series = {name: np.empty((stations, issued.size, LEADS.size), np.float32) for name in VARIABLES}
    grids = []
    for day, run in enumerate(daily_runs(rng, pattern, hours)):
        if day in lost:
            continue
        values = run.at(monitors, at_monitors, haze[24 * day + LEADS])
        for name in VARIABLES:
            series[name][:, issued.searchsorted(cycles[day])] = values[name].T
        if day >= first_mapped:
            values = run.at(cells, at_cells, np.concatenate(mapped_haze[day - first_mapped :][:2]))
            grids += [
                on_grid(name, values[name], {"lead": LEADS}, cycles[day]) for name in ("pm25", "o3")
            ]
            grids += [_coarse(name, values[name], cycles[day]) for name in _WIND]
        report(0.6 + 0.2 * day / days + 0.045 * len(grids) / (days - first_mapped))

    axes = {"station": table.index.to_numpy(str), "cycle": from_hours(issued), "lead": LEADS}
    forecasts = [labelled(name, series[name], axes) for name in VARIABLES]
    report(1.0)
    return Delivery(
        Account("Simulated example", "forecasts", item="cycles", read=issued.size),
        stations=table[["name", "lat", "lon"]],
        observations=observations,
        forecasts=forecasts,
        grids=grids,
        layers=layers,
    )


def _coarse(name: str, values: np.ndarray, cycle: int) -> xr.DataArray:
    some = values.reshape(-1, *domain.SHAPE)[:, ::_WIND_STEP, ::_WIND_STEP]
    return on_grid(name, some.reshape(len(some), -1), {"lead": LEADS}, cycle, _WIND_STEP)


def _observe(
    rng: np.random.Generator,
    table: pd.DataFrame,
    monitors: Sites,
    ground: Landscape,
    pattern: np.ndarray,
    hours: np.ndarray,
    haze: np.ndarray,
) -> tuple[list[xr.DataArray], list[Layer]]:
    smoke, seen = np.zeros_like(haze), []
    latest = np.zeros(domain.SHAPE, np.float32)
    for start in range(0, hours.size, 24):
        day = slice(start, start + 24)
        if is_smoky(hours[day]):
            fields = carry_smoke(latest, pattern[day], hours[day])
            smoke[day], latest = monitors.from_grid(fields), fields[-1]
            seen += satellite.plumes(fields, hours[day])
        else:
            latest[:] = 0

    weather = surface_weather(pattern, hours, monitors, ground)
    air = (weather, monitors, ground, haze, smoke)
    fireworks = network.fireworks(rng, table, weather)
    readings = {
        "pm25": network.measure_pm25(rng, TRUTH.pm25(*air), fireworks),
        "o3": network.measure_o3(rng, TRUTH.o3(*air), weather),
    }
    axes = {"station": table.index.to_numpy(str), "time": from_hours(hours)}
    observed = [labelled(name, values.T, axes) for name, values in readings.items()]
    return observed, satellite.layers(seen, hours)
