"""What several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import isfinite
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

Workspace = Annotated[Path, Argument(metavar="WORKSPACE", help="The workspace's folder.")]
Variable = Annotated[str, Option(metavar="V", help="Such as pm25, o3 or temperature.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A method's setting. Repeatable.")
]
Start = Annotated[
    str | None, Option("--from", metavar="T", help="The first issue time or UTC day.")
]
End = Annotated[str | None, Option("--to", metavar="T", help="The last issue time or UTC day.")]
Source = Annotated[
    str | None, Option(metavar="NAME", help="Whose forecasts, if there are several.")
]
Units = Annotated[str | None, Option(metavar="U", help="Convert to this unit.")]
Daily = Annotated[bool, Option("--daily", help="Daily values, in local standard time.")]
Statistic = Annotated[
    str | None,
    Option(metavar="S", help="Daily mean, max8, max, min or total, in place of the usual one."),
]


def pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise TrueplumeError(f"{option} takes NAME=VALUE, not {text!r}.")
    return dict(text.split("=", 1) for text in texts or [])


def numbers(texts: list[str], option: str) -> list[float]:
    """From options that may each hold several, with commas between."""
    with suppress(ValueError):
        found = [float(part) for text in texts for part in text.split(",")]
        if all(map(isfinite, found)):
            return found
    raise TrueplumeError(f"{option} takes numbers, not {' '.join(texts)!r}.")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On standard error. In a log, only its final state is written."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    bars = Bars(console=Console(file=sys.stderr), redirect_stdout=False)
    task = bars.add_task(title, total=1)
    with bars:
        try:
            yield lambda fraction: bars.update(task, completed=fraction)
        except BaseException:
            bars.remove_task(task)
            raise
        bars.update(task, completed=1)
