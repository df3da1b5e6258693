"""Dynamic time warping: the distance through the season, and one week's path."""

from datetime import date

import numpy as np

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.plots.diagnostics import findings, matches
from trueplume.dashboard.plots.diagnostics.matches import Stretch
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.diagnostics import base
from trueplume.dashboard.views.verification.base import dates
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

_THREADS = {
    "raw": "Threads tie the forecast to the observations that it resembles: "
    "a slanted one is an error of timing, and a tall one of amount.",
    "corrected": "The shorter the threads are than those above, the more the correction helped.",
}


def cards(choose: Choose) -> list[Card]:
    return [Distance(), Ties("raw"), Ties("corrected"), Path()]


def weeks(selection: Selection) -> dict[str, str]:
    cycles = selection.subject.cycles.astype("datetime64[D]")
    first, last = np.clip(np.array(dates(selection), cycles.dtype), cycles[0], cycles[-1])
    week = np.timedelta64(7, "D")
    starts = {f"From {words.date(day)}": str(day) for day in np.arange(first, last + week, week)}
    return {"Raw's worst": "", **starts}


class Distance(base.AtStation):
    def __init__(self) -> None:
        super().__init__("row", most=2)

    def title(self, selection: Selection) -> str:
        return f"Miss by week at {base.station_name(selection)}"

    def load(self, selection: Selection, progress: Progress) -> Site:
        site = base.site(selection, progress)
        _ = site.warped_weeks  # worked out here, off the page's thread
        return site

    def draw(self, selection: Selection, data: Site) -> None:
        self.show(
            [
                scores.lines(
                    base.labelled(selection, data.warped_weeks, f"{part}_{{}}"),
                    base.colours(selection),
                    selection.look,
                    level=0,
                    dates=5,
                    ylabel=words.heading(selection.variable, part.title()),
                    **scores.DATES,
                )
                for part in ("distance", "difference")
            ]
        )
        reading = (
            "The miss that is left once errors of timing are forgiven, by size on the left and "
            "with its sign on the right, where a jagged line is an irregular error."
        )
        base.explain(self, selection, reading, findings.irregularity(data, selection.run.label))


class OfStretch(base.AtStation):
    uses = (*base.STATION, "week", "clock")

    def load(self, selection: Selection, progress: Progress) -> Stretch:
        week = one_of(selection.asked.week, weeks(selection).values())
        start = date.fromisoformat(week) if week else None
        return Stretch.of(base.site(selection, progress), start, selection.clock.offset)


class Ties(OfStretch):
    def __init__(self, name: str) -> None:
        self._name = name
        super().__init__("row")

    def title(self, selection: Selection) -> str:
        return f"{'Raw' if self._name == 'raw' else selection.run.label} matched to observed"

    def draw(self, selection: Selection, data: Stretch) -> None:
        look, unit = selection.look, printed(selection.units)
        label = "raw" if self._name == "raw" else selection.run.label
        self.show([matches.ties(data, self._name, label, look, unit)])
        base.explain(
            self, selection, _THREADS[self._name], findings.timing(data.site, self._name, unit)
        )


class Path(OfStretch):
    def __init__(self) -> None:
        super().__init__("row")

    def title(self, selection: Selection) -> str:
        return "The warping path" + f" ({selection.clock.name})" * (not selection.statistic)

    def draw(self, selection: Selection, data: Stretch) -> None:
        label = selection.run.label
        self.show([matches.lags(data, label, base.colours(selection), selection.look)])
        reading = (
            "Above zero the forecast came late and below it early, though a bias also swings "
            "the path from side to side."
        )
        base.explain(self, selection, reading, findings.lateness(data.site, label))
