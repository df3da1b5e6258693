"""The frame for methods that train each station and lead on the same season of past years."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.kernels import cores, in_parallel
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.calibration import Calibration
from trueplume.engine.methods.mbm.cases import Cases, members_of
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import to_hours
from trueplume.engine.schema.progress import Progress, silent

YEAR = 8766  # hours
FEWEST_CASES = 5
VALUES_AT_A_TIME = 1_000_000
_NOTES = {
    "cases": "training cases",
    "on_reforecasts": "1 if trained on reforecasts, 0 if on past forecasts",
    "lead_shift": "hours by which the forecast is issued after the runs that it trained on",
}


@dataclass(frozen=True)
class Archive:
    """The runs of one hour of the day, on which a cycle of that or another hour can train."""

    runs: xr.Dataset
    cycles: np.ndarray  # positions in `runs`
    shift: int  # hours from the runs' issue time to the cycle's
    reforecast: bool

    def neighbours(self, leads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For a cycle's leads: the runs' leads on either side, and the share of the later one.

        They are valid at the same hour of day. Past either end, the nearest day stands in.
        """
        held = self.runs["lead"].values
        wanted = leads + self.shift
        wanted = wanted - 24 * np.ceil(np.maximum(wanted - held[-1], 0) / 24)
        wanted = wanted + 24 * np.ceil(np.maximum(held[0] - wanted, 0) / 24)
        wanted = np.where(wanted > held[-1], leads + self.shift, wanted)  # they span under a day
        position = np.interp(wanted, held, np.arange(len(held)))
        return np.floor(position).astype(int), np.ceil(position).astype(int), position % 1


