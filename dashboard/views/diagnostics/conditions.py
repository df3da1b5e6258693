"""Skill by month and time of day, and errors under different weather."""

import pandas as pd
import xarray as xr

from trueplume.dashboard.plots import palette, scores, tables, words
from trueplume.dashboard.plots.diagnostics import clouds, findings
from trueplume.dashboard.plots.diagnostics.rose import rose
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Chart, Choose, Text
from trueplume.dashboard.views.diagnostics import base
from trueplume.engine.diagnostics import conditions
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import variable_of

_HOURS = {"": "All hours", "_day": "Day, 06 to 18 local", "_night": "Night"}


def cards(choose: Choose) -> list[Card]:
    return [Agreement(), Wind(), ErrorByPredictor(), ColouredErrors()]


class Agreement(base.AtStation):
    def __init__(self) -> None:
        super().__init__("wide", most=len(_HOURS))

    def title(self, selection: Selection) -> str:
        return f"Index of agreement by month at {base.station_name(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        table = base.site(selection, progress).agreement.dropna(axis=1, how="all")
        if "corrected" not in table:
            raise TrueplumeError("No month has enough values that vary. Choose a longer period.")
        return table

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        parts = {part: title for part, title in _HOURS.items() if f"corrected{part}" in data}
        self.show(
            [
                scores.months(
                    base.labelled(selection, data, f"{{}}{part}"),
                    base.colours(selection),
                    selection.look,
                    ylim=scores.padded(data.to_numpy()),
                    ylabel="Agreement",
                    title=title * (len(parts) > 1),
                )
                for part, title in parts.items()
            ]
        )
        reading = "1 is perfect, so a dip is a season or a time of day to be wary of."
        base.explain(self, selection, reading, findings.agreement(data, selection.run.label))


class Wind(Card):
    uses = base.STATION

    def __init__(self) -> None:
        self._roses, self._legend = Text("roses"), Text("key")
        super().__init__("wind", self._roses, self._legend)

    def title(self, selection: Selection) -> str:
        return "Bias by wind"

    def load(self, selection: Selection, progress: Progress) -> xr.Dataset:
        site, held = base.site(selection, progress), base.predictors(selection)
        if "wind_direction" not in held:
            raise TrueplumeError(
                "This workspace has no wind direction. Ingest wind_direction and wind_speed."
            )
        direction = base.predictor(selection, progress, "wind_direction")
        speed = base.predictor(selection, progress, "wind_speed") if "wind_speed" in held else None
        wind = conditions.by_wind(site.series, direction, speed)
        if not wind["raw"].count():
            raise TrueplumeError("No wind has enough cases. Choose a longer period.")
        return wind

    def draw(self, selection: Selection, data: xr.Dataset) -> None:
        colours = palette.for_differences(data["raw"].values, data["corrected"].values)
        raw, corrected = ("raw", "Raw"), ("corrected", selection.run.label)
        self._roses.say(rose(data, *raw, colours) + rose(data, *corrected, colours))
        self._legend.say(tables.legend(colours, words.heading(selection.variable, "Bias")))
        reading = "Red is too high and blue too low; outer rings are stronger winds."
        base.explain(self, selection, reading, findings.worst_wind(data, printed(selection.units)))


class OfPredictor(Card):
    uses = (*base.STATION, "predictor")

    def __init__(self, *below: Text) -> None:
        self._chart = Chart()
        super().__init__("predicted", self._chart.view, *below)

    def load(self, selection: Selection, progress: Progress) -> tuple[pd.DataFrame, xr.DataArray]:
        return base.site(selection, progress).series, base.predictor(selection, progress)


class ErrorByPredictor(OfPredictor):
    def title(self, selection: Selection) -> str:
        return f"Error against {_in_passing(base.predictor_label(selection))}"

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, xr.DataArray]) -> None:
        (series, predictor), label = data, selection.run.label
        biases = conditions.by_predictor(series, predictor.values)
        plot = clouds.errors(
            series["error"],
            predictor.values,
            base.labelled(selection, biases, "{}"),
            base.colours(selection),
            selection.look,
            xlabel=words.heading(variable_of(predictor), base.predictor_label(selection)),
            ylabel=words.heading(selection.variable, "Error"),
        )
        self._chart.show(plot)
        reading = (
            f"Dots are errors of {label}; a sloping line is a bias that follows the predictor."
        )
        finding = findings.spread_of_bias(biases, label, printed(selection.units))
        base.explain(self, selection, reading, finding)


class ColouredErrors(OfPredictor):
    def __init__(self) -> None:
        self._legend = Text("key")
        super().__init__(self._legend)

    def title(self, selection: Selection) -> str:
        return f"Forecasts coloured by {_in_passing(base.predictor_label(selection))}"

    def draw(self, selection: Selection, data: tuple[pd.DataFrame, xr.DataArray]) -> None:
        (series, predictor), variable = data, selection.variable
        own = variable_of(predictor)
        colours = clouds.shades(own, predictor.values)
        axes = {"xlabel": "Observed", "ylabel": selection.run.label}
        axes = {axis: words.heading(variable, name) for axis, name in axes.items()}
        self._chart.show(clouds.coloured(series, predictor.values, colours, selection.look, **axes))
        self._legend.say(
            tables.legend(colours, words.heading(own, base.predictor_label(selection)))
        )
        reading = "A colour that gathers above the line is forecast too high, and below it too low."
        base.explain(self, selection, reading)


def _in_passing(label: str) -> str:
    """In lower case, unless it is a formula."""
    return label.lower() if label[1:2].islower() else label
