"""The parts that every tab is made of."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack, closing
from typing import Any, ClassVar

import holoviews as hv
import panel as pn
import param
from markupsafe import Markup
from panel.custom import JSComponent

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.camera import Camera
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

Choose = Callable[..., None]  # takes the state's names as keywords


class Cancelled(Exception):
    """Raised through the progress callback, to stop work that is no longer wanted."""


class Text(JSComponent):
    """HTML whose change, unlike that of Panel's pane, does not lay out every plot again."""

    html = param.String()
    _esm = """export function render({model, el}) {
      const show = () => { el.innerHTML = model.html }
      model.on("html", show)
      show()
    }"""

    def __init__(self, kind: str = "") -> None:
        super().__init__(margin=0, css_classes=["words", *kind.split()])

    def say(self, text: str) -> None:
        """Anything but `Markup` stays text."""
        self.html = str(Markup.escape(text))


def box(kind: str, *children: pn.viewable.Viewable, **options: Any) -> pn.Column:
    """The style sheet lays it out, by its `kind`."""
    return pn.Column(*children, css_classes=["box", *kind.split()], margin=0, **options)


class Chart:
    """A plot whose data is swapped while its layers stay the same, and else is drawn anew."""

    def __init__(self) -> None:
        self._pane = pn.pane.HoloViews(sizing_mode="stretch_both", margin=0, linked_axes=False)
        self.view = box("plot", self._pane)
        self._form: Hashable = None
        self._pipe = hv.streams.Pipe()

    def show(self, overlay: hv.Overlay, form: Hashable = None) -> None:
        """`form` stands for all of the overlay that is no data: its labels and colours."""
        form = None if form is None else (form, tuple(overlay.keys()))
        if form is not None and form == self._form:
            self._pipe.send(overlay)
        else:
            self._form, self._pipe = form, hv.streams.Pipe(overlay)
            self._pane.object = hv.DynamicMap(lambda data: data, streams=[self._pipe])


class Card:
    """A titled part of the page. It loads off the page's thread, and draws on it."""

    uses: ClassVar[tuple[str, ...]] = ()  # the parts of a selection that it loads anew for
    pictured: ClassVar[bool] = True  # whether it can be saved as a PNG

    def __init__(self, kind: str, *content: pn.viewable.Viewable) -> None:
        self._heading, self._message = Text("heading"), Text("message")
        self._content = box("content", *content)
        self._camera = Camera()
        self.view = box(f"card {kind}", self._heading, self._message, self._content, self._camera)
        self._key: tuple | None = None
        self._drawn, self._headed = False, ""

    def load(self, selection: Selection, progress: Progress) -> Any:
        """With nothing to show, it raises a `TrueplumeError` that says why and what to do."""
        raise NotImplementedError

    def draw(self, selection: Selection, data: Any) -> None:
        raise NotImplementedError

    def step(self, selection: Selection) -> None:
        """Follow a change that needs no loading, such as a step in time."""

    def title(self, selection: Selection) -> str:
        return ""

    def picture_facts(self, selection: Selection) -> list[str]:
        """What its PNG says beneath it, the quantity first."""
        return captions.facts(selection, self.uses)

    def picture_key(self, selection: Selection) -> str:
        """A legend for its PNG, if the page has that outside the card."""
        return ""

    def head(self, selection: Selection, note: str = "", title: str = "") -> None:
        title = self._headed = title or self.title(selection)
        label = Markup("<mark>simulated</mark>" * selection.workspace.simulated)
        heading = Markup("<h2>{0}{1}</h2><p>{2}</p>").format(title, label, note)
        self._heading.say(heading if title else "")

    async def update(self, selection: Selection, progress: Progress) -> None:
        self.finish(selection, await self.fetch(selection, progress))

    async def fetch(self, selection: Selection, progress: Progress) -> asyncio.Future | None:
        """The outcome of loading, or None if what is drawn still fits."""
        if self._key_of(selection) == self._key:
            return None
        loading = asyncio.ensure_future(asyncio.to_thread(self.load, selection, progress))
        await asyncio.wait([loading])
        if isinstance(stop := loading.exception(), Cancelled):
            raise stop
        return loading

    def finish(self, selection: Selection, loaded: asyncio.Future | None) -> None:
        if loaded:
            try:
                data = loaded.result()
                with pn.io.hold():
                    self._show(selection, "")
                    self.draw(selection, data)
            except TrueplumeError as error:
                self._show(selection, str(error))
            except Exception:
                logging.getLogger(__name__).exception("A view failed")
                self._show(selection, "This view failed. The server's log says why.")
            self._key = self._key_of(selection)
        if self._drawn:
            with pn.io.hold():
                self.step(selection)
                self._describe(selection)

    def _describe(self, selection: Selection) -> None:
        title = self._headed or type(self).__name__
        name = captions.file_name(selection, title, dated="cycle" in self.uses)
        facts, key = self.picture_facts(selection), self.picture_key(selection)
        self._camera.describe(selection.workspace, name, facts, key)

    def _key_of(self, selection: Selection) -> tuple:
        return selection.key("units", "look", *self.uses)

    def _show(self, selection: Selection, message: str) -> None:
        self.head(selection)
        self._message.say(message)
        self._message.visible = bool(message)
        self._content.visible = self._drawn = not message
        self._camera.visible = self.pictured and self._drawn


class Together(Card):
    """Cards drawn in one go, since Bokeh walks the whole page twice for each new plot otherwise."""

    def __init__(self, *cards: Card) -> None:
        self._cards = cards

    async def update(self, selection: Selection, progress: Progress) -> None:
        loaded = [await card.fetch(selection, progress) for card in self._cards]
        # Closing thaws the page even after an error, which Bokeh's own exit does not.
        with pn.io.hold(), closing(ExitStack()) as stack:
            if pn.state.curdoc and any(loaded):
                stack.enter_context(pn.state.curdoc.models.freeze())
            for card, outcome in zip(self._cards, loaded, strict=True):
                card.finish(selection, outcome)


class Tab:
    by_cycle: ClassVar[bool]  # whether it shows one cycle
    by_station: ClassVar[bool] = True  # whether a station, and hours or days, can be chosen
    view: pn.Column

    def __init__(self, choose: Choose) -> None:
        self.choose = choose

    def arrange(self, selection: Selection) -> Sequence[Card]:
        """Set its controls, and return the cards now in view, the most wanted first."""
        raise NotImplementedError
