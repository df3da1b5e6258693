"""A run's results: the stored ones where they are current, and else computed now."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

import cachetools
import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, member_mean
from trueplume.engine.methods import Task
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, to_hours
from trueplume.engine.schema.period import DAWN, Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.workspace.pieces import Piece, join

Ids = Sequence[str] | np.ndarray | None

# What is computed on demand stays in memory: only `correct` writes to a workspace.
_computed: cachetools.LRUCache = cachetools.LRUCache(
    400 * 2**20, getsizeof=lambda pieces: sum(piece.nbytes for piece in pieces)
)
_memory_lock = threading.Lock()
_computing: WeakValueDictionary = WeakValueDictionary()


def load(run: Run, period: Period, ids: Ids = None, progress: Progress = silent) -> xr.Dataset:
    """`value` and `uncorrected` for the period's cycles, at all stations or the given ones."""
    if run.method.history_days == 0:  # quicker than remembering
        result = run.method.correct(task(run, period, ids))
    else:
        with _memory_lock:
            turn = _computing.setdefault(run.stored.folder, threading.Lock())
        with turn:  # a second visitor waits for the first one's result
            pieces = current(run, period)
            if fresh := compute(run, period, pieces, progress):
                pieces.append(fresh)
                _remember(run, fresh)
        axes = _axes(run, period, ids)
        result = Piece(axes, join(pieces, axes, ("value", "uncorrected"))).dataset()
    result["value"].attrs = run.subject.forecasts.attrs
    return result


def values(run: Run, period: Period, ids: Ids = None, progress: Progress = silent) -> xr.DataArray:
    return load(run, period, ids, progress)["value"].rename(run.subject.variable.name)


def distribution(run: Run, period: Period, ids: Ids = None) -> Distribution | None:
    """Derived when it is asked for, since storing every member would take ten times the room."""
    if ids is None or not run.method.pools:
        return run.method.distribution(task(run, period, ids), load(run, period, ids))
    every = np.append(run.subject.forecasts.axes["station"], ids)
    spread = run.method.distribution(task(run, period, every), load(run, period, every))
    return spread and spread.sel(station=np.unique(ids))


def fingerprints(run: Run) -> np.ndarray:
    """For each cycle, a number that changes with anything that its result may depend on."""
    subject, cycles = run.subject, run.subject.forecasts.steps
    axes = subject.forecasts.axes
    places = subject.stations.loc[axes["station"], ["lat", "lon", "gmt_offset"]]
    fixed = (run.method.revision, list(run.inputs), axes["lead"].tolist(), places.to_csv())
    seed = int(hashlib.sha256(repr(fixed).encode()).hexdigest()[:16], 16)
    prints = np.full(len(cycles), seed, np.uint64)
    for position, series in enumerate(run.inputs.values()):
        prints += series.digest_until(cycles) * np.uint64(2 * position + 5)
    cutoffs = to_hours(cycles) + run.method.cutoff
    knowable = from_hours(hindsight.last_knowable(subject.variable, cutoffs))
    prints += subject.hourly_observations.digest_until(knowable)
    if subject.is_daily:
        prints += subject.daily_observations.digest_until(knowable) * np.uint64(3)
    return prints


def only_current(run: Run, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces without their stale cycles."""
    prints = fingerprints(run) if pieces else np.zeros(0, np.uint64)
    by_cycle = dict(zip(run.subject.forecasts.steps.tolist(), prints.tolist(), strict=False))
    kept = []
    for piece in pieces:
        pairs = zip(piece.steps.tolist(), piece.digests.tolist(), strict=True)
        fresh = np.array([by_cycle.get(cycle) == digest for cycle, digest in pairs], bool)
        kept += [piece.only(fresh)] if fresh.any() else []
    return kept


def current(run: Run, period: Period) -> list[Piece]:
    with _memory_lock:
        remembered = _computed.get(run.stored.folder, [])
    return only_current(run, run.stored.read(period) + remembered)


def lacking(run: Run, period: Period, pieces: Sequence[Piece]) -> np.ndarray:
    cycles = run.subject.forecasts.steps
    held = np.concatenate([cycles[:0], *(piece.steps for piece in pieces)])
    return np.setdiff1d(cycles[period.holds(cycles)], held)


def compute(
    run: Run,
    period: Period,
    held: Sequence[Piece],
    progress: Progress,
    *,
    stored_only: bool = False,
) -> Piece | None:
    """Correct from the first to the last cycle that is needed for the period and not held."""
    missing, earlier = lacking(run, period, held), None
    if not len(missing):
        return None
    if run.method.resumes:
        before = Period(DAWN, missing[0] - HOUR)
        held = only_current(run, run.stored.read(before)) if stored_only else current(run, before)
        missing = np.concatenate([lacking(run, before, held), missing])
        axes = _axes(run, Period(DAWN, missing[0] - HOUR), None)
        earlier = Piece(axes, join(held, axes, run.method.resumes)).dataset()
    span = Period(missing[0], missing[-1])
    result = run.method.correct(replace(task(run, span), earlier=earlier), progress)
    attrs = {"variable": run.subject.variable.name, **run.subject.forecasts.attrs}
    prints = fingerprints(run)[span.holds(run.subject.forecasts.steps)]
    return replace(Piece.of(result, attrs), digests=prints)


def task(run: Run, period: Period, ids: Ids = None) -> Task:
    """The period's cycles, with as much history as the method looks at."""
    subject, days = run.subject, run.method.history_days
    wanted = _axes(run, period, ids)
    start = DAWN if days is None or not len(wanted["cycle"]) else wanted["cycle"][0] - days * DAY
    history = Period(start, period.end)
    axes = _axes(run, history, ids)
    forecasts = {name: series.read(history, **axes) for name, series in run.inputs.items()}
    for name, forecast in list(forecasts.items())[1:]:
        forecasts[name] = member_mean(forecast)  # a predictor's members may be other ones
    last = max(axes["cycle"][-1:], default=DAWN) + run.method.cutoff * HOUR
    known = Period(start - DAY, last if days != 0 else DAWN)
    return Task(
        xr.Dataset(forecasts),
        subject.verifying(known, axes["station"]),
        subject.stations.loc[axes["station"]],
        first=len(axes["cycle"]) - len(wanted["cycle"]),
    )


def _axes(run: Run, period: Period, ids: Ids) -> dict[str, np.ndarray]:
    axes = run.subject.forecasts.axes
    return {
        "station": axes["station"] if ids is None else np.unique(ids),
        "cycle": axes["cycle"][period.holds(axes["cycle"])],
        "lead": axes["lead"],
    }


def _remember(run: Run, fresh: Piece) -> None:
    with _memory_lock:
        earlier = _computed.get(run.stored.folder, [])
    pieces = [*only_current(run, earlier), fresh]
    with _memory_lock, suppress(ValueError):  # too large to keep
        _computed[run.stored.folder] = pieces
