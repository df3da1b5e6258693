"""How a day went: what was issued, beside the guidance and the observations."""

from functools import partial

import numpy as np

from trueplume.dashboard.briefing import outlooks
from trueplume.dashboard.plots import outlook as plots
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.outlook import base
from trueplume.engine.pipeline import issued, outlook_runs, outlook_scores
from trueplume.engine.pipeline.outlook_areas import action_level
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

DAYS_BACK, DAYS_ON, DAYS_SUMMED = 14, 3, 30


def days(selection: Selection) -> list[str]:
    """The newest first. In past data they go on beyond the cycle, as far as it is observed."""
    yesterday = _yesterday(selection)
    last = np.clip(issued.passed(selection.subject), yesterday, yesterday + DAYS_ON)
    return list(map(str, np.arange(yesterday - DAYS_BACK + 1, last + 1)[::-1]))


def day(selection: Selection) -> str:
    asked = selection.asked.day
    return asked if asked in days(selection) else str(_yesterday(selection))


def _yesterday(selection: Selection) -> np.ndarray:
    subject, cycle = selection.subject, selection.cycle
    return (outlook_runs.today(subject, cycle) or outlook_runs.issue_date(subject, cycle)) - 1


class Review(base.Desk):
    uses = ("cycle", "method", "day", "area")

    def title(self, selection: Selection) -> str:
        return f"How {plots.day_title(day(selection))} {day(selection)[:4]} went"

    def load(self, selection: Selection, progress: Progress) -> str:
        workspace, date = selection.workspace, np.datetime64(day(selection))
        runs, scale = outlooks.runs(selection.as_issued), workspace.aqi_scale
        table = issued.review(runs, date, progress)
        if not len(table):
            raise TrueplumeError("No cycle forecast that day. Choose another.")
        table = outlooks.within_area(selection, table)
        month = issued.issued(workspace, date - DAYS_SUMMED + 1, date).query("status == 'issued'")
        month = month[month["area"].isin(table["area"])] if selection.area else month
        guidance = table.sort_values("days_ahead").drop_duplicates("area", keep="last")
        summaries = (
            outlook_scores.summary(guidance, scale, outlook_scores.FORECASTS[1:]),
            outlook_scores.summary(month, scale),
        )

        def amount(name: str, value: float) -> str:
            variable = workspace.variable(name)
            return f"{variable.label} {value:.1f} {printed(variable.units)}"

        return base.MACROS.review(
            list(table.itertuples()),
            *(list(summary.itertuples()) for summary in summaries),
            partial(plots.badge, scale, selection.look),
            [category.name for category in scale.categories],
            amount,
            workspace.stations()["name"].to_dict(),
            action_level(scale),
            DAYS_SUMMED,
        )

    def draw(self, selection: Selection, html: str) -> None:
        note = (
            f"{selection.workspace.aqi_scale.name} at each area's worst monitor. Guidance is what "
            f"the author saw, or else that of {selection.on_time.label} the day before."
        )
        self.head(selection, note)
        self.sheet.html = str(html)

    def picture_facts(self, selection: Selection) -> list[str]:
        return ["Daily air quality index", "days in local standard time"]
