"""A case's map on a slide, and its animation."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
import xarray as xr

from trueplume.dashboard import reviewing
from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.cycle_maps import MOST_FRAMES
from trueplume.dashboard.briefing.ground import ground_of, key_of
from trueplume.dashboard.briefing.maps import Maps, Panel
from trueplume.dashboard.briefing.scene import canvas_of
from trueplume.dashboard.briefing.sheet import Box, Sheet
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.briefing.weather import Weather, overlaid
from trueplume.dashboard.plots import palette, words
from trueplume.dashboard.plots.canvas import thinning
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.diagnostics.episodes import MOMENTS
from trueplume.engine.pipeline import fields
from trueplume.engine.pipeline.review import Happened, as_run
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.units import printed


def colours_of(selection: Selection, seen: Happened) -> palette.Palette:
    scale, observed = selection.workspace.aqi_scale, seen.course["observed"].values
    return palette.for_values(seen.variable, scale, observed, look=selection.look)


class Played:
    """All monitors and, where a grid is held, the latest forecast beneath them."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.seen = selection, reviewing.happened(selection)
        subject, course = selection.subject, self.seen.course
        period = Period(*course["time"].values[[0, -1]])
        self.course = self.seen.at(*subject.stations.index).course.reindex(time=course["time"])
        self.instants, self._period = reviewing.instants(self.seen), period
        grids = subject.grids.cycles
        self._gridded = grids[Period(period.start - DAY, period.end).holds(grids)]
        self._fields: dict[np.datetime64, xr.DataArray] = {}
        self._colours = colours_of(selection, self.seen)
        mapped = copy(selection)
        mapped.cycle = next(iter(self._gridded), selection.cycle)
        canvas, focus = canvas_of(mapped, bool(len(self._gridded))), course["station"].values
        ids = self.course["station"].values
        self.ground = ground_of(selection, canvas, ids, subject.stations.loc[focus])

    def headline(self, progress: Progress) -> Slide:
        slide = self._at(int(np.abs(self.instants - self.selection.time).argmin()), progress)
        return slide.but(body=partial(self._beside, slide))

    def frames(self, progress: Progress) -> Iterator[Slide]:
        """In steps that divide a day, so that nights and days keep their rhythm."""
        count = len(self.instants)
        least = -(-count // MOST_FRAMES)
        step = next((each for each in (1, 2, 3, 4, 6, 12, 24) if each >= least), least)
        for position in range(0, count, step):
            progress(position / count)
            yield self._at(position, silent)

    def _at(self, position: int, progress: Progress) -> Slide:
        selection, now = copy(self.selection), self.course.isel(time=position)
        time, instant = now["time"].values.flat[0], self.instants[position]
        selection.cycle = cycle = reviewing.place(selection, instant)[2]
        field = self._field(cycle, (time - cycle) // HOUR, progress)
        weather, observed = Weather.of(selection, self._period), now["observed"].values
        shapes = overlaid(selection, weather, instant, *self.ground.place)
        when = selection.clock.label(time, daily=bool(self.seen.statistic))
        panel = Panel(when, "", field, observed + np.nan, observed, now["flag"].values > 0, shapes)
        body = Maps(self.ground, [panel], self._colours, captions.scale_title(selection))
        key = ["● Observed", "○ No observation", f"Ringed: {captions.station(selection)}"]
        key += [*key_of([panel]), captions.borrowed_colours(selection)]
        subtitle = "Observed at the monitors"
        if field is not None:
            run = f"{selection.on_time.label} of {Clock().label(cycle)}"
            subtitle = f"Monitors over the forecast by {run}"
        return Slide.of_case(selection, self.seen.case.name, subtitle, body, key)

    def _field(self, cycle: np.datetime64, lead: int, progress: Progress) -> np.ndarray | None:
        selection = self.selection
        if cycle not in self._gridded:
            return None
        if cycle not in self._fields:
            run, grids = as_run(selection.on_time, self.seen.case), selection.subject.grids
            cells = thinning(grids.outline(cycle))
            self._fields = {
                cycle: fields.values(run, cycle, self.seen.statistic, progress, **cells)
            }
        field = self._fields[cycle]
        return selection.shown(field.sel(lead=lead).values) if lead in field["lead"] else None

    def _beside(self, slide: Slide, sheet: Sheet, box: Box) -> None:
        """The map, and the case in a few figures."""
        seen, look, unit = self.seen, sheet.look, printed(self.selection.units)
        left, right = box.columns([2.9, 1], 36)
        slide.body(sheet, left)
        sheet.fill(right, look.land, 10)
        course, y = seen.course, right.top

        def line(
            above: float, text: str, size: float, colour: str = "", bold: bool = False
        ) -> None:
            nonlocal y
            y += above
            sheet.text(right.left + 30, y, text, size, colour, bold=bold, room=right.width - 50)

        top = course.isel(station=np.argsort(-course["height"].values)[0])
        reached = f"{int(course['passed'].sum()):,} of {course.sizes['station']:,}"
        statistic = STATISTICS[seen.variable.daily].removeprefix("highest ")
        line(44, wording.dates(seen.case.start, seen.case.end), 26, bold=True)
        line(80, reached, 54, look.corrected, bold=True)
        line(48, f"stations reached {seen.threshold:.4g} {unit}", 23, look.muted)
        line(80, f"{words.number(top['height'].item())} {unit}", 54, look.corrected, bold=True)
        line(48, f"the highest {'running ' * (not seen.statistic)}{statistic},", 23, look.muted)
        line(30, f"at {top['name'].item()}", 23, look.muted)
        sheet.stroke((right.left + 30, right.right - 30), (y + 46, y + 46), look.rule)
        ringed = self.selection.station
        own = course.sel(station=ringed if ringed in course["station"] else seen.worst)
        line(92, f"At {own['name'].item()}", 26, bold=True)
        for name in MOMENTS:
            time, daily = own[name].values.flat[0], bool(seen.statistic)
            line(54, name.title(), 21, look.muted)
            line(
                30,
                "Not seen" if np.isnat(time) else self.selection.clock.label(time, daily=daily),
                24,
            )
