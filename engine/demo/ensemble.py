"""The example's weather ensemble: biased, too sure of itself, and with reforecasts to train on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.demo import domain
from trueplume.engine.demo.arrays import labelled, on_grid
from trueplume.engine.demo.domain import Samples, Sites, lattice_to_grid
from trueplume.engine.demo.elements import ENSEMBLE, PERIOD, STEP, TRUTH, report_times, reported
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.weather import MOISTURE, drifted
from trueplume.engine.demo.world import World
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.layout import from_hours

STATIONS, DAYS, MEMBERS = 100, 60, 15
YEARS, REFORECAST_MEMBERS, REFORECAST_DAYS = 5, 5, 2  # the last is the days between them
MAPPED_CYCLES, GRID_STEP = 2, 2
INSTANTS = np.arange(0, 73, STEP)

_SEASON = 18 * 24  # hours of reforecasts before the first cycle's date, and after the last
_ERROR_GROWTH = np.linspace(0.22, 0.72, INSTANTS.size, dtype=np.float32)
_SPREAD = 0.6  # of the error that the members share


@dataclass(frozen=True)
class WeatherEnsemble:
    forecasts: Delivery  # with the observations
    reforecasts: Delivery
    grids: list[xr.DataArray]


@dataclass(frozen=True)
class Run:
    """The truth plus errors, which are borrowed from other days to have the shapes of weather."""

    cycle: int
    donors: np.ndarray  # (1 + member, 2) hours; the first pair gives the error that all share

    @property
    def members(self) -> np.ndarray:
        return np.array([f"{number:02}" for number in range(1, len(self.donors))])


@dataclass(frozen=True)
class Record:
    """The true pattern every `STEP` hours, on the lattice or at sites."""

    start: int
    states: np.ndarray

    def at(self, hours: np.ndarray) -> np.ndarray:
        """Earlier years replay the record, forwards and backwards in turn."""
        last = len(self.states) - 1
        return self.states[last - abs((hours - self.start) // STEP % (2 * last) - last)]

    def seen_by(self, run: Run) -> np.ndarray:
        """(instant, member, field, ...)."""
        borrowed = self.at(run.donors + INSTANTS[:, None, None])
        errors = (borrowed[:, :, 0] - borrowed[:, :, 1]) * np.float32(0.5**0.5)
        errors = errors[:, :1] + _SPREAD * errors[:, 1:]
        return self.at(run.cycle + INSTANTS)[:, None] + (errors.T * _ERROR_GROWTH).T


def simulate_ensemble(world: World) -> WeatherEnsemble:
    """At up to `STATIONS` of the world's stations, and for its last `DAYS` days."""
    rng = np.random.default_rng([world.seed, 1])
    table = world.stations
    table = table.iloc[np.sort(rng.permutation(len(table))[:STATIONS])]
    sites = Sites(table["lat"].to_numpy(), table["lon"].to_numpy())
    places = Samples(sites.lat, sites.lon), world.ground.at(sites)

    last = world.cycles[-1]
    beyond = np.arange(last, last + INSTANTS[-1] + 1, STEP) - world.hours[-1]
    future = [drifted(world.pattern[-1], hours) for hours in beyond[beyond > 0]]
    lattice = Record(world.hours[0], np.concatenate([world.pattern[::STEP], future]))
    record = Record(lattice.start, sites.from_lattice(lattice.states))

    def runs(cycles: np.ndarray, members: int) -> list[Run]:
        return [Run(cycle, rng.choice(world.hours, (1 + members, 2))) for cycle in cycles]

    cycles = np.arange(world.cycles[-DAYS:][0], last + 1, 12)
    season = np.arange(cycles[0] - 12 - _SEASON, last + _SEASON, 24 * REFORECAST_DAYS)
    seasons = [season - 24 * 365 * years for years in range(YEARS, 0, -1)]
    spans = [(each[0], each[-1] + INSTANTS[-1]) for each in seasons] + [(cycles[0], last)]
    latest, past = runs(cycles, MEMBERS), runs(np.concatenate(seasons), REFORECAST_MEMBERS)
    reforecasts = _at_stations(past, record, table, *places)
    return WeatherEnsemble(
        Delivery(
            Account("Simulated ensemble", "forecasts", item="cycles", read=len(latest)),
            observations=_observe(rng, spans, record, table, *places),
            forecasts=_at_stations(latest, record, table, *places),
        ),
        Delivery(
            Account("Simulated reforecasts", "forecasts", item="cycles", read=len(past)),
            forecasts=[each.isel(lead=each["lead"] % PERIOD == 0) for each in reforecasts],
        ),
        [grid for run in latest[-MAPPED_CYCLES:] for grid in _mapped(run, lattice, world.ground)],
    )


