"""Morlet wavelet power by period and time (Torrence and Compo 1998).

Power is in the series' units squared: a sine wave has its variance as the power at its period.
"""

from dataclasses import dataclass

import numpy as np
import pywt

from trueplume.engine.diagnostics.gaps import bridged, cover, gaps

VOICES = 4  # periods in each doubling
SHORTEST_STEPS = 3
LONGEST_HOURS = 32 * 24
FINE_HOURS = 30  # a day, and the flank of its peak
# A straight line across a gap of up to this part of a period leaves that period's power.
HARMLESS_GAP = 1 / 3
_LADDER = 24 * 2 ** (np.arange(-3 * VOICES, 6 * VOICES) / VOICES)
_PEAK_WIDTH = 0.412 * VOICES  # the sum over all periods of a sine's power, over its peak


@dataclass(frozen=True)
class Spectrum:
    periods: np.ndarray  # hours
    power: np.ndarray  # (period, time), NaN in gaps
    trusted: np.ndarray  # (period, time): clear of the cones of influence of the ends and of gaps
    variance: float
    step: int

    @property
    def mean(self) -> np.ndarray:
        """For each period, over the times that are trusted, if those add up to one period."""
        counts = self.trusted.sum(axis=1)
        enough = counts * self.step >= self.periods
        return self.power.sum(axis=1, where=self.trusted) / np.where(enough, counts, np.nan)

    def bands(self, power: np.ndarray) -> dict[str, np.ndarray]:
        """The variance in the `fine` and the `coarse` periods, from power on (period, ...)."""
        fine, found = self.periods <= FINE_HOURS, {}
        for name, rows in {"fine": power[fine], "coarse": power[~fine]}.items():
            total = np.nansum(rows, axis=0) / _PEAK_WIDTH
            found[name] = np.where(np.isnan(rows).all(axis=0), np.nan, total)
        return found


def spectrum(values: np.ndarray, step: int = 1, *, circular: bool = False) -> Spectrum:
    """Of values `step` hours apart. A direction's power is that of its unit vector.

    Periods run from three steps to 32 days, or to a third of the series. With too few values
    there are none.
    """
    values = np.asarray(values, np.float64)
    there = np.flatnonzero(~np.isnan(values))
    span = (there[-1] - there[0] + 1) * step if len(there) else 0
    shortest, longest = SHORTEST_STEPS * step, min(LONGEST_HOURS, span / 3)
    periods = np.array([hours for hours in _LADDER if shortest <= hours <= longest])
    if not len(periods):
        nothing = np.zeros((0, len(values)), np.float32)
        return Spectrum(periods, nothing, nothing.astype(bool), np.nan, step)
    parts = (np.cos(np.radians(values)), np.sin(np.radians(values))) if circular else (values,)
    power = np.sum([_power(part, periods / step) for part in parts], axis=0)
    power[:, np.isnan(values)] = np.nan
    variance = float(np.nanvar(parts, axis=1).sum())
    return Spectrum(periods, power, _trusted(values, periods / step), variance, step)


def _power(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    line = bridged(values)
    line -= line[0]  # so that a constant has no power from rounding
    morlet = pywt.ContinuousWavelet("cmor2.0-1.0")  # whose scale is its period
    morlet.lower_bound, morlet.upper_bound = -4, 4
    waves = (line - line.mean()).astype(np.float32)
    # At the usual precision, the longest wavelets are staircases that pick up hourly noise.
    found, _ = pywt.cwt(waves, scales, morlet, method="fft", precision=16)
    # The library averages the wavelet over each step, which damps the shortest periods.
    gain = (scales / 2 * np.sinc(1 / scales) ** 2).astype(np.float32)
    return (found.real**2 + found.imag**2) / gain[:, None]


def _trusted(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """A cone reaches √2 periods, where the power of a spike has fallen by e².

    What a straight line cuts from a wave goes with the cube of its length, and adds up over gaps.
    """
    length = len(values)
    starts, stops = gaps(np.r_[np.nan, values, np.nan])
    lengths = np.where((starts == 0) | (stops == length + 2), np.inf, stops - starts)
    doubtful = []
    for scale in scales:
        harms, reach = np.minimum(lengths / (HARMLESS_GAP * scale), 2) ** 3, round(2**0.5 * scale)
        harm = cover(starts - 1 - reach, stops - 1 + reach, length, harms)
        doubtful.append(harm.round(6) > 1)
    return ~(np.array(doubtful) | np.isnan(values))
