from dataclasses import replace
from functools import partial

import numpy as np
from bma_races import against_em
from ensembles import reference
from mbm_gop_data import GOP_REFERENCE, phase1

from trueplume.engine import methods

TITLE, TARGET = "gop, the variogram of gop_phase1temp with its fit", 1 / 5


def prepare(shared, yardstick):
    def check(fit, _):
        expected = reference(shared, "gop_temp_10km.csv.gz")["gamma"][1:]
        np.testing.assert_allclose(fit["gamma"].squeeze(), expected, atol=0.00501)

    method, task = methods.create("gop", GOP_REFERENCE), phase1(shared)
    return replace(against_em(shared, yardstick, task, check), ours=partial(method.fit, task))
