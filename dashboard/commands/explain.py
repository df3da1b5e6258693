from typing import Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options


def explain(
    workspace: options.Workspace,
    variable: options.Variable,
    station: Annotated[str, Option(metavar="ID", help="The station's id.")],
    cycle: Annotated[str | None, Option(metavar="T", help="Default: the newest.")] = None,
    method: Annotated[str | None, Option(metavar="M", help="Default: the usual one.")] = None,
    settings: options.Settings = None,
    source: options.Source = None,
) -> None:
    """Say what moved a station's forecast, how it has scored, and what to be wary of."""
    with options.progress_bar("Explaining") as progress:
        found = engine.explain(
            workspace,
            variable,
            station,
            cycle,
            method,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    print(found)
