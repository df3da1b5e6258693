"""The land, the towns and the true weather, which every part of the example shares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trueplume.engine.demo import network
from trueplume.engine.demo.landscape import Landscape, make_landscape
from trueplume.engine.demo.model import LEADS
from trueplume.engine.demo.weather import make_pattern
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import to_hours

LAST_CYCLE = np.datetime64("2026-08-12T12", "s")
HOURS_OBSERVED_SINCE = 2


@dataclass(frozen=True)
class World:
    seed: int
    rng: np.random.Generator  # which the air quality goes on drawing from
    cycles: np.ndarray  # one a day, in hours since 1970
    hours: np.ndarray  # from the first cycle to the last one's last lead
    ground: Landscape
    stations: pd.DataFrame
    pattern: np.ndarray


def make_world(seed: int = 0, *, stations: int = 320, days: int = 405) -> World:
    if days < 2:
        raise TrueplumeError(f"The example takes at least 2 days, not {days}.")
    rng = np.random.default_rng(seed)
    cycles = to_hours(LAST_CYCLE) - 24 * np.arange(days)[::-1]
    hours = np.arange(cycles[0], cycles[-1] + LEADS.size)
    ground = make_landscape(rng)
    table = network.choose_stations(rng, stations)
    return World(seed, rng, cycles, hours, ground, table, make_pattern(rng, hours))
