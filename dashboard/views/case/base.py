"""What the cards of a case share."""

from collections.abc import Iterable

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card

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


def colours(selection: Selection, methods: Iterable[str]) -> dict[str, str]:
    return selection.look.colours(list(methods), selection.on_time.label)
