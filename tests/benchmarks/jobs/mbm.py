from dataclasses import replace
from functools import partial

import numpy as np
from bma_races import against_em
from ensembles import reference
from mbm_gop_data import EVERYTHING, knmi, trained_on

from trueplume.engine import methods
from trueplume.engine.schema.pairing import paired

TITLE, TARGET = "mbm, the 32 fits of temperature-netherlands", 1 / 10


def prepare(shared, yardstick):
    method, task = methods.create("mbm", EVERYTHING), trained_on(knmi(shared), "2020")

    def check(fit, _):
        past = task.forecasts.sel(cycle="2020")
        corrected = method.predict(fit.isel(cycle=0, drop=True), past)
        best = reference(shared, "mbm_knmi.json")["results"]["exact_LP_not_pythie"]["train_crps"]
        np.testing.assert_allclose(corrected.crps(paired(task.observed, past)).mean(), best, 1e-3)

    return replace(against_em(shared, yardstick, task, check), ours=partial(method.fit, task))
