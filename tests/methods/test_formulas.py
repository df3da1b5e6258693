"""Each method of the analog family against the plain version in `formulas`."""

import formulas
import numpy as np
import pytest
from formulas import biases, mean, screened
from support import make_data

from trueplume.engine import methods

EQUAL = {"pm25": 1, "temperature": 1, "wind_direction": 1}
# More than 16 leads, so that the kernels' lanes spill over.
LEADS = (*range(14), 22, 23, 24, 25, 47)
KINDS = {
    "hourly": ({"cycle_hours": (6, 12), "stations": 1, "leads": LEADS, "days": 24}, 0),
    "three-hourly ensemble": ({"step": 3, "leads": (0, 3, 21, 24, 27, 30), "members": 3}, 5),
    "daily": ({"step": "day", "leads": (-12, 12, 36), "stations": 4}, 0),
}


@pytest.fixture(params=KINDS, scope="module")
def check(request):
    options, cutoff = KINDS[request.param]
    data = make_data(**options)
    data.observed[:, 5::37] = -2
    data.observed[:, 7::41] = 300

    def compare(name, formula, swaps=0, **settings):
        result = methods.create(name, {"cutoff": cutoff, **settings}).correct(data.task())
        value, passed = formulas.apply(formula, data, cutoff)
        assert (~np.isclose(result["value"], value, 1e-4, 2e-3, equal_nan=True)).sum() <= swaps
        np.testing.assert_array_equal(result["uncorrected"], passed)
        assert passed.mean() < 0.5

    return compare


def test_running_mean(check):
    def formula(s):
        return [f - mean((s.f - s.y)[s.known(day)[-5:]]) for day, f in enumerate(s.f)]

    check("running-mean", formula, days=5)


def test_kalman(check):
    check("kalman", lambda s: s.f - biases(s, screened(s.f, s.y)))


def test_kalman_with_another_ratio_and_ceiling(check):
    check("kalman", lambda s: s.f - biases(s, screened(s.f, s.y, 25), 0.4), ratio=0.4, ceiling=25)


def test_analog(check):
    check("analog", lambda s: formulas.analog(s, EQUAL))


def test_analog_in_a_sliding_window_with_chosen_weights(check):
    def formula(s):
        return formulas.analog(s, {"wind_direction": 3, "pm25": 1, "temperature": 0}, 4, 12)

    chosen = {"predictors": "wdir,pm25,temperature", "weights": "3,1,0"}
    check("analog", formula, members=4, days=12, **chosen)


def test_analog_as_the_plain_mean_of_observations(check):
    def formula(s):
        return formulas.analog(s, EQUAL, equal=True, of_errors=False)

    check("analog", formula, weighting="equal", average="observation")


def test_kfan(check):
    def formula(s):
        found = formulas.analog(s, EQUAL)
        guess = np.where(np.isnan(found), s.f, found)
        bias = biases(s, screened(guess, s.y))
        return np.where(np.isnan(bias), found, guess - bias)

    check("kfan", formula)


def test_kfas(check):
    def formula(s):
        errors = screened(s.f, s.y)
        return [
            f - formulas.track(errors[past[::-1]])[-1] if len(past) >= 3 else np.nan
            for f, (past, _) in zip(s.f, formulas.ranked(s, EQUAL), strict=True)
        ]

    check("kfas", formula, swaps=1)  # in float32, two near-tied analogs may change places


@pytest.mark.parametrize(
    ("name", "members", "window"), [("bc5e6m", 5, 183), ("bc5e12m", 5, 365), ("bc10e12m", 10, 365)]
)
def test_presets_use_the_papers_four_predictors(name, members, window):
    four = ("pm25", "temperature", "wind_speed", "wind_direction")
    data = make_data(stations=1, days=380, leads=(5,), predictors=(*four, "shortwave"))
    expected, _ = formulas.apply(
        lambda s: formulas.analog(s, dict.fromkeys(four, 1), members, window), data
    )
    result = methods.create(name).correct(data.task())
    np.testing.assert_allclose(result["value"], expected, atol=2e-3)


def by_observations(data, rule):
    """`rule` gets the known observations at a case's hour of day, and their ages in days."""
    expected, times = np.full(data.raw.shape, np.nan), data.observed["time"].values
    for station, cycle, lead in np.ndindex(expected.shape):
        issued, y = data.cycles[cycle], data.observed.values[station]
        ages = (issued + data.raw["lead"].values[lead] * formulas.HOUR - times) / formulas.DAY
        usable = (ages % 1 == 0) & (ages > 0) & (data.ends[station] <= issued) & ~np.isnan(y)
        expected[station, cycle, lead] = rule(y[usable], ages[usable])
    return np.where(np.isnan(expected + data.raw.values), data.raw, expected)


@pytest.mark.parametrize("options", [{}, {"step": "day", "leads": (12, 36)}])
def test_persistence(options):
    data = make_data(**options)
    expected = by_observations(data, lambda y, _: y[-1] if len(y) else np.nan)
    result = methods.create("persistence").correct(data.task())
    np.testing.assert_array_equal(result["value"], expected)


def test_climatology_takes_the_season_from_every_year():
    data = make_data(stations=1, days=800, leads=(3, 30))

    def rule(y, ages):
        return mean(y[(abs(ages[:, None] - [0, 365, 730]) <= 30).any(axis=1)])

    result = methods.create("climatology").correct(data.task())
    np.testing.assert_allclose(result["value"], by_observations(data, rule), rtol=1e-5)
