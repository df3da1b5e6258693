"""Controls that show a selection, and report only what the visitor does with them."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from trueplume.dashboard.views.cards import Text, box


def script(name: str) -> str:
    return (files("trueplume.assets") / "web" / name).read_text("utf-8")


class Control:
    def __init__(
        self, widget: Any, chosen: Callable[[Any], None], kind: str, label: str = ""
    ) -> None:
        self.widget, self._showing = widget, False
        widget.margin = 0
        widget.param.watch(lambda event: None if self._showing else chosen(event.new), "value")
        if isinstance(widget, pn.widgets.RadioButtonGroup) and label:
            caption = Text("caption")
            caption.say(label)
            self.view = box(f"control {kind}", caption, widget)
        else:
            widget.label, widget.css_classes = label, ["control", *kind.split()]
            self.view = widget

    def show(self, value: Any, *, visible: bool = True, **options: Any) -> None:
        self.view.visible, self._showing = visible, True
        try:
            changes = {"value": value, **options}
            self.widget.param.update(
                {name: new for name, new in changes.items() if getattr(self.widget, name) != new}
            )
        finally:
            self._showing = False


def menu(label: str, chosen: Callable[[Any], None], kind: str = "") -> Control:
    return Control(pn.widgets.Select(width=None), chosen, f"menu {kind}", label)


def switch(
    options: Mapping[str, str], chosen: Callable[[Any], None], kind: str = "", label: str = ""
) -> Control:
    return Control(pn.widgets.RadioButtonGroup(options=dict(options)), chosen, kind, label)


def button(label: str, clicked: Callable[[], None], kind: str = "") -> pn.widgets.Button:
    return pn.widgets.Button(
        label=label, on_click=lambda _: clicked(), margin=0, css_classes=kind.split()
    )


class TimeBar(JSComponent):
    labels = param.List()
    ticks = param.List(doc="Positions, each with its text.")
    position = param.Integer()
    _esm = script("timebar.js")


class DateField(JSComponent):
    """Its dates are ISO text."""

    label, value, start, end = (param.String() for _ in range(4))
    _esm = script("date.js")


class Address(JSComponent):
    search = param.String()
    drawn = param.String("nothing", doc="The search that the page has finished drawing.")
    look = param.String()
    _esm = script("address.js")
