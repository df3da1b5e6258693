"""The newest cycle, corrected again with what has been observed since it was issued.

It lies inside its on-time run's folder and has no record, so nothing takes it for the latest run.
"""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import fits, results, tasks
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import DAWN, Period
from trueplume.engine.schema.progress import silent
from trueplume.engine.workspace.fits import Fits
from trueplume.engine.workspace.pieces import Piece
from trueplume.engine.workspace.results import Results


@dataclass(frozen=True)
class Fresher(Run):
    """Its earlier cycles are the on-time run's, so a filter goes on from there, at no cost."""

    on_time: Run

    @classmethod
    def of(cls, run: Run, cutoff: int) -> "Fresher":
        later = run.subject.run(run.method.name, run.settings | {"cutoff": cutoff})
        return cls(run.subject, later.method, run)

    @cached_property
    def stored(self) -> Results:
        return _AfterOnTime(self)

    @property
    def newest(self) -> Period:
        cycle = self.subject.forecasts.steps[-1]
        return Period(cycle, cycle)

    def prints_at(self, cycles: np.ndarray) -> np.ndarray:
        """The digests with which the on-time run's work passes for its own."""
        return tasks.fingerprints(self)[np.searchsorted(self.subject.forecasts.steps, cycles)]


class _AfterOnTime(Results):
    def __init__(self, run: Fresher) -> None:
        super().__init__(run.on_time.stored.folder / f"+{run.method.cutoff}h")
        self._run, self.fits = run, _FitsAfterOnTime(run, self.fits.folder)

    def read(self, period: Period) -> list[Piece]:
        run, on_time = self._run, self._run.on_time
        before = period & Period(DAWN, run.newest.start - HOUR)
        held = results.current(on_time, before)
        if len(lacking := results.lacking(on_time, before, held)):
            results.load(on_time, Period(lacking[0], lacking[-1]), ids=[])
            held = results.current(on_time, before)
        earlier = [piece.only(before.holds(piece.steps)) for piece in held]
        adopted = [replace(p, digests=run.prints_at(p.steps)) for p in earlier]
        return adopted + super().read(period)


class _FitsAfterOnTime(Fits):
    """Only the fit that serves the newest cycle is made for the cut-off."""

    def __init__(self, run: Fresher, folder: Path) -> None:
        super().__init__(folder)
        self._run = run

    def read(self, period: Period) -> list[xr.Dataset]:
        run, cycles = self._run, self._run.subject.forecasts.steps
        assert isinstance(run.method, Learner)
        before = period & Period(DAWN, run.method.fitted_at(cycles)[-1] - HOUR)
        if not before.holds(cycles).any():
            return super().read(period)
        earlier = fits.load(run.on_time, before)
        digests = ("cycle", run.prints_at(earlier["cycle"].values))
        return [earlier.assign(digest=digests), *super().read(period)]


def find(run: Run) -> Fresher | None:
    """The one that an update has made for the newest cycle."""
    for folder in _folders(run):
        found = Fresher.of(run, int(folder.name.strip("+h")))
        if any(found.newest.start in piece.steps for piece in found.stored.headers(found.newest)):
            return found
    return None


def renew(run: Run, now: np.datetime64) -> Fresher | None:
    """Store it in place of the one before. None if there is nothing new to correct with."""
    subject, setting = run.subject, run.method.param["cutoff"]
    observed, cycle = subject.hourly_observations.steps, subject.forecasts.steps[-1]
    if setting.readonly or run.method.cutoff or subject.is_daily or not len(observed):
        return None
    known = min(observed[-1] + HOUR * subject.variable.is_concentration, now)
    cutoff = int((known - cycle) // HOUR)
    if not 0 < cutoff <= min(setting.bounds[1], subject.forecasts.axes["lead"][-1]):
        return None
    fresher = Fresher.of(run, cutoff)
    held = results.only_current(fresher, fresher.stored.headers(fresher.newest))
    if not len(results.lacking(fresher, fresher.newest, held)):
        return None
    with subject.workspace.writing() as batch:
        shutil.rmtree(fresher.stored.folder, ignore_errors=True)  # it may hold an earlier cycle
        results.compute(fresher, fresher.newest, [], silent, batch)
        for folder in _folders(run):  # only now, so that pages have one to show meanwhile
            shutil.rmtree(folder)
    return fresher


def _folders(run: Run) -> list[Path]:
    return list(run.stored.folder.glob("+[0-9]*h"))
