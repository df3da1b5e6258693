"""What happened, where and when; and whether the peaks were real."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn
import xarray as xr
from bokeh.events import Tap
from bokeh.models.annotations import BoxAnnotation, Span
from markupsafe import Markup

from trueplume.dashboard import reviewing
from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.case_maps import colours_of
from trueplume.dashboard.briefing.scene import canvas_of
from trueplume.dashboard.briefing.weather import Weather
from trueplume.dashboard.plots import tables
from trueplume.dashboard.plots.canvas import Canvas, thinning
from trueplume.dashboard.plots.case import course as plots
from trueplume.dashboard.plots.look import Look
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Choose, Text, box
from trueplume.dashboard.views.case.base import CASE, CaseCard
from trueplume.dashboard.views.layers import Layers
from trueplume.dashboard.views.station import station_name
from trueplume.dashboard.views.timebar import Steps
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.pipeline import fields
from trueplume.engine.pipeline.review import Happened, as_run
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed


def cards(choose: Choose) -> list[Card]:
    playing = Playing(choose)
    return [Arrival(choose), playing, Neighbours(choose), Scrubber(choose, playing)]


def legend(selection: Selection, seen: Happened) -> Markup:
    what = STATISTICS[seen.statistic] if seen.statistic else captions.interval(selection)
    title = f"{seen.variable.label}, {what} ({printed(selection.units)})"
    return tables.legend(colours_of(selection, seen), title)


def position_in(selection: Selection, seen: Happened) -> int:
    return int(np.abs(reviewing.instants(seen) - selection.time).argmin())


class Cursored:
    """A chart through a case's time, with a line at the chosen time that a click moves."""

    def __init__(self, clicked: Callable[[np.datetime64, float], None]) -> None:
        self._clicked = clicked
        self._pane = pn.pane.Bokeh(sizing_mode="stretch_both", margin=0)
        self.view = box("plot", self._pane)

    def show(self, overlay: hv.Overlay, seen: Happened, clock: Clock, look: Look) -> None:
        self._seen, self._times = seen, plots.local(seen.course, clock).astype("datetime64[ms]")
        self.figure = hv.render(overlay)
        self._line = Span(dimension="height", line_color=look.corrected, line_width=2)
        self.figure.add_layout(self._line)
        if (as_of := seen.subject.workspace.as_of) is not None:
            left = float((as_of + clock.offset).astype("datetime64[ms]").astype(float))
            left -= bool(seen.statistic) * 12 * 3600e3  # a day is drawn at its label, not its noon
            hidden = BoxAnnotation(left=left, fill_color="#FFD257", fill_alpha=0.16, line_alpha=0)
            self.figure.add_layout(hidden)
        self.figure.on_event(Tap, self._tapped)
        self._pane.object = self.figure

    def mark(self, selection: Selection) -> None:
        self._line.location = float(self._times[position_in(selection, self._seen)].astype(float))

    def _tapped(self, event: Any) -> None:
        position = np.abs(self._times.astype(float) - event.x).argmin()
        self._clicked(reviewing.instants(self._seen)[position], event.y)


class Arrival(CaseCard):
    uses = CASE

    def __init__(self, choose: Choose) -> None:
        self._choose, self._chart = choose, Cursored(self._clicked)
        super().__init__("arrival", self._chart.view)

    def title(self, selection: Selection) -> str:
        return "Observed at each station, in order of arrival"

    def picture_key(self, selection: Selection) -> str:
        return legend(selection, reviewing.happened(selection))

    def load(self, selection: Selection, progress: Progress) -> Happened:
        return reviewing.happened(selection)

    def draw(self, selection: Selection, data: Happened) -> None:
        course, clock, look = data.course, selection.clock, selection.look
        self._ids = plots.rows_of(course)["station"].values
        plot = plots.heat_map(course, data.variable, colours_of(selection, data), clock, look)
        self._chart.show(plot, data, clock, look)
        self._row = Span(
            dimension="width", line_color=look.corrected, line_dash="dotted", line_width=1.5
        )
        self._chart.figure.add_layout(self._row)
        notes = ["● Onset", *["✕ Flagged"] * bool(course["flag"].any()), "blank is missing"]
        if len(self._ids) < course.sizes["station"]:
            notes.append(f"the {len(self._ids)} highest of {course.sizes['station']:,} stations")
        notes += [clock.name] * (not data.statistic) + ["click for a station and time"]
        self.head(selection, " · ".join(notes))

    def step(self, selection: Selection) -> None:
        self._chart.mark(selection)
        rows = np.flatnonzero(self._ids == selection.station)
        self._row.update(visible=bool(len(rows)), location=-int(rows.sum()))

    def _clicked(self, time: np.datetime64, y: float) -> None:
        row = int(np.clip(round(-y), 0, len(self._ids) - 1))
        self._choose(moment=as_choice(time), site=str(self._ids[row]))


