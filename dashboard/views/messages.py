"""Parts of the page whose script sends messages to the server."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from trueplume.dashboard.views.widgets import script
from trueplume.engine.schema.errors import TrueplumeError

Message = Mapping[str, Any]


def sending(name: str) -> str:
    """A script that can call `sender`."""
    return script("send.js") + script(name)


class Sender(JSComponent):
    """Each message has a `turn`. An answer carries it too, so that it differs from the last."""

    turn = param.Integer(doc="For send.js alone.")

    def __init__(self, receive: Callable[[Message], Any], kind: str, **options: Any) -> None:
        super().__init__(margin=0, css_classes=kind.split(), **options)
        self._receive = receive

    def _handle_msg(self, data: Message) -> None:
        pn.state.execute(partial(self._receive, data))


def refusal(error: Exception) -> str:
    """What to tell the visitor whose message came to this."""
    if isinstance(error, TrueplumeError):
        return str(error)
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return "That failed. The server's log says why."
