"""Fetch, ingest, correct and score what is new."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from filelock import FileLock, Timeout

from trueplume.engine.feeds.download import downloading
from trueplume.engine.feeds.ledger import DOWNLOADS
from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import fresher, results, sources, verify
from trueplume.engine.pipeline.correct import correct
from trueplume.engine.pipeline.fetching import Fetcher
from trueplume.engine.pipeline.intake import Haul
from trueplume.engine.pipeline.runs import Run, Subject, forecasting_sources
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, DEFAULT_SOURCE
from trueplume.engine.schema.period import ALWAYS, DUSK, Moment, Period, stamp
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location

SCORED_DAYS = 14
ERRORS_SHOWN = 3  # for each feed


@dataclass
class Updated:
    """`errors` is empty if all went well. A file that is not published is no error."""

    hauls: list[Haul] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    received: int = 0  # bytes

    def __str__(self) -> str:
        return "\n".join([*map(str, self.hauls), *self.lines]) or "Nothing is new."


def update(
    workspace: Location,
    *,
    retry: bool = False,
    gigabytes: float = 0,
    now: Moment = None,
    progress: Progress = silent,
) -> Updated:
    """Look at every feed, then correct and score. It leaves at once if another update is running.

    `retry` asks again for every file that was absent or refused, and `gigabytes` raises the limit
    on this update's downloads.
    """
    folder, done = Workspace(workspace), Updated()
    settings, clock = sources.settings_of(folder), sources.moment(now)
    (folder.path / DOWNLOADS).mkdir(exist_ok=True)
    try:
        turn = FileLock(folder.path / DOWNLOADS / ".lock").acquire(blocking=False)
    except Timeout:
        return Updated(lines=["Another update is running, so this one leaves."])
    with turn:
        fetcher, steps = (
            Fetcher(folder, settings, clock.astype(datetime), retry),
            len(settings.addresses) + 1,
        )
        with downloading(settings, max(gigabytes, settings.update_gigabytes) * 1e9) as downloader:
            for step, name in enumerate(settings.addresses):
                done.hauls.append(fetcher.public(name, downloader, part(progress, step, steps)))
        done.hauls += map(fetcher.watched, settings.watched)
        fetcher.intake.prune()
        done.received = downloader.received
        for haul in done.hauls:
            done.errors += [f"{haul.feed}: {error}" for error in haul.errors[:ERRORS_SHOWN]]
        done.lines += [f"Downloaded {sources.size(done.received)}."] * bool(done.received)
        done.lines += [f"Old grids removed: {fetcher.intake.removed:,}."] * bool(
            fetcher.intake.removed
        )
        subjects = list(_subjects(folder))
        for position, (subject, leads) in enumerate(subjects):
            step_progress = part(part(progress, steps - 1, steps), position, len(subjects))
            _correct(subject, leads, clock, done, step_progress)
    progress(1)
    return done


def _subjects(workspace: Workspace) -> Iterator[tuple[Subject, bool]]:
    """Those with observations, each with whether it is its variable's usual source."""
    for name in workspace.observed_variables():
        offered = forecasting_sources(workspace, name)
        for source in offered:
            if (subject := Subject.of(workspace, name, source)).forecasts:
                yield subject, source == DEFAULT_SOURCE or len(offered) == 1


def _correct(
    subject: Subject, leads: bool, now: np.datetime64, done: Updated, progress: Progress
) -> None:
    """The usual method, and each other one whose latest run was not given an end."""
    usual = [subject.usual_method] * leads
    going = [name for name, record in subject.records().items() if record["to"] is None]
    names, runs, said = list(dict.fromkeys(usual + going)), [], len(done.lines)
    title = subject.variable.name + f" ({subject.source})" * (not leads)
    for position, name in enumerate(names):
        with _noting(done, f"{title}, {name}"):
            run = subject.latest_run(name)
            period = ALWAYS if name in usual else run.period
            if count := _catch_up(run, period, part(progress, position, len(names))):
                done.lines.append(f"{title}: {run.label} corrected {sources.count(count, 'cycle')}")
            runs.append(run)
            # Training a second network every hour would take longer than the hour is worth.
            if (name in usual or not isinstance(run.method, Learner)) and (
                again := fresher.renew(run, now)
            ):
                done.lines.append(
                    f"{title}: {again.label} corrected {stamp(again.newest.end)} again"
                )
    if runs and len(done.lines) > said:
        with suppress(TrueplumeError):  # nothing has come true yet
            done.lines.append(f"{title}: {_scores(runs)}")


def _catch_up(run: Run, period: Period, progress: Progress) -> int:
    """Correct from the first cycle that is missing or stale, and say how many were."""
    lacking = results.lacking(run, period, results.only_current(run, run.stored.headers(period)))
    if len(lacking):
        subject = run.subject
        correct(
            subject.workspace,
            subject.variable.name,
            run.method.name,
            settings=run.settings,
            start=lacking[0],
            source=subject.source,
            progress=progress,
        )
    return len(lacking)


def _scores(runs: list[Run]) -> str:
    subject = runs[0].subject
    compared = {run.label: run for run in (subject.run("raw"), *runs)}
    period = Period(subject.forecasts.steps[-1] - SCORED_DAYS * DAY, DUSK)
    table = verify.sample(list(compared.values()), period, references=()).scores([], [])
    errors = ", ".join(f"{row.method} {row.rmse:.2f}" for row in table.itertuples())
    label = ", simulated" * subject.workspace.simulated
    return (
        f"RMSE of the last {SCORED_DAYS} days' cycles: {errors} {subject.variable.units} "
        f"({table['n'].iloc[0]:,} cases{label})"
    )


@contextmanager
def _noting(done: Updated, what: str) -> Iterator[None]:
    """One method's failure must not keep the others from their work."""
    try:
        yield
    except TrueplumeError as error:
        done.errors.append(f"{what}: {error}")
