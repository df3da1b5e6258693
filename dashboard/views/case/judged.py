"""Whether the forecasts erred in timing or in amount, and whether correction helped."""

import pandas as pd
from markupsafe import Markup

from trueplume.dashboard.briefing.judged import review
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case import forecasts as plots
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Chart, Choose, Text, box
from trueplume.dashboard.views.case.base import JUDGED, CaseCard, colours, days_ahead
from trueplume.dashboard.views.station import station_name
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline.review import Review
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

NO_EVENT = (
    "No {} both reached the threshold and had a forecast, so there is no onset or peak to judge. "
    "Choose another station, or lower the case's threshold."
)


def timing_cards(choose: Choose) -> list[Card]:
    return [
        Runs(raw=True),
        Runs(raw=False),
        Path(),
        Errors(at_station=True),
        Errors(at_station=False),
    ]


def score_cards(choose: Choose) -> list[Card]:
    return [PhaseBars(), PhaseTable(), Verdicts()]


def pair(selection: Selection) -> list[str]:
    """Raw and the chosen method or, without a model, persistence in raw's place."""
    return ["raw" if selection.subject.has_model else "persistence", selection.on_time.label]


class AtStation(CaseCard):
    uses = (*JUDGED, "station")

    def __init__(self, kind: str) -> None:
        self._chart = Chart()
        super().__init__(kind, self._chart.view)

    def load(self, selection: Selection, progress: Progress) -> Review:
        found = review(selection, progress, at_station=True)
        if not found.forecasts.count():
            raise TrueplumeError("No run reaches this station on these days. Choose another.")
        return found


class Runs(AtStation):
    def __init__(self, *, raw: bool) -> None:
        self._raw = raw
        super().__init__("runs")

    def title(self, selection: Selection) -> str:
        name = pair(selection)[not self._raw]
        return (
            f"Each run of {'the raw model' if name == 'raw' else name} at {station_name(selection)}"
        )

    def draw(self, selection: Selection, data: Review) -> None:
        seen, names = data.happened, pair(selection)
        alone = names[0] == names[1]  # persistence, without a model
        self.view.visible = not (alone and self._raw)
        self.view.css_classes = ["box", "card", "runs", *["alone"] * alone]
        method, runs = names[not self._raw], data.runs.sel({"method": names}).isel(station=0)
        plot = plots.successive(
            seen.course.isel(station=0),
            runs.drop_duplicates("method"),
            method,
            colours(selection, data.runs["method"].values)[method],
            seen.variable,
            seen.threshold,
            selection.clock,
            selection.look,
        )
        self._chart.show(plot)


class Path(AtStation):
    def __init__(self) -> None:
        super().__init__("path")

    def title(self, selection: Selection) -> str:
        return "The warping path: how late each forecast ran, whatever its amount"

    def draw(self, selection: Selection, data: Review) -> None:
        every = colours(selection, data.runs["method"].values)
        shown, course = {name: every[name] for name in pair(selection)}, data.happened.course
        lags = data.lags(str(selection.station))
        self._chart.show(plots.path(lags, course, shown, selection.clock, selection.look))


class Errors(CaseCard):
    uses = (*JUDGED, "station")

    def __init__(self, *, at_station: bool) -> None:
        self._at_station, self._table = at_station, Text("table scores")
        super().__init__("errors" + " overall" * (not at_station), self._table)

    def title(self, selection: Selection) -> str:
        return (
            f"Errors at {station_name(selection)}"
            if self._at_station
            else "Median errors over the stations"
        )

    def load(self, selection: Selection, progress: Progress) -> tuple[Review, pd.DataFrame]:
        found = review(selection, progress, at_station=self._at_station)
        if found.timing.empty:
            raise TrueplumeError(NO_EVENT.format("value here" if self._at_station else "station"))
        return found, found.timing.droplevel("station") if self._at_station else found.usual_timing

    def draw(self, selection: Selection, data: tuple[Review, pd.DataFrame]) -> None:
        (found, errors), seen = data, data[0].happened
        self._table.say(wording.timing(errors, colours(selection, found.runs["method"].values)))
        note = f"Of the {wording.curve(seen.course, seen.variable)} against {seen.threshold:.4g} "
        note += f"{printed(selection.units)}. A dash: there was no such time to compare."
        if not self._at_station:
            stations = wording.count(int(errors["stations"].max()), "station")
            note = f"Of the {stations} that reached it. Times are from those where it was called."
        self.head(selection, note)


