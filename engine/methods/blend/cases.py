"""Tables of cases: one cycle's, and a sample of the earlier ones to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.blend.evidence import evidence
from trueplume.engine.methods.blend.record import Record

STATION_CYCLES = 120_000  # the most to go through for one fit
FEWEST_CYCLES = 60


class Cases(NamedTuple):
    inputs: np.ndarray  # (case, input)
    cycle: np.ndarray  # positions in the record
    station: np.ndarray
    lead: np.ndarray

    def only(self, which: np.ndarray | slice) -> "Cases":
        return Cases._make(part[which] for part in self)


def cases_of(
    record: Record, cycle: int, names: Sequence[str], station: np.ndarray, lead: np.ndarray
) -> Cases:
    """An input that the workspace no longer has is zero."""
    found, shape = evidence(record, cycle), record.raw[:, cycle].shape
    inputs = np.zeros((len(names), len(station)), np.float32)
    for row, name in zip(inputs, names, strict=True):
        row[:] = np.broadcast_to(found.get(name, 0), shape)[station, lead]
    return Cases(inputs.T, np.full(len(station), cycle), station, lead)


class Sampler:
    """A cycle's sample follows from its issue time alone, so that later fits can use it again."""

    def __init__(self, record: Record, most: int, days: int) -> None:
        self.record, self._most, self.days = record, most, days
        self.names = sorted(evidence(record, 0))
        self._kept: dict[int, tuple[int, Cases]] = {}

    def known_at(self, cycle: int) -> tuple[Cases, np.ndarray]:
        """Earlier cases whose outcome the cycle knew, and those outcomes."""
        record, earlier = self.record, self._cycles_before(cycle)
        quota = max(self._most // max(len(earlier), 1), 1)
        self._kept = {c: self._kept[c] for c in earlier if self._kept.get(c, (0,))[0] >= quota}
        in_parallel(lambda c: self._draw(c, quota), [c for c in earlier if c not in self._kept])
        parts = [self._kept[c][1].only(slice(quota)) for c in earlier]
        none = Cases(np.zeros((0, len(self.names)), np.float32), *np.zeros((3, 0), int))
        cases = Cases._make(map(np.concatenate, zip(none, *parts, strict=True)))
        outcomes = record.outcomes(cases.station, record.valid[cases.cycle, cases.lead], cycle)
        return cases.only(~np.isnan(outcomes)), outcomes[~np.isnan(outcomes)]

    def _cycles_before(self, cycle: int) -> list[int]:
        """Of a large network's, a random part, in which recent ones are likelier."""
        ages = self.record.issued[cycle] - self.record.issued[:cycle]
        earlier = np.flatnonzero(ages <= 24 * self.days)
        most = max(STATION_CYCLES // len(self.record.raw), FEWEST_CYCLES)
        luck = self.record.issued[earlier] * (np.sqrt(5) - 1) / 2 % 1
        return np.sort(earlier[np.argsort(luck * np.sqrt(ages[earlier]))[:most]]).tolist()

    def _draw(self, cycle: int, quota: int) -> None:
        record, present = self.record, ~np.isnan(self.record.raw[:, cycle])
        random = np.random.default_rng(abs(record.issued[cycle]))
        # Some stations give many leads, which shows how errors hang together through a day.
        luck = random.random((len(present), 1)) * random.random(present.shape)
        order = np.argsort(luck[present])[:quota]
        station, lead = (each[order] for each in np.nonzero(present))
        self._kept[cycle] = quota, cases_of(record, cycle, self.names, station, lead)
