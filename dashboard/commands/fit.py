from pathlib import Path
from typing import Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options

MOST_ROWS = 60


def fit(
    workspace: options.Workspace,
    variable: options.Variable,
    method: Annotated[str, Option(metavar="M", help="A method that fits parameters, such as bma.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write them all, to .csv or .nc.")
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    settings: options.Settings = None,
    source: options.Source = None,
) -> None:
    """Show a method's latest fitted parameters, or export them for `correct --fit`."""
    with options.progress_bar("Fitting") as progress:
        found = engine.fit(
            workspace,
            variable,
            method,
            out,
            start=start,
            end=end,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    if out:
        print(f"Wrote {out}")
        return

    from trueplume.engine.pipeline.parameters import as_table

    brief = found.drop_dims(set(found.dims) - {"cycle", "lead", "station", "member"})
    table = as_table(brief.isel(cycle=[-1]))
    if table.empty:
        print("There is nothing to show: the last cycle has too little history. Try --out.")
    else:
        print(table.to_string(index=False, max_rows=MOST_ROWS, float_format="{:.4g}".format))
