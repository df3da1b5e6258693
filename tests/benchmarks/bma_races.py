"""BMA fits against the yardstick's EM, which fits the temperature table for 31 January 2004."""

from ensembles import wide
from race import Race

from trueplume.engine import methods


def against_em(shared, yardstick, task, check):
    """`check` gets our fit, and the log-likelihood that EM reached."""

    def baseline():
        window = wide(shared, "srft").query("2004010400 <= date <= 2004012900")
        members, observed = window.iloc[:, :8].to_numpy(), window["observation"].to_numpy()
        return lambda: yardstick.normal_bma(members, observed)[2]

    return Race(lambda: methods.create("bma").fit(task), baseline, check)


def as_likely_as_em(fit, likelihood):
    assert -0.01 < fit["log_likelihood"].sel(cycle="2004-01-29").item() - likelihood < 0.5
