import sys
from pathlib import Path
from typing import Annotated

from typer import Option, confirm

from trueplume import engine
from trueplume.dashboard.commands import options
from trueplume.dashboard.commands.update import report
from trueplume.engine.schema.errors import TrueplumeError


def live(
    workspace: options.Workspace,
    region: Annotated[
        list[str] | None,
        Option(metavar="R", help="West,south,east,north in degrees; or US states; or CONUS."),
    ] = None,
    feed: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also hrrr, hms or rival. Repeatable.")
    ] = None,
    days: Annotated[int | None, Option(metavar="N", help="Days to backfill. Default: 30.")] = None,
    start: options.Start = None,
    end: options.End = None,
    variable: Annotated[
        list[str] | None, Option(metavar="V", help="pm25 or o3. Default: both.")
    ] = None,
    cycle_hour: Annotated[
        list[int] | None, Option(metavar="H", help="6 or 12. Default: both.")
    ] = None,
    keep_days: Annotated[
        int | None, Option(metavar="N", help="Days of grids to keep. Default: 14.")
    ] = None,
    address: Annotated[
        list[str] | None, Option(metavar="FEED=URL", help="A mirror of a feed. Repeatable.")
    ] = None,
    watch: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also ingest what appears in this folder.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Download without asking.")] = False,
) -> None:
    """Follow NOAA's forecast and AirNow over a region, and backfill their history."""
    backfill = engine.live(
        workspace,
        region or None,
        feeds=feed or (),
        days=days,
        start=start,
        end=end,
        variables=[name for text in variable or () for name in text.split(",")],
        cycle_hours=cycle_hour or (),
        keep_days=keep_days,
        addresses=options.pairs(address, "--address"),
        watch=watch,
    )
    print(backfill, flush=True)
    if not yes:
        if not sys.stdin.isatty():
            raise TrueplumeError("Nothing was set up or downloaded. Add --yes to go ahead.")
        confirm("Go ahead?", abort=True)
    with options.progress_bar("Backfilling") as progress:
        done = backfill.run(progress)
    report(done)
