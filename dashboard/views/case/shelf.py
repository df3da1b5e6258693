"""The open case, the saved ones and the episodes; and the form that saves one."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import param
from markupsafe import Markup

from trueplume.dashboard import reviewing
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.plots.tables import joined
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.messages import Message, Sender, refusal, sending
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import cases
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed
from trueplume.engine.workspace.cases import Case

MOST_EPISODES = 30
_ITEM = '<button data-open="{0}" aria-current="{1}"><b>{2}</b><small>{3}</small></button>'


class ShelfView(Sender):
    html = param.String()
    longest = param.List([cases.LONGEST_NAME, cases.LONGEST_NOTES])
    form = param.Dict({}, doc="With `values` it opens, with a `fault` it stays, and else closes.")
    _esm = sending("case.js")


class Shelf(Card):
    uses = ("case", "statistic")
    pictured = False

    def __init__(self, choose: Choose) -> None:
        self._choose, self._list = choose, ShelfView(self.receive, "words case-list")
        super().__init__("shelf", self._list)

    def load(self, selection: Selection, progress: Progress) -> Markup:
        saved, variable = selection.workspace.cases.all(), selection.workspace.variable
        name, held = selection.case and selection.case.name, selection.workspace.variables()
        rows = [
            (
                case.name,
                case.name == name,
                case.name,
                f"{label} · {wording.dates(case.start, case.end)}",
            )
            for case in saved
            for label in [variable(case.variable).label if case.variable in held else case.variable]
        ]
        return Markup(
            '{}<h3>Saved cases<button data-edit="new">New case</button></h3>{}'
            "<h3>Episodes in the observations</h3>{}"
        ).format(
            _summary(selection, saved),
            _items(rows) or Markup("<p>None yet.</p>"),
            _episodes(selection),
        )

    def draw(self, selection: Selection, data: Markup) -> None:
        self._selection, self._list.html = selection, str(data)

    async def receive(self, sent: Message) -> None:
        answer: dict[str, Any] = {}
        try:
            if "open" in sent:
                self._open(sent["open"])
            elif "edit" in sent:
                answer = await asyncio.to_thread(self._form, sent["edit"] == "new")
            elif "save" in sent:
                case = await asyncio.to_thread(self._save, sent["save"])
                self._choose()
                self._open(case.name, stay=bool(self._case.name))
            elif self._was:
                await asyncio.to_thread(self._selection.workspace.cases.delete, self._was.name)
                self._open("")
        except Exception as error:
            answer = {"fault": refusal(error)}
        self._list.form = answer | {"turn": sent["turn"]}

    def _open(self, name: str, *, stay: bool = False) -> None:
        changes: dict[str, Any] = {} if stay else {"site": "", "moment": ""}
        for case in self._selection.workspace.cases.all():
            if case.name == name and case.variable != self._selection.variable.name:
                changes |= dict.fromkeys(("source", "method", "units", "cycle", "time"), "")
                changes |= {"variable": case.variable, "settings": {}}
        self._choose(case=name, **changes)

    def _form(self, new: bool) -> dict[str, Any]:
        selection, case = self._selection, self._selection.case
        if new or case is None:
            day = (selection.time + selection.clock.offset).astype("datetime64[D]")
            case = Case("", selection.variable.name, (day - 3 * DAY).item(), day.item())
        self._case, self._was = case, case if case in selection.workspace.cases.all() else None
        stored = selection.workspace.variable(case.variable)
        own = case.variable == selection.variable.name
        self._shown = selection.variable if own else stored
        usual = ""
        with suppress(TrueplumeError):
            usual = f"{selection.shown(cases.usual_threshold(selection.subject)):.4g}" * own
        level = case.threshold
        self._level = "" if level is None else f"{stored.convert(level, self._shown.units):.6g}"
        values = {
            name: str(getattr(case, name)) for name in ("name", "start", "end", "area", "notes")
        }
        return {
            "title": f"{'Edit the' if self._was else 'Save a'} case of {stored.label}",
            "values": values | {"stations": ", ".join(case.stations), "threshold": self._level},
            "areas": sorted({*cases.areas_of(selection.subject), case.area} - {""}),
            "unit": f"Threshold, {STATISTICS[stored.daily]} ({printed(self._shown.units)})",
            "usual": usual,
            "saved": self._was is not None,
        }

    def _save(self, typed: Mapping[str, str]) -> Case:
        workspace, case = self._selection.workspace, self._case
        if (text := typed["threshold"]) != self._level:
            stored = workspace.variable(case.variable).units
            case = replace(
                case, threshold=self._shown.convert(float(text), stored) if text else None
            )
        fields = {
            name: typed[name] for name in ("name", "start", "end", "area", "stations", "notes")
        }
        return cases.store(workspace, case, self._was, **fields)


def _items(rows: list[tuple[str, bool, str, str]]) -> Markup:
    return joined(_ITEM, ((name, str(chosen).lower(), *text) for name, chosen, *text in rows))


def _summary(selection: Selection, saved: list[Case]) -> Markup:
    if (case := selection.case) is None:
        return Markup()
    facts = [wording.dates(case.start, case.end) + f" · {case.area}" * bool(case.area)]
    with suppress(TrueplumeError):  # the other cards say why
        seen = reviewing.happened(selection)
        facts.append(wording.summary(seen.course, seen.variable, seen.threshold))
    return Markup(
        '<section><h3>{}<button data-edit="open">{}</button></h3><h2>{}</h2>{}{}'
        "<blockquote>{}</blockquote></section>"
    ).format(
        "Case" if case in saved else "Episode",
        "Edit" if case in saved else "Save as a case",
        case.name,
        joined("<p>{}</p>", zip(facts)),
        Markup('<p class="kept">Kept out of training</p>' * case.kept_out),
        case.notes,
    )


def _episodes(selection: Selection) -> Markup:
    try:
        found = reviewing.episodes(selection.subject)
        level = selection.shown(cases.usual_threshold(selection.subject))
    except TrueplumeError as error:
        return Markup("<p>{}</p>").format(error)
    unit, rows = printed(selection.units), []
    for each in found[:MOST_EPISODES]:
        days = wording.dates(each.case.start, each.case.end)
        stations = wording.count(len(each.case.stations), "station")
        peak = words.number(selection.shown(np.float64(each.peak)))
        note = f"{days}\n{stations}, up to {peak} {unit}"
        place = each.case.name.rpartition(", ")[0]
        rows.append((each.case.name, each.case == selection.case, place, note))
    what = f"{STATISTICS[selection.variable.daily]} of {level:.4g} {unit} or more"
    if not found:
        return Markup("<p>No day has a {}. Make a new case with a lower threshold.</p>").format(
            what
        )
    more = f"The {MOST_EPISODES} largest of {len(found):,}. " * (len(found) > MOST_EPISODES)
    return _items(rows) + Markup("<p>{}Days with a {}.</p>").format(more, what)
