"""What the verification's cards share: the period, the methods and their common cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.captions import scored_dates as dates
from trueplume.dashboard.plots import tables, words
from trueplume.dashboard.plots.look import hidden_legend
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card, Chart, Text, box
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import verify
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.verification import SCORES, Sample, Tally

USES: tuple[str, ...] = ("method", "compare", "start", "end", "area", "units", "statistic")
FEW_DAYS = 100
_SCORES = (
    "rmse",
    "bias",
    "mae",
    "correlation",
    "ioa",
    "sd_ratio",
    "skill_raw",
    "skill_persistence",
)


def rivals(selection: Selection) -> list[str]:
    """What to set beside raw and the chosen method: by default, all that were run or delivered."""
    asked, subject = selection.asked.compare, selection.subject
    names = asked.split(",") if asked else ["persistence", *subject.records(), *subject.rivals]
    return [name for name in rival_choices(selection) if name in names]


def rival_choices(selection: Selection) -> list[str]:
    others = [name for name in selection.method_choices if name != selection.run.method.name]
    return [*selection.subject.rivals, *others]


def score_choices(selection: Selection) -> list[str]:
    return [name for name in _SCORES if not (selection.variable.circular and SCORES[name].linear)]


def score(selection: Selection) -> str:
    return one_of(selection.asked.score, score_choices(selection))


def score_heading(selection: Selection, name: str) -> str:
    label = SCORES[name].label
    return words.heading(selection.variable, label) if SCORES[name].has_units else label


def cases(selection: Selection, progress: Progress, statistic: Statistic | None = None) -> Sample:
    """Of the selection's own hours or days, or of another daily statistic."""

    def gather() -> Sample:
        subject, runs = selection.subject, _runs(selection)
        subject.require_forecasts()
        ids = np.intersect1d(selection.stations.index, subject.forecasts.axes["station"])
        if not len(ids):
            raise TrueplumeError("No station in this area has a forecast. Choose another.")
        period = Period.of(*dates(selection))
        return verify.sample(
            runs,
            period,
            statistic,
            ids=ids,
            units=selection.units,
            spare_rivals=True,
            progress=progress,
        )

    statistic = statistic or selection.statistic
    return selection.remember(f"cases {statistic}", USES, gather)


def tally(
    selection: Selection,
    progress: Progress,
    thresholds: Sequence[float] = (),
    statistic: Statistic | None = None,
) -> Tally:
    """By lead or, where there is only one, through time. Others with single values are left out."""
    statistic, shown = statistic or selection.statistic, ("raw", selection.run.label)
    sample, (first, last) = cases(selection, progress, statistic), dates(selection)
    by = "month" if (last - first).days > FEW_DAYS else "date"
    by = "lead" if sample.observed.sizes["lead"] > 1 else by
    runs = [r for r in _runs(selection) if r.is_probabilistic or r.label in shown]
    runs = [run for run in runs if run.label in sample.forecasts]
    sample = replace(sample, forecasts={run.label: sample.forecasts[run.label] for run in runs})
    what = (runs, Period.of(first, last), statistic, [by], thresholds)
    return selection.remember(
        f"tally {statistic} {thresholds}",
        USES,
        lambda: verify.tally(sample, *what, progress=progress),
    )


def _runs(selection: Selection) -> list[Run]:
    def find() -> list[Run]:
        subject = selection.subject
        return [subject.run("raw"), *subject.latest_runs(rivals(selection)), selection.run]

    return selection.remember("compared runs", ("method", "compare"), find)


def grouped(selection: Selection, progress: Progress, *by: str) -> pd.DataFrame:
    return selection.remember(
        f"scores by {by}", USES, lambda: cases(selection, progress).scores(by, intervals=False)
    )


def colours(selection: Selection, names: Sequence[str]) -> dict[str, str]:
    """A method keeps its colour whichever others are shown."""
    every = ["observed", *selection.subject.rivals, *(run.label for run in _runs(selection))]
    every = list(dict.fromkeys(every))
    known = selection.look.colours(every, selection.run.label)
    return {name: known[name] for name in names}


def described(selection: Selection, statistic: Statistic | None = None) -> str:
    statistic = statistic or selection.statistic
    what = f"daily {STATISTICS[statistic]}" if statistic else captions.interval(selection)
    return f"{selection.variable.label}, {what}, {selection.area or 'all stations'}"


class Scored(Card):
    uses = USES


class Table(Scored):
    """A card with a row of scores for each method."""

    def __init__(self) -> None:
        self._table = Text("table scores")
        super().__init__("wide fitted", self._table)

    def show_scores(
        self,
        selection: Selection,
        data: pd.DataFrame,
        names: Sequence[str],
        *notes: str,
        counts: Sequence[str] = (),
    ) -> None:
        self._table.say(tables.scorecard(data, names, colours(selection, data["method"]), counts))
        shared = f"{data['n'].iloc[0]:,} cases that all methods share"
        absent = set(rivals(selection)) & set(selection.subject.rivals) - set(data["method"])
        lacking = [f"without {name}" for name in sorted(absent)]
        self.head(selection, " · ".join([shared, *lacking, *notes]))


class Charts(Scored):
    """A card with a row of charts, each under its own name, of which some may be spare."""

    def __init__(self, kind: str, most: int = 1, way: str = "") -> None:
        self.charts = [Chart() for _ in range(most)]
        super().__init__(kind, box(f"charts {way}", *(chart.view for chart in self.charts)))

    def picture_key(self, selection: Selection) -> str:
        return self._hidden_legend

    def show(self, plots: Sequence) -> None:
        self._hidden_legend = tables.series_key(hidden_legend(plots[0]) if plots else {})
        for position, chart in enumerate(self.charts):
            chart.view.visible = position < len(plots)
            if chart.view.visible:
                chart.show(plots[position])
