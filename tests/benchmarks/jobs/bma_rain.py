from bma_races import against_em
from ensembles import prcp, reference

TITLE, TARGET = "bma, rain, one date", 1 / 4


def prepare(shared, yardstick):
    (expected,) = reference(shared, "bma_gamma0_prcpDJ.json")["fits"]

    def check(fit, _):
        assert -0.01 < fit["log_likelihood"].item() - expected["loglik"] < 0.5

    return against_em(shared, yardstick, prcp(shared), check)
