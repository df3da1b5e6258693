"""Mean power by period, and fine and coarse power against skill."""

from asyncio import Future

import numpy as np
import pandas as pd

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.diagnostics import clouds, findings, waves
from trueplume.dashboard.plots.diagnostics.findings import SWINGS
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.diagnostics import base
from trueplume.dashboard.views.diagnostics.wavelets import require_power
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress


def cards(choose: Choose) -> list[Card]:
    return [MeanPower(), *map(PowerByWeek, SWINGS), *map(PowerByStation, SWINGS)]


class MeanPower(base.AtStation):
    def __init__(self) -> None:
        super().__init__("tall")

    def title(self, selection: Selection) -> str:
        return f"Mean power by period at {base.station_name(selection)}"

    def load(self, selection: Selection, progress: Progress) -> Site:
        site = base.site(selection, progress)
        if not np.nansum(require_power(site.spectra["observed"]).mean):
            raise TrueplumeError("The gaps leave no stretch long enough to measure a rhythm.")
        return site

    def draw(self, selection: Selection, data: Site) -> None:
        label, look = selection.run.label, selection.look
        names = {"raw": "raw", label: "corrected", "observed": "observed"}
        spectra = {shown: data.spectra[name] for shown, name in names.items()}
        heading = f"Power {base.squared(selection.variable)}"
        self.show([waves.mean_power(spectra, look.colours(list(names), label), look, heading)])
        reading = "A peak is a rhythm, and a forecast below the observed line swings too little."
        base.explain(self, selection, reading, findings.captured(data, label))


class PowerByWeek(base.AtStation):
    among = "week"

    def __init__(self, band: str) -> None:
        self._band = band
        super().__init__(band)

    def title(self, selection: Selection) -> str:
        return f"{self._band.title()} power and skill, by {self.among}"

    def finish(self, selection: Selection, loaded: Future | None) -> None:
        """Daily values have no fine power, so the coarse takes its room."""
        self.view.visible = not (selection.statistic and self._band == "fine")
        self.view.styles = {"grid-column": "span 2"} if selection.statistic else {}
        if self.view.visible:
            super().finish(selection, loaded)

    def rows(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        weeks = base.site(selection, progress).weeks
        return weeks.assign(name=[f"From {words.date(day)}" for day in weeks.index.to_numpy()])

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        rows = self.rows(selection, progress).dropna(
            subset=[f"{self._band}_power", "ioa_corrected"]
        )
        if rows.empty:
            raise TrueplumeError(f"There are too few values to show swings {SWINGS[self._band]}.")
        return rows

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        power, skill, what = (
            data[f"{self._band}_power"],
            data["ioa_corrected"],
            f"{self._band} power",
        )
        plot = clouds.named(
            power,
            skill,
            data["name"],
            selection.look,
            selection.station,
            xlabel=f"Observed {what} {base.squared(selection.variable)}",
            ylabel=f"Agreement of {selection.run.label}",
        )
        self.show([plot])
        base.explain(
            self,
            selection,
            f"A {self.among} further right swung more {SWINGS[self._band]}, "
            "and one higher up was forecast better.",
            findings.link(power, skill, what, "skill", f"{self.among}s"),
        )


class PowerByStation(PowerByWeek):
    uses = (*base.NETWORK, "station")
    among = "station"

    def rows(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return base.stations(selection, progress)
