"""Linked maps of a cycle: raw, corrected, and the difference."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.scene import Scene, instants, nearest, scene_of
from trueplume.dashboard.briefing.weather import Weather
from trueplume.dashboard.plots import tables, words
from trueplume.dashboard.selection import Selection, as_choice, one_of
from trueplume.dashboard.state import search
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Choose, Text, box
from trueplume.dashboard.views.layers import Layers
from trueplume.dashboard.views.timebar import Slider
from trueplume.dashboard.views.widgets import switch
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed


class Maps(Card):
    uses = ("cycle", "method", "statistic", "area", "clock")
    _LAYOUTS = ("all", "large")

    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(choose, 3, ("Station", "Observed", "Corrected", "Raw"))
        self._slider, self._layers = Slider(choose), Layers(choose, self._atlas)
        self._legends, self._key_line = [Text("key"), Text("key narrow")], Text("note one-line")
        layouts = dict(zip(("Overview", "Large maps"), self._LAYOUTS, strict=True))
        self._layout = switch(layouts, lambda maps: choose(maps=maps), "small")
        super().__init__(
            "maps",
            self._atlas.view,
            box("keys", *self._legends),
            box("strip", self._slider.view, self._layers.view, self._layout.view),
            self._key_line,
        )

    def load(self, selection: Selection, progress: Progress) -> tuple[Scene, Weather]:
        scene, cycle = scene_of(selection, progress), selection.cycle
        return scene, Weather.of(
            selection, Period(cycle - DAY, cycle + scene.leads.max(initial=0) * HOUR + DAY)
        )

    def draw(self, selection: Selection, loaded: tuple[Scene, Weather]) -> None:
        data, self._weather = loaded
        self._scene = data
        self._shown: tuple[int | None, str | None] = (None, None)
        stations, unit = data.stations, printed(selection.units)
        values, changes = data.palettes(selection)
        self._atlas.lay_out(selection, data.canvas, stations["station"].values)
        self._atlas.colour_by((values, values, changes), unit)

        what = (
            STATISTICS[selection.statistic] if selection.statistic else captions.interval(selection)
        )
        self._legends[0].say(tables.legend(values, f"{selection.variable.label}, {what} ({unit})"))
        self._legends[1].say(tables.legend(changes, unit))
        key = "● Observed (on the third map, less raw)"
        key += " · ✕ Flagged" * bool((stations["flag"] > 0).any())
        self._key_parts = (data, key, bool(values.names))
        self._slider.show(selection, data.leads, data.partial)

    def step(self, selection: Selection) -> None:
        layout = one_of(selection.asked.maps, self._LAYOUTS)
        self._layout.show(layout)
        self._atlas.frames[2].visible = self._legends[1].visible = layout == "all"
        position = nearest(selection, self._scene.leads, bool(selection.statistic))
        last_position, last_station = self._shown
        self._shown = position, selection.station
        if selection.station != last_station:
            self._atlas.ring(selection.station)
        if position != last_position:
            self._paint(selection, position)
        valid = selection.cycle + self._scene.leads[position] * HOUR
        time = instants(selection, np.array([valid]), bool(selection.statistic))[0]
        layers = self._layers.show(selection, self._weather, time)
        self._key_line.say(explanation(selection, *self._key_parts, layers))

    def _paint(self, selection: Selection, position: int) -> None:
        def compared(data: xr.Dataset, name: str) -> list[np.ndarray]:
            raw, other = (
                selection.shown(data[key].isel(lead=position).values) for key in ("raw", name)
            )
            return [raw, other, selection.variable.difference(other, raw)]

        grid, stations = self._scene.grid, self._scene.stations
        fields = compared(grid, "corrected") if grid else []
        forecasts = compared(stations, "corrected")
        raw, observed, missed = compared(stations, "observed")
        monitors, tips = (observed, observed, missed), (observed, forecasts[1], raw)
        self._atlas.paint(fields, forecasts, monitors, tips)
        now = stations.isel(lead=position)
        for each in self._atlas.maps:
            each.cross(self._atlas.points[now["flag"].values > 0])
        lacking = stations.sizes["station"] and bool(stations["uncorrected"].all())
        note = " · too little history, so still raw" * lacking
        if (now["observed_hours"].values > 0).any():
            note += " · partly observed" + " at stations" * bool(grid)
        self._atlas.entitle(selection, note)


def explanation(
    selection: Selection,
    scene: Scene,
    key: str,
    in_aqi_colours: bool,
    layers: Sequence[Markup] = (),
) -> Markup:
    parts = [key, "○ No observation", *layers]
    grids = selection.subject.grids.cycles
    if scene.grid is None:
        parts.insert(0, Markup("■ Forecast at a station"))
    if in_aqi_colours:
        scale = selection.workspace.aqi_scale.name
        daily = (
            Markup("{}")
            if selection.statistic
            else Markup("<b>Hourly values</b> in the daily colours of the {}")
        )
        parts.append(daily.format(scale))
    parts.append(Markup("Scroll to zoom, double-click to reset"))
    if scene.grid is None and len(grids):
        cycle = grids[np.abs(grids - selection.cycle).argmin()]
        link = search(selection.pinned | {"cycle": as_choice(cycle), "time": "", "station": ""})
        text = Markup('<a href="{}">This cycle has no grid. Open the nearest that has: {}</a>')
        parts.insert(0, text.format(link, words.date(cycle)))
    return tables.joined("<span>{}</span>", zip(parts))
