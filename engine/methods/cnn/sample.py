"""The cases that a fit learns from, and how they are scaled."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trueplume.engine.methods.cnn.inputs import Inputs, mean, variance
from trueplume.engine.methods.cnn.past import Cases
from trueplume.engine.schema.progress import Progress

FEWEST_DAYS, FEWEST_VALUES = 5, 100
HELD_OUT = 5  # one block of days in this many
LONGEST_BLOCK = 5  # days; neighbouring days are too alike to check one another
KNEE = 3  # standard deviations, beyond which an input is compressed


class Sample(NamedTuple):
    """Tables of (case, lead). Outcomes are NaN where they were unknown or have no baseline."""

    values: np.ndarray  # with a further axis of channels
    baseline: np.ndarray
    outcomes: np.ndarray
    local_hours: np.ndarray
    issued: np.ndarray  # (case)

    @classmethod
    def drawn(
        cls, inputs: Inputs, cases: Cases, issued: int, most: int, progress: Progress
    ) -> "Sample | None":
        """The first cases whose outcome a cycle issued then knew, or None if they are too few."""
        parts, count = [], 0
        for part in cases.in_parts():
            part = part.only(~np.isnan(inputs.outcomes(part, issued)).all(axis=1))
            if not len(part.issued):
                continue
            _, values, baseline = inputs.show(part)
            outcomes = np.where(np.isnan(baseline), np.nan, inputs.outcomes(part, issued))
            kept = np.flatnonzero(~np.isnan(outcomes).all(axis=1))[: most - count]
            tables = (values, baseline, outcomes, inputs.local_hours(part), part.issued)
            parts.append([table[kept] for table in tables])
            count += len(kept)
            progress(count / most)
            if count == most:
                break
        if not count:
            return None
        sample = cls(*map(np.concatenate, zip(*parts, strict=True)))
        days = len(np.unique(sample.issued // 24))
        return sample if days >= FEWEST_DAYS and sample.counts.sum() >= FEWEST_VALUES else None

    @property
    def counts(self) -> np.ndarray:
        return (~np.isnan(self.outcomes)).sum(axis=0)

    @property
    def held_out(self) -> np.ndarray:
        """The cases that decide when to stop. The latest days are not among them, but train."""
        days, positions = np.unique(self.issued // 24, return_inverse=True)
        block = np.clip(len(days) // (4 * HELD_OUT), 1, LONGEST_BLOCK)
        return (len(days) - 1 - positions) // block % HELD_OUT == HELD_OUT // 2


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray  # of each channel
    spread: np.ndarray  # NaN for one that never varied, and so taught the network nothing
    unit: np.ndarray  # of the output

    @classmethod
    def of(cls, sample: Sample) -> "Scaling":
        some = sample.values[:4096].astype(np.float64)  # enough, as they come in random order
        centre, spread = mean(some, (0, 1))[0, 0], np.sqrt(variance(some, (0, 1)))[0, 0]
        spread[spread <= 1e-6 * np.abs(centre)] = np.nan
        unit = np.sqrt(np.nanmean((sample.outcomes - sample.baseline) ** 2)) or 1
        return cls(*(np.asarray(each, np.float32) for each in (centre, spread, unit)))

    def applied(self, values: np.ndarray) -> np.ndarray:
        """A gap gets the channel's mean."""
        scaled = (values - self.centre) / (KNEE * self.spread)
        scaled[np.isnan(scaled)] = 0
        return KNEE * np.arcsinh(scaled, out=scaled)
