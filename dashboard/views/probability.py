"""The uncertainty of one cycle: maps, a station's fan and density, and the fit behind them."""

from collections.abc import Sequence

import numpy as np
import panel as pn
import xarray as xr

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.questions import Answers, answers, asked, question, threshold
from trueplume.dashboard.briefing.scene import Scene, nearest, scene_of
from trueplume.dashboard.briefing.stories import station_of
from trueplume.dashboard.plots import odds as plots
from trueplume.dashboard.plots import tables, words
from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Chart, Choose, Tab, Text, box
from trueplume.dashboard.views.maps import explanation
from trueplume.dashboard.views.station import Series
from trueplume.dashboard.views.timebar import Slider
from trueplume.dashboard.views.widgets import Control, menu, switch
from trueplume.engine.distributions import Distribution, Ensemble
from trueplume.engine.distributions.ensemble import bandwidth
from trueplume.engine.methods.calibration import Calibration
from trueplume.engine.pipeline import odds
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

KINDS = {"Chance above": "above", "Chance below": "below", "Quantile": "quantile"}
KINDS |= {"One member": "member"}
PERCENTS = (5, 10, 25, 50, 75, 90, 95)
ONE_CASE = ("cycle", "time", "method", "statistic", "clock")


def _step(selection: Selection, progress: Progress) -> tuple[Scene, int]:
    """The cycle's scene, and the position of the chosen time in it."""
    try:
        selection.run.require_distribution()
    except TrueplumeError as error:
        raise TrueplumeError(f"{error} Choose an analog or an ensemble method.") from None
    scene = scene_of(selection, progress)
    return scene, nearest(selection, scene.leads, bool(selection.statistic))


def _tails(spread: Distribution, selection: Selection) -> list[float]:
    """Where an ensemble's smoothed density has died away."""
    if not isinstance(spread, Ensemble) or selection.variable.circular:
        return []
    reach = 2.5 * float(spread.std()) * bandwidth(max(float(spread.values.count()), 1))
    ends = spread.quantile([0, 1]).values + np.array([-reach, reach])
    return selection.shown(ends).tolist()


class Probability(Tab):
    by_cycle = True

    def __init__(self, choose: Choose) -> None:
        super().__init__(choose)
        self._kind = switch(KINDS, lambda kind: choose(show=kind), "sections", "Map")
        field = pn.widgets.FloatInput(width=None, format="0[.][000]")
        self._threshold = Control(
            field, lambda x: choose(threshold="" if x is None else f"{x:g}"), "date", "Threshold"
        )
        self._quantile = menu("Quantile", lambda x: choose(quantile=f"{x:g}"), "threshold")
        self._member = menu("Member", lambda number: choose(member=str(number)), "threshold")
        fans = {"Bands": "", "With members": "members"}
        self._fan = switch(fans, lambda fan: choose(fan=fan), "fans", "Fan")
        controls = (self._kind, self._quantile, self._member, self._threshold, self._fan)
        maps, self._fit, series, odds_ = Chances(choose), Fit(), Series(), Density()
        self._cards = [maps, odds_, series]
        self.view = box(
            "tab probability",
            box("controls", *(control.view for control in controls)),
            box("cards upper", maps.view, self._fit.view),
            box("cards", series.view, odds_.view),
        )

    def arrange(self, selection: Selection) -> Sequence[Card]:
        about, linear = question(selection), not selection.variable.circular
        self._kind.show(about.kind, visible=linear)
        label = words.heading(selection.variable, "Threshold")
        self._threshold.show(threshold(selection).number, label=label, visible=linear)
        self._fan.show(one_of(selection.asked.fan, ("", "members")))
        self._quantile.view.visible = self._member.view.visible = False
        if about.kind == "quantile":
            percent = round(100 * about.number, 6)
            self._quantile.show(
                percent, options={f"{p:g}%": p for p in sorted({*PERCENTS, percent})}
            )
        if about.kind == "member":
            count = max(selection.run.member_count, int(about.number))
            self._member.show(int(about.number), options=list(range(1, count + 1)))
        self._fit.view.visible = isinstance(selection.run.method, Calibration)
        return self._cards + [self._fit] * self._fit.view.visible


