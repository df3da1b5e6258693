"""One lead's regression and empirical variogram, over each cycle's last known dates."""

from dataclasses import dataclass

import numpy as np

from trueplume.engine.methods.gop.variogram import Pairs, residual_squares
from trueplume.engine.methods.rolling import Window


@dataclass(frozen=True)
class Windows:
    """For each cycle, the dates from `start` up to but without `stop`."""

    start: np.ndarray
    stop: np.ndarray

    def totals(self, daily: np.ndarray) -> np.ndarray:
        """Sums along the first axis. Running totals would round by where the history began."""
        padded = np.concatenate([daily, daily[:1]])
        return np.add.reduceat(padded, np.column_stack([self.start, self.stop]).ravel())[::2]


def choose(
    window: Window, known: np.ndarray, counts: np.ndarray, today: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Windows]:
    """Which cycles have enough history, the dates that they use, and their windows on those.

    Each date has `counts` cases, which became `known` on a day.
    """
    dates, cases = np.flatnonzero(counts), np.repeat(known, counts)
    stretches = window.stretches(cases, np.zeros(len(cases), bool), known[:1], today)
    start, stop = np.searchsorted(np.append(0, counts[dates].cumsum()), stretches.T)
    trained = stop > start
    first = start[trained].min(initial=len(dates))
    return (
        trained,
        dates[first : stop.max()],
        Windows(start[trained] - first, stop[trained] - first),
    )


def regression(forecast: np.ndarray, error: np.ndarray, windows: Windows) -> dict[str, np.ndarray]:
    """Of observed on forecast, from (date, station) values where the error is known."""
    present = ~np.isnan(error)
    f, e = np.where(present, [forecast, error], 0)
    daily = np.sum([present, f, e, f * f, f * e, e * e], axis=-1).T
    cases, *sums = windows.totals(daily).T
    mean_f, mean_e, ff, fe, ee = np.divide(sums, cases)
    spread, covariance = ff - mean_f**2, fe - mean_f * mean_e
    tilt = covariance / np.where(spread > 1e-12 * ff, spread, np.inf)  # constant: only a shift
    left = np.maximum(ee - mean_e**2 - tilt * covariance, 0)
    return {
        "intercept": mean_e - tilt * mean_f,
        "slope": 1 + tilt,
        "residual_variance": left * cases / (cases - 2),
        "cases": cases,
    }


def variograms(
    forecast: np.ndarray,
    error: np.ndarray,
    windows: Windows,
    slope: np.ndarray,
    pairs: Pairs,
    *,
    averaged: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The (cycle, sector, bin) sums of squared differences of residuals, and their counts."""
    if averaged:
        present = ~np.isnan(error)
        days = windows.totals(present.astype(float))
        totals = (windows.totals(np.where(present, values, 0)) for values in (forecast, error))
        sums = pairs.sums(*(total / np.where(days > 0, days, np.nan) for total in totals))
    else:
        sums = windows.totals(pairs.sums(forecast, error))
    return residual_squares(sums, slope), sums[:, 0]
