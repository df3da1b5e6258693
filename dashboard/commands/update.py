import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options
from trueplume.engine.schema.errors import TrueplumeError

if TYPE_CHECKING:
    from trueplume.engine.pipeline.update import Updated


def update(
    workspace: options.Workspace,
    retry: Annotated[
        bool, Option("--retry", help="Ask again for every file that was absent or refused.")
    ] = False,
) -> None:
    """Fetch, ingest, correct and score what is new. Safe to run from cron."""
    if not sys.stderr.isatty():  # so that cron has nothing to mail unless something fails
        return report(engine.update(workspace, retry=retry))
    with options.progress_bar("Updating") as progress:
        done = engine.update(workspace, retry=retry, progress=progress)
    return report(done)


def report(done: "Updated") -> None:
    print(done, flush=True)
    if done.errors:
        raise TrueplumeError("\n  ".join(["Not all of it went through.", *done.errors]))
