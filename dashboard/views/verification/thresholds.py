"""How well exceedances were forecast."""

from contextlib import suppress
from copy import copy

import numpy as np
import pandas as pd

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.verification import base
from trueplume.engine.pipeline import story
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.verification import SCORES
from trueplume.engine.verification.scores import THRESHOLD

COUNTS = ("hits", "misses", "false_alarms", "correct_negatives")


def cards(choose: Choose) -> list[Card]:
    return [Contingency(), *map(ByThreshold, ("pod", "far", "csi", "proportion_correct"))]


def levels(selection: Selection) -> list[float]:
    """The variable's own, and any other that the URL names."""
    found = {float(f"{level:.4g}") for level in selection.variable.thresholds}
    with suppress(ValueError):
        found |= {float(selection.asked.threshold)}
    return sorted(filter(np.isfinite, found))


def chosen(selection: Selection) -> float | None:
    choices = levels(selection)
    asked = (level for level in choices if f"{level:g}" == selection.asked.threshold)
    return next(asked, choices[-2:][0] if choices else None)


def statistic(selection: Selection) -> Statistic | None:
    """An hourly pollutant is scored by each day's highest hour, as by Huang et al. (2017)."""
    leads = selection.subject.forecasts.axes["lead"] if selection.subject.forecasts else ()
    whole_days = (
        selection.variable.is_concentration and len(leads) >= story.FEWEST_LEADS_FOR_A_CURVE
    )
    return selection.statistic or ("max" if whole_days else None)


def described(selection: Selection) -> str:
    level = chosen(selection)
    above = "Thresholds" if level is None else f"Above {level:g} {printed(selection.units)}"
    return f"{above}: {base.described(selection, statistic(selection))}"


def require_levels(selection: Selection) -> None:
    if not levels(selection):
        raise TrueplumeError(f"{selection.variable.label} has no thresholds to score.")


def _scores(selection: Selection, progress: Progress) -> pd.DataFrame:
    require_levels(selection)
    cases = base.cases(selection, progress, statistic(selection))
    return selection.remember(
        f"thresholds {levels(selection)}", base.USES, lambda: cases.scores((), levels(selection))
    )


class OfExceedances(base.Scored):
    def picture_facts(self, selection: Selection) -> list[str]:
        scored = copy(selection)
        scored.statistic = statistic(selection)
        facts = super().picture_facts(scored)
        if "threshold" in self.uses:
            facts[0] += f", above {chosen(selection):g}"
        return facts


class Contingency(OfExceedances, base.Table):
    uses = (*base.USES, "threshold")

    def title(self, selection: Selection) -> str:
        return described(selection)

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        table = _scores(selection, progress)
        return table[table["threshold"] == chosen(selection)]

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        self.show_scores(selection, data, list(THRESHOLD), "best in bold", counts=COUNTS)


class ByThreshold(OfExceedances, base.Charts):
    def __init__(self, score: str) -> None:
        self._score = score
        super().__init__(score)

    def title(self, selection: Selection) -> str:
        return SCORES[self._score].label

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return _scores(selection, progress)

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        plot = scores.lines(
            data.pivot(index="threshold", columns="method", values=self._score),
            base.colours(selection, data["method"]),
            selection.look,
            xlabel=words.heading(selection.variable, "Threshold"),
            ylabel="",
            ylim=(-0.03, 1.03),
            show_legend=False,
        )
        self.show([plot])
        self.head(selection, SCORES[self._score].meaning)
