"""What speaks for moving one cycle's forecasts: the inputs of the regression and the trees.

An input is named `KIND.CAUSE.WHAT`. A `gap` is a difference on the stretched scale, such as an
observed mean less the raw forecast. A `term` has a scale of its own. A `context` is only for the
trees. The cause is the heading under which a forecaster sees its effect.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import uniform_filter1d

from trueplume.engine.methods.blend.memory import (
    OVER_DAYS,
    OVER_HOURS,
    PAST,
    Memory,
    by_hour_of_day,
    means,
)
from trueplume.engine.methods.blend.record import Record
from trueplume.engine.methods.members import NUMBERED
from trueplume.engine.methods.predictors import is_direction
from trueplume.engine.schema.pairing import take

Inputs = Iterator[tuple[str, np.ndarray]]
Evidence = dict[str, np.ndarray]  # each broadcasts to (station, lead)

# Hours from the valid time, over which the model's own course is averaged.
SPANS = {"before": (-3, -1), "after": (1, 3), "earlier": (-12, -4), "later": (4, 24)}
SPANS |= {"day": (-12, 12), "yesterday": (-25, -23)}
MOST_NAMED_MEMBERS = 12


def evidence(record: Record, cycle: int) -> Evidence:
    memory = Memory(record, cycle)
    parts = (_model, _usual, _response, _latest, _members, _weather, _unsteadiness, _calendar)
    return dict(each for part in parts for each in part(memory))


def _model(memory: Memory) -> Inputs:
    """A forecast is smoothed in time and space, as its small features are often misplaced."""
    record, raw, there = memory.record, memory.raw, (~np.isnan(memory.raw)).astype(np.float32)
    course = memory.model[:, memory.ahead[0] - 25 :]
    at = memory.ahead - memory.ahead[0] + 25
    totals, counts = (
        np.pad(each.cumsum(1, np.float64), ((0, 0), (1, 0)))
        for each in (_or_zero(course), ~np.isnan(course))
    )
    gaps = {}
    for name, (first, last) in SPANS.items():
        total, count = (each[:, at + last + 1] - each[:, at + first] for each in (totals, counts))
        gaps[name] = (total - count * raw) / np.maximum(count, 1)
    for name, extreme in (("highest", np.fmax), ("lowest", np.fmin)):
        gaps[name] = extreme.reduce(course.T[at + np.arange(-12, 13, 2)[:, None]]).T - raw
    before = record.newest(memory.hours, memory.cycle - 1)[memory.ahead]
    gaps["last_run"] = record.stretch.onto(take(record.raw.reshape(len(raw), -1), before)) - raw
    gaps = {name: _or_zero(gap).astype(np.float32) for name, gap in gaps.items()}
    yield from ((f"gap.model.{name}", gap) for name, gap in gaps.items())

    level, unusual = _or_zero(raw), _or_zero(raw - memory.forecast[7][:, memory.hour])
    for reach in ("near", "wide"):
        yield f"gap.model.{reach}", record.neighbours.mean(reach, level, there, level) - raw
        yield f"gap.model.{reach}_unusual", record.neighbours.mean(reach, unusual, there, unusual)
    for name in ("day", "yesterday"):
        yield f"gap.model.wide_{name}", record.neighbours.mean("wide", gaps[name], there, 0)


def _usual(memory: Memory) -> Inputs:
    """What was observed at this hour on the last days, and by how much the model missed it."""
    raw, hour, neighbours = memory.raw, memory.hour, memory.record.neighbours
    for days in OVER_DAYS:
        cause = "latest" if days < 1 else "bias"
        yield f"gap.{cause}.observed_{days}d", memory.observed[days][:, hour] - raw
        yield f"gap.{cause}.error_{days}d", memory.error[days][:, hour]
        if days > 1:
            yield f"gap.bias.whole_day_observed_{days}d", memory.whole_day_observed[days] - raw
            yield f"gap.bias.whole_day_error_{days}d", memory.whole_day_error[days]
        if days > 2:
            yield f"gap.bias.forecast_{days}d", memory.forecast[days][:, hour] - raw
        else:
            smooth = _around_the_clock(memory.observed[days], 5)
            yield f"gap.{cause}.smooth_observed_{days}d", smooth[:, hour] - raw
    yield "gap.bias.highest_observed", memory.observed[7].max(axis=1, keepdims=True) - raw
    yield "gap.bias.lowest_observed", memory.observed[7].min(axis=1, keepdims=True) - raw

    for reach in ("near", "wide"):
        for days in (2, 30):
            error = neighbours.mean(reach, memory.error[days], memory.trust, memory.error[days])
            yield f"gap.nearby.{reach}_error_{days}d", error[:, hour]
        observed = neighbours.mean(reach, memory.observed[2], memory.trust, memory.observed[2])
        yield f"gap.nearby.{reach}_observed", observed[:, hour] - raw
    yield "context.bias.trust", memory.trust[:, hour]
    yield "context.bias.reports", memory.observed_sums[1][-1].sum(axis=1, keepdims=True)
    fortnight, back = slice(PAST - 14 * 24, PAST), memory.record.stretch.back
    over = back(memory.model[:, fortnight]) - back(memory.seen[:, fortnight])
    yield "context.bias.false_alarm", np.fmax.reduce(over, axis=1, keepdims=True, initial=0)


def _response(memory: Memory) -> Inputs:
    """How strongly each station follows the model's swings, and how wide its own are."""
    own, modelled = (
        _around_the_clock(means(by_hour_of_day(np.abs(memory.less_usual(*each))), 0)[30], 5)
        for each in ((memory.seen, memory.observed[30]), (memory.model, memory.forecast[30]))
    )
    least = own.mean() / 10 + 1e-3
    factors = {
        "slope": _slope(memory),
        "range": ((own + least) / (modelled + least)).clip(0.3, 3) - 1,
    }
    for name, by_hour in factors.items():
        factor = by_hour[:, memory.hour]
        yield f"context.bias.{name}", factor
        for days in (2, 7, 30):
            swing = memory.raw - memory.forecast[days][:, memory.hour]
            yield f"gap.bias.{name}_{days}d", factor * swing


