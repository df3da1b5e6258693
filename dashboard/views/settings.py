"""A method's settings, as a form that folds away. It is made from their declarations."""

from typing import Any

import panel as pn
import param

from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Choose, Text, box
from trueplume.dashboard.views.widgets import button
from trueplume.engine.methods import as_text
from trueplume.engine.schema.errors import TrueplumeError


class Settings:
    def __init__(self, choose: Choose) -> None:
        self._choose = choose
        self._about, self._error, self._fields = Text("about"), Text("refusal"), box("fields")
        buttons = box(
            "group",
            button("Apply", self._apply, "primary"),
            button("Defaults", lambda: self._close({})),
        )
        parts = (self._about, self._fields, self._error, buttons)
        self._form = box("form", *parts, visible=False)
        self._opener = button("Settings", self._toggle)
        self.view = box("settings", self._opener, self._form)

    def show(self, selection: Selection) -> None:
        self._selection, changes = selection, len(selection.run.changes)
        self._opener.label = f"Settings ({changes})" if changes else "Settings"
        self._form.visible = False

    def _toggle(self) -> None:
        if not self._form.visible:
            run = self._selection.run
            self._about.say((type(run.method).__doc__ or "").partition("\n")[0].replace("`", ""))
            self._error.say("")
            self._widgets = {
                name: _widget(run.method.param[name], value) for name, value in run.settings.items()
            }
            self._fields.objects = [
                box("field", widget, _help(run.method.param[name]))
                for name, widget in self._widgets.items()
            ]
        self._form.visible = not self._form.visible

    def _apply(self) -> None:
        typed = {name: as_text(widget.value) for name, widget in self._widgets.items()}
        selection = self._selection
        try:
            run = selection.subject.run(selection.run.method.name, typed)
            run.inputs  # noqa: B018 (it refuses predictors that are not there)
        except TrueplumeError as error:
            self._error.say(str(error))
        else:
            self._close(typed)

    def _close(self, settings: dict[str, str]) -> None:
        self._form.visible = False
        self._choose(method=self._selection.run.method.name, settings=settings)


def _widget(setting: param.Parameter, value: Any) -> pn.widgets.Widget:
    look = {"label": setting.label, "margin": 0, "sizing_mode": "stretch_width"}
    if isinstance(setting, param.Boolean):
        return pn.widgets.Select(options={"No": False, "Yes": True}, value=value, **look)
    if isinstance(setting, param.Selector):
        return pn.widgets.Select(options=list(setting.objects), value=value, **look)
    return pn.widgets.TextInput(value=as_text(value), **look)


def _help(setting: param.Parameter) -> Text:
    text = Text("help")
    text.say(str(setting.doc).replace("`", ""))
    return text
