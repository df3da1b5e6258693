from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options

if TYPE_CHECKING:
    import pandas as pd

Cycle = Annotated[
    str | None, Option(metavar="T", help="An issue time or UTC day. Default: the newest.")
]
Method = Annotated[str | None, Option(metavar="M", help="Default: the one that the page shows.")]
Form = Annotated[Literal["table", "csv"], Option("--format", help="CSV has every column.")]


def outlook(
    workspace: options.Workspace,
    variable: Annotated[str | None, Option(metavar="V", help="Default: all pollutants.")] = None,
    cycle: Cycle = None,
    method: Method = None,
    above: Annotated[float | None, Option(metavar="X", help="The chance above X.")] = None,
    below: Annotated[float | None, Option(metavar="X", help="The chance below X.")] = None,
    units: options.Units = None,
    settings: options.Settings = None,
    source: options.Source = None,
    form: Form = "table",
) -> None:
    """Show each area's coming days, the doubtful areas first."""
    from trueplume.engine.pipeline.outlook import as_csv

    with options.progress_bar("Working out the outlook") as progress:
        table = engine.outlook(
            workspace,
            variable,
            cycle,
            method,
            above=above,
            below=below,
            units=units,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    print(as_csv(table).rstrip() if form == "csv" else _as_text(table))


def aligned(table: "pd.DataFrame") -> str:
    """As plain columns. People's text cannot steer the terminal."""
    rows = [list(table), *table.astype(object).fillna("").astype(str).to_numpy().tolist()]
    rows = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _as_text(table: "pd.DataFrame") -> str:
    import pandas as pd

    from trueplume.dashboard.plots.look import LOOKS
    from trueplume.dashboard.plots.outlook import describe

    board = describe(table, LOOKS["light"])
    rows = [
        {
            "area": row.area,
            "day": day.title,
            "corrected": f"{cell.badge.text} {cell.badge.short}",
            "raw": f"{cell.raw.text} {cell.raw.short}",
            "chance": cell.chance,
            "set by": ", ".join(filter(None, (cell.amount, cell.where, cell.when))),
            "issued": cell.issued.short + ", action day" * cell.action_day,
            "remarks": "; ".join(filter(None, (*cell.marks, cell.doubt))),
        }
        for row in board.rows
        for day, cell in zip(board.days, row.cells, strict=True)
        if cell.row
    ]
    shown = pd.DataFrame(rows)
    title = board.title + " (simulated data)" * table.attrs["simulated"]
    return "\n".join(
        [title, board.subtitle, "", aligned(shown.loc[:, shown.any()]), "", *board.footnotes]
    )
