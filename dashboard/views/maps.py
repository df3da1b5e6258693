"""Linked maps of a cycle: raw, corrected, and the difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
import xarray as xr
from bokeh.events import Tap
from markupsafe import Markup

from trueplume.dashboard.plots import palette, tables, words
from trueplume.dashboard.plots.canvas import Canvas, thinning
from trueplume.dashboard.plots.maps import Map
from trueplume.dashboard.selection import Selection, as_choice, one_of
from trueplume.dashboard.state import search
from trueplume.dashboard.views.cards import Card, Choose, Text, box
from trueplume.dashboard.views.timebar import Slider, nearest
from trueplume.dashboard.views.widgets import switch
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import scenes
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress, part
from trueplume.engine.schema.units import printed

CLICK_REACH = 0.035  # of the width in view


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


class Atlas:
    """Maps side by side that pan and zoom together. A click chooses the nearest station."""

    def __init__(self, choose: Choose, count: int, tips: Sequence[str]) -> None:
        self._choose, self._tips = choose, tips
        self._panes = [pn.pane.Bokeh(sizing_mode="stretch_both", margin=0) for _ in range(count)]
        self.titles = [Text("label") for _ in range(count)]
        self.frames = [
            box("map", title, box("plot", pane))
            for title, pane in zip(self.titles, self._panes, strict=True)
        ]
        self.view = box("atlas", *self.frames)
        self.maps: list[Map] = []
        self._made_for: tuple = ()

    def lay_out(self, selection: Selection, canvas: Canvas, ids: np.ndarray) -> None:
        """For these stations. The maps, and their zoom, are kept if they still fit."""
        stations = selection.subject.stations.loc[ids]
        self.ids, self.names = ids, stations["name"].to_numpy(object)
        self.points = canvas.project(stations["lat"].to_numpy(), stations["lon"].to_numpy())
        located = selection.stations.dropna(subset="lat")
        crowd = len(located)
        made_for = (canvas.crs, canvas.extent, selection.look, selection.area)
        if made_for == self._made_for:
            return
        self._made_for, extent = made_for, canvas.extent
        if selection.area and crowd:
            extent = canvas.extent_of(located["lat"].to_numpy(), located["lon"].to_numpy(), 0.12)
        self.maps = [Map(canvas, extent, selection.look, self._tips, crowd) for _ in self._panes]
        for each, pane in zip(self.maps, self._panes, strict=True):
            each.follow(self.maps[0])
            each.figure.on_event(Tap, self._clicked)
            pane.object = each.figure

    def ring(self, station: str | None) -> None:
        for each in self.maps:
            each.ring(self.points[self.ids == station])

    def _clicked(self, event: Any) -> None:
        distances = np.nan_to_num(np.hypot(*(self.points - (event.x, event.y)).T), nan=np.inf)
        across = self.maps[0].figure.x_range
        if distances.min(initial=np.inf) < CLICK_REACH * (across.end - across.start):
            self._choose(station=str(self.ids[distances.argmin()]))


@dataclass(frozen=True)
class Scene:
    canvas: Canvas
    stations: xr.Dataset
    grid: xr.Dataset | None

    @property
    def nbytes(self) -> int:
        return self.stations.nbytes + (self.grid.nbytes if self.grid else 0)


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
        self._slider = Slider(choose)
        self._legends, self._key_line = [Text("key"), Text("key narrow")], Text("note")
        layouts = dict(zip(("Overview", "Large maps"), self._LAYOUTS, strict=True))
        self._layout = switch(layouts, lambda maps: choose(maps=maps), "small")
        super().__init__(
            "maps",
            self._atlas.view,
            box("keys", *self._legends),
            box("strip", self._slider.view, self._layout.view),
            self._key_line,
        )

    def load(self, selection: Selection, progress: Progress) -> Scene:
        return scene_of(selection, progress)

    def draw(self, selection: Selection, data: Scene) -> None:
        self._scene = data
        self._shown: tuple[int | None, str | None] = (None, None)
        stations, variable, unit = data.stations, selection.variable, printed(selection.units)
        main = stations if data.grid is None else data.grid
        some = {"y": slice(None, None, 3), "x": slice(None, None, 3)}
        raw, corrected = (
            selection.shown(main[name].isel(some, missing_dims="ignore").values)
            for name in ("raw", "corrected")
        )
        values = palette.for_values(variable, selection.workspace.aqi_scale, raw, corrected)
        changes = palette.for_differences(variable.difference(corrected, raw))
        self._palettes = (values, values, changes)
        self._atlas.lay_out(selection, data.canvas, stations["station"].values)
        for each, colours in zip(self._atlas.maps, self._palettes, strict=True):
            each.colour_by(colours, unit)

        what = STATISTICS[selection.statistic] if selection.statistic else "hourly"
        heading = f"{variable.label}, {what} ({unit})"
        self._legends[0].say(tables.legend(values, heading))
        self._legends[1].say(tables.legend(changes, unit))
        lacking = " · too little history, so still raw" * bool(
            stations.sizes["station"] and stations["uncorrected"].all()
        )
        titles = ("Raw model", f"Corrected by {selection.run.label}{lacking}", "Corrected less raw")
        label = Markup("<mark>simulated</mark>" * selection.workspace.simulated)
        for text, title, kind in zip(
            self._atlas.titles, titles, ("raw", "corrected", ""), strict=True
        ):
            text.say(Markup('<h2 class="{}">{}{}</h2>').format(kind, title, label))
        self._key_line.say(_explanation(selection, data, in_aqi_colours=bool(values.names)))
        partial = np.zeros(main.sizes["lead"], bool)
        if selection.statistic:
            others = [dim for dim in main["raw"].dims if dim != "lead"]
            partial = (main["raw"].notnull() & ~main["complete"]).any(others).values
        self._slider.show(selection, main["lead"].values, partial)

    def step(self, selection: Selection) -> None:
        layout = one_of(selection.asked.maps, self._LAYOUTS)
        self._layout.show(layout)
        self._atlas.frames[2].visible = self._legends[1].visible = layout == "all"
        position = nearest(
            selection, self._scene.stations["lead"].values, bool(selection.statistic)
        )
        last_position, last_station = self._shown
        self._shown = position, selection.station
        if selection.station != last_station:
            self._atlas.ring(selection.station)
        if position != last_position:
            self._paint(selection, position)

    def _paint(self, selection: Selection, position: int) -> None:
        scene, atlas, variable = self._scene, self._atlas, selection.variable
        observed, corrected, raw = (
            selection.shown(scene.stations[name].values[:, position])
            for name in ("observed", "corrected", "raw")
        )
        change, nothing = variable.difference(corrected, raw), np.full(len(raw), np.nan)
        # Worst last, so that it lies on top.
        order = np.lexsort(np.nan_to_num([corrected, observed], nan=-np.inf))
        tips = [atlas.names[order].tolist()]
        tips += [
            list(map(words.number, each[order].tolist())) for each in (observed, corrected, raw)
        ]
        squares, fields = (raw, corrected, change), None
        if scene.grid:
            pair = [
                selection.shown(scene.grid[name].values[position]) for name in ("raw", "corrected")
            ]
            squares, fields = (nothing,) * 3, (*pair, variable.difference(pair[1], pair[0]))
        monitors = (observed, observed, variable.difference(observed, raw))
        for i, (each, colours) in enumerate(zip(atlas.maps, self._palettes, strict=True)):
            if fields:
                each.show_field(colours.encode(scene.canvas.pixels(fields[i])))
            cells, dots = (colours.colour(values[i][order]) for values in (squares, monitors))
            each.show_stations(atlas.points[order], cells, dots, tips)


def _explanation(selection: Selection, scene: Scene, in_aqi_colours: bool) -> Markup:
    parts = [Markup("● Observed (on the third map, less raw) ○ No observation")]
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
