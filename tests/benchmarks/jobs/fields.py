from functools import partial

import numpy as np
from mbm_gop_data import flat_grid, gop_fit, lambert
from race import Race

from trueplume.engine import methods

# At 50 times its speed, a hundred fields take as long as two of GSTools'.
TITLE, TARGET = "gop, 100 fields of 442x265 (Y: one field by GSTools)", 100 / 50
SHAPE, KM = (265, 442), 12


def prepare(shared, yardstick):
    def baseline():
        import gstools

        generator = gstools.SRF(gstools.Exponential(dim=2, var=6.2, len_scale=89, nugget=1.4))
        return partial(generator.structured, [np.arange(size) * KM for size in SHAPE], seed=0)

    def check(ours, theirs):
        for lag in (1, 10, 50):
            both = ours.values.values, theirs
            np.testing.assert_allclose(*((a[..., lag:] - a[..., :-lag]).var() for a in both), 0.1)

    fit, grid = gop_fit(nugget=1.4, variance=6.2, range=89), flat_grid(*lambert(*SHAPE, KM))
    return Race(partial(methods.create("gop", {"members": 100}).fields, fit, grid), baseline, check)
