"""The cases in view, as files for other verification tools."""

import asyncio
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import panel as pn

from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose, Text, box
from trueplume.dashboard.views.verification import base, thresholds
from trueplume.engine.pipeline import export, met, verif
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent

MOST_CASES = 1_000_000  # a download travels to the browser in one message
Writer = Callable[[Selection, Path], object]


def cards(choose: Choose) -> list[Card]:
    return [
        File(
            "MET partial sums",
            "SL1L2 and CTC lines of all the compared methods, for each cycle and lead.",
            ".stat",
            _stat,
            most=None,
        ),
        File(
            "For verif",
            "The chosen method beside the observations, with its quantiles, chances, PIT and "
            "members where it has them.",
            "-verif.nc",
            _verif,
        ),
        File(
            "CF NetCDF",
            "The chosen method's forecasts for these cycles, at all stations.",
            ".nc",
            _netcdf,
            everywhere=True,
        ),
    ]


class File(base.Scored):
    pictured = False

    def __init__(
        self,
        name: str,
        holds: str,
        ending: str,
        write: Writer,
        most: int | None = MOST_CASES,
        everywhere: bool = False,
    ) -> None:
        self._name, self._ending, self._write = name, ending, write
        self._most, self._everywhere = most, everywhere
        self._button, about = pn.widgets.FileDownload(margin=(8, 0)), Text("note")
        about.say(holds)
        super().__init__("wide fitted", box("file", about, self._button))

    def title(self, selection: Selection) -> str:
        return self._name

    def load(self, selection: Selection, progress: Progress) -> int:
        export.require_linear(selection.variable)
        cases = base.cases(selection, progress)
        stations = selection.subject.stations if self._everywhere else cases.stations
        if self._most and cases.observed[0].size * len(stations) > self._most:
            raise TrueplumeError(
                f"Over {self._most:,} cases are too many for a download. "
                "Choose fewer cycles, or use `trueplume export`."
            )
        return len(cases)

    def draw(self, selection: Selection, data: int) -> None:
        first, last = base.dates(selection)
        name = f"{selection.variable.name}-{selection.run.label}-{first}-{last}{self._ending}"
        self._button.param.update(
            filename=name, label=f"Download {name}", callback=partial(self._made, selection, name)
        )
        if not self._everywhere:
            self.head(selection, f"{base.described(selection)} · {data:,} cases")

    async def _made(self, selection: Selection, name: str) -> BytesIO:
        with TemporaryDirectory() as folder:
            await asyncio.to_thread(self._write, selection, Path(folder, name))
            return BytesIO(Path(folder, name).read_bytes())


def _stat(selection: Selection, path: Path) -> None:
    what = (base.cases(selection, silent), selection.statistic, thresholds.levels(selection))
    met.write_stat(*what, path, simulated=selection.workspace.simulated, area=selection.area)


def _verif(selection: Selection, path: Path) -> None:
    what = (base.cases(selection, silent), selection.run, Period.of(*base.dates(selection)))
    verif.write_verif(*what, selection.statistic, path, thresholds=thresholds.levels(selection))


def _netcdf(selection: Selection, path: Path) -> None:
    run, (first, last) = selection.run, base.dates(selection)
    export.export(
        selection.workspace,
        run.variable.name,
        run.method.name,
        path,
        units=selection.units,
        daily=bool(selection.statistic),
        stations=True,
        start=first,
        end=last,
        settings=run.settings,
        source=run.subject.source,
    )
