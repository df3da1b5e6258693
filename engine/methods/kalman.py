"""The Kalman filter that tracks a forecast's bias (Delle Monache 2006)."""

from math import inf
from typing import Any

import numpy as np
import param

from trueplume.engine.kernels import inlined, kernel
from trueplume.engine.kernels.lanes import PAD, WIDTH, load, padded, present, splat, store, where
from trueplume.engine.methods.day_by_day import DayByDay, Days
from trueplume.engine.schema.variables import Variable


class Kalman(DayByDay):
    """The forecast less its bias, tracked from day to day by a Kalman filter."""

    ratio = param.Number(
        0.1,
        bounds=(0.001, 10),
        step=0.05,
        label="Error ratio",
        doc="How quickly the filter follows a change in bias.",
        precedence=6,
    )
    ceiling = param.Number(
        250.0,
        bounds=(1, 100_000),
        step=50,
        label="PM2.5 ceiling (µg/m³)",
        doc="The filter skips PM2.5 above this, so that one smoke peak does not upset it for days.",
        precedence=6,
    )

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        return {"value": days.raw[:, days.first :] - self.bias(days, days.raw, days.observed)}

    def bias(self, days: Days, forecast: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """What each wanted day knows of the bias of `forecast`; NaN before the first error."""
        errors = self.errors(days.variable, forecast, observed)
        return _track(errors, days.lag, days.first, self.ratio)

    def errors(self, variable: Variable, forecast: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Forecast − observed, flat and padded, with NaN for a pair that counts as a gap."""
        lowest = 0.0 if variable.is_concentration else -inf
        highest = float(self.ceiling) if variable.name == "pm25" else inf
        flat, _ = padded(forecast.shape)
        _screen(
            forecast.reshape(len(flat), -1), observed.reshape(len(flat), -1), lowest, highest, flat
        )
        return flat


@inlined
def fresh_filter() -> tuple:
    """Bias, its variance, the noise variance, that one's variance, and the last error."""
    return splat(np.nan), splat(1), splat(1), splat(1000), splat(np.nan)


@inlined
def assimilate(state: tuple, error: Any, ratio: float) -> tuple:
    """Move sixteen filters on by a day. Each stays fresh until its first error."""
    bias, p, s, q, last = state
    jump = error - last
    gain = (q + splat(0.005)) / (q + splat(1.005))
    q = where(present(jump), gain, q)  # equal to (q + 0.005)(1 − gain)
    s = where(present(jump), s + gain * (jump * jump * splat(1 / (2 + ratio)) - s), s)
    s = max(s, splat(1e-12))  # years of one constant error would take it to zero

    grown = p + splat(ratio) * s
    share = grown / (grown + s)
    p = where(present(error), share * s, where(present(bias), grown, p))
    prior = where(present(bias), bias, splat(0))
    return where(present(error), prior + share * (error - prior), bias), p, s, q, error


@kernel
def _screen(
    forecast: np.ndarray, observed: np.ndarray, lowest: float, highest: float, errors: np.ndarray
) -> None:
    low, high = np.float32(lowest), np.float32(highest)
    for station in range(len(errors)):
        row = errors[station, PAD:]
        for case in range(forecast.shape[1]):
            f, y = forecast[station, case], observed[station, case]
            usable = (f >= low) & (y >= low) & (f <= high) & (y <= high)
            row[case] = f - y if usable else np.float32(np.nan)


@kernel
def _track(errors: np.ndarray, lag: np.ndarray, first: int, ratio: float) -> np.ndarray:
    stations, leads = lag.shape
    days = (errors.shape[1] - 2 * PAD) // leads
    known = np.full((stations, days - first, leads), np.nan, np.float32)
    after = np.empty((days, WIDTH), np.float32)
    for station in range(stations):
        row = errors[station]
        for start in range(0, leads, WIDTH):
            state = fresh_filter()
            for day in range(days):
                state = assimilate(state, load(row, PAD + day * leads + start), ratio)
                store(after, day * WIDTH, state[0])
            for day in range(first, days):
                for lead in range(start, min(start + WIDTH, leads)):
                    seen = day - lag[station, lead]
                    if seen >= 0:
                        known[station, day - first, lead] = after[seen, lead - start]
    return known
