"""Learning one fit. Its doubts come from days that each part of it was not trained on."""

import numpy as np

from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.blend import doubt, ridge, trees
from trueplume.engine.methods.blend.cases import Sampler
from trueplume.engine.methods.blend.fireworks import earlier_smoke
from trueplume.engine.methods.blend.model import (
    FOLDS,
    LEFT_TO_TREES,
    RAW,
    Model,
    for_sizes,
    for_trees,
    joined,
)
from trueplume.engine.methods.blend.stretch import is_particles

FEWEST_DAYS, FEWEST_CASES = 3, 8
FEWEST_WET_DAYS, FEWEST_WET_CASES = 10, 30
HALF_LIFE_DAYS = 270
TREE_SHARE = 0.6  # once there are many days; with ten it is half of this


def learn(sampler: Sampler, cycle: int) -> Model | None:
    """From what the cycle knew; None if that is too little."""
    record, names = sampler.record, sampler.names
    cases, outcomes = sampler.known_at(cycle)
    valid = record.valid[cases.cycle, cases.lead]
    dates, day = np.unique(valid // 24, return_inverse=True)
    days = len(dates)
    if days < FEWEST_DAYS or len(outcomes) < FEWEST_CASES:
        return None
    wet = day[outcomes > 0]
    if record.variable.family == "gamma0" and (
        len(wet) < FEWEST_WET_CASES or len(np.unique(wet)) < FEWEST_WET_DAYS
    ):
        return None
    raw = cases.inputs[:, names.index(RAW)]
    target = outcomes - raw
    recency = 0.5 ** ((valid.max() - valid) / 24 / HALF_LIFE_DAYS)
    weight = recency.copy()
    if is_particles(record.variable):  # where the air is bad, a factor is many µg/m³
        weight *= np.exp(cases.inputs[:, names.index("context.general.level")])
    weight /= weight.mean()
    # In runs of days, since one day's weather lasts into the next.
    fold = day // np.clip(days // (3 * FOLDS), 1, 14) % FOLDS

    start = ridge.prior(
        record.variable, names, record.valid[0] - record.cutoffs[0] + 24 * record.daily
    )
    regression = ridge.Ridge(cases, target, weight, fold, names, record.leads, start, days)
    share = TREE_SHARE * days / (days + 10)
    grown, unseen = [""] * FOLDS, np.zeros(len(target))

    def hold_out(held: int) -> None:
        linear = ridge.effects(regression.weights(without=held), cases).sum(axis=1)
        shown, out = for_trees(cases, names, linear), fold == held
        left = target - (1 - LEFT_TO_TREES) * linear
        grown[held] = trees.for_errors(shown[~out], left[~out], weight[~out], days, seed=held)
        unseen[out] = joined(linear[out], trees.predict(grown[held], shown[out]), share)

    in_parallel(hold_out, range(FOLDS))
    trust = _trust(unseen, target, weight, day)
    centre = raw + trust * unseen
    shown = for_sizes(cases, names, centre)
    size_trees = trees.for_sizes(shown, np.abs(outcomes - centre), recency / recency.mean())
    errors = record.stretch.error(centre, outcomes) / trees.predict(size_trees, shown)
    skewed = record.variable.bounds[0] == 0 and not is_particles(record.variable)
    middle, shape = doubt.shapes(errors, centre, days, banded=skewed)
    forecast, observed = record.stretch.back(raw), record.stretch.back(outcomes)
    return Model(
        names=names,
        weight=regression.weights(),
        reach=ridge.reach(cases, names),
        trees=grown,
        tree_share=share,
        trust=trust,
        size_trees=size_trees,
        middle=middle,
        shape=shape,
        course=doubt.courses(errors, cases, record.leads),
        ceiling=max(np.quantile(forecast, 0.95), np.quantile(forecast - observed, 0.999)),
        fireworks=earlier_smoke(record, cycle, sampler.days),
        days=days,
    )


def _trust(change: np.ndarray, target: np.ndarray, weight: np.ndarray, day: np.ndarray) -> float:
    """The share of the correction that paid on held-out days, less what could be their luck."""
    together, alone = (np.bincount(day, weight * change * each) for each in (target, change))
    share = together.sum() / (alone.sum() + 1e-9)
    variance = np.square(together - share * alone).sum() / (alone.sum() + 1e-9) ** 2
    most = 1 - np.exp(-len(alone) / 4)  # a few days can agree by chance
    return float(np.clip(share**3 / (share**2 + 2 * variance + 1e-9), 0, most))
