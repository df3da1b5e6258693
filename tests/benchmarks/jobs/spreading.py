from functools import partial

import national
import numpy as np
from race import Race

from trueplume.engine.spatial.spreading import PAPER, spread

TITLE, TARGET = "spreading, 48 hours (Y: one hour)", 1 / 8


def prepare(shared, yardstick):
    rng, sites, nodes = np.random.default_rng(1), national.sites(), national.nodes()
    corrections = rng.normal(0, 5, (national.STATIONS, 48))
    # One station in twenty has gaps, though not in the hour that the yardstick takes.
    corrections[::20, 1:][rng.random((50, 47)) < 0.5] = np.nan

    def check(ours, plain):
        # A station within rounding of a radius may count in one and not in the other.
        assert np.mean(~np.isclose(ours[0].ravel(), plain, atol=1e-3)) < 1e-3

    places = sites.T, np.reshape(nodes, (2, -1)).T
    return Race(
        partial(spread, corrections, sites, nodes, PAPER),
        lambda: partial(yardstick.spread, corrections[:, 0], *places),
        check,
    )
