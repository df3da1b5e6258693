"""One fit: how it is applied to cases, and how it is stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from trueplume.engine.methods.blend import doubt, ridge, trees
from trueplume.engine.methods.blend.cases import Cases
from trueplume.engine.methods.blend.fireworks import expected_smoke
from trueplume.engine.methods.blend.record import Record
from trueplume.engine.methods.blend.stretch import stretch_of
from trueplume.engine.methods.dates import NIGHT_SLOTS
from trueplume.engine.schema.variables import Variable

FOLDS = 3
RAW = "context.general.raw"
LEFT_TO_TREES = 0.3  # of the regression's result, which the trees learn again in their own way
NEW_PLUME = (2, 4)  # times the ceiling: from where a forecast is kept, and where it is kept whole
_SIZE_GAPS = ("unusual_3h", "unusual_24h", "yesterday")
_DIMS = {"weight": ("lead", "input"), "reach": ("input",), "trees": ("fold",), "middle": ("band",)}
_DIMS |= {"shape": ("band", "rank"), "course": ("lead", "rank")}
_DIMS |= {"fireworks": ("station", "holiday", "night_hour")}


class Model(NamedTuple):
    names: list[str]
    weight: np.ndarray
    reach: np.ndarray  # how far from zero each input is followed
    trees: Sequence[str]  # a set for each fold that was held out
    tree_share: float
    trust: float  # in the whole correction
    size_trees: str
    middle: np.ndarray
    shape: np.ndarray
    course: np.ndarray
    ceiling: float  # of the forecasts, and of their false alarms, that are nothing new
    fireworks: np.ndarray
    days: int

    def apply(self, cases: Cases, record: Record) -> dict[str, np.ndarray]:
        """The `value`, and all that its members follow from, for cases of one cycle."""
        variable, linear = record.variable, self.effects(cases).sum(axis=1)
        shown, raw = for_trees(cases, self.names, linear), self.column(cases, RAW)
        boosted = np.mean([trees.predict(each, shown) for each in self.trees], axis=0)
        centre = (raw + self.trust * joined(linear, boosted, self.tree_share)).astype(np.float32)
        size = trees.predict(self.size_trees, for_sizes(cases, self.names, centre))
        size, lift = size.astype(np.float32), np.zeros_like(centre)
        learned = self.members(variable, centre, size, lift).mean(axis=-1)
        if variable.is_concentration:
            # No regression can judge a plume far beyond its training, so the model is believed.
            forecast = stretch_of(variable).back(raw)
            ceiling = np.maximum(self.ceiling, self.column(cases, "context.bias.false_alarm"))
            novelty = np.interp(forecast / np.maximum(ceiling, 1e-6), NEW_PLUME, (0, 1))
            lift = (novelty * np.maximum(forecast - learned, 0)).astype(np.float32)
        smoke = expected_smoke(record, cases.cycle[0], self.fireworks)[cases.station, cases.lead]
        lift += smoke
        regional = self.column(cases, "context.bias.reports") == 0
        found = {"value": learned + lift, "centre": centre, "size": size, "lift": lift}
        return found | {"regional": regional, "fireworks": smoke}

    def members(
        self, variable: Variable, centre: np.ndarray, size: np.ndarray, lift: np.ndarray
    ) -> np.ndarray:
        """From lowest to highest. Added smoke may as well miss, or be twice as thick."""
        errors = size[..., None] * doubt.shape_at(centre, self.middle, self.shape)
        members = variable.confine(stretch_of(variable).outcome(centre[..., None], errors))
        return members + lift[..., None] * np.linspace(0, 2, doubt.MEMBERS, dtype=np.float32)

    def effects(self, cases: Cases) -> np.ndarray:
        """The regression's, on (case, input)."""
        inputs = cases.inputs.clip(-self.reach, self.reach)
        return ridge.effects(self.weight, cases._replace(inputs=inputs))

    def column(self, cases: Cases, name: str) -> np.ndarray:
        return cases.inputs[:, self.names.index(name)]


def joined(linear: np.ndarray, boosted: np.ndarray, share: float) -> np.ndarray:
    return linear + share * (boosted - LEFT_TO_TREES * linear)


def seen_by_trees(names: Sequence[str]) -> list[bool]:
    """Not the season: it tells the date, and they would learn single days by heart."""
    return [not name.startswith("season") for name in names]


def for_trees(cases: Cases, names: Sequence[str], linear: np.ndarray) -> np.ndarray:
    return np.column_stack([cases.inputs[:, seen_by_trees(names)], linear])


def for_sizes(cases: Cases, names: Sequence[str], centre: np.ndarray) -> np.ndarray:
    context = cases.inputs[:, [name.startswith("context") for name in names]]
    gaps = cases.inputs[:, [name.endswith(_SIZE_GAPS) for name in names]]
    change = centre - cases.inputs[:, names.index(RAW)]
    return np.column_stack([context, np.abs(gaps), np.abs(change), centre]).astype(np.float32)


def as_fit(
    models: Sequence[Model | None], cycles: np.ndarray, record: Record, names: list[str]
) -> xr.Dataset:
    """A cycle that knew too little has no `days`."""
    coords: dict = {"cycle": cycles, "lead": record.leads, "input": names}
    coords |= {"station": record.task.stations.index.to_numpy(str)}
    sizes = {dim: len(axis) for dim, axis in coords.items()} | {"fold": FOLDS}
    sizes |= {"holiday": max(len(record.fireworks), 1), "night_hour": NIGHT_SLOTS}
    sizes |= {"band": len(doubt.BANDS) - 1, "rank": doubt.MEMBERS}
    tables = {}
    for name in Model._fields[1:]:
        dims, is_text = _DIMS.get(name, ()), name.endswith("trees")
        shape = (len(cycles), *map(sizes.__getitem__, dims))
        table = np.full(shape, "", object) if is_text else np.full(shape, np.nan, np.float32)
        for position, model in enumerate(models):
            if model:
                table[position] = getattr(model, name)
        tables[name] = (("cycle", *dims), table)
    return xr.Dataset(tables, coords)


def from_fit(fit: xr.Dataset) -> Model | None:
    if not fit["days"] > 0:
        return None
    fit = fit.dropna("input", subset=["weight"])  # those that only other fits have
    parts: dict[str, Any] = {name: fit[name].values[()] for name in Model._fields[1:]}
    parts |= {"course": parts["course"].astype(int), "size_trees": str(parts["size_trees"])}
    return Model(fit["input"].values.tolist(), **parts | {"trees": parts["trees"].tolist()})
