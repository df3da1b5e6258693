"""A card's button that saves it as a PNG. The browser makes the picture."""

from collections.abc import Sequence
from importlib.resources import files

import param
from markupsafe import Markup
from panel.custom import JSComponent

from trueplume.dashboard.briefing import captions
from trueplume.engine.workspace import Workspace


class Camera(JSComponent):
    caption = param.String(doc="HTML for beneath the picture.")
    filename = param.String()
    _esm = (files("trueplume.assets") / "web" / "camera.js").read_text("utf-8")

    def __init__(self) -> None:
        super().__init__(margin=0, css_classes=["camera"], visible=False)

    def describe(
        self, workspace: Workspace, name: str, facts: Sequence[str], key: str = ""
    ) -> None:
        """`key` is a legend that the page has elsewhere."""
        what, *rest = filter(None, [*facts, captions.credit(workspace), "Trueplume"])
        label = Markup("<mark>SIMULATED DATA</mark>" * workspace.simulated)
        caption = Markup("<div>{}</div><p>{}<b>{}</b> · {}</p>")
        self.param.update(
            caption=str(caption.format(key, label, what, " · ".join(rest))), filename=f"{name}.png"
        )