def _slope(memory: Memory) -> np.ndarray:
    """How the error has followed the forecast at each station, leaning on the network's slope."""
    error = memory.less_usual(memory.missed, memory.error[30])
    forecast = memory.less_usual(memory.model, memory.forecast[30]) + 0 * error
    together, alone = (
        _around_the_clock(by_hour_of_day(forecast * each)[0][-1], 7) for each in (error, forecast)
    )
    lean = alone.mean(axis=1, keepdims=True) / 2 + 1e-6
    return ((together + lean * together.sum() / (alone.sum() + 1e-6)) / (alone + lean)).clip(-1, 1)


def _latest(memory: Memory) -> Inputs:
    """The last hours, here and around."""
    raw, neighbours = memory.raw, memory.record.neighbours
    sums = memory.latest(memory.seen)
    observed = means(sums, memory.whole_day_observed[2], OVER_HOURS)
    unusual, error = (
        means(memory.latest(memory.less_usual(series, usual[7], days=4)), 0, OVER_HOURS)
        for series, usual in ((memory.seen, memory.observed), (memory.missed, memory.error))
    )
    for hours in OVER_HOURS:
        yield f"gap.latest.observed_{hours}h", observed[hours] - raw
        yield f"gap.latest.unusual_{hours}h", unusual[hours]
        yield f"gap.latest.error_{hours}h", error[hours]
    for name, extreme in (("highest", np.fmax), ("lowest", np.fmin)):
        found = extreme.reduce(memory.seen[:, -24:], axis=1, keepdims=True)
        yield f"gap.latest.{name}", np.where(np.isnan(found), observed[24], found) - raw

    trust = sums[1][-1] / (sums[1][-1] + 0.3)
    yield "context.latest.trust", trust
    for reach in ("near", "wide"):
        for hours in (3, 24):
            for name, own in (("unusual", unusual[hours]), ("error", error[hours])):
                yield f"gap.nearby.{reach}_{name}_{hours}h", neighbours.mean(reach, own, trust, own)
        around = neighbours.mean(reach, observed[24], trust, observed[24])
        yield f"gap.nearby.{reach}_observed_24h", around - raw
    for name, directions in memory.record.weather.items():
        if is_direction(name):
            wind = _north_and_east(directions[:, memory.cycle])
            for what, own in (("unusual", unusual[8]), ("observed", observed[8])):
                upwind, still = (neighbours.upwind(own, trust, *each) for each in (wind, (0, 0)))
                yield f"gap.upwind.{name}_{what}", upwind - still


