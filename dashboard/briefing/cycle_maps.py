"""The slides that map a cycle, and their animation."""

from collections.abc import Iterator

import numpy as np

from trueplume.dashboard.briefing import captions, questions
from trueplume.dashboard.briefing.ground import ground_of, key_of
from trueplume.dashboard.briefing.maps import Maps, Panel
from trueplume.dashboard.briefing.scene import Scene, instants, nearest, scene_of
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.briefing.weather import Weather, overlaid
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent

MOST_DAYS = 4
MOST_FRAMES = 73  # a longer run is played in longer steps
PLAYED_CYCLES = 14


def varied(selection: Selection, **choices: str) -> Selection:
    return Selection(selection.workspace, selection.pinned | choices)


class Mapped:
    """One cycle, by the hour or by the day."""

    def __init__(self, selection: Selection, progress: Progress) -> None:
        self.selection, self.scene = selection, scene_of(selection, progress)
        if not (self.scene.grid or self.scene.stations)["raw"].count():
            span = "a day's value" if selection.statistic else "a map"
            raise TrueplumeError(f"This cycle holds too few hours for {span}.")
        self.position = nearest(selection, self.scene.leads, bool(selection.statistic))
        self.ground = ground_of(selection, self.scene.canvas, self.scene.stations["station"].values)
        valid = selection.cycle + self.scene.leads * HOUR
        self.times = instants(selection, valid, bool(selection.statistic))
        self.weather = Weather.of(selection, Period(self.times[0], self.times[-1]))
        self.palette = self.scene.palettes(selection)[0]

    def compared(self, position: int | None = None) -> Slide:
        position = self.position if position is None else position
        panels = [self._panel(name, position, title) for name, title in self._titles(position)]
        title = f"{self.selection.variable.label}: "
        title += "raw and corrected" if self.selection.subject.has_model else "forecast map"
        return self._values(title, self._valid(position), panels, [position])

    def day_by_day(self) -> Iterator[Slide]:
        """Two on a slide. Part days are left out where there are whole ones to show."""
        selection, scene = self.selection, self.scene
        main = (scene.grid or scene.stations)["raw"]
        held = main.notnull().any([dim for dim in main.dims if dim != "lead"]).values
        whole = np.flatnonzero(~scene.partial & held)
        days = (whole if len(whole) > 1 else np.flatnonzero(held))[:MOST_DAYS].tolist()
        title = selection.variable.label + (", day by day" if len(days) > 1 else ", the whole day")
        subtitle = f"{captions.method(selection)} · {captions.averaging(selection)}"
        for pair in (days[first : first + 2] for first in range(0, len(days), 2)):
            names = {d: captions.valid(selection, scene.leads[d]) + self._caveats(d) for d in pair}
            panels = [self._panel("corrected", day, name) for day, name in names.items()]
            yield self._values(title, subtitle, panels, pair)

    def chances(self, progress: Progress) -> Slide:
        selection, position = self.selection, self.position
        selection.run.require_distribution()
        about = questions.question(selection)
        found = questions.answers(selection, self.scene, position, progress)
        titles, fields = self._titles(position), [*found.fields, None, None]
        panels = [
            Panel(title, getattr(selection.look, name), grid, points, found.outcomes)
            for (name, title), grid, points in zip(titles, fields, found.points, strict=False)
        ]
        title = questions.asked(selection, about).rpartition(" (")[0]
        legend = "Chance (%)" if about.is_chance else captions.scale_title(selection)
        key = self._key("● Dark where it happened" if about.is_chance else "● Observed", [position])
        if about.is_chance and not selection.subject.is_ensemble:
            key.append("The raw model gives one value, so its chance is 0 or 100%")
        body = Maps(self.ground, panels, found.colours, legend)
        return Slide.of(selection, title, self._valid(position), body, key)

    def frames(self, progress: Progress) -> Iterator[Slide]:
        """Through the leads or, where the model has just one, through the last cycles."""
        selection, count = self.selection, len(self.scene.leads)
        if count > 1:
            yield from map(self.compared, range(0, count, -(-count // MOST_FRAMES)))
            return
        subject = selection.subject
        cycles = subject.cycles if self.scene.grid is None else subject.grids.cycles
        recent = (cycles <= selection.cycle) & (cycles > selection.cycle - PLAYED_CYCLES * DAY)
        for cycle in cycles[recent][-PLAYED_CYCLES:]:
            progress(0)
            earlier = Mapped(varied(selection, cycle=as_choice(cycle)), silent)
            earlier.palette = self.palette
            yield earlier.compared()

    def _values(self, title: str, subtitle: str, panels: list[Panel], shown: list[int]) -> Slide:
        selection, key = self.selection, self._key("● Observed", shown)
        key += key_of(panels)
        until = self.weather.seen.until
        if until is not None and until < self.times[shown[-1]] and key_of(panels):
            key.append(f"Fires and smoke as seen by {selection.clock.label(until)}")
        key.append(captions.borrowed_colours(selection))
        body = Maps(self.ground, panels, self.palette, captions.scale_title(selection))
        return Slide.of(selection, title, subtitle, body, key)

    def _panel(self, name: str, position: int, title: str) -> Panel:
        shown, grid = self.selection.shown, self.scene.grid
        now = self.scene.stations.isel(lead=position)
        field = shown(grid[name].isel(lead=position).values) if grid else None
        values = (shown(now[name].values), shown(now["observed"].values), now["flag"].values > 0)
        seen = overlaid(self.selection, self.weather, self.times[position], *self.ground.place)
        return Panel(title, getattr(self.selection.look, name), field, *values, seen)

    def _titles(self, position: int) -> list[tuple[str, str]]:
        raw = "Raw model" if self.selection.subject.has_model else "Persistence"
        corrected = captions.method(self.selection) + self._caveats(position, of_day=False)
        return [("raw", raw), ("corrected", corrected)]

    def _valid(self, position: int) -> str:
        when = captions.valid(self.selection, self.scene.leads[position])
        part = " · part day" * bool(self.selection.statistic and self.scene.partial[position])
        return f"Valid {when}{part} · {captions.averaging(self.selection)}"

    def _caveats(self, position: int, of_day: bool = True) -> str:
        stations = self.scene.stations
        caveats = {
            "part day": of_day and self.scene.partial[position],
            "too little history, so still raw": _still_raw(self.scene),
            "partly observed": (stations["observed_hours"].isel(lead=position) > 0).any(),
        }
        return "".join(f" · {text}" for text, holds in caveats.items() if holds)

    def _key(self, observed: str, shown: list[int]) -> list[str]:
        seen = self.scene.stations["observed"].isel(lead=shown).count()
        key = ["■ Forecast at a station"] * (self.scene.grid is None)
        key += [observed] * bool(seen)
        key += ["○ Monitor without an observation"] * (self.scene.grid is not None)
        return key + [f"Ringed: {captions.station(self.selection)}"] * bool(
            self.ground.chosen.any()
        )


def _still_raw(scene: Scene) -> bool:
    return bool(scene.stations.sizes["station"] and scene.stations["uncorrected"].all())
