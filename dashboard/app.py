"""One visitor's page. Any change of their state redraws what it touches, and nothing else."""

import asyncio
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import panel as pn
import param

from trueplume.dashboard.plots.look import LOOKS
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection, as_known, one_of
from trueplume.dashboard.state import State, search
from trueplume.dashboard.views.busy import Busy
from trueplume.dashboard.views.cards import Cancelled, Tab, Text, box
from trueplume.dashboard.views.clock import Banner
from trueplume.dashboard.views.controls import Controls
from trueplume.dashboard.views.data import Data
from trueplume.dashboard.views.header import Header
from trueplume.dashboard.views.news import Footer, Offer
from trueplume.dashboard.views.widgets import Address, script
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.workspace import Workspace

# Each names a module of `views` and, capitalised, its tab. It is imported when it is first opened.
TABS = ("forecast", "outlook", "probability", "case", "verification", "diagnostics", "data")
LOOK_AGAIN_MILLISECONDS = 10_000  # for new data


class Page:
    def __init__(self, workspace: Workspace, query: Mapping[str, str]) -> None:
        self.workspace, self.state = workspace, State.of(query)
        self._selection: Selection | None = None
        self._last_drawn: Mapping[str, str] | None = None
        self._touched = self._wanted = self._running = False
        self._tabs: dict[str, Tab] = {}

        look = one_of(self.state.look, LOOKS)
        self._address = Address(search=search(self.state.choices), look=look, margin=0)
        self._header = Header(self.choose, {name.title(): name for name in TABS})
        self._controls, self._busy = Controls(self.choose), Busy(self.cancel)
        self._notice, self._banner = Text("notice"), Banner(self.choose)
        self._slots = {name: box("slot", visible=False) for name in TABS}
        self._body = box("body", *self._slots.values())
        self._footer, self._offer = Footer(self.choose), Offer(self.choose)
        top = (self._header.view, self._banner, self._controls.view, self._notice)
        afloat = (self._busy.view, self._offer.view, self._address)
        self.view = box("page", *top, self._body, self._footer.view, *afloat)
        self.state.param.watch(self._changed, [name for name in State.param if name != "name"])

    def open(self) -> pn.Template:
        """Start it for the visitor who is being served."""
        pn.state.onload(self.refresh)
        pn.state.add_periodic_callback(self._changed, LOOK_AGAIN_MILLISECONDS)
        pn.state.on_session_destroyed(lambda _: self._busy.stop())
        template = pn.Template(script("page.html"), items={"page": self.view})
        template.add_variable("look", self._address.look)
        return template

    def choose(self, **changes: Any) -> None:
        """Until its first choice a page follows the newest cycle; then it stays where it is put."""
        if not self._touched and self._selection:
            self._pin(self._selection)
        self._touched = True
        self.state.param.update(changes)
        if not changes:  # the workspace has changed instead
            self._changed()

    async def refresh(self) -> None:
        """Changes that come while it works are taken together in one more round."""
        self._wanted = True
        if self._running:
            return
        self._running = True
        try:
            while self._wanted:
                self._wanted = False
                await self._draw(self.state.choices)
        finally:
            self._running = False

    async def _draw(self, choices: Mapping[str, str]) -> None:
        name = one_of(choices.get("tab", ""), TABS)
        workspace = as_known(self.workspace, choices)
        try:
            selection = await asyncio.to_thread(
                Selection, self.workspace, choices, lambda: not self._wanted, _kind(name).by_cycle
            )
        except TrueplumeError as error:  # the Data tab may tell why
            self._notice.say(str(error))
            self._controls.view.visible = False
            self._address.look = one_of(self.state.look, LOOKS)
            self._header.mark("data", self._address.look)
            self._banner.mark(workspace.as_of, Clock())
            await self._show_data(self._tab("data"), workspace)
            self._address.search = self._address.drawn = search(choices)
            return
        self._selection = selection
        if self._touched and self.state.choices == choices:
            self._pin(selection)
        with pn.io.hold():
            if self._touched:
                self._address.search = search(selection.pinned)
            self._address.look = one_of(selection.asked.look, LOOKS)
            self._notice.say(" ".join(selection.notices))
            self._controls.view.visible = name != "data"
            self._banner.mark(workspace.as_of, selection.clock)
            self._header.show(selection)
            self._footer.show(selection)
            if workspace.as_of is None and not selection.reviews:
                self._offer.show(selection)
            else:  # a new cycle is no news to someone who is looking back
                self._offer.view.visible = False
            tab = self._tab(name)
            self._controls.show(selection.as_issued, tab)
            cards = tab.arrange(selection)
        await self._show_data(tab, workspace)
        try:
            async with self._busy.working(f"Working on {selection.run.label}") as progress:
                for card in cards:
                    await card.update(selection, progress)
            self._last_drawn, self._address.drawn = choices, self._address.search
        except Cancelled:
            pass

    async def _show_data(self, tab: Tab, workspace: Workspace) -> None:
        if isinstance(tab, Data):
            await tab.show(workspace, self.state.span)

    def _tab(self, name: str) -> Tab:
        """A tab is made when it is first opened, and kept."""
        for each, slot in self._slots.items():
            if each == name and name not in self._tabs:
                self._tabs[name] = _kind(name)(self.choose)
                slot.append(self._tabs[name].view)
            slot.visible = each == name
        return self._tabs[name]

    def _pin(self, selection: Selection) -> None:
        with param.discard_events(self.state):
            self.state.adopt(selection.pinned)

    def _changed(self, *events: param.parameterized.Event) -> None:
        if any(
            event.name not in {"time", "cycle", "moment"} for event in events
        ):  # so that playing shows each
            self._busy.stop()
        pn.state.execute(self.refresh)

    def cancel(self) -> None:
        """Go back to what was last drawn, so that the controls agree with the page."""
        self._busy.stop()
        self.state.adopt(self._last_drawn or {"look": self.state.look})


def _kind(name: str) -> type[Tab]:
    return resolve_name(f"trueplume.dashboard.views.{name}:{name.title()}")
