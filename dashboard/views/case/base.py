"""What the cards of a case share."""

from collections.abc import Iterable

from trueplume.dashboard import reviewing
from trueplume.dashboard.briefing import captions
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card
from trueplume.engine.pipeline.review import Review, compared
from trueplume.engine.schema.progress import Progress

CASE = ("case", "statistic", "clock")
JUDGED = (*CASE, "method", "ahead")
AHEAD = {"Latest": "", "A day older": "1"}


class CaseCard(Card):
    def picture_facts(self, selection: Selection) -> list[str]:
        older = "ahead" in self.uses and bool(days_ahead(selection))
        return (
            captions.case_facts(selection, self.uses) + ["Runs a day older than the latest"] * older
        )


def days_ahead(selection: Selection) -> int:
    return int(selection.asked.ahead == "1")


def review(selection: Selection, progress: Progress, *, at_station: bool = False) -> Review:
    """Of the case's stations, or of the chosen one, which need not be among them."""

    def make() -> Review:
        seen = reviewing.happened(selection)
        seen = seen.at(str(selection.station)) if at_station else seen
        runs = compared(selection.subject, [selection.on_time])
        return Review.of(seen, runs, days_ahead(selection), progress)

    names = ("case", "statistic", "method", "ahead", "units", *["station"] * at_station)
    return selection.remember("review", names, make)


def colours(selection: Selection, methods: Iterable[str]) -> dict[str, str]:
    return selection.look.colours(list(methods), selection.on_time.label)
