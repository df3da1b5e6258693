"""Linked maps of a cycle: raw, corrected, and the difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots import palette, tables, words
from trueplume.dashboard.plots.canvas import Canvas, thinning
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.selection import Selection, as_choice, one_of
from trueplume.dashboard.state import search
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Choose, Text, box
from trueplume.dashboard.views.layers import Layers, Weather
from trueplume.dashboard.views.timebar import Slider, instants, nearest
from trueplume.dashboard.views.widgets import switch
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import scenes
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part
from trueplume.engine.schema.units import printed


def canvas_of(selection: Selection, gridded: bool) -> Canvas:
    stations = selection.subject.stations
    if gridded:
        outline = selection.subject.grids.outline(selection.cycle)
        outline = outline.isel(thinning(outline))
        shape = hash(outline["latitude"].values.tobytes() + outline["longitude"].values.tobytes())
        return selection.remember(f"canvas {shape}", (), lambda: Canvas.of(outline))
    if stations["lat"].isna().all():
        raise TrueplumeError(
            "No station has a position, so there is no map. "
            "Ingest a table with the columns station, name, lat and lon."
        )
    lat, lon = stations["lat"].to_numpy(), stations["lon"].to_numpy()
    return selection.remember("canvas", (), lambda: Canvas.around(lat, lon))


@dataclass(frozen=True)
class Scene:
    canvas: Canvas
    stations: xr.Dataset
    grid: xr.Dataset | None

    @property
    def nbytes(self) -> int:
        return self.stations.nbytes + (self.grid.nbytes if self.grid else 0)

    @property
    def leads(self) -> np.ndarray:
        return self.stations["lead"].values

    @cached_property
    def partial(self) -> np.ndarray:
        """For each lead, whether it is a part day anywhere."""
        main = self.grid or self.stations
        short = main["raw"].notnull() & ~main.get("complete", main["raw"].notnull())
        return short.any([dim for dim in short.dims if dim != "lead"]).values

    def palettes(self, selection: Selection) -> tuple[Palette, Palette]:
        """For values and for differences, to suit the whole cycle."""
        some = dict.fromkeys(("y", "x"), slice(None, None, 3))
        main = (self.grid or self.stations).isel(some, missing_dims="ignore")
        raw, corrected = (selection.shown(main[name].values) for name in ("raw", "corrected"))
        variable, scale = selection.variable, selection.workspace.aqi_scale
        changes = variable.difference(corrected, raw)
        values = palette.for_values(variable, scale, raw, corrected, look=selection.look)
        return values, palette.for_differences(changes)


def scene_of(selection: Selection, progress: Progress) -> Scene:
    parts = ("cycle", "method", "statistic")
    return selection.remember("scene", parts, lambda: _load(selection, progress))


def _load(selection: Selection, progress: Progress) -> Scene:
    subject, cycle = selection.subject, selection.cycle
    run, statistic, grid = selection.run, selection.statistic, None
    stations = scenes.at_stations(run, cycle, statistic, part(progress, 0, 2))
    if cycle in subject.grids.cycles:
        cells = thinning(subject.grids.outline(cycle))
        grid = scenes.on_grid(run, cycle, statistic, part(progress, 1, 2), **cells)
        stations = stations.reindex(lead=grid["lead"], fill_value={"complete": False})
    return Scene(canvas_of(selection, grid is not None), stations, grid)


class Maps(Card):
    uses = ("cycle", "method", "statistic", "area", "clock")
    _LAYOUTS = ("all", "large")

    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(choose, 3, ("Station", "Observed", "Corrected", "Raw"))
        self._slider, self._layers = Slider(choose), Layers(choose, self._atlas)
        self._legends, self._key_line = [Text("key"), Text("key narrow")], Text("note")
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

        what = STATISTICS[selection.statistic] if selection.statistic else "hourly"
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
        time = instants(selection, valid, bool(selection.statistic))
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
