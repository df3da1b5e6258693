"""Where correction can and cannot be expected to help."""

import numpy as np
import pandas as pd
import param

from trueplume.dashboard.briefing.scene import canvas_of
from trueplume.dashboard.plots import tables
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.plots.diagnostics import clouds, findings, ranking
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Choose, Text
from trueplume.dashboard.views.diagnostics import base
from trueplume.dashboard.views.messages import Message, Sender, sending
from trueplume.dashboard.views.verification.base import Charts, described
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

MEASURES = {"Gain": "gain", "Irregularity": "irregularity_raw"}
_READINGS = {
    "gain": "Green is better than raw and pink is worse; a click chooses a station.",
    "irregularity_raw": "The darker a station, the more the raw error changes from week to week.",
}
_TIPS = ("name", "outlook", "gain", "distance_raw", "irregularity_raw")


def cards(choose: Choose) -> list[Card]:
    return [OutlookMap(choose), Ranking(choose), IrregularityAndGain()]


def measure(selection: Selection) -> str:
    return one_of(selection.asked.measure, MEASURES.values())


class OutlookMap(Card):
    uses = (*base.NETWORK, "measure")

    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(choose, 1, [ranking.COLUMNS[name].label for name in _TIPS])
        self._legend = Text("key")
        super().__init__("places", self._atlas.view, self._legend)

    def title(self, selection: Selection) -> str:
        gain = f"Where {selection.run.label} helps"
        return gain if measure(selection) == "gain" else "Where the raw error is irregular"

    def load(self, selection: Selection, progress: Progress) -> tuple[Canvas, pd.DataFrame]:
        return canvas_of(selection, gridded=False), base.stations(selection, progress)

    def draw(self, selection: Selection, data: tuple[Canvas, pd.DataFrame]) -> None:
        (canvas, table), atlas, name = data, self._atlas, measure(selection)
        title, colours, factor = ranking.SHADES[name]
        atlas.lay_out(selection, canvas, table.index.to_numpy(str))
        tips = [list(map(ranking.COLUMNS[each].text, table[each])) for each in _TIPS]
        fills = colours.colour(table[name].to_numpy() * factor)
        atlas.maps[0].show_stations(atlas.points, np.full(len(table), "transparent"), fills, tips)
        self._legend.say(tables.legend(colours, title))
        base.explain(self, selection, _READINGS[name])

    def step(self, selection: Selection) -> None:
        self._atlas.ring(selection.station)


class Rows(Sender):
    html, chosen = param.String(), param.String()
    _esm = sending("rows.js")

    def __init__(self, choose: Choose) -> None:
        def follow(sent: Message) -> None:
            choose(**{name: str(sent[name]) for name in ("sort", "station") if name in sent})

        super().__init__(follow, "words rows")


class Ranking(Card):
    uses = (*base.NETWORK, "sort")

    def __init__(self, choose: Choose) -> None:
        self._rows = Rows(choose)
        super().__init__("tall ranking", self._rows)

    def title(self, selection: Selection) -> str:
        return f"Outlook for {selection.run.label}: {described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        return base.stations(selection, progress)

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        self._rows.html = str(ranking.table(data, one_of(selection.asked.sort, ranking.ORDERS)))
        reading = "The outlook is what correction has done in this period; click a heading to sort."
        base.explain(self, selection, reading, findings.outlook(data, selection.run.label))

    def step(self, selection: Selection) -> None:
        self._rows.chosen = selection.station or ""


class IrregularityAndGain(Charts):
    uses = (*base.NETWORK, "station")

    def __init__(self) -> None:
        super().__init__("link")

    def title(self, selection: Selection) -> str:
        return "Does irregularity tell the gain?"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        table = base.stations(selection, progress).dropna(subset=["irregularity_raw", "gain"])
        if table.empty:
            raise TrueplumeError(findings.NO_INDEX)
        return table

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        index, gain = data["irregularity_raw"], data["gain"] * 100
        axes = {"xlabel": "Irregularity of raw", "ylabel": "Gain (%)"}
        self.show(
            [clouds.named(index, gain, data["name"], selection.look, selection.station, **axes)]
        )
        reading = (
            "If only a steady error could be corrected, the dots would slope down to the right."
        )
        finding = findings.link(index, gain, "irregularity", "gain", "stations")
        base.explain(self, selection, reading, finding)
