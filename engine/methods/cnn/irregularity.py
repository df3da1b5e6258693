"""The irregularity index as an input: how steady the model's error has lately been."""

from dataclasses import dataclass, field

import numpy as np

from trueplume.engine.methods.cnn.past import Cases, Past, Table, hour_of_week

WINDOW_HOURS = 8 * 7 * 24


@dataclass(frozen=True)
class Irregularity:
    """Found anew each Monday, from what was known of the eight weeks before."""

    raw: Table
    leads: np.ndarray
    past: Past
    found: dict[tuple[int, int], float] = field(default_factory=dict)

    def of(self, cases: Cases) -> np.ndarray:
        mondays = cases.issued - hour_of_week(cases.issued)
        keys = list(zip(cases.station.tolist(), mondays.tolist(), strict=True))
        self.found.update({key: self._index(*key) for key in set(keys) - self.found.keys()})
        return np.array([self.found[key] for key in keys])

    def _index(self, station: int, monday: int) -> float:
        from trueplume.engine.diagnostics.warping import irregularity

        cycles = slice(*np.searchsorted(self.raw.hours, [monday - WINDOW_HOURS, monday]))
        forecasts = self.raw.values[station, cycles]
        there = ~np.isnan(forecasts)
        valid = (self.raw.hours[cycles, None] + self.leads)[there]
        if not len(valid):
            return np.nan
        step = int(np.gcd.reduce(np.append(valid - valid.min(), 24)))
        stamps = np.arange(valid.min(), valid.max() + 1, step)
        series = np.full(len(stamps), np.nan)
        series[(valid - stamps[0]) // step] = forecasts[there]  # a later cycle replaces an earlier
        observed = self.past.known(np.array([station]), stamps[None], monday)[0]
        return irregularity(series, observed, step)
