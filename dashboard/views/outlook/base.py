"""What the outlook's cards share: the guidance, and a sheet of HTML that can answer back."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jinja2
import pandas as pd
import panel as pn
import param
from panel.custom import JSComponent

from trueplume.dashboard.plots import outlook as plots
from trueplume.dashboard.plots import words
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views import probability
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.widgets import script
from trueplume.engine.pipeline import areas, outlook
from trueplume.engine.pipeline.outlook_sites import table_of
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

Message = Mapping[str, Any]
GUIDANCE = ("cycle", "method", "units", "threshold", "show")

_environment = jinja2.Environment(
    autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
)
_environment.globals |= {"day_title": plots.day_title, "number": words.number}
MACROS: Any = _environment.from_string(script("outlook.html")).module


def has_index(selection: Selection) -> bool:
    return bool(table_of(selection.variable, selection.workspace.aqi_scale))


def runs(selection: Selection, only: str = "") -> list[Run]:
    """The chosen run and the other pollutants', or `only` that of one of them."""
    found = selection.remember(
        "companions",
        ("cycle", "method"),
        lambda: outlook.with_companions(selection.run, selection.cycle),
    )
    return [run for run in found if run.variable.name == only] or found


def guidance(selection: Selection, progress: Progress, only: str = "") -> pd.DataFrame:
    """Of the chosen area, with what has been issued."""

    def make() -> pd.DataFrame:
        question = None if has_index(selection) else probability.threshold(selection)
        used = runs(selection, only)
        units = selection.units if used[0].variable.name == selection.variable.name else None
        return outlook.of_runs(used, selection.cycle, question, units, progress)

    table = selection.remember(f"outlook of {only}", GUIDANCE, make)
    return outlook.with_issued(selection.workspace, within_area(selection, table))


def within_area(selection: Selection, table: pd.DataFrame) -> pd.DataFrame:
    """The Area control names one of the outlook's areas, or a region with several."""
    if not selection.area:
        return table
    held = areas.members(selection.workspace, selection.stations)
    found = table[table["area"].isin([selection.area] if selection.area in held else held)]
    if not len(found):
        raise TrueplumeError(f"There is nothing for {selection.area} here. Choose another area.")
    return found


def zone(selection: Selection) -> str:
    """The one that was chosen, if any was."""
    return selection.asked.zone if selection.asked.zone in {"UTC", *selection.zones} else ""


class Sheet(JSComponent):
    html = param.String()
    # Not `send_msg`, which fails in the first component of a class that joins an open page.
    request, answer = param.Dict({}), param.Dict({})
    _esm = script("outlook.js")

    def __init__(self, receive: Callable) -> None:
        super().__init__(margin=0, css_classes=["words", "sheet"])
        self.param.watch(lambda event: pn.state.execute(partial(receive, event.new)), "request")


class Desk(Card):
    """A card that is one sheet. A link in it is followed, and anything else is for `act`."""

    def __init__(self, choose: Choose) -> None:
        self.choose, self.sheet = choose, Sheet(self.receive)
        super().__init__("shift", self.sheet)

    def act(self, sent: Message) -> dict[str, Any]:
        """Off the page's thread. It returns the answer, a `text`, or a `file` to save."""
        raise NotImplementedError

    def follow(self, link: Message) -> None:
        self.choose(**{name: str(link[name]) for name in ("section", "day") if name in link})

    async def receive(self, sent: Message) -> None:
        if "link" in sent:
            return self.follow(sent["link"])
        try:
            answer = await asyncio.to_thread(self.act, sent)
        except TrueplumeError as error:
            answer = {"text": str(error), "refused": True}
        except Exception:
            logging.getLogger(__name__).exception("Saving failed")
            answer = {"text": "That failed. The server's log says why.", "refused": True}
        self.sheet.answer = answer | {"turn": sent.get("turn")}
        return None if "file" in answer else self.choose()
