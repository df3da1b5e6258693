"""Whether the case will spoil next week's corrections, and the way to keep it out."""

import asyncio
from dataclasses import replace

import numpy as np
import pandas as pd
import panel as pn

from trueplume.dashboard import reviewing
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case import training as plots
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Chart, Choose, Text
from trueplume.dashboard.views.case.base import CASE, CaseCard
from trueplume.dashboard.views.station import station_name
from trueplume.dashboard.views.widgets import button
from trueplume.engine.pipeline import cases, review_training
from trueplume.engine.pipeline.review_training import WITH, WITHOUT, Rerun
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

USES = (*CASE, "method", "station")


def cards(choose: Choose) -> list[Card]:
    return [Shares(), Dates(), Again(), KeepOut(choose)]


def over(selection: Selection) -> np.datetime64:
    """The local midnight at which the case ends."""
    return np.datetime64(reviewing.happened(selection).case.end, "s") + DAY


def rerun(selection: Selection, progress: Progress, *stations: str) -> Rerun:
    seen = reviewing.happened(selection)
    return selection.remember(
        f"rerun {stations}",
        ("case", "statistic", "method", "units"),
        lambda: Rerun.of(seen.at(*stations) if stations else seen, selection.on_time, progress),
    )


def colours(selection: Selection) -> dict[str, str]:
    look = selection.look
    return {"raw": look.raw, WITH: look.corrected, WITHOUT: look.others[0]}


class OfAnalogs(CaseCard):
    uses = USES

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        request = (reviewing.happened(selection), selection.on_time, str(selection.station))
        names = ("case", "method", "station", "units")
        return selection.remember(
            "case analogs", names, lambda: review_training.analogs(*request, progress)
        )


class Shares(OfAnalogs):
    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("shares", self._chart.view)

    def title(self, selection: Selection) -> str:
        return f"Analogs that came from the case, at {station_name(selection)}"

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        self._chart.show(plots.shares(data, over(selection), selection.clock, selection.look))
        name = review_training.analog_run(selection.on_time).label
        self.head(selection, f"Of {name}, as it was run · upright: the end of the case")


class Dates(OfAnalogs):
    def __init__(self) -> None:
        self._table = Text("rows dates-used")
        super().__init__("dates-used", self._table)

    def title(self, selection: Selection) -> str:
        return f"The analogs' dates ({printed(selection.units)})"

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        later = data["cycle"][data["cycle"] >= over(selection) - selection.clock.offset]
        cycle = later.min() if len(later) else data["cycle"].max()
        self._table.say(wording.analogs(data[data["cycle"] == cycle]))
        which = "first cycle after the case" if len(later) else "newest cycle"
        self.head(selection, f"For the {which}: {Clock().label(np.datetime64(cycle))}")


class Again(CaseCard):
    uses = USES

    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("again", self._chart.view)

    def title(self, selection: Selection) -> str:
        return f"Run again without the case's days, at {station_name(selection)}"

    def load(self, selection: Selection, progress: Progress) -> Rerun:
        return rerun(selection, progress, str(selection.station))

    def draw(self, selection: Selection, data: Rerun) -> None:
        seen = reviewing.happened(selection)
        forecasts, observed = data.forecasts.isel(station=0), data.observed.isel(station=0)
        frame = (seen.variable, seen.threshold, over(selection), selection.clock, selection.look)
        self._chart.show(plots.rerun(forecasts, observed, colours(selection), *frame))
        self.head(selection, f"The latest run of {data.method} at each time")


class KeepOut(CaseCard):
    uses = (*CASE, "method")

    def __init__(self, choose: Choose) -> None:
        self._choose, self._table, self._advice = choose, Text("table scores"), Text("advice")
        self._button = button("", lambda: pn.state.execute(self._toggle), "primary keep-out")
        super().__init__("keeping", self._table, self._advice, self._button)

    def title(self, selection: Selection) -> str:
        return f"At all of the case's stations ({printed(selection.units)})"

    def load(self, selection: Selection, progress: Progress) -> Rerun:
        return rerun(selection, progress)

    def draw(self, selection: Selection, data: Rerun) -> None:
        self._selection, case, scores = selection, reviewing.happened(selection).case, data.scores
        self._table.say(wording.scores(scores, colours(selection)))
        self.head(selection, f"Mean absolute error of {data.method}, and beneath it the bias.")
        errors = scores.set_index(["phase", "method"])["mae"]
        advice = "Too little has been observed since the case to judge that. "
        if "after" in errors:
            was, without = (words.number(errors["after", name]) for name in (WITH, WITHOUT))
            advice = f"Without these days, the error after the case goes from {was} to {without}. "
        if case.kept_out:
            advice += "They are kept out of every method that learns, at all stations."
        else:
            advice += "Keeping them out holds for every station, so wait until it is over."
        self._advice.say(advice)
        self._button.label = (
            "Let them back in" if case.kept_out else "Keep these days out of training"
        )
        self._button.visible = case.variable == selection.variable.name

    async def _toggle(self) -> None:
        """An episode is saved as a case by this."""
        workspace, case = self._selection.workspace, reviewing.happened(self._selection).case
        was = case if case in workspace.cases.all() else None
        try:
            await asyncio.to_thread(
                cases.store, workspace, replace(case, kept_out=not case.kept_out), was
            )
        except TrueplumeError as error:
            self._advice.say(str(error))
        else:
            self._choose()