class Seasonal(Calibration):
    trains_on_reforecasts = True

    weeks = param.Integer(
        5, bounds=(1, 53), label="Window (weeks)", doc="The season around the date to train on."
    )
    cases = param.Integer(
        200,
        bounds=(FEWEST_CASES, 10_000),
        label="Cases",
        doc="Widen the window until it holds this many cases.",
    )
    years = param.Integer(20, bounds=(1, 60), label="Years", doc="How many past years count.")
    refit_days = param.Integer(
        3, bounds=(1, 365), label="Refit every (days)", doc="How long a fit is kept.", precedence=6
    )
    reforecasts = param.Boolean(
        True,
        label="Use reforecasts",
        doc="Train on reforecasts where there are any, and else on past forecasts.",
        precedence=7,
    )

    @property
    def history_days(self) -> int:
        return ceil(self._oldest / 24) + self.refit_days

    @property
    def _oldest(self) -> float:
        return self.years * YEAR + self.weeks * 7 * 24 / 2

    def parameters(self, names: list[str]) -> dict[str, str]:
        """The name and description of each, given the variable and its predictors."""
        raise NotImplementedError

    def solve(self, task: Task, cases: Cases, chosen: np.ndarray) -> np.ndarray:
        """The (fit, parameter) values for the chosen (fit, case)."""
        raise NotImplementedError

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        names = self.inputs(task.variable.name, list(map(str, task.forecasts)))
        described = self.parameters(names) | _NOTES
        coords = {dim: task.wanted[dim].values for dim in ("cycle", "lead", "station")}
        tables = np.full((len(described), *map(len, coords.values())), np.nan, np.float32)
        issued = to_hours(coords["cycle"])
        refits = issued - issued // 24 % self.refit_days * 24

        def work(job: tuple[int, np.ndarray]) -> None:
            hour, stations = job
            cycles = np.flatnonzero(issued % 24 == hour)
            times, which = np.unique(refits[cycles], return_inverse=True)
            shape = (len(times), len(stations), len(coords["lead"]), len(described))
            found = np.full(shape, np.nan, np.float32)
            for archive in self._archives(task, names, hour):
                self._fill(found, task, archive, times, stations)
            tables[:, cycles, :, stations[0] : stations[-1] + 1] = found[which].transpose(
                3, 0, 2, 1
            )

        blocks = _blocks(task) if tables.size else []
        in_parallel(
            work, [(h, block) for h in np.unique(issued % 24) for block in blocks], progress
        )
        variables = {
            name: (tuple(coords), table, {"long_name": text})
            for (name, text), table in zip(described.items(), tables, strict=True)
        }
        return xr.Dataset(variables, coords, {"variable": names[0], "units": task.variable.units})

    def _archives(self, task: Task, names: list[str], hour: int) -> Iterator[Archive]:
        """The best first: reforecasts before forecasts, and then the latest hour before this."""
        for runs in (task.reforecasts if self.reforecasts else None, task.forecasts):
            if runs is None or not runs.sizes["lead"]:
                continue
            if absent := [name for name in names if name not in runs]:
                raise TrueplumeError(
                    f"The reforecasts lack {', '.join(absent)}. "
                    "Ingest that, or set reforecasts=false."
                )
            shifts = (hour - to_hours(runs["cycle"].values)) % 24
            for shift in np.unique(shifts):
                cycles = np.flatnonzero(shifts == shift)
                yield Archive(runs[names], cycles, int(shift), runs is task.reforecasts)

    def _fill(
        self, found: np.ndarray, task: Task, archive: Archive, refits: np.ndarray, block: np.ndarray
    ) -> None:
        """Fit what the (refit, station, lead, parameter) table still lacks, where that can be."""
        lacking = np.isnan(found[..., 0])
        rows = np.flatnonzero(lacking.any(axis=(0, 2)))
        if not len(rows):
            return
        stations = block[rows]
        below, above, share = archive.neighbours(task.forecasts["lead"].values)
        leads, places = np.unique([below, above], return_inverse=True)
        below, above = places.reshape(2, -1)
        issued = to_hours(archive.runs["cycle"].values[archive.cycles])
        valid = archive.runs["lead"].values[leads, None] + issued
        cases = self._cases(task, archive, stations, leads, valid)
        complete = cases.complete.reshape(len(stations), *valid.shape)

        for position, refit in enumerate(refits):
            needed = lacking[position, rows]
            if not needed.any():
                continue
            known = hindsight.is_known(
                valid, task.delays[stations, None, None], refit + self.cutoff
            )
            usable = complete & known & needed.any(axis=1)[:, None, None]
            chosen = self._window(usable.reshape(cases.observed.shape), refit - issued)
            count = chosen.sum(axis=1, keepdims=True)
            notes = np.broadcast_to([archive.reforecast, archive.shift], (len(count), 2))
            fits = np.hstack([self.solve(task, cases, chosen), count, notes])
            fits = np.where(count >= FEWEST_CASES, fits, np.nan).reshape(len(rows), len(leads), -1)
            blended = fits[:, below] + share[:, None] * (fits[:, above] - fits[:, below])
            found[position, rows] = np.where(needed[..., None], blended, found[position, rows])

    def _cases(
        self,
        task: Task,
        archive: Archive,
        stations: np.ndarray,
        leads: np.ndarray,
        valid: np.ndarray,
    ) -> Cases:
        """With a fit for each station and lead, which are valid at the (lead, cycle) times."""
        runs = archive.runs.isel(station=stations).isel(cycle=archive.cycles, lead=leads)
        forecast, *others = runs.transpose("station", "lead", "cycle", ...).values()
        observed = self.observed_at(task, valid, stations)
        tables = (members_of(forecast).values, observed, *(member_mean(o).values for o in others))
        return Cases.of(*(table.reshape(-1, *table.shape[2:]) for table in tables))

    def _window(self, usable: np.ndarray, age: np.ndarray) -> np.ndarray:
        """Of the usable (fit, case): those in season, and the next nearest until enough."""
        # At least a day old, so that no forecast is corrected by its own outcome.
        usable = usable & (age >= 24) & (age <= self._oldest)
        off_season = abs((age + YEAR / 2) % YEAR - YEAR / 2)
        nearest = np.lexsort((age, off_season))
        rank = np.empty(usable.shape, np.int32)
        rank[:, nearest] = usable[:, nearest].cumsum(axis=1, dtype=np.int32)
        return usable & ((rank <= self.cases) | (off_season <= self.weeks * 7 * 24 / 2))


def _blocks(task: Task) -> list[np.ndarray]:
    """Neighbouring stations: few enough to copy their history, and a block for every core."""
    name, count = task.variable.name, task.wanted.sizes["station"]
    size = sum(runs[name].size for runs in (task.forecasts, task.reforecasts) if runs is not None)
    return np.array_split(np.arange(count), min(max(size // VALUES_AT_A_TIME, cores()), count))