def _forecast(
    run: Run, state: np.ndarray, sites: Samples, ground: Landscape
) -> dict[str, np.ndarray]:
    """Each variable as (lead, member, site), from the (instant, member, field, site) state."""
    hours = np.repeat(run.cycle + INSTANTS, state.shape[1])
    instants = ENSEMBLE.instants(state.reshape(-1, *state.shape[2:]), hours, sites, ground)
    values = reported(*(each.reshape(*state.shape[:2], -1) for each in instants))
    return {name: each.round(2) for name, each in values.items()}


def _at_stations(
    runs: list[Run], record: Record, table: pd.DataFrame, sites: Samples, ground: Landscape
) -> list[xr.DataArray]:
    values = [_forecast(run, record.seen_by(run), sites, ground) for run in runs]
    axes = {"station": table.index.to_numpy(str), "cycle": from_hours([run.cycle for run in runs])}
    return [
        labelled(
            name,
            np.moveaxis(np.stack([each[name] for each in values]), -1, 0),
            axes | {"lead": report_times(name, INSTANTS), "member": runs[0].members},
        )
        for name in values[0]
    ]


def _mapped(run: Run, lattice: Record, ground: Landscape) -> list[xr.DataArray]:
    def cells(field: np.ndarray) -> np.ndarray:
        return field[::GRID_STEP, ::GRID_STEP].ravel()

    sites = Samples(cells(domain.LAT), cells(domain.LON))
    ground = Landscape(**{name: cells(field) for name, field in vars(ground).items()})
    state = lattice_to_grid(lattice.seen_by(run), GRID_STEP)
    values = _forecast(run, state.reshape(*state.shape[:3], -1), sites, ground)
    axes = {name: {"lead": report_times(name, INSTANTS), "member": run.members} for name in values}
    return [on_grid(name, values[name], axes[name], run.cycle, GRID_STEP) for name in values]


def _observe(
    rng: np.random.Generator,
    spans: list[tuple[int, int]],
    record: Record,
    table: pd.DataFrame,
    sites: Samples,
    ground: Landscape,
) -> list[xr.DataArray]:
    """Each station has its own height, hollow and exposure, and a shower may hit or miss it."""
    warmth, hollow, exposure = rng.normal(0, (0.6, 0.5, 0.13), (len(table), 3)).T
    observations = []
    for start, end in spans:
        hours = np.arange(start, end + 1, STEP)
        state = record.at(hours)
        noise = rng.standard_normal((4, hours.size, len(table)))
        state[:, MOISTURE] += 0.2 * noise[0]
        temperature, gust, rate = TRUTH.instants(state, hours, sites, ground)
        temperature += warmth + hollow * sites.by_hour((1, 1, -1, 0), hours) + 0.5 * noise[1]
        gust *= np.exp(exposure + 0.13 * noise[2])
        rate *= np.exp(0.6 * noise[3] - 0.18)
        for name, values in reported(temperature, gust, rate).items():
            values = np.where(rng.random(values.shape) < 0.02, np.nan, values.round(1))
            times = from_hours(report_times(name, hours))
            observations.append(
                labelled(name, values.T, {"station": table.index.to_numpy(str), "time": times})
            )
    return observations
