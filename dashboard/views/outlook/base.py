"""What the outlook's cards share: a sheet of HTML that can answer back."""

import asyncio
from typing import Any

import jinja2
import param

from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.messages import Message, Sender, refusal, sending
from trueplume.dashboard.views.widgets import script

_environment = jinja2.Environment(
    autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
)
MACROS: Any = _environment.from_string(script("outlook.html")).module


class Sheet(Sender):
    html, answer = param.String(), param.Dict({})
    _esm = sending("outlook.js")


class Desk(Card):
    """A card that is one sheet. A link in it is followed, and anything else is for `act`."""

    def __init__(self, choose: Choose) -> None:
        self.choose, self.sheet = choose, Sheet(self.receive, "words sheet")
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
        except Exception as error:
            answer = {"text": refusal(error), "refused": True}
        self.sheet.answer = answer | {"turn": sent.get("turn")}
        return None if "file" in answer else self.choose()
