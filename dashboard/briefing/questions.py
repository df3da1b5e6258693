"""What is asked of a distribution, and the answers on a map."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from trueplume.dashboard.briefing.scene import Scene
from trueplume.dashboard.plots import palette
from trueplume.dashboard.plots.canvas import thinning
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import odds
from trueplume.engine.pipeline.odds import Question
from trueplume.engine.schema.progress import Progress
from trueplume.engine.schema.units import printed

CHANCES = np.array([5.0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95])


class Answers(NamedTuple):
    """A chance is in per cent. Each list holds raw and then corrected."""

    points: list[np.ndarray]
    fields: list[np.ndarray]  # empty without a grid
    observed: np.ndarray
    outcomes: np.ndarray  # the observations on the answers' scale
    colours: Palette


def _number(text: str, usual: float) -> float:
    with suppress(ValueError):
        if np.isfinite(number := float(text)):
            return number
    return usual


def threshold(selection: Selection) -> Question:
    """Frost and the like are asked about from below."""
    subject, variable = selection.subject, selection.variable
    usual = selection.remember(
        "threshold",
        ("cycle", "units"),
        lambda: odds.usual_threshold(subject, selection.cycle, variable),
    )
    level, side = _number(selection.asked.threshold, usual), selection.asked.show
    if side not in ("above", "below"):
        cold = (
            "degC" in (variable.units, *variable.other_units)
            and variable.convert(level, "degC") < 1
        )
        side = "below" if cold else "above"
    return Question(side, level, selection.units)


def question(selection: Selection) -> Question:
    choices = selection.asked
    if choices.show == "quantile" or selection.variable.circular:
        percent = np.clip(_number(choices.quantile, 90), 1, 99)
        return Question("quantile", percent / 100, selection.units)
    if choices.show == "member":
        return Question(
            "member", int(np.clip(_number(choices.member, 1), 1, 1000)), selection.units
        )
    return threshold(selection)


def asked(selection: Selection, about: Question) -> str:
    label, unit = selection.variable.label, printed(about.unit)
    if about.is_chance:
        return f"{label}: chance {about.kind} {about.number:g} {unit} (%)"
    what = (
        f"{100 * about.number:g}% quantile"
        if about.kind == "quantile"
        else f"member {about.number}"
    )
    return f"{label}: {what} ({unit})"


def answers(selection: Selection, scene: Scene, position: int, progress: Progress) -> Answers:
    subject, cycle, statistic = selection.subject, selection.cycle, selection.statistic
    points, fields, lead, about = [], [], scene.leads[position], question(selection)
    for name, run in {"raw": subject.run("raw"), "corrected": selection.run}.items():
        points.append(np.full(scene.stations.sizes["station"], np.nan))
        if len(points[-1]) and not (scene.grid and about.kind == "member"):
            spread = odds.at_stations(run, cycle, lead, statistic)
            points[-1] = about.answer(spread, subject.variable).values
        if scene.grid:
            centre = scene.grid[name].isel(lead=[position]).rename(subject.variable.name)
            cells = thinning(subject.grids.outline(cycle))
            fields.append(odds.on_grid(run, centre, statistic, about, progress, **cells))
    observed = selection.shown(scene.stations["observed"].values[:, position])
    if not about.is_chance:
        return Answers(points, fields, observed, observed, scene.palettes(selection)[0])
    points, fields = ([100 * values for values in each] for each in (points, fields))
    happened = observed > about.number if about.kind == "above" else observed < about.number
    outcomes = np.where(np.isnan(observed), np.nan, 100 * happened)
    colours = palette.banded(CHANCES, "PuBu" if about.kind == "below" else "RdPu")
    return Answers(points, fields, observed, outcomes, colours)
