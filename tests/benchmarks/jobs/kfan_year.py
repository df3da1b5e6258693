from dataclasses import replace

import formulas
import national
import numpy as np
from race import Race

from trueplume.engine import methods
from trueplume.engine.schema.pairing import paired

TITLE, TARGET = "kfan, a year", 4


def prepare(shared, yardstick):
    year = national.year()

    def check(ours, plain):
        national.check_analog(ours["guess"][:, -1], plain)
        # The yardstick has no filter, so a plain one follows the first lead at some stations.
        days = ours.isel(station=slice(50), lead=[0]).reindex(cycle=national.CALENDAR)
        guesses, observed = days["guess"].values, paired(year.observed, days).values
        for guess, y, value in zip(guesses, observed, days["value"].values, strict=True):
            bias = formulas.track(formulas.screened(guess, y).ravel())[-2]
            assert np.isclose(value[-1], np.maximum(guess[-1] - bias, 0), atol=1e-3)

    return Race(
        lambda: methods.create("kfan").correct(replace(year)),
        lambda: national.plain_analog(year, yardstick),
        check,
    )
