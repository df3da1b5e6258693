"""Scores from their sums, with intervals from resampled blocks of days."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np

from trueplume.engine.distributions import quantiles
from trueplume.engine.verification.scores import Score

RESAMPLES = 1000
INTERVAL = (0.025, 0.975)
FEWEST_BLOCKS = 5  # resampling fewer says nothing
MOST_RESAMPLED_CELLS = 2_000_000

Sums = dict[str, np.ndarray]  # each (group, block)


def evaluate(scores: Mapping[str, Score], blocks: Sums, intervals: bool) -> dict[str, np.ndarray]:
    columns = _apply(scores, {name: table.sum(1) for name, table in blocks.items()})
    if not intervals:
        return columns
    groups, count = blocks["n"].shape
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    ends = {name: np.full((groups, 2), np.nan) for name in scores if scores[name].best is not None}
    enough = np.flatnonzero(np.count_nonzero(blocks["n"], axis=1) >= FEWEST_BLOCKS)
    for part in np.array_split(enough, len(enough) * RESAMPLES // MOST_RESAMPLED_CELLS + 1):
        resampled = _apply(
            scores, {name: table[part] @ draws.T.astype(float) for name, table in blocks.items()}
        )
        for name, table in ends.items():
            table[part] = quantiles(resampled[name], INTERVAL)
    for name, table in ends.items():
        columns[f"{name}_low"], columns[f"{name}_high"] = table.T
    return columns


def _apply(scores: Mapping[str, Score], totals: Sums) -> dict[str, np.ndarray]:
    """A score that divides by zero is missing."""
    with np.errstate(all="ignore"):
        values = {name: score.formula(SimpleNamespace(**totals)) for name, score in scores.items()}
    return {name: np.where(np.isfinite(value), value, np.nan) for name, value in values.items()}
