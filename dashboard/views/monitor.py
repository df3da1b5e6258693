"""The form that adds a temporary monitor's file."""

import asyncio
import re
from base64 import b64decode
from typing import Any

import param
from markupsafe import Markup

from trueplume.dashboard.views.cards import Choose, Text, box
from trueplume.dashboard.views.messages import Message, Sender, refusal, sending
from trueplume.engine.pipeline.monitor import MOST_BYTES, TOO_LARGE, add_monitor
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.workspace import Workspace

LONGEST_TEXT = 200
# An ingest's messages name its options. Here those are the form's fields.
FIELDS = {
    "station": "Station",
    "position": "Position",
    "variable": "Variable",
    "units": "Unit",
    "timezone": "Time zone",
    "stamp": "Times mark",
    "date-order": "Dates",
}
_HEADING = Markup("<h2>Add a temporary monitor{}</h2><p>Fill in what the file does not say.</p>")
_OPTION = re.compile(rf"--({'|'.join(FIELDS)})\b(?: [A-Z,]+\b(?![/-])| \w+=)?")


class MonitorForm(Sender):
    variables = param.Dict({name: variable.label for name, variable in CATALOGUE.items()})
    most_bytes, too_large = param.Integer(MOST_BYTES), param.String(TOO_LARGE)
    answer = param.Dict({}, doc="`text`, and the fields at `fault` or else what to `show`.")
    _esm = sending("monitor.js")


class Monitor:
    def __init__(self, choose: Choose) -> None:
        self._choose, self._heading = choose, Text("heading")
        self._form = MonitorForm(self.receive, "words adding")
        self.view = box("card monitor", self._heading, self._form)

    def show(self, workspace: Workspace, label: Markup) -> None:
        self._workspace = workspace
        self._heading.say(_HEADING.format(label))

    async def receive(self, sent: Message) -> None:
        if "show" in sent:
            shown = self._form.answer.get("show", {})
            return self._choose(tab="forecast", area="", method="", settings={}, units="", **shown)
        try:
            answer = await asyncio.to_thread(self._add, sent)
        except Exception as error:
            text = refusal(error)
            answer = {"text": _in_fields(text), "fault": _OPTION.findall(text)}
        self._form.answer = answer | {"turn": sent.get("turn")}
        return self._choose()

    def _add(self, sent: Message) -> dict[str, Any]:
        typed = {name: str(sent.get(name, "")).strip()[:LONGEST_TEXT] for name in (*FIELDS, "name")}
        name, content = typed.pop("name"), b64decode(sent["content"])
        hints: dict[str, Any] = {k.replace("-", "_"): text for k, text in typed.items() if text}
        if "position" in hints:
            hints["position"] = _position(hints["position"])
        if "units" in hints:
            hints["units"] = {hints.get("variable", ""): hints["units"]}
        report, delivery = add_monitor(self._workspace, name, content, **hints)
        first = delivery.observations[0]
        show = {"variable": str(first.name), "station": str(first["station"].values[0])}
        return {"text": _in_fields(str(report)), "show": show}


def _in_fields(message: str) -> str:
    """An option that the form lacks is named with its command."""
    text = _OPTION.sub(lambda found: f"“{FIELDS[found[1]]}”" + " " * ("=" in found[0]), message)
    return re.sub(r"(?<= )(?=--\w)", "trueplume ingest ", text.replace("” “", "” and “"))


def _position(text: str) -> tuple[float, float]:
    """Also as a map gives it: 48.36° N, 120.12° W."""
    number = r"([+-]?\d+(?:\.\d*)?)\s*°?\s*"
    found = re.fullmatch(rf"{number}([NS]?)[\s,;]+{number}([EW]?)", text.upper().replace("−", "-"))
    if not found:
        raise TrueplumeError("--position takes latitude and longitude, as in 48.36, -120.12.")
    lat, north, lon, east = found.groups()
    return (
        -abs(float(lat)) if north == "S" else float(lat),
        -abs(float(lon)) if east == "W" else float(lon),
    )
