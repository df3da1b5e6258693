"""One day's call for each area: a category, an action day and a note."""

from collections import defaultdict
from functools import partial
from typing import Any

import pandas as pd

from trueplume.dashboard.briefing import outlooks
from trueplume.dashboard.plots import outlook as plots
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.messages import Message
from trueplume.dashboard.views.outlook import base
from trueplume.engine.pipeline import issued, outlook
from trueplume.engine.pipeline.stations import some_of
from trueplume.engine.schema.progress import Progress


class Form(base.Desk):
    uses = (*outlooks.GUIDANCE, "day", "area", "zone")
    pictured = False

    def title(self, selection: Selection) -> str:
        return "Issue the forecast"

    def load(self, selection: Selection, progress: Progress) -> tuple[pd.DataFrame, str, str]:
        table, workspace = outlooks.guidance(selection, progress), selection.workspace
        board = plots.describe(table, selection.look, outlooks.zone(selection))
        first = table.attrs["today"] or table.attrs["issue_date"]
        asked = [day for day in board.days if day.date == selection.asked.day]
        ahead = [day for day in board.days if day.date > str(first) and not day.part]
        day = (asked or ahead or board.days)[0]
        history: dict[str, list] = defaultdict(list)
        for entry in outlook.entries(workspace, day.date, day.date):
            history[entry.area].insert(0, entry)
        html = base.MACROS.form(
            board,
            board.days.index(day),
            history,
            partial(plots.badge, workspace.aqi_scale, selection.look),
            partial(_saved_at, outlooks.zone(selection) or table["zone"].mode()[0]),
            workspace.as_of is not None,
            (issued.LONGEST_AUTHOR, issued.LONGEST_NOTE),
        )
        return table, board.subtitle, html

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, str, str]) -> None:
        table, subtitle, html = data
        self._seen = (outlooks.runs(selection), table)
        self.head(selection, f"Guidance: {subtitle}")
        self.sheet.html = str(html)

    def act(self, sent: Message) -> dict[str, Any]:
        drafts = [
            issued.Draft(
                **{name: str(each[name]) for name in ("area", "date", "category", "note")},
                action_day=bool(each["action_day"]),
                seen=int(each["seen"]),
            )
            for each in sent["drafts"]
        ]
        receipts = issued.submit(*self._seen, drafts, str(sent["author"]))
        clashed = [receipt.entry.area for receipt in receipts if receipt.entry.clashed]
        text = f"Issued for {len(receipts) - len(clashed)} areas." if receipts[1:] else ""
        if clashed:
            text += f" Not issued, as someone else got there first: {some_of(clashed)}."
        return {
            "text": text.strip() or str(receipts[0]),
            "refused": bool(clashed),
            "rows": [
                {"seen": r.before.number, "clash": str(r)}
                if r.entry.clashed and r.before
                else {"seen": r.entry.number}
                for r in receipts
            ],
        }


def _saved_at(zone: str, time: str) -> str:
    moment = pd.Timestamp(time)
    local = moment.tz_localize("UTC").tz_convert(zone)
    return f"{local.day} {local:%b}, {plots.clock(moment, zone)}"
