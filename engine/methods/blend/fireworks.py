"""Nights of fireworks. The regression never sees them, and their smoke is added to its result."""

import numpy as np

from trueplume.engine.methods.blend.record import Record
from trueplume.engine.methods.dates import NIGHT_SLOTS, into_night

CLEARS_IN_HOURS = 8
WEEK = 7 * 24


def earlier_smoke(record: Record, cycle: int, days: int) -> np.ndarray:
    """On (station, holiday, hour of the night): the mean of the nights that the cycle knew.

    One night counts for two thirds, as the wind decides how much of the smoke stays.
    """
    hours = np.arange(-24 * days, 1) + record.cutoffs[cycle]
    shape = (len(record.raw), max(len(record.fireworks), 1), NIGHT_SLOTS)
    total, count = np.zeros(shape), np.zeros(shape)
    for position, holiday in enumerate(record.fireworks):
        near = hours[into_night(hours, holiday, record.daily) == 0]
        for start in near:
            slot, smoke = _smoke(record, cycle, holiday, np.arange(start - 24, start + 72))
            station, hour = np.nonzero(~np.isnan(smoke))
            total[station, position, slot[station, hour]] += smoke[station, hour]
            count[station, position, slot[station, hour]] += 1
    return (total / (count + 0.5)).clip(0)


def expected_smoke(record: Record, cycle: int, earlier: np.ndarray) -> np.ndarray:
    """On (station, lead): as in earlier years, and during the night as its last hour shows."""
    valid, stations = record.valid[cycle], np.arange(len(record.raw))[:, None]
    found = np.zeros((len(stations), len(valid)), np.float32)
    for position, holiday in enumerate(record.fireworks):
        slot = into_night(valid + record.offsets, holiday, record.daily)
        if (slot < 0).all():
            continue
        hours = np.arange(-24, 1) + record.cutoffs[cycle]
        past, smoke = _smoke(record, cycle, holiday, hours)
        surprise = smoke - earlier[stations, position, past]
        last = len(hours) - 1 - np.isnan(surprise)[:, ::-1].argmin(axis=1, keepdims=True)
        fading = np.exp(-np.abs(valid - hours[last]) / CLEARS_IN_HOURS)
        total = earlier[stations, position, slot] + np.nan_to_num(surprise[stations, last]) * fading
        found += np.where(slot >= 0, total, 0).clip(0)
    return found


def _smoke(
    record: Record, cycle: int, holiday: str, hours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """On (station, hour): how far into the night it is, and the excess over the week before."""
    slot = into_night(hours + record.offsets, holiday, record.daily)
    week = record.stretch.back(record.seen(np.arange(-WEEK, 0) + hours[0], cycle))
    usual = np.nansum(week, axis=1, keepdims=True) / (~np.isnan(week)).sum(1, keepdims=True).clip(1)
    excess = record.stretch.back(record.seen(hours, cycle, fireworks=True)) - usual
    return slot, np.where((slot >= 0) & (usual > 0), excess, np.nan)
