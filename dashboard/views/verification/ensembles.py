"""How well the distributions held: their CRPS, their spread, and their chances."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.verification import base, thresholds
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed
from trueplume.engine.verification import SCORES, Tally
from trueplume.engine.verification.scores import BRIER, CRPS, HERSBACH

FEWEST_IN_A_BIN = 10  # fewer cases would make a reliability diagram zigzag


def crps_cards(choose: Choose) -> list[Card]:
    table = Table([*CRPS, *HERSBACH, "mae_median", "coverage50", "coverage80", "spread_ratio"])
    return [table, *map(Along, ("crps", "bias", "reliability", "resolution"))]


def spread_cards(choose: Choose) -> list[Card]:
    histograms = [Histogram(raw=True), Histogram(raw=False)]
    return [*histograms, SpreadAndError(), *map(Along, ("width50", "width80", "coverage80"))]


def chance_cards(choose: Choose) -> list[Card]:
    return [BrierTable(list(BRIER)), Diagram(), Usage(), BrierAlong("brier")]


class Tallied(base.Scored):
    def tally(self, selection: Selection, progress: Progress) -> Tally:
        return base.tally(selection, progress)


class ByThreshold(thresholds.OfExceedances, Tallied):
    uses = (*base.USES, "threshold")

    def tally(self, selection: Selection, progress: Progress) -> Tally:
        thresholds.require_levels(selection)
        level, statistic = thresholds.chosen(selection) or 0.0, thresholds.statistic(selection)
        return base.tally(selection, progress, [level], statistic)


def _holding(table: pd.DataFrame, column: str, selection: Selection) -> pd.DataFrame:
    if column in table:
        return table.dropna(subset=column)
    if selection.variable.circular:
        raise TrueplumeError("A direction has only a CRPS.")
    raise TrueplumeError("Single values have none. Choose an analog or an ensemble method.")


class Table(Tallied, base.Table):
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        super().__init__()

    def title(self, selection: Selection) -> str:
        return f"The whole distribution: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return self.tally(selection, progress).pooled().scores()

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        names = [name for name in self._names if name in data]
        unit = [f"errors in {printed(selection.units)}"] if "crps" in names else []
        self.show_scores(selection, data, names, *unit, "best in bold")


class BrierTable(ByThreshold, Table):
    def title(self, selection: Selection) -> str:
        return thresholds.described(selection)


class Along(Tallied, base.Charts):
    """A score by lead or, where there is only one, through time."""

    def __init__(self, score: str) -> None:
        self._score = score
        super().__init__("along")

    def title(self, selection: Selection) -> str:
        return SCORES[self._score].label

    def load(self, selection: Selection, progress: Progress) -> tuple[str, pd.DataFrame]:
        tally = self.tally(selection, progress)
        (by,) = tally.labels
        if self._score == "bias":
            table = base.grouped(selection, progress, str(by))
            table = table[table["method"].isin(tally.methods)]
        else:
            table = _holding(tally.scores(intervals=False), self._score, selection)
        return str(by), table.assign(x=table[by] if by == "lead" else pd.to_datetime(table[by]))

    def draw(self, selection: Selection, data: tuple[str, pd.DataFrame]) -> None:
        (by, table), score = data, SCORES[self._score]
        self.plot(
            selection,
            by,
            table.pivot(index="x", columns="method", values=self._score),
            base.colours(selection, table["method"]),
            level=score.best if self._score in ("bias", "coverage80") else None,
            ylabel=base.score_heading(selection, self._score),
            show_legend=self._score.startswith(("width", "coverage")),  # elsewhere a table has it
        )
        self.head(selection, score.meaning, f"{score.label} by {by}")

    def plot(
        self, selection: Selection, by: str, table: pd.DataFrame, colours: dict, **options: Any
    ) -> None:
        axis = scores.LEADS if by == "lead" else scores.DATES
        self.show([scores.lines(table, colours, selection.look, dates=3, **axis, **options)])


class BrierAlong(ByThreshold, Along):
    pass


class SpreadAndError(Along):
    def __init__(self) -> None:
        super().__init__("spread")

    def title(self, selection: Selection) -> str:
        return "Spread against error"

    def draw(self, selection: Selection, data: tuple[str, pd.DataFrame]) -> None:
        (by, table), lines = data, {}
        colours: dict[str, str] = {}
        for name, colour in base.colours(selection, ["raw", selection.run.label]).items():
            own = table[table["method"] == name].set_index("x")
            if len(own):
                lines[f"{name} error"] = own["spread"] / own["spread_ratio"]
                lines[f"{name} spread"] = own["spread"]
                colours |= {f"{name} error": colour, f"{name} spread": colour}
        options = {"dashed": list(lines)[1::2], "ylabel": words.heading(selection.variable, "RMS")}
        self.plot(selection, by, pd.DataFrame(lines), colours, **options)
        self.head(selection, "Where the dashed spread lies below the error, it is overconfident.")


class Histogram(Tallied, base.Charts):
    def __init__(self, raw: bool) -> None:
        self._raw = raw
        super().__init__("histogram")

    def title(self, selection: Selection) -> str:
        return f"Where the observations fell: {self._name(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        (selection.subject.run("raw") if self._raw else selection.run).require_distribution()
        table = self.tally(selection, progress).pooled().histograms()
        return table[table["method"] == self._name(selection)]

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        look, kind = selection.look, data["kind"].iloc[0]
        colour = look.raw if self._raw else look.corrected
        self.show([scores.histogram(data["share"].to_numpy(), kind, colour, look)])
        self.head(
            selection,
            f"{kind[0].upper()}{kind[1:]} histogram. Flat is right, a U is overconfident, "
            "and a slope is a bias.",
        )

    def _name(self, selection: Selection) -> str:
        return "raw" if self._raw else selection.run.label


class Diagram(ByThreshold, base.Charts):
    def __init__(self) -> None:
        super().__init__("diagram")

    def title(self, selection: Selection) -> str:
        return "Reliability diagram"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return self.tally(selection, progress).pooled().diagrams()

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        bins, colours = (
            data[data["count"] >= FEWEST_IN_A_BIN],
            base.colours(selection, data["method"]),
        )
        self.show([scores.reliability(bins, colours, selection.look)])
        self.head(selection, "On the diagonal, a 70% chance comes true 70% of the time.")


class Usage(Diagram):
    def title(self, selection: Selection) -> str:
        return "How often each chance was given"

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        table = data.pivot(index="bin", columns="method", values="count")
        table.index = 10 * (table.index - 1)
        plot = scores.lines(
            table,
            base.colours(selection, data["method"]),
            selection.look,
            xlabel="Forecast chance (%)",
            ylabel="Cases",
            ylim=(0.7, 2 * table.max(axis=None)),
            logy=True,
            show_legend=False,
        )
        self.show([plot])
        self.head(selection, "A sharp forecast keeps near 0 and 100%.")
