"""Train a method's networks into a Dataset of fits, and apply those."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from trueplume.engine.methods.cnn.inputs import Inputs
from trueplume.engine.methods.cnn.network import Examples, Network
from trueplume.engine.methods.cnn.past import Cases
from trueplume.engine.methods.cnn.sample import Sample, Scaling
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.progress import Progress, part

if TYPE_CHECKING:
    from trueplume.engine.methods.cnn.method import NetworkMethod

EPISODE_QUANTILE = 0.9
STATION_STEPS = 100
FEWEST_AT_A_LEAD = 5
LAYOUT = {
    "weights": (("weight",), "weights of the network"),
    "station_weights": (("station", "weight"), "weights of each station's own network"),
    "centre": (("input",), "mean of each input"),
    "spread": (("input",), "standard deviation of each input"),
    "unit": ((), "size of one unit of output"),
    "cases": (("lead",), "training cases"),
    "steps": ((), "training steps until the best weights"),
}


@dataclass(frozen=True)
class Fitter:
    method: "NetworkMethod"
    inputs: Inputs

    def fit(self, cycles: np.ndarray, progress: Progress) -> xr.Dataset:
        """A fit at each of the cycles, which is NaN where history is lacking."""
        axes = {"input": np.array(self._names), "lead": self.inputs.leads, "station": self._ids}
        sizes = {dim: len(labels) for dim, labels in axes.items()} | {"weight": self._network.size}
        variable = self.inputs.task.variable
        fits = xr.Dataset(attrs={"variable": variable.name, "units": variable.units})
        for name, (dims, long_name) in LAYOUT.items():
            if "station" not in dims or self.method.by_station:
                empty = np.full([len(cycles), *map(sizes.__getitem__, dims)], np.nan, np.float32)
                fits[name] = (("cycle", *dims), empty, {"long_name": long_name})
        for position, issued in enumerate(to_hours(cycles).tolist()):
            for name, values in self._trained(
                issued, part(progress, position, len(cycles))
            ).items():
                fits[name].values[position] = values
        return fits.assign_coords({d: axes[d] for d in axes if d in fits.dims} | {"cycle": cycles})

    def predict(self, fit: xr.Dataset, cycles: np.ndarray, progress: Progress) -> xr.DataArray:
        """One fit's forecasts, on (station, cycle, lead). They are NaN where history is lacking."""
        self._check(fit)
        task, issued = self.inputs.task, to_hours(cycles)
        scaling = Scaling(fit["centre"].values, fit["spread"].values, fit["unit"].values)
        values = np.full((len(self._ids), len(cycles), len(self.inputs.leads)), np.nan, np.float32)
        groups = self._networks(fit)
        for position, (stations, weights) in enumerate(groups):
            parts = Cases.every(stations, issued).in_parts()
            for done, cases in enumerate(parts, 1):
                _, shown, baseline = self.inputs.show(cases)
                output = self._network.predict(weights, scaling.applied(shown))
                rows = cases.station, np.searchsorted(issued, cases.issued)
                values[rows] = task.variable.confine(baseline + scaling.unit * output)
                part(progress, position, len(groups))(done / len(parts))
        values[..., fit["cases"].values < FEWEST_AT_A_LEAD] = np.nan
        axes = {"station": self._ids, "cycle": cycles, "lead": self.inputs.leads}
        return xr.DataArray(values, axes, tuple(axes), task.variable.name, task.wanted.attrs)

    @cached_property
    def _ids(self) -> np.ndarray:
        return self.inputs.task.forecasts["station"].values

    @cached_property
    def _names(self) -> list[str]:
        return self.inputs.show(Cases.every(np.arange(1), self.inputs.cycles[:1])).names

    @cached_property
    def _network(self) -> Network:
        method = self.method
        return Network.holding(
            len(self.inputs.leads), len(self._names), method.layers, method.filters
        )

    def _trained(self, issued: int, progress: Progress) -> dict[str, np.ndarray]:
        method, stations = self.method, np.arange(len(self._ids))
        rng, stages = np.random.default_rng(method.seed), 2 + method.by_station
        sample = self._sample(stations, issued, rng, part(progress, 0, stages))
        if sample is None:
            return {}
        scaling = Scaling.of(sample)
        start = self._network.untrained(rng)
        weights, steps = self._learn(
            start, sample, scaling, method.steps, rng, part(progress, 1, stages)
        )
        fit = {
            "weights": weights,
            "cases": sample.counts,
            "steps": np.array(steps),
            **vars(scaling),
        }
        if method.by_station:
            fit["station_weights"] = np.tile(weights, (len(stations), 1))
            for station in range(len(stations)):
                report = part(part(progress, 2, stages), station, len(stations))
                if own := self._sample(stations[[station]], issued, rng, part(report, 0, 2)):
                    fit["station_weights"][station], _ = self._learn(
                        weights, own, scaling, STATION_STEPS, rng, part(report, 1, 2)
                    )
        return fit

    def _sample(
        self, stations: np.ndarray, issued: int, rng: np.random.Generator, progress: Progress
    ) -> Sample | None:
        cases = Cases.every(
            stations, self.inputs.issue_times(issued - 24 * self.method.days, issued)
        )
        shuffled = cases.only(rng.permutation(len(cases.issued)))
        return Sample.drawn(self.inputs, shuffled, issued, self.method.cases, progress)

    def _learn(
        self,
        weights: np.ndarray,
        sample: Sample,
        scaling: Scaling,
        steps: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[np.ndarray, int]:
        targets = np.nan_to_num((sample.outcomes - sample.baseline) / scaling.unit)
        examples = Examples(scaling.applied(sample.values), targets, self._importance(sample))
        training, held_out = examples.only(~sample.held_out), examples.only(sample.held_out)
        return self._network.train(weights, training, held_out, steps, rng, progress)

    def _importance(self, sample: Sample) -> np.ndarray:
        night = ((sample.local_hours + 6) % 24 < 12) & (not is_daily(self.inputs.task.observed))
        high = sample.outcomes > np.nanquantile(sample.outcomes, EPISODE_QUANTILE)
        weight = self.method.night_weight**night * self.method.episode_weight**high
        return np.where(np.isnan(sample.outcomes), 0, weight).astype(np.float32)

    def _networks(self, fit: xr.Dataset) -> list[tuple[np.ndarray, np.ndarray]]:
        """Stations, and the weights that serve them."""
        if np.isnan(fit["unit"]):
            return []
        if "station_weights" not in fit:
            return [(np.arange(len(self._ids)), fit["weights"].values)]
        own = fit["station_weights"].reindex(station=self._ids).fillna(fit["weights"]).values
        return [(np.array([station]), weights) for station, weights in enumerate(own)]

    def _check(self, fit: xr.Dataset) -> None:
        alike = (
            LAYOUT.keys() - fit.keys() <= {"station_weights"}
            and fit.attrs.get("units") == self.inputs.task.variable.units
            and fit["input"].values.tolist() == self._names
            and np.array_equal(fit["lead"], self.inputs.leads)
            and fit.sizes["weight"] == self._network.size
        )
        if not alike:
            raise TrueplumeError(
                f"The fit is not for {self.method.name} with these settings, inputs and units."
            )
