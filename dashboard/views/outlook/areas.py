"""The list of areas, and forms to define one's own."""

import re
from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from trueplume.dashboard.plots.locator import Locator
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.messages import Message
from trueplume.dashboard.views.monitor import _position
from trueplume.dashboard.views.outlook import base
from trueplume.engine.pipeline import areas
from trueplume.engine.pipeline.monitor import MOST_BYTES
from trueplume.engine.readers.areas import read_areas
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

TOO_LARGE = f"The page takes files of up to {MOST_BYTES // 10**6} MB. Use `trueplume areas`."
_FIELDS = {"--name-field": "“Field of names”", "--position": "“Position”"}


class Areas(base.Desk):
    pictured = False

    def title(self, selection: Selection) -> str:
        return "Forecast areas"

    def load(self, selection: Selection, progress: Progress) -> str:
        workspace = selection.workspace
        stations, at = areas.network(workspace), areas.positions(workspace)
        located = stations.dropna(subset="lat")[["lat", "lon"]].to_numpy(float)
        sketch = None
        if len(at):
            held = {id_ for ids in areas.members(workspace, stations).values() for id_ in ids}
            shown = stations[stations.index.isin(held)].dropna(subset="lat")[["lat", "lon"]]
            lat, lon = np.concatenate([at, shown]).astype(float).T
            locator = Locator.around(lat, lon, 1.15)
            shapes = [a.shape for a in areas.of_workspace(workspace) if a.kind == "outline"]
            sketch = {
                "locator": locator,
                "outline": locator.outline(shapes),
                "monitors": locator.place(*located.T).tolist(),
                "names": dict(zip(at.index, locator.place(*at.to_numpy().T).tolist(), strict=True)),
            }
        listed = list(areas.listed(workspace).itertuples())
        names = stations["name"].to_dict()
        return base.MACROS.areas(listed, names, sketch, selection.look, MOST_BYTES, TOO_LARGE)

    def draw(self, selection: Selection, html: str) -> None:
        self._workspace = selection.workspace
        note = (
            "Places stand beside the usual areas. An outline or a list of stations replaces them."
        )
        self.head(selection, note)
        self.sheet.html = str(html)

    def act(self, sent: Message) -> dict[str, Any]:
        try:
            return {"text": self._change(sent)}
        except TrueplumeError as error:
            text = re.sub("|".join(_FIELDS), lambda found: _FIELDS[found[0]], str(error))
            raise TrueplumeError(text) from None

    def _change(self, sent: Message) -> str:
        workspace, name = self._workspace, str(sent.get("name", ""))
        if "remove" in sent:
            areas.areas(workspace, remove=[str(sent["remove"])])
            return f"Removed {sent['remove']}. What was issued for it is kept."
        if "reset" in sent:
            areas.areas(workspace, reset=True)
            return "The usual areas are back."
        if "position" in sent:
            areas.areas(workspace, places={name: _position(str(sent["position"]).strip())})
        elif "stations" in sent:
            areas.areas(workspace, stations={name: self._listed(str(sent["stations"]))})
        else:
            return self._add_file(b64decode(sent["content"]), name, str(sent["field"]).strip())
        return f"Added {name}."

    def _listed(self, text: str) -> list[str]:
        """A line is one station, as "Twisp, WA" is, or else several with commas between."""
        names = set(areas.network(self._workspace)["name"].str.casefold())
        lines = map(str.strip, text.splitlines())
        return [
            x for line in lines for x in ([line] if line.casefold() in names else line.split(","))
        ]

    def _add_file(self, content: bytes, name: str, field: str) -> str:
        if len(content) > MOST_BYTES:
            raise TrueplumeError(TOO_LARGE)
        with TemporaryDirectory(prefix="trueplume-") as scratch:
            path = Path(scratch, "dropped")  # the file's own name is only ever text
            path.write_bytes(content)
            found = read_areas(path, field or None, name)
        areas.define(self._workspace, found)
        return f"Added {len(found):,} area{'s' * (len(found) > 1)} from {name}."
