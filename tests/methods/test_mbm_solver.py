"""The minimum-CRPS fit, against the reference optima and SciPy's linear programme."""

import numpy as np
import pytest
from ensembles import outcomes, reference, table_task, wide
from hypothesis import given, settings
from hypothesis import strategies as st
from mbm_gop_data import EVERYTHING, knmi, trained_on
from scipy import sparse
from scipy.optimize import linprog

from trueplume.engine import methods
from trueplume.engine.distributions import Ensemble
from trueplume.engine.methods.mbm.cases import Cases, mean_and_spread
from trueplume.engine.schema.pairing import paired


def programme(members, observed, others):
    """The CRPS as Σ weight·|y − design·θ| + tilt·θ, written out from its definition."""
    design, target, weight, tilt = [], [], [], np.zeros(4 + others.shape[1])
    for x, y, more in zip(members.astype(float), observed, others, strict=True):
        x = x[~np.isnan(x)]
        delta = abs(x[:, None] - x).mean()
        for anomaly in (x - x.mean()) * (delta > 0):
            design.append([1, x.mean(), anomaly, anomaly / (delta or 1), *more])
        target += [y] * len(x)
        weight += [1 / len(x)] * len(x)
        tilt[2:4] -= delta / 2, (delta > 0) / 2
    return np.array(design), np.array(target, float), np.array(weight), tilt


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(1, 60),
    size=st.integers(1, 7),
    kind=st.sampled_from(["smooth", "whole numbers", "rain", "kelvin", "constant", "perfect"]),
    free=st.lists(st.booleans(), min_size=6, max_size=6).filter(any),
)
def test_the_minimum_is_that_of_the_linear_programme(seed, count, size, kind, free):
    rng = np.random.default_rng(seed)
    observed = rng.normal(0, 3, count)
    spread = rng.choice([0, 0.1, 1, 4], (count, 1))
    members = (observed + rng.normal(1, 1, count))[:, None] + spread * rng.normal(
        size=(count, size)
    )
    members[:, 1:][rng.random((count, size - 1)) < 0.2] = np.nan
    members, observed = {
        "smooth": (members, observed),
        "whole numbers": (members.round(), observed.round()),
        "rain": ((members - 2).clip(0).round(1), (observed - 2).clip(0).round()),
        "kelvin": (members + 280, observed + 280),
        "constant": (members * 0 + 2, observed),
        "perfect": (members * 0 + observed[:, None], observed),
    }[kind]
    members, observed = members.astype(np.float32), observed.astype(np.float32)
    others = np.column_stack([rng.normal(1000, 10, count), np.full(count, 3.0)])

    cases = Cases.of(members[None], observed[None], *others.T[:, None])
    (found,) = cases.minimum_crps(cases.complete, np.array([free]))

    design, target, weight, tilt = programme(members, observed, others)
    raw, slack = np.array([0, 1, 1, 0, 0, 0]), sparse.eye(len(target))
    bounds = [
        (0 if term in (2, 3) else None, None) if free[term] else (raw[term],) * 2
        for term in range(6)
    ]
    best = linprog(
        np.r_[tilt, weight, weight],
        A_eq=sparse.hstack([design, slack, -slack]),
        b_eq=target,
        bounds=bounds + [(0, None)] * 2 * len(target),
    )
    reached = weight @ abs(target - design @ found) + tilt @ found
    assert reached / count == pytest.approx(best.fun / count, rel=1e-4, abs=1e-5)
    assert (found[2:4] >= 0).all() and (found == raw)[~np.array(free)].all()


def test_the_spread_counts_all_pairs_of_the_members_present():
    members = np.array([[1, np.nan, 3], [0.1, 0.1, 0.1], [np.nan] * 3], np.float32)
    mean, spread = mean_and_spread(members)
    np.testing.assert_allclose(mean, [2, 0.1, np.nan], rtol=1e-6)
    np.testing.assert_array_equal(spread, [1, 0, np.nan])


def scored(name, task, training, *periods):
    """The CRPS in each period, by station and lead, of one fit on the training cycles."""
    method = methods.create(name, EVERYTHING)
    fit = method.fit(trained_on(task, training)).isel(cycle=0, drop=True)
    corrected = method.predict(fit, task.forecasts)
    crps = corrected.crps(paired(task.observed, corrected.values)).astype(float)
    return [crps.sel(cycle=period).mean("cycle") for period in (training, *periods)]


@pytest.mark.parametrize(
    ("name", "row"), [("mbm", "exact_LP_not_pythie"), ("bias", "BiasCorrection")]
)
def test_each_knmi_fit_matches_the_reference(shared, name, row):
    expected = reference(shared, "mbm_knmi_params.csv").query("method == @row")
    expected = expected.set_index(["station", "lead_h"]).to_xarray()
    training, later = scored(name, knmi(shared), "2020", "2021")
    np.testing.assert_allclose(training, expected["train_crps"], rtol=1e-4)
    assert later.values.mean() == pytest.approx(expected["test_crps"].values.mean(), rel=1e-3)


def test_the_innsbruck_fit_matches_the_reference(shared):
    table = wide(shared, "innsbruck_temp")
    dates = table["date"].str.replace("-", "")
    task = table_task("tmin", "degC", table.iloc[:, 2:], table["temp"], dates, dates.iloc[-1])
    expected = reference(shared, "mbm_innsbruck_temp.json")["results"]["exact_LP_not_pythie"]
    training, later = scored("mbm", task, slice("2010-12-29"), slice("2010-12-30", None))
    assert training.item() == pytest.approx(expected["train_crps"], rel=1e-5)
    assert later.item() == pytest.approx(expected["test_crps"], rel=1e-3)


def test_the_defaults_beat_the_raw_ensemble_in_the_netherlands(shared):
    task, method = knmi(shared), methods.create("mbm")
    corrected = method.predict(method.fit(task), task.ahead)
    assert Ensemble(task.wanted).crps(outcomes(task)).mean() == pytest.approx(0.870, abs=5e-4)
    assert corrected.values.notnull().all() and corrected.crps(outcomes(task)).mean() <= 0.743
