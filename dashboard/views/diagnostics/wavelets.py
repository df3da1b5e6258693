"""Wavelet power through time, above the weekly skill."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trueplume.dashboard.plots.diagnostics import findings, waves
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.diagnostics import base
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.diagnostics.wavelets import Spectrum
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.variables import Variable, variable_of

_READINGS = {
    "observed": "A bright patch is a spell of strong swings, the slower the higher it lies; "
    "grey is too near an end or a blank gap to trust (the cone of influence).",
    "corrected": "A forecast that catches the station's rhythms looks like the picture above.",
    "error": "Bright patches are the rhythms that the forecast got most wrong, and when, "
    "however small its error is.",
    "predictor": "A patch that is bright both here and in the error hints at a cause.",
}


def cards(choose: Choose) -> list[Card]:
    return [
        *map(Scalogram, ("observed", "corrected", "error")),
        PredictorScalogram(),
        WeeklySkill(),
    ]


class Picture(NamedTuple):
    site: Site
    spectrum: Spectrum
    variable: Variable


def require_power(spectrum: Spectrum) -> Spectrum:
    if not len(spectrum.periods):
        raise TrueplumeError("The record is too short to show a rhythm. Choose a longer period.")
    if not np.nanmax(spectrum.power):
        raise TrueplumeError("The values never change, so they have no rhythm.")
    return spectrum


class Row(base.AtStation):
    def picture_key(self, selection: Selection) -> str:
        return waves.power_legend()


class Scalogram(Row):
    """Coloured against its own variance, or for the forecast against the observations'."""

    def __init__(self, name: str) -> None:
        self._name = name
        super().__init__("row")

    def title(self, selection: Selection) -> str:
        label = selection.run.label
        titles = {"corrected": f"Forecast by {label}", "error": f"Error of {label}"}
        return titles.get(self._name, f"Observed at {base.station_name(selection)}")

    def load(self, selection: Selection, progress: Progress) -> Picture:
        site = base.site(selection, progress)
        require_power(site.spectra["observed"])
        return Picture(site, require_power(site.spectra[self._name]), selection.variable)

    def draw(self, selection: Selection, data: Picture) -> None:
        site, spectrum, variable = data
        times, unit = site.series.index.to_numpy(), base.squared(variable)
        against = site.spectra["observed"] if self._name == "corrected" else spectrum
        self.show([waves.scalogram(spectrum, times, against.variance, selection.look, unit)])
        base.explain(self, selection, _READINGS[self._name], findings.strongest(spectrum))


class PredictorScalogram(Scalogram):
    uses = (*base.STATION, "predictor")

    def __init__(self) -> None:
        super().__init__("predictor")

    def title(self, selection: Selection) -> str:
        return base.predictor_label(selection)

    def load(self, selection: Selection, progress: Progress) -> Picture:
        site, predictor = base.site(selection, progress), base.predictor(selection, progress)
        return Picture(site, require_power(site.spectrum_of(predictor)), variable_of(predictor))


class WeeklySkill(Row):
    def __init__(self) -> None:
        super().__init__("row")

    def title(self, selection: Selection) -> str:
        return "Skill week by week"

    def load(self, selection: Selection, progress: Progress) -> tuple[Site, pd.DataFrame]:
        site = base.site(selection, progress)
        if len(site.weeks) < 2:
            raise TrueplumeError("The record is no longer than a week. Choose a longer period.")
        return site, site.weeks

    def draw(self, selection: Selection, data: tuple[Site, pd.DataFrame]) -> None:
        site, weeks = data
        table, times = base.labelled(selection, weeks, "ioa_{}"), site.series.index.to_numpy()
        self.show([waves.weekly_skill(table, times, base.colours(selection), selection.look)])
        reading = "1 is perfect agreement: look above a dip for what changed."
        base.explain(self, selection, reading, findings.best_and_worst(weeks))
