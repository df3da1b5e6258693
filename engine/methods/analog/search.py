"""The search for the most similar past forecasts.

A station's (day, lead) table is taken flat, so that the forecast `age` days before any case lies
`age * leads` places earlier. Sixteen neighbouring cases are then searched at once, whether one
cycle is asked for or a year.

A candidate is a 64-bit key: its distance's float32 bits above its age. Keys sort by distance, with
ties to the more recent day, and what is no candidate (NaN) sorts last.
"""

from typing import NamedTuple

import numpy as np

from trueplume.engine.kernels import kernel
from trueplume.engine.kernels.lanes import PAD, WIDTH, load, rows, splat, sqrt, store, tagged, where
from trueplume.engine.methods.analog.sigma import inverse_sigma

NO_CANDIDATE = np.uint64(0x7F800000 << 32)
SMALLEST_DISTANCE = 1e-5


class Search(NamedTuple):
    predictors: tuple[np.ndarray, ...]  # each (station, cycle, lead); any spare ones come last
    cycles: np.ndarray  # (day): which cycle it has, or -1
    error: np.ndarray  # (station, padded case): observed − forecast
    circular: np.ndarray  # (predictor)
    weights: np.ndarray  # (station, predictor)
    lag: np.ndarray  # (station, lead): the age of the youngest known error
    first: int  # the days to search for are first <= day < last
    last: int
    window: int
    fewest: int  # with fewer candidates a case gets NaN


class Station(NamedTuple):
    """One station's part of a search. Cases count from the first one searched for."""

    predictors: np.ndarray  # (predictor, padded case)
    error: np.ndarray
    circular: np.ndarray
    own: np.ndarray  # (predictor, case): what a squared gap counts at the case's lead
    beside: np.ndarray  # and at the leads on either side
    lag: np.ndarray  # (case)
    origin: int  # where case 0 lies in `predictors` and `error`
    leads: int
    cases: int
    distances: np.ndarray  # (age − 1, lane), working space


@kernel
def _flat_predictors(search: Search, station: int) -> np.ndarray:
    """Laid out one station at a time, they stay in the processor's cache."""
    leads = search.lag.shape[1]
    flat = np.empty((len(search.circular), search.last * leads + 2 * PAD), np.float32)
    for v in range(len(flat)):
        table, row = search.predictors[v][station], flat[v]
        row[:PAD] = np.nan
        for day in range(search.last):
            cycle, at = search.cycles[day], PAD + day * leads
            whole = leads // WIDTH * WIDTH if cycle >= 0 else 0
            for lead in range(0, whole, WIDTH):
                store(row, at + lead, load(table, cycle * leads + lead))
            for lead in range(whole, leads):
                row[at + lead] = table[cycle, lead] if cycle >= 0 else np.nan
        row[-PAD:] = np.nan
    return flat


@kernel
def prepare(search: Search, station: int) -> Station:
    predictors, leads = _flat_predictors(search, station), search.lag.shape[1]
    origin, cases = PAD + search.first * leads, (search.last - search.first) * leads
    own = np.zeros((len(predictors), cases + WIDTH), np.float32)
    beside, lag = np.zeros_like(own), np.zeros(cases + WIDTH, np.float32)
    for v in range(len(predictors)):
        values = predictors[v]
        scale = inverse_sigma(
            values, leads, search.circular[v], search.first, search.last, search.window
        )
        for day in range(search.last - search.first):
            for lead in range(leads):
                case = day * leads + lead
                sides = values[origin + case - 1] + values[origin + case + 1]
                wide = 0 < lead < leads - 1 and not np.isnan(sides)
                own[v, case] = (scale[day, lead] * search.weights[station, v]) ** 2
                if wide:
                    own[v, case] = beside[v, case] = own[v, case] / 3
                lag[case] = search.lag[station, lead]
    error, space = search.error[station], rows(search.window + 3, np.float32)
    return Station(
        predictors, error, search.circular, own, beside, lag, origin, leads, cases, space
    )