def _members(memory: Memory) -> Inputs:
    record = memory.record
    if record.members is not None:
        gaps = record.stretch.onto(record.members[:, memory.cycle]) - memory.raw[..., None]
        count, gaps = np.maximum((~np.isnan(gaps)).sum(-1), 1), _or_zero(gaps)
        yield "context.model.spread", np.sqrt((gaps**2).sum(-1) / count)
        yield "gap.model.members", gaps.sum(-1) / count
        named = [name for name in record.member_names if not NUMBERED.fullmatch(name.lower())]
        for name in named[:MOST_NAMED_MEMBERS]:
            yield f"gap.model.member_{name}", gaps[..., record.member_names.index(name)]


def _weather(memory: Memory) -> Inputs:
    """Against the last week's at the same hour. What is missing counts as usual."""
    for name, forecasts in memory.record.weather.items():
        values = forecasts[:, memory.cycle]
        if is_direction(name):
            north, east = _north_and_east(values)
            yield from ((f"term.weather.{name}_north", north), (f"term.weather.{name}_east", east))
            continue
        total, count = (each[-2] for each in by_hour_of_day(memory.course(forecasts)[:, :PAST]))
        usual = (total / np.where(count > 0, count, np.nan))[:, memory.hour]
        yield f"context.weather.{name}", values
        yield f"term.weather.{name}_unusual", _or_zero(values - usual)


def _unsteadiness(memory: Memory) -> Inputs:
    """How far the error has strayed from its own mean."""
    sums = by_hour_of_day(np.abs(memory.less_usual(memory.missed, memory.error[7])))
    whole = means(memory.whole_days(sums), sums[0][-1].sum() / (sums[1][-1].sum() + 1e-6), last=2)
    yield from ((f"context.bias.unsteady_{days}d", whole[days]) for days in (2, 7, 30))
    yield "context.bias.unsteady_hour", means(sums, whole[30], last=3)[30][:, memory.hour]


def _calendar(memory: Memory) -> Inputs:
    record = memory.record
    local = record.valid[memory.cycle] + record.offsets
    weekday = (local // 24 + 3) % 7
    yield "context.general.lead", record.leads
    yield "context.general.hour", local % 24
    yield "context.general.raw", memory.raw
    yield "context.general.level", memory.whole_day_observed[2]
    for name in ("lat", "lon"):
        yield f"context.general.{name}", record.task.stations[name].to_numpy(float)[:, None]
    yield "term.general.constant", np.ones(1)
    if record.variable.is_concentration:
        for name, day in (("saturday", 5), ("sunday", 6), ("monday", 0)):
            yield f"term.general.{name}", weekday == day
    angle = record.valid[memory.cycle] * (2 * np.pi / 8766)
    yield from (("season.general.cos", np.cos(angle)), ("season.general.sin", np.sin(angle)))


def _north_and_east(degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _or_zero(np.cos(np.radians(degrees))), _or_zero(np.sin(np.radians(degrees)))


def _around_the_clock(values: np.ndarray, hours: int) -> np.ndarray:
    return uniform_filter1d(values, hours, axis=1, mode="wrap")


def _or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)
