"""The briefing for what the page shows: one click builds it, and each file is one more."""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import holoviews as hv
import panel as pn
import param

from trueplume.dashboard import briefing
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Cancelled
from trueplume.dashboard.views.messages import Message, Sender, refusal, sending
from trueplume.engine.schema.progress import Progress, part

if TYPE_CHECKING:
    from trueplume.dashboard.briefing.files import Press

TICK_SECONDS = 0.25


class Briefing(Sender):
    """Each request from the browser has a turn. A later one stops it, and gets the answer."""

    ready = param.Boolean(False)
    fraction = param.Number(0)
    _esm = sending("briefing.js")

    def __init__(self) -> None:
        super().__init__(self._heed, "briefing")
        self._selection: Selection | None = None
        self._press: Press | None = None
        self._turn, self._done, self._one_at_a_time = 0, 0.0, asyncio.Lock()

    def follow(self, selection: Selection) -> None:
        self._selection, self.ready = selection, True

    def _heed(self, data: Message) -> None:
        self._turn = data["turn"]
        if "closed" in data:
            self._press = None
        if "note" in data or "file" in data:  # anything else only cancels
            pn.state.execute(partial(self._answer, data))

    async def _answer(self, asked: Message) -> None:
        def report(fraction: float) -> None:
            if asked["turn"] != self._turn:
                raise Cancelled
            self._done = fraction

        if "note" in asked:
            make = partial(self._build, str(asked["note"]), asyncio.get_running_loop(), report)
        else:
            make = partial(self._file, asked["file"], report)
        async with self._one_at_a_time:
            self._done, work = 0, asyncio.ensure_future(asyncio.to_thread(make))
            while not work.done():
                self.fraction = round(self._done, 2)
                await asyncio.wait([work], timeout=TICK_SECONDS)
        try:
            answer = work.result()
        except Cancelled:
            return
        except Exception as error:
            answer = {"fault": refusal(error)}
        self._send_msg(answer | {"turn": asked["turn"]})

    def _build(self, note: str, loop: asyncio.AbstractEventLoop, progress: Progress) -> dict:
        def plot(make: Callable[[], hv.Overlay]) -> Any:
            async def on_the_page() -> Any:
                return briefing.plot_here(make)

            return asyncio.run_coroutine_threadsafe(on_the_page(), loop).result()

        selection = self._selection
        assert selection
        press = briefing.press_of(selection, note, plot, part(progress, 0, 2))
        deck, previews = press.deck, press.previews(part(progress, 1, 2))
        self._press = press
        return {
            "title": deck.title,
            "subtitle": deck.subtitle,
            "slides": [[s.title, _text(p)] for s, p in zip(deck.slides, previews, strict=True)],
            "omitted": list(deck.omitted),
            "command": briefing.command_for(selection),
        }

    def _file(self, which: int | str, progress: Progress) -> dict:
        """A slide by its position, or all that have an ending."""
        if not (press := self._press):
            raise Cancelled
        stem = press.deck.name
        made = press.files(stem, ".png" if isinstance(which, int) else which, progress)
        if isinstance(which, int):
            name, content = list(made.items())[which]
        elif len(made) > 1:
            name, content = f"{stem}-slides.zip", briefing.zipped(made)
        else:
            ((name, content),) = made.items()
        return {"name": name, "content": _text(content)}


def _text(content: bytes) -> str:
    return b64encode(content).decode()
