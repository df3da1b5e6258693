"""What a method is given for a run, and the fingerprint of all that."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.methods import Task
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, to_hours
from trueplume.engine.schema.period import DAWN, Period
from trueplume.engine.workspace.series import Series

Ids = Sequence[str] | np.ndarray | None


def task(run: Run, period: Period, ids: Ids = None, *, days: int | None = None) -> Task:
    """The period's cycles, with as much history as the method looks at, or `days` of it."""
    subject, days = run.subject, run.method.history_days if days is None else days
    wanted = axes(run, period, ids)
    start = DAWN if days is None or not len(wanted["cycle"]) else wanted["cycle"][0] - days * DAY
    past = Period(start, period.end)
    whole, stations = axes(run, past, ids), wanted["station"]
    last = max(whole["cycle"][-1:], default=DAWN) + run.method.cutoff * HOUR
    known = Period(start - DAY, last if days != 0 else DAWN)
    reforecasts = None
    if days != 0 and run.reforecasts:
        own = next(iter(run.reforecasts.values())).axes
        cycles = own["cycle"][past.holds(own["cycle"])]
        reforecasts = _read(run.reforecasts, past, station=stations, cycle=cycles, lead=own["lead"])
    return Task(
        _read(run.inputs, past, **whole),
        subject.verifying(known, stations),
        subject.stations.loc[stations],
        first=len(whole["cycle"]) - len(wanted["cycle"]),
        reforecasts=reforecasts,
        also_observed={
            name: series.read(known, station=stations) for name, series in run.observed.items()
        },
    )


def axes(run: Run, period: Period, ids: Ids = None) -> dict[str, np.ndarray]:
    held = run.subject.forecasts.axes
    return {
        "station": held["station"] if ids is None else np.unique(ids),
        "cycle": held["cycle"][period.holds(held["cycle"])],
        "lead": held["lead"],
    }


def fingerprints(run: Run) -> np.ndarray:
    """For each cycle, a number that changes with anything that its result may depend on."""
    subject, cycles = run.subject, run.subject.forecasts.steps
    held = subject.forecasts.axes
    places = subject.stations.loc[held["station"], ["lat", "lon", "gmt_offset"]]
    names = [*run.inputs, *run.observed]
    fixed = (run.method.revision, names, held["lead"].tolist(), places.to_csv())
    seed = int(hashlib.sha256(repr(fixed).encode()).hexdigest()[:16], 16)
    cutoffs = to_hours(cycles) + run.method.cutoff
    knowable = from_hours(hindsight.last_knowable(subject.variable, cutoffs))
    parts = [
        subject.screened_observations.digest_until(knowable),
        subject.daily_observations.digest_until(knowable) * np.uint64(subject.is_daily),
        *(each.digest_until(cycles) for each in (*run.inputs.values(), *run.reforecasts.values())),
        *(each.digest_until(from_hours(cutoffs)) for each in run.observed.values()),
    ]
    odd_factors = np.arange(1, 2 * len(parts), 2, dtype=np.uint64)[:, None]
    return (odd_factors * parts).sum(axis=0) + np.uint64(seed)


def still_fit(run: Run, cycles: np.ndarray, digests: np.ndarray, prints: np.ndarray) -> np.ndarray:
    """Which of the cycles were made from the inputs that `prints` stands for."""
    steps = run.subject.forecasts.steps
    at = np.searchsorted(steps, cycles).clip(max=len(steps) - 1)
    return (steps[at] == cycles) & (prints[at] == digests)


def _read(inputs: Mapping[str, Series], period: Period, **labels: np.ndarray) -> xr.Dataset:
    """The variable, and the ensemble mean of each predictor, whose members may be other ones."""
    arrays = (series.read(period, **labels) for series in inputs.values())
    return xr.Dataset(
        {
            name: member_mean(array) if position else array
            for position, (name, array) in enumerate(zip(inputs, arrays, strict=True))
        }
    )
