import national
from race import Race

from trueplume.engine import methods

TITLE, TARGET = "kfan, the next cycle", 1 / 10


def prepare(shared, yardstick):
    year = national.year()
    full = methods.create("kfan").correct(year)
    earlier = full[["guess"]].isel(cycle=slice(-1)).copy(deep=True)

    def check(ours, plain):
        national.check_analog(ours["guess"][:, 0], plain)
        assert ours.equals(full.isel(cycle=[-1]))

    return Race(
        lambda: methods.create("kfan").correct(national.last_cycle(year, earlier=earlier)),
        lambda: national.plain_analog(year, yardstick),
        check,
    )
