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
    by_monday: dict[int, np.ndarray] = field(default_factory=dict)

    def of(self, cases: Cases) -> np.ndarray:
        mondays, weeks = np.unique(cases.issued - hour_of_week(cases.issued), return_inverse=True)
        for monday in set(mondays.tolist()) - self.by_monday.keys():
            self.by_monday[monday] = self._at_every_station(monday)
        return np.array([self.by_monday[monday] for monday in mondays])[weeks, cases.station]

    def _at_every_station(self, monday: int) -> np.ndarray:
        from trueplume.engine.diagnostics.warping import irregularity

        start, stations = monday - WINDOW_HOURS, np.arange(len(self.raw.values))
        cycles = slice(*np.searchsorted(self.raw.hours, [start, monday]))
        valid = self.raw.hours[cycles, None] + self.leads
        if not valid.size:
            return np.full(len(stations), np.nan)
        step = int(np.gcd.reduce(np.append(valid - valid.min(), 24)))
        stamps = np.arange(valid.min(), valid.max() + 1, step)
        series = np.full((len(stations), len(stamps)), np.nan, np.float32)
        for times, forecast in zip(valid, self.raw.values[:, cycles].swapaxes(0, 1), strict=True):
            at = (times - stamps[0]) // step  # a later cycle replaces an earlier one
            series[:, at] = np.where(np.isnan(forecast), series[:, at], forecast)
        observed = self.past.known(stations, np.broadcast_to(stamps, series.shape), monday)
        return np.array([irregularity(*pair, step) for pair in zip(series, observed, strict=True)])
