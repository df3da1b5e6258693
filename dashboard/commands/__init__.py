"""The command line. A command imports the engine only when it runs, so that help is instant."""

import sys

import typer

from trueplume.dashboard.commands import (
    correct,
    diagnose,
    export,
    fit,
    info,
    ingest,
    live,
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
    verify.verify,
    diagnose.diagnose,
    export.export,
    fit.fit,
    info.info,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="trueplume")
    except (TrueplumeError, OSError) as error:
        sys.exit(f"Error: {error}")
