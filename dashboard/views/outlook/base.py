"""What the outlook's cards share: a sheet of HTML that can answer back."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jinja2
import panel as pn
import param
from panel.custom import JSComponent

from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.widgets import script
from trueplume.engine.schema.errors import TrueplumeError

Message = Mapping[str, Any]

_environment = jinja2.Environment(
    autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
)
MACROS: Any = _environment.from_string(script("outlook.html")).module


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