class ByPhase(CaseCard):
    uses = JUDGED

    def load(self, selection: Selection, progress: Progress) -> Review:
        found = review(selection, progress)
        if found.phases.empty:
            raise TrueplumeError(NO_EVENT.format("station"))
        return found


class PhaseBars(ByPhase):
    def __init__(self) -> None:
        self._chart = Chart()
        super().__init__("phase-bars", self._chart.view)

    def title(self, selection: Selection) -> str:
        return "Error through the episode"

    def draw(self, selection: Selection, data: Review) -> None:
        heading = words.heading(data.happened.variable, "Mean abs. error")
        shown = colours(selection, data.runs["method"].values)
        self._chart.show(plots.phases(data.phases, "mae", heading, shown, selection.look))
        self.head(selection, wording.help_or_harm(data.phases, selection.on_time.label))


class PhaseTable(ByPhase):
    def __init__(self) -> None:
        self._table = Text("table scores")
        super().__init__("phase-table", self._table)

    def title(self, selection: Selection) -> str:
        return f"Scores by phase ({printed(selection.units)})"

    def draw(self, selection: Selection, data: Review) -> None:
        self._table.say(wording.scores(data.phases, colours(selection, data.runs["method"].values)))
        self.head(selection, "Mean absolute error, where lower is better, and beneath it the bias.")


class Verdicts(CaseCard):
    uses = JUDGED

    def __init__(self) -> None:
        self._charts, self._labels = [Chart() for _ in range(4)], [Text("label") for _ in range(4)]
        pairs = zip(self._labels, self._charts, strict=True)
        self._frames = [box("map", label, chart.view) for label, chart in pairs]
        super().__init__("verdicts wide", box("charts", *self._frames))

    def title(self, selection: Selection) -> str:
        return "Hits, misses and false alarms by area and day"

    def load(self, selection: Selection, progress: Progress) -> Review:
        found = review(selection, progress)
        if not found.verdicts["verdict"].count():
            raise TrueplumeError("No complete observed day of this case has a forecast of it.")
        return found

    def draw(self, selection: Selection, data: Review) -> None:
        seen, tally = data.happened, data.tally
        wanted = ["issued", *pair(selection), "persistence"]
        names = [name for name in dict.fromkeys(wanted) if name in tally.index]
        kinds = {selection.on_time.label: "corrected", "raw": "raw"}
        for position, frame in enumerate(self._frames):
            frame.visible = position < len(names)
        for name, label, chart in zip(names, self._labels, self._charts, strict=False):
            title = Markup('<b class="{}">{}</b>').format(kinds.get(name, ""), name)
            label.say(title + wording.counts(tally.loc[name]))
            chart.show(plots.verdicts(data.verdicts, name, selection.look))
        level = (
            f"{STATISTICS[seen.variable.daily]} of {seen.threshold:.4g} {printed(selection.units)}"
        )
        notes = [f"Whether an area's highest monitor reached a {level}", "grey is rightly quiet"]
        if (count := data.verdicts.sizes["area"]) > plots.MOST_AREAS:
            notes.append(f"{plots.MOST_AREAS} of {count} areas are drawn, and all are counted")
        if selection.makes_days and not days_ahead(selection):
            notes.append("a day's hours before its latest run are observed ones")
        notes += ["issued is the action-day tick, for any pollutant"] * ("issued" in names)
        self.head(selection, " · ".join(notes))
