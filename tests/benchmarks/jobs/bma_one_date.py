from bma_races import against_em, as_likely_as_em
from ensembles import srft

TITLE, TARGET = "bma, temperature, one date", 1 / 10


def prepare(shared, yardstick):
    return against_em(shared, yardstick, srft(shared, 20040131), as_likely_as_em)
