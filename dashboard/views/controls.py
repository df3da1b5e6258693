"""The row of controls that all tabs share."""

import numpy as np
import panel as pn

from trueplume.dashboard.plots import words
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.views.cards import Choose, Tab, box
from trueplume.dashboard.views.settings import Settings
from trueplume.dashboard.views.widgets import Control, button, menu, switch
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import HOUR, to_hours
from trueplume.engine.schema.units import printed


class Controls:
    def __init__(self, choose: Choose) -> None:
        self._choose, self._key = choose, ()
        self._subject = menu("Variable", self._choose_subject, "variable")
        self._cycle = menu("Cycle (UTC)", lambda at: self._choose_cycle(int(at)), "cycle")
        self._earlier = button("‹", lambda: self._choose_cycle(self._position - 1), "earlier")
        self._later = button("›", lambda: self._choose_cycle(self._position + 1), "later")
        self._method = menu("Method", lambda name: choose(method=name, settings={}), "method")
        self._settings = Settings(choose)
        self._area = menu("Area", lambda area: choose(area=area, station=""), "area")
        finder = pn.widgets.AutocompleteInput(
            case_sensitive=False,
            search_strategy="includes",
            min_characters=1,
            placeholder="Find by name or id",
            width=None,
        )
        self._station = Control(finder, self._choose_station, "station", "Station")
        periods = {"Hourly": "hourly", "Daily": "daily"}
        self._period = switch(periods, lambda period: choose(period=period), "period", "Values")
        self._units = menu("Units", lambda units: choose(units=units, threshold=""), "units")
        self._zone = menu("Time zone", lambda zone: choose(zone=zone), "zone")
        self._moment = box("group", self._cycle.view, self._earlier, self._later)
        self.view = box(
            "controls",
            self._subject.view,
            self._moment,
            box("group", self._method.view, self._settings.view),
            *(each.view for each in (self._area, self._station, self._period)),
            box("spacer"),
            self._units.view,
            self._zone.view,
        )

    def show(self, selection: Selection, tab: Tab) -> None:
        self._selection, subject = selection, selection.subject
        self._moment.visible = tab.by_cycle
        key = selection.key("cycle", "method", "area", "statistic", "units", "zone", "tab")
        if key == self._key:
            return
        self._key = key
        subjects = {_name(each, selection): i for i, each in enumerate(selection.subjects)}
        self._subject.show(subjects[_name(subject, selection)], options=subjects)
        self._position = int(np.searchsorted(subject.cycles, selection.cycle))
        cycles = selection.remember("cycles", (), lambda: _cycles(subject))
        self._cycle.show(self._position, options=cycles)
        self._earlier.disabled = self._position == 0
        self._later.disabled = self._position == len(cycles) - 1
        name = selection.run.method.name
        self._method.show(name, options=list(dict.fromkeys([*selection.method_choices, name])))
        self._settings.show(selection)
        # One name for each set of stations: Georgia, and not GA too.
        distinct = {tuple(ids): name for name, ids in reversed(selection.areas.items())}
        listed = (a for a in selection.areas if a == selection.area or a in distinct.values())
        areas = {"Everywhere": "", **{area: area for area in listed}}
        self._area.show(
            selection.area, options=areas, visible=len(areas) > 1 and not selection.reviews
        )
        names = subject.stations["name"]
        self._ids = {name if name == id_ else f"{name} ({id_})": id_ for id_, name in names.items()}
        self._station.show("", options=list(self._ids), visible=tab.by_station)
        self._period.show(
            "daily" if selection.statistic else "hourly",
            visible=selection.makes_days and tab.by_station,
        )
        units = {printed(unit): unit for unit in selection.unit_choices}
        self._units.show(selection.units, options=units, visible=len(units) > 1)
        zones = {zone.replace("_", " "): zone for zone in ("UTC", *sorted(set(selection.zones)))}
        zone = selection.asked.zone if selection.asked.zone in zones.values() else ""
        self._zone.show(zone, options={"The station's": "", **zones})

    def _choose_subject(self, position: int) -> None:
        subject = self._selection.subjects[position]
        dropped = dict.fromkeys(("method", "units", "threshold", "compare", "start", "end"), "")
        if self._selection.cycle not in subject.cycles:
            dropped |= {"cycle": "", "time": ""}
        self._choose(variable=subject.variable.name, source=subject.source, settings={}, **dropped)

    def _choose_cycle(self, position: int) -> None:
        """Keep the valid time, to compare runs; or the lead, if the new cycle lacks that time."""
        subject, time = self._selection.subject, self._selection.time
        self._position = int(np.clip(position, 0, len(subject.cycles) - 1))
        cycle = subject.cycles[self._position]
        if not subject.forecasts or (time - cycle) / HOUR not in subject.forecasts.axes["lead"]:
            time = time + (cycle - self._selection.cycle)
        self._choose(cycle=as_choice(cycle), time=as_choice(time))

    def _choose_station(self, text: str) -> None:
        if text in self._ids:
            self._choose(**{"site" if self._selection.reviews else "station": self._ids[text]})
            self._station.show("")


def _name(subject: Subject, selection: Selection) -> str:
    several = sum(each.variable.name == subject.variable.name for each in selection.subjects) > 1
    source = subject.source.replace("-", " ")
    return subject.variable.label + f" ({source})" * (several or not subject.has_model)


def _cycles(subject: Subject) -> dict[str, int]:
    """The newest first."""
    gridded = np.isin(subject.cycles, subject.grids.cycles)
    return {
        f"{words.date(cycle)}, {to_hours(cycle) % 24:02d} h{' · grid' * int(gridded[i])}": i
        for i, cycle in reversed(list(enumerate(subject.cycles)))
    }
