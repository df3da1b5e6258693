"""The command line. A command imports the engine only when it runs, so that help is instant."""

import io
import sys

import typer

from trueplume.dashboard.commands import (
    areas,
    brief,
    case,
    correct,
    diagnose,
    explain,
    export,
    fit,
    info,
    ingest,
    issue,
    live,
    outlook,
    serve,
    update,
    verify,
)
from trueplume.engine.schema.errors import TrueplumeError

app = typer.Typer(
    help="Correct air-quality and weather forecasts against observations, and show the result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    ingest.ingest,
    live.live,
    update.update,
    correct.correct,
    explain.explain,
    outlook.outlook,
    areas.areas,
    issue.issue,
    issue.issued,
    brief.brief,
    verify.verify,
    diagnose.diagnose,
    export.export,
    fit.fit,
    info.info,
):
    app.command()(command)
app.add_typer(case.case, name="case")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a station name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="trueplume")
    except (TrueplumeError, OSError) as error:
        sys.exit(f"Error: {error}")
