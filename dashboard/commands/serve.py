import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trueplume import engine
from trueplume.dashboard.commands import options


def serve(
    workspace: Annotated[
        Path | None, Argument(metavar="[WORKSPACE]", help="Default: the simulated example.")
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes any free one.")
    ] = 5006,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
    update: Annotated[
        float | None, Option(metavar="MINUTES", help="Run `update` now, and then this often.")
    ] = None,
) -> None:
    """Open the dashboard, for this machine only."""
    if update is not None and (workspace is None or not 0 < update <= 10_080):
        raise engine.TrueplumeError("--update needs a workspace, and minutes up to 10080.")
    if workspace is None:
        with options.progress_bar("Preparing the simulated example") as progress:
            workspace = engine.example(progress).path
    opened = engine.Workspace(workspace)

    from trueplume.dashboard.server import serve as start

    start(opened, port=port, browser=browser and sys.stdout.isatty(), update_minutes=update)
