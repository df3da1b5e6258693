"""A run's fitted parameters: the stored ones where they are current, and else fitted now."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import on_demand, tasks
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.workspace.files import Batch
from trueplume.engine.workspace.fits import joined


def load(
    run: Run, period: Period, progress: Progress = silent, batch: Batch | None = None
) -> xr.Dataset:
    """The fits that serve the period's cycles. With a batch, any that are not stored will be."""
    method, cycles = run.method, run.subject.forecasts.steps
    if not isinstance(method, Learner):
        raise TrueplumeError(f"{run.label} fits no parameters.")
    run.subject.require_forecasts(period)
    serving = method.fitted_at(cycles)
    needed = np.unique(serving[period.holds(cycles)])
    if method.loaded:
        return applied(run.subject.workspace.loaded_fits.read(method.loaded), needed)

    store, prints = run.stored.fits, tasks.fingerprints(run)
    with on_demand.turn(store.folder):
        stored = _current(run, store.read(Period(needed[0], needed[-1])), prints)
        remembered = _current(run, on_demand.recall(store.folder), prints)
        spans, fresh = _spans(np.unique(serving), _lacking(needed, stored + remembered)), []
        for position, span in enumerate(spans):
            fit = method.fit(tasks.task(run, span), part(progress, position, len(spans)))
            fresh.append(fit.assign(digest=("cycle", prints[np.isin(cycles, fit["cycle"])])))
        if fresh:
            on_demand.keep(store.folder, remembered + fresh)
    whole = joined(stored + remembered + fresh, needed)
    if batch is not None and len(unstored := _lacking(needed, stored)):
        store.add(batch, whole.sel(cycle=unstored))
    return whole.drop_vars("digest")


def applied(loaded: xr.Dataset, cycles: np.ndarray) -> xr.Dataset:
    """A fit serves its own cycle and later ones, but no earlier one: it knows their outcomes."""
    if "cycle" not in loaded.dims:
        return loaded.expand_dims(cycle=cycles)
    return loaded.reindex(cycle=cycles, method="ffill")


def _current(run: Run, fits: Sequence[xr.Dataset], prints: np.ndarray) -> list[xr.Dataset]:
    masks = (tasks.still_fit(run, f["cycle"].values, f["digest"].values, prints) for f in fits)
    return [
        fit if mask.all() else fit.isel(cycle=mask)
        for fit, mask in zip(fits, masks, strict=True)
        if mask.any()
    ]


def _lacking(needed: np.ndarray, held: Sequence[xr.Dataset]) -> np.ndarray:
    return np.setdiff1d(needed, np.concatenate([needed[:0], *(f["cycle"].values for f in held)]))


def _spans(every: np.ndarray, missing: np.ndarray) -> list[Period]:
    """The unbroken runs of missing fits, so that none between them is made again."""
    breaks = 1 + np.flatnonzero(np.diff(np.searchsorted(every, missing)) > 1)
    return [Period(run[0], run[-1]) for run in np.split(missing, breaks) if len(run)]
