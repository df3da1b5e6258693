"""A run's results: the stored ones where they are current, and else computed now."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution
from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import fits, on_demand, tasks
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.pipeline.tasks import Ids, task
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import DAWN, Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.workspace.files import Batch
from trueplume.engine.workspace.pieces import Piece, join

FITTING = 0.8  # of a learner's time, for the progress bar


def load(run: Run, period: Period, ids: Ids = None, progress: Progress = silent) -> xr.Dataset:
    """`value` and `uncorrected` for the period's cycles, at all stations or the given ones."""
    if run.method.history_days == 0:  # quicker than remembering
        result = run.method.correct(task(run, period, ids))
    else:
        key = run.stored.folder
        with on_demand.turn(key):
            pieces = current(run, period)
            if fresh := compute(run, period, pieces, progress):
                pieces.append(fresh)
                on_demand.keep(key, [*only_current(run, on_demand.recall(key)), fresh])
        axes = tasks.axes(run, period, ids)
        names = ("value", "uncorrected", *run.method.keeps)
        result = Piece(axes, join(pieces, axes, names)).dataset()
    result["value"].attrs = run.subject.forecasts.attrs
    return result


def values(run: Run, period: Period, ids: Ids = None, progress: Progress = silent) -> xr.DataArray:
    return load(run, period, ids, progress)["value"].rename(run.subject.variable.name)


def distribution(run: Run, period: Period, ids: Ids = None) -> Distribution | None:
    """Derived when it is asked for, since storing every member would take ten times the room."""
    if not run.is_probabilistic:
        return None
    if isinstance(run.method, Learner):
        given = replace(task(run, period, ids, days=0), fit=fits.load(run, period))
    else:
        given = task(run, period, ids)
    return run.method.distribution(given, load(run, period, ids))


def only_current(run: Run, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces without their stale cycles."""
    if not pieces or not run.subject.forecasts:
        return []
    prints = tasks.fingerprints(run)
    masks = (tasks.still_fit(run, piece.steps, piece.digests, prints) for piece in pieces)
    return [piece.only(mask) for piece, mask in zip(pieces, masks, strict=True) if mask.any()]


def current(run: Run, period: Period) -> list[Piece]:
    return only_current(run, run.stored.read(period) + on_demand.recall(run.stored.folder))


def lacking(run: Run, period: Period, pieces: Sequence[Piece]) -> np.ndarray:
    cycles = run.subject.forecasts.steps
    held = np.concatenate([cycles[:0], *(piece.steps for piece in pieces)])
    return np.setdiff1d(cycles[period.holds(cycles)], held)


def compute(
    run: Run,
    period: Period,
    held: Sequence[Piece],
    progress: Progress,
    batch: Batch | None = None,
) -> Piece | None:
    """Correct from the first to the last cycle that is needed for the period and not held.

    With a batch, the result is stored, and so is all that it builds on.
    """
    missing, earlier, fit = lacking(run, period, held), None, None
    if not len(missing):
        return None
    if run.method.resumes:
        before = Period(DAWN, missing[0] - HOUR)
        held = current(run, before) if batch is None else only_current(run, run.stored.read(before))
        missing = np.concatenate([lacking(run, before, held), missing])
        axes = tasks.axes(run, Period(DAWN, missing[0] - HOUR))
        earlier = Piece(axes, join(held, axes, run.method.resumes)).dataset()
    span, done, days = Period(missing[0], missing[-1]), 0.0, None
    if isinstance(run.method, Learner):
        fit, done = fits.load(run, span, lambda part: progress(part * FITTING), batch), FITTING
        days = run.method.applying_days
    given = task(run, span, days=days)
    result = run.method.correct(
        replace(given, earlier=earlier, fit=fit), lambda part: progress(done + part * (1 - done))
    )
    attrs = {"variable": run.subject.variable.name, **run.subject.forecasts.attrs}
    prints = tasks.fingerprints(run)[span.holds(run.subject.forecasts.steps)]
    piece = replace(Piece.of(result, attrs), digests=prints)
    if batch is not None:
        run.stored.add(batch, piece)
    return piece