@kernel
def measure(station: Station, case: int) -> int:
    """Fill `station.distances` for the lanes from `case` on. Returns how many ages there are."""
    distances, leads, at = station.distances, station.leads, station.origin + case
    ages = min(len(distances) - 3, (at - PAD + WIDTH - 1) // leads)
    zero, turn, lag = splat(0), splat(360), load(station.lag, case)
    for row in range(ages):
        # Times zero, an error leaves only whether it is missing.
        start = load(station.error, at - (row + 1) * leads) * zero
        store(distances, row * WIDTH, where(lag > splat(row + 1), splat(np.nan), start))
    for row in range(ages, ages + 3):
        store(distances, row * WIDTH, splat(np.nan))

    for v in range(len(station.predictors)):
        values, circular = station.predictors[v], station.circular[v]
        own, beside = load(station.own[v], case), load(station.beside[v], case)
        before, now, after = load(values, at - 1), load(values, at), load(values, at + 1)
        for row in range(ages):
            past = at - (row + 1) * leads
            a = abs(before - load(values, past - 1))
            b = abs(now - load(values, past))
            c = abs(after - load(values, past + 1))
            if circular:
                a, b, c = min(a, turn - a), min(b, turn - b), min(c, turn - c)
            total = where(beside > zero, (a * a + c * c) * beside, zero) + b * b * own
            term = where(own > zero, sqrt(total), zero)
            store(distances, row * WIDTH, load(distances, row * WIDTH) + term)
    return ages


@kernel
def nearest(station: Station, case: int, keys: np.ndarray) -> None:
    """Fill `keys` (rank, lane) with the best candidates, in order."""
    distances = station.distances
    keys[:] = NO_CANDIDATE
    # Four candidates at a time sink through the ranks, with no branch to mispredict.
    for row in range(0, measure(station, case), 4):
        a = tagged(load(distances, row * WIDTH), row + 1)
        b = tagged(load(distances, (row + 1) * WIDTH), row + 2)
        c = tagged(load(distances, (row + 2) * WIDTH), row + 3)
        d = tagged(load(distances, (row + 3) * WIDTH), row + 4)
        for rank in range(len(keys)):
            held = load(keys, rank * WIDTH)
            held, a = min(held, a), max(held, a)
            held, b = min(held, b), max(held, b)
            held, c = min(held, c), max(held, c)
            held, d = min(held, d), max(held, d)
            store(keys, rank * WIDTH, held)


@kernel
def error_of(station: Station, case: int, key: np.uint64) -> float:
    return station.error[station.origin + case - np.int64(np.uint32(key)) * station.leads]


@kernel
def distance_of(key: np.uint64) -> np.float32:
    return max(np.uint32(key >> np.uint64(32)).view(np.float32), np.float32(SMALLEST_DISTANCE))


@kernel
def mean_error(search: Search, members: int, weighted: bool) -> np.ndarray:
    """The mean error of each case's nearest analogs, as (station, day, lead)."""
    stations, leads = search.lag.shape
    means = np.full((stations, (search.last - search.first) * leads), np.nan, np.float32)
    keys = rows(members, np.uint64)
    for s in range(stations):
        station = prepare(search, s)
        for case in range(0, station.cases, WIDTH):
            nearest(station, case, keys)
            for lane in range(min(WIDTH, station.cases - case)):
                total = weights = 0.0
                for key in keys[:, lane]:
                    if key < NO_CANDIDATE:
                        weight = 1 / distance_of(key) ** 2 if weighted else 1.0
                        total += weight * error_of(station, case + lane, key)
                        weights += weight
                if keys[search.fewest - 1, lane] < NO_CANDIDATE:
                    means[s, case + lane] = total / weights
    return means.reshape(stations, -1, leads)


@kernel
def listing(search: Search, members: int) -> np.ndarray:
    """Each case's nearest analogs, as (station, day, lead, rank, [age, distance, error])."""
    stations, leads = search.lag.shape
    shape = (stations, (search.last - search.first) * leads, members, 3)
    found, keys = np.full(shape, np.nan, np.float32), rows(members, np.uint64)
    for s in range(stations):
        station = prepare(search, s)
        for case in range(0, station.cases, WIDTH):
            nearest(station, case, keys)
            for lane in range(min(WIDTH, station.cases - case)):
                for rank, key in enumerate(keys[:, lane]):
                    if max(key, keys[search.fewest - 1, lane]) < NO_CANDIDATE:
                        found[s, case + lane, rank, 0] = np.uint32(key)
                        found[s, case + lane, rank, 1] = distance_of(key)
                        found[s, case + lane, rank, 2] = error_of(station, case + lane, key)
    return found.reshape(stations, -1, leads, members, 3)
