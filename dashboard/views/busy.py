"""Progress of long work, and the way to cancel it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from markupsafe import Markup

from trueplume.dashboard.views.cards import Cancelled, Text, box
from trueplume.dashboard.views.widgets import button
from trueplume.engine.schema.progress import Progress

PATIENCE_SECONDS = 0.6  # quicker work shows nothing
TICK_SECONDS = 0.2


class Busy:
    def __init__(self, cancel: Callable[[], None]) -> None:
        self._text = Text("progress")
        self.view = box("busy", self._text, button("Cancel", cancel))
        self._fraction, self._stopped = 0.0, False

    def stop(self) -> None:
        """The work ends when it next reports."""
        self._stopped = True

    @asynccontextmanager
    async def working(self, what: str) -> AsyncIterator[Progress]:
        self._fraction, self._stopped = 0.0, False
        ticker = asyncio.create_task(self._tick(what))
        try:
            yield self._report
        finally:
            ticker.cancel()
            self._text.say("")
            self.view.css_classes = ["box", "busy"]

    def _report(self, fraction: float) -> None:
        if self._stopped:
            raise Cancelled
        self._fraction = fraction

    async def _tick(self, what: str) -> None:
        await asyncio.sleep(PATIENCE_SECONDS)
        self.view.css_classes = ["box", "busy", "working"]
        while True:
            bar = Markup('{}…<progress value="{:.2f}"></progress>')
            self._text.say(bar.format(what, self._fraction))
            await asyncio.sleep(TICK_SECONDS)