class Neighbours(CaseCard):
    uses = (*CASE, "station")

    def __init__(self, choose: Choose) -> None:
        self._chart = Cursored(lambda time, _: choose(moment=as_choice(time)))
        super().__init__("neighbours", self._chart.view)

    def title(self, selection: Selection) -> str:
        return f"Was it real? {station_name(selection)} beside its neighbours"

    def load(self, selection: Selection, progress: Progress) -> tuple[Happened, xr.Dataset]:
        seen = reviewing.happened(selection)
        return seen, seen.neighbours(str(selection.station))

    def draw(self, selection: Selection, data: tuple[Happened, xr.Dataset]) -> None:
        (seen, near), clock, look = data, selection.clock, selection.look
        plot = plots.neighbours(near, seen.variable, seen.threshold, clock, look)
        self._chart.show(plot, seen, clock, look)

    def step(self, selection: Selection) -> None:
        self._chart.mark(selection)


@dataclass(frozen=True)
class Frames:
    """The case's map while one cycle is the latest."""

    seen: Happened
    everywhere: xr.Dataset  # the course at all stations
    canvas: Canvas
    field: xr.DataArray | None
    weather: Weather


class Playing(CaseCard):
    uses = (*CASE, "cycle", "method")

    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(lambda station: choose(site=station), 1, ("Station", "Observed"))
        self.layers, self._legend, self._notes = (
            Layers(choose, self._atlas),
            Text("key stacked"),
            Text("note wrapped"),
        )
        super().__init__("playing", self._atlas.view, self._legend, self._notes)

    def picture_facts(self, selection: Selection) -> list[str]:
        facts = super().picture_facts(selection)
        if self._frames.field is None:
            return [fact for fact in facts if fact != captions.cycle(selection)]
        return facts

    def load(self, selection: Selection, progress: Progress) -> Frames:
        seen, subject, cycle = reviewing.happened(selection), selection.subject, selection.cycle
        period = Period(*seen.course["time"].values[[0, -1]])
        everywhere = selection.remember(
            "everywhere", ("case", "units", "statistic"), lambda: seen.at(*subject.stations.index)
        ).course.reindex(time=seen.course["time"])
        cycles, field = subject.grids.cycles, None
        cycles = cycles[Period(period.start - DAY, period.end).holds(cycles)]
        mapped = copy(selection)
        mapped.cycle = cycle if cycle in cycles or not len(cycles) else cycles[0]
        if cycle in cycles:
            run, cells = (
                as_run(selection.on_time, seen.case),
                thinning(subject.grids.outline(cycle)),
            )
            field = selection.remember(
                "case field",
                ("case", "cycle", "method", "statistic"),
                lambda: fields.values(run, cycle, seen.statistic, progress, **cells),
            )
        canvas = canvas_of(mapped, bool(len(cycles)))
        return Frames(seen, everywhere, canvas, field, Weather.of(selection, period))

    def draw(self, selection: Selection, data: Frames) -> None:
        self._frames, seen = data, data.seen
        focus = selection.subject.stations.loc[seen.course["station"].values]
        self._atlas.lay_out(selection, data.canvas, data.everywhere["station"].values, focus)
        self._atlas.colour_by([colours_of(selection, seen)], printed(selection.units))
        self._legend.say(legend(selection, seen))

    def step(self, selection: Selection) -> None:
        data = self._frames
        now = data.everywhere.isel(time=position_in(selection, data.seen))
        time, observed = now["time"].values.flat[0], now["observed"].values
        fields, lead = [], (time - selection.cycle) // HOUR
        has_field = data.field is not None and lead in data.field["lead"]
        if data.field is not None and has_field:
            fields = [selection.shown(data.field.sel(lead=lead).values)]
        elif data.canvas.cells is not None:
            fields = [np.full(data.canvas.cells.max() + 1, np.nan, np.float32)]
        self._atlas.paint(fields, [observed + np.nan] * 2, [observed], [observed])
        self._atlas.maps[0].cross(self._atlas.points[now["flag"].values > 0])
        self._atlas.ring(selection.station)
        key = ["● Observed", "○ None", *["✕ Flagged"] * bool(now["flag"].any())]
        key += self.layers.show(selection, data.weather, selection.time)
        self._notes.say(tables.joined("<span>{}</span>", zip(key)))
        note = "Monitors alone, since no grid is held for this time"
        if has_field:
            note = f"Monitors over the forecast by {selection.on_time.label}"
            note += f" of {Clock().label(selection.cycle)}"
        if (as_of := selection.workspace.as_of) is not None and selection.time >= as_of:
            note = (
                note.replace("Monitors over the", "Not yet observed. The")
                if has_field
                else "Not yet observed"
            )
        self.head(selection, note, selection.clock.label(time, daily=bool(data.seen.statistic)))


class Scrubber(CaseCard):
    """The slider through the case, with the map's layers beside it."""

    uses = CASE
    pictured = False

    def __init__(self, choose: Choose, playing: Playing) -> None:
        self._slider = Steps(lambda at: choose(moment=as_choice(self._instants[at])))
        super().__init__("scrubber", box("strip", self._slider.view, playing.layers.view))

    def load(self, selection: Selection, progress: Progress) -> Happened:
        return reviewing.happened(selection)

    def draw(self, selection: Selection, data: Happened) -> None:
        self._seen, self._instants = data, reviewing.instants(data)
        daily, times = bool(data.statistic), data.course["time"].values
        self._labels = [selection.clock.label(time, daily=daily) for time in times]

    def step(self, selection: Selection) -> None:
        local = plots.local(self._seen.course, selection.clock)
        self._slider.place(selection, self._labels, local, position_in(selection, self._seen))
