"""The Kalman filter run through analog space (Delle Monache 2011)."""

import numpy as np
import param

from trueplume.engine.kernels import kernel
from trueplume.engine.kernels.lanes import WIDTH, load, rows, store, tagged
from trueplume.engine.methods.analog.method import AnalogSearch
from trueplume.engine.methods.analog.search import NO_CANDIDATE, Search, measure, prepare
from trueplume.engine.methods.day_by_day import Days
from trueplume.engine.methods.kalman import Kalman, assimilate, fresh_filter


class Kfas(AnalogSearch, Kalman):
    """The forecast less a bias filtered along all candidates, from the worst to the best."""

    members = param.Integer(doc="How many analogs form the fan. The filter takes all of them.")

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        errors = self.errors(days.variable, days.raw, days.observed)
        bias = self.find(days, days.raw, lambda search: _filtered(search, errors, self.ratio))
        return {"value": days.raw[:, days.first :] - bias}


@kernel
def _filtered(search: Search, errors: np.ndarray, ratio: float) -> np.ndarray:
    stations, leads = search.lag.shape
    bias = np.full((stations, (search.last - search.first) * leads), np.nan, np.float32)
    keys, lanes = rows(search.window, np.uint64), rows(1, np.float32)[0]
    ordered = rows(search.window, np.float32)
    for s in range(stations):
        station, error = prepare(search, s), errors[s]
        for case in range(0, station.cases, WIDTH):
            ages = measure(station, case)
            if ages < search.fewest:
                continue
            for row in range(ages):
                store(keys, row * WIDTH, tagged(load(station.distances, row * WIDTH), row + 1))
            _sort(keys, ages)
            for rank in range(ages):
                for lane in range(WIDTH):
                    key = keys[rank, lane]
                    past = station.origin + case + lane - np.int64(np.uint32(key)) * leads
                    ordered[rank, lane] = error[np.uint64(past)] if key < NO_CANDIDATE else np.nan
            state = fresh_filter()
            for rank in range(ages - 1, -1, -1):
                state = assimilate(state, load(ordered, rank * WIDTH), ratio)
            store(lanes, 0, state[0])
            for lane in range(min(WIDTH, station.cases - case)):
                if keys[search.fewest - 1, lane] < NO_CANDIDATE:
                    bias[s, case + lane] = lanes[lane]
    return bias.reshape(stations, -1, leads)


@kernel
def _sort(keys: np.ndarray, count: int) -> None:
    """Sort each lane's first rows by Batcher's merge exchange, whose steps are the same for all."""
    top = 1
    while 2 * top < count:
        top *= 2
    p = top
    while p:
        q, start, gap = top, 0, p
        while True:
            for run in range(start, count - gap, 2 * p):
                for row in range(run, min(run + p, count - gap)):
                    a, b = load(keys, row * WIDTH), load(keys, (row + gap) * WIDTH)
                    store(keys, row * WIDTH, min(a, b))
                    store(keys, (row + gap) * WIDTH, max(a, b))
            if q == p:
                break
            q, start, gap = q // 2, p, q - p
        p //= 2
