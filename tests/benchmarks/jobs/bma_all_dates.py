from bma_races import against_em, as_likely_as_em
from ensembles import srft

TITLE, TARGET = "bma, temperature, 26 dates", 2


def prepare(shared, yardstick):
    return against_em(shared, yardstick, srft(shared, 20040128, 20040228), as_likely_as_em)
