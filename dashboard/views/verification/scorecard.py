"""The scorecard, and one score by lead, hour, month and region."""

import pandas as pd

from trueplume.dashboard.plots import scores
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.verification import base
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed
from trueplume.engine.verification import SCORES

MOST_ROWS = 12


def cards(choose: Choose) -> list[Card]:
    return [Scorecard(), *map(ScoreBy, ("lead", "hour", "month", "region"))]


class Scorecard(base.Table):
    def title(self, selection: Selection) -> str:
        return f"Scorecard: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        cases = base.cases(selection, progress)
        return selection.remember("scorecard", base.USES, cases.scores)

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        names = [name for name in SCORES if f"{name}_low" in data and data[name].notna().any()]
        unit, intervals = (
            f"errors in {printed(selection.units)}",
            "95% intervals from resampled days",
        )
        self.show_scores(selection, data, names, unit, "best in bold", intervals)


class ScoreBy(base.Charts):
    uses = (*base.USES, "score")

    def __init__(self, by: str) -> None:
        self._by = by
        super().__init__(by)

    def title(self, selection: Selection) -> str:
        by = self._grouping(selection).replace("hour", "local hour")
        return f"{SCORES[base.score(selection)].label} by {by}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return base.grouped(selection, progress, self._grouping(selection))

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        by, name, look = self._grouping(selection), base.score(selection), selection.look
        table = data.pivot(index=by, columns="method", values=name).loc[data[by].unique()]
        colours, heading = (
            base.colours(selection, data["method"]),
            base.score_heading(selection, name),
        )
        common: scores.Axis = {"show_legend": False, "dates": 3}  # the scorecard has the legend
        if by in {"lead", "hour", "month"}:
            table.index = pd.to_datetime(table.index) if by == "month" else table.index
            axis = {"lead": scores.LEADS, "hour": scores.HOURS}.get(by, scores.DATES)
            level = SCORES[name].best if name in {"bias", "sd_ratio"} else None
            draw = scores.months if by == "month" else scores.lines
            plot = draw(table, colours, look, level=level, ylabel=heading, **axis, **common)
        else:
            if by == "station":
                table.index = selection.subject.stations.loc[table.index, "name"].str[:20]
            plot = scores.ranked(table, colours, look, xlabel=heading, **common)
        self.show([plot])
        self.head(selection, SCORES[name].meaning)

    def _grouping(self, selection: Selection) -> str:
        """Days have no hours, and a network within one region has areas or stations instead."""
        if self._by == "hour":
            return "weekday" if selection.statistic else "hour"
        if self._by == "region":
            places = selection.stations.assign(station=selection.stations.index)
            finer = ("region", "area", "station")
            return next((by for by in finer if 1 < places[by].nunique() <= MOST_ROWS), "region")
        return self._by
