"""Forecast against observed, and where the correction helps."""

import numpy as np
import pandas as pd

from trueplume.dashboard.briefing.scene import canvas_of
from trueplume.dashboard.plots import palette, scores, tables, words
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.atlas import Atlas
from trueplume.dashboard.views.cards import Card, Choose, Text
from trueplume.dashboard.views.verification import base
from trueplume.engine.schema.progress import Progress

SKILL_PERCENT = np.array([2, 10, 20, 35, 50])


def cards(choose: Choose) -> list[Card]:
    return [Scatter(), SkillMap(choose)]


class Scatter(base.Charts):
    def __init__(self) -> None:
        super().__init__("scatter", most=2, way="stacked")

    def title(self, selection: Selection) -> str:
        return "Forecast against observed"

    def load(self, selection: Selection, progress: Progress) -> list[tuple[np.ndarray, np.ndarray]]:
        cases = base.cases(selection, progress)
        return [
            scores.density(cases.forecasts[name].values, cases.observed.values)
            for name in ("raw", selection.run.label)
        ]

    def draw(self, selection: Selection, data: list[tuple[np.ndarray, np.ndarray]]) -> None:
        look, variable = selection.look, selection.variable
        kinds = (("Raw", look.raw), (selection.run.label, look.corrected))
        self.show(
            [
                scores.scatter(
                    *counts,
                    colour,
                    look,
                    xlabel=words.heading(variable, "Observed"),
                    ylabel=words.heading(variable, name),
                )
                for counts, (name, colour) in zip(data, kinds, strict=True)
            ]
        )
        self.head(selection, "Darker is more cases · the rarest extremes lie beyond the axes")


class SkillMap(base.Scored):
    def __init__(self, choose: Choose) -> None:
        self._atlas = Atlas(choose, 1, ("Station", "RMSE removed", "RMSE", "Raw RMSE", "Cases"))
        self._legend = Text("key")
        super().__init__("skill", self._atlas.view, self._legend)

    def title(self, selection: Selection) -> str:
        return f"Skill of {selection.run.label} by station: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> tuple[Canvas, pd.DataFrame]:
        table = base.grouped(selection, progress, "station").set_index(["method", "station"])
        own = table.loc[selection.run.label].assign(raw=table.loc["raw", "rmse"])
        return canvas_of(selection, gridded=False), own.sort_values("skill_raw", ascending=False)

    def draw(self, selection: Selection, data: tuple[Canvas, pd.DataFrame]) -> None:
        (canvas, table), atlas = data, self._atlas
        colours, percent = palette.diverging(SKILL_PERCENT, "PiYG"), table["skill_raw"] * 100
        atlas.lay_out(selection, canvas, table.index.to_numpy(str))
        tips = [atlas.names.tolist(), [f"{words.number(value)}%" for value in percent]]
        tips += [list(map(words.number, table[name])) for name in ("rmse", "raw")]
        tips += [[f"{count:,}" for count in table["n"]]]
        no_squares = np.full(len(table), "transparent")
        atlas.maps[0].show_stations(atlas.points, no_squares, colours.colour(percent), tips)
        self._legend.say(tables.legend(colours, "Raw RMSE removed (%)"))
        self.head(selection, "Green is better than raw, pink is worse · a click chooses a station")

    def step(self, selection: Selection) -> None:
        self._atlas.ring(selection.station)