class Chances(Card):
    uses = (*ONE_CASE, "area", "show", "threshold", "quantile", "member")

    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(choose, 2, ("Station", "Observed", "Corrected", "Raw"))
        self._slider, self._legend, self._note = Slider(choose), Text("key"), Text("note")
        strip = box("strip", self._slider.view)
        super().__init__("chances", self._atlas.view, self._legend, strip, self._note)

    def load(self, selection: Selection, progress: Progress) -> tuple[Scene, Answers]:
        scene, position = _step(selection, progress)
        return scene, answers(selection, scene, position, progress)

    def draw(self, selection: Selection, data: tuple[Scene, Answers]) -> None:
        (scene, (points, fields, observed, dots, colours)), about = data, question(selection)
        unit = "%" if about.is_chance else printed(selection.units)
        self._atlas.lay_out(selection, scene.canvas, scene.stations["station"].values)
        self._atlas.entitle(selection)
        self._atlas.colour_by([colours] * 2, unit)
        self._atlas.paint(fields, points, [dots] * 2, (observed, points[1], points[0]))
        self._legend.say(tables.legend(colours, asked(selection, about)))
        self._slider.show(selection, scene.leads, scene.partial)
        key = "● Dark where it happened" if about.is_chance else "● Observed"
        self._note.say(explanation(selection, scene, key, in_aqi_colours=bool(colours.names)))

    def step(self, selection: Selection) -> None:
        self._atlas.ring(selection.station)


class Density(Card):
    uses = (*ONE_CASE, "station", "show", "threshold")

    def __init__(self) -> None:
        self._density, self._cdf = Chart(), Chart()
        super().__init__("density", box("charts", self._density.view, self._cdf.view))

    def title(self, selection: Selection) -> str:
        return "Distribution"

    def load(self, selection: Selection, progress: Progress) -> xr.Dataset:
        (scene, position), about = _step(selection, progress), threshold(selection)
        station, own = station_of(selection), selection.subject.variable
        case = (selection.cycle, scene.leads[position], selection.statistic, [station])
        spread, raw = (
            odds.at_stations(run, *case).isel(station=0)
            for run in (selection.run, selection.subject.run("raw"))
        )
        seen = scene.stations["observed"].reindex(station=[station]).values[0, position]
        observed = float(selection.shown(seen))
        curves = odds.curves(
            spread, raw, own, selection.units, [observed, *_tails(spread, selection)]
        )
        chances = [np.nan if own.circular else float(about.answer(d, own)) for d in (spread, raw)]
        valid = captions.valid(selection, scene.leads[position])
        return curves.assign_attrs(observed=observed, chances=chances, valid=valid)

    def draw(self, selection: Selection, data: xr.Dataset) -> None:
        about, variable, look = threshold(selection), selection.variable, selection.look
        marks, form = (about.number, data.attrs["observed"]), (variable, look)
        self._density.show(plots.density(data, marks, about.kind == "above", variable, look), form)
        self._cdf.show(plots.cumulative(data, marks, variable, look), form)
        corrected, raw = map(words.chance, data.attrs["chances"])
        title = (
            f"{corrected} chance {about.kind} {about.number:g} {printed(about.unit)} (raw {raw})"
        )
        notes = [data.attrs["valid"], "density and cumulative chance", "dashed: the threshold"]
        notes += ["thin curves: weighted members"] * (data.sizes.get("component", 0) > 1)
        notes += [f"bar: {words.chance(float(data['mass']))} chance of zero"] * bool(
            data["mass"] > 0.005
        )
        self.head(selection, " · ".join(notes), "" if variable.circular else title)


class Fit(Card):
    uses = (*ONE_CASE, "station")

    def __init__(self) -> None:
        self._chart, self._table = Chart(), Text("table parameters")
        super().__init__("fit", self._chart.view, self._table)

    def title(self, selection: Selection) -> str:
        return f"The fit of {selection.run.label}"

    def load(self, selection: Selection, progress: Progress) -> xr.Dataset:
        scene, position = _step(selection, progress)
        lead = scene.leads[position]
        return odds.parameters(selection.run, selection.cycle, lead, selection.station)

    def draw(self, selection: Selection, data: xr.Dataset) -> None:
        method = selection.run.method
        assert isinstance(method, Calibration)
        curve, unit = method.curve(data), printed(data.attrs["units"])
        self._chart.view.visible = curve is not None
        if curve:
            labels = {"xlabel": curve.x.format(unit), "ylabel": curve.y.format(unit)}
            plot = plots.fitted(curve.training, curve.fitted, selection.look, **labels)
            self._chart.show(plot, (curve.x, unit, selection.look))
        self._table.say(tables.parameters(data, roomy=curve is None))
        where = "this station" if "station" in data.coords else "all stations"
        hint = " Point at a name for its meaning." * ("explained" in self._table.html)
        self.head(selection, f"For {where} at this lead, in {unit}.{hint}")
