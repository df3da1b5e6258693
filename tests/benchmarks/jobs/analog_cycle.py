import national
import numpy as np
from race import Race

from trueplume.engine import methods

TITLE, TARGET = "analog, one cycle", 1 / 15


def prepare(shared, yardstick):
    year = national.year()
    return Race(
        lambda: methods.create("analog").correct(national.last_cycle(year)),
        lambda: national.plain_analog(year, yardstick),
        lambda ours, plain: national.check_analog(ours["value"][:, 0], np.maximum(plain, 0)),
    )
