"""A correction split by what caused it."""

import numpy as np

from trueplume.engine.methods.blend import trees
from trueplume.engine.methods.blend.cases import Cases
from trueplume.engine.methods.blend.model import (
    LEFT_TO_TREES,
    RAW,
    Model,
    for_trees,
    seen_by_trees,
)
from trueplume.engine.methods.blend.record import Record

CAUSES = {
    "bias": "Recent weeks here",
    "latest": "Latest hours here",
    "nearby": "Nearby monitors",
    "upwind": "Upwind monitors",
    "weather": "Weather",
    "model": "Smoothing the model",
    "fireworks": "Fireworks",
    "general": "Hour, season and level",
    "plume": "New plume, kept",
}


def of(model: Model, cases: Cases, record: Record) -> np.ndarray:
    """On (case, cause), in the variable's units. Each row adds up to the value less raw."""
    linear = model.effects(cases)
    shown = for_trees(cases, model.names, linear.sum(axis=1))
    boosted = np.mean([trees.predict(each, shown, by_input=True) for each in model.trees], axis=0)
    effects = linear * (1 - model.tree_share * LEFT_TO_TREES)
    effects[:, seen_by_trees(model.names)] += model.tree_share * boosted[:, :-2]
    belongs = np.equal.outer([name.split(".")[1] for name in model.names], [*CAUSES])

    found, raw, back = model.apply(cases, record), model.column(cases, RAW), record.stretch.back
    step = found["centre"] - raw
    step = np.where(np.abs(step) < 1e-2, 1e-2, step)
    slope = (back(raw + step) - back(raw)) / step
    moves = model.trust * slope[:, None] * effects @ belongs
    moves[:, [*CAUSES].index("plume")] = found["lift"] - found["fireworks"]
    moves[:, [*CAUSES].index("fireworks")] = found["fireworks"]
    # What no input accounts for: the trees' own mean, the skew of the errors, and the bounds.
    moves[:, [*CAUSES].index("general")] += found["value"] - back(raw) - moves.sum(axis=1)
    return moves
