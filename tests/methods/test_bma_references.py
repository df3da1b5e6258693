"""Against the numbers of R's ensembleBMA."""

import numpy as np
import pytest
import xarray as xr
from ensembles import (
    LEAD,
    field,
    in_order,
    issue_time,
    outcomes,
    prcp,
    reference,
    srft,
    table_task,
    wide,
)

from trueplume.engine import methods
from trueplume.engine.distributions import Ensemble
from trueplume.engine.schema.variables import with_units

LEVELS = [0.1, 0.5, 0.9]


def fitted(task, **settings):
    method = methods.create("bma", settings)
    fit = method.fit(task)
    return fit.squeeze(), method.predict(fit, task.ahead)


def normal_fit(known):
    lists = {"weight": known["weights"], "intercept": known["intercept"], "slope": known["slope"]}
    fit = xr.Dataset({name: ("member", values) for name, values in lists.items()})
    return fit.assign(sigma=known["sd"]).assign_coords(member=known["members"])


def crps_and_mae(distribution, task):
    error = abs(distribution.quantile([0.5]) - outcomes(task))
    return [distribution.crps(outcomes(task)).mean().item(), error.mean().item()]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("0129", {}),
        ("paper", {}),
        ("additive", {"bias": "additive"}),
        ("exch_all", {"exchangeable": "all"}),
        ("exch_eta_gfs", {"exchangeable": "ETA+GFS"}),
    ],
)
def test_temperature_fits(shared, name, settings):
    expected = reference(shared, f"bma_srft_{name}.json")
    task = srft(shared, expected["valid_date"])
    fit, distribution = fitted(task, **settings)
    assert fit["cases"] == expected["training_rows"]
    assert fit["intercept"].values == pytest.approx(expected["intercept"], abs=1e-4)
    assert fit["slope"].values == pytest.approx(expected["slope"], abs=1e-6)
    assert fit["log_likelihood"] >= expected["loglik"] - 0.01
    if name != "exch_eta_gfs":  # for unequal groups R's σ is not the most likely one
        assert fit["log_likelihood"] < expected["loglik"] + 0.5
        assert fit["weight"].values == pytest.approx(expected["weights"], abs=0.01)
        assert fit["sigma"].values == pytest.approx(expected["sd"], abs=1e-3)
    scores = [expected["crps_exact"]["BMA"], expected["mae"]["BMA"]]
    assert crps_and_mae(distribution, task) == pytest.approx(scores, rel=1e-3)


def test_the_articles_printed_scores_and_station_forecasts(shared):
    printed, task = reference(shared, "bma_srft_paper_scores.json")["paper"], srft(shared, 20040129)
    raw, distribution = Ensemble(task.wanted), fitted(task)[1]
    for position, (each, tolerance) in enumerate([(raw, 1e-5), (distribution, 1e-3)]):
        scores = [printed["crps"][position], printed["mae"][position]]
        assert crps_and_mae(each, task) == pytest.approx(scores, rel=tolerance)
    expected = reference(shared, "bma_srft_0129_stations.csv.gz")
    known = normal_fit(reference(shared, "bma_srft_0129.json"))
    theirs = methods.create("bma").predict(known, task.ahead)
    quantiles = in_order(theirs.quantile(LEVELS))
    np.testing.assert_allclose(quantiles, expected[["q10", "q50", "q90"]], atol=3e-4, rtol=0)
    np.testing.assert_allclose(in_order(theirs.cdf(outcomes(task))), expected["pit"], atol=1e-5)
    crps = in_order(theirs.crps(outcomes(task)))
    np.testing.assert_allclose(crps, expected["crps_bma"], atol=1e-4)


def test_rolling_training(shared):
    expected = reference(shared, "bma_srft_rolling.json")["all"]
    task = srft(shared, 20040128, 20040228)
    distribution = fitted(task)[1]
    assert distribution.mean().count() == expected["rows"]
    scores = [expected["crps_bma"], expected["mae_bma"]]
    assert crps_and_mae(distribution, task) == pytest.approx(scores, rel=1e-3)


def test_a_station_fit_gives_the_frost_map(shared):
    expected = reference(shared, "bma_srft_paper_grid.csv.gz")
    grid = field("temperature", "K", wide(shared, "srftGrid").iloc[:, 7::-1], 20040131)
    method = methods.create("bma")
    own = method.fit(srft(shared, 20040131))
    for fit, tolerance in (normal_fit(reference(shared, "bma_srft_paper.json")), 3e-4), (own, 0.02):
        found = method.predict(fit, grid)
        quantiles = expected[["q10", "q50", "q90"]]
        np.testing.assert_allclose(found.quantile(LEVELS), quantiles, atol=tolerance, rtol=0)
        np.testing.assert_allclose(found.cdf(273.15), expected["p_le_273.15"], atol=tolerance / 10)


def test_an_often_missing_member_is_not_starved(shared):
    expected = reference(shared, "bma_srft_missing.json")
    row, member = np.c_[1 : len(wide(shared, "srft")) + 1], np.arange(1, 9)
    missing = ((row + 3 * member) % 11 == 0) | ((row % 3 == 0) & (member == 7))
    task = srft(shared, 20040131, missing=missing)
    fit, distribution = fitted(task)
    assert fit["slope"].values == pytest.approx(expected["slope"], abs=1e-6)
    assert fit["log_likelihood"] > expected["loglik"]
    assert crps_and_mae(distribution, task)[0] == pytest.approx(
        expected["crps_exact"]["BMA"], rel=5e-3
    )


def test_rain_fit(shared):
    whole, task = reference(shared, "bma_gamma0_prcpDJ.json"), prcp(shared)
    (expected,), (fit, distribution) = whole["fits"], fitted(task)
    assert fit["cases"] == expected["training_rows"]
    odds = fit[["dry_intercept", "dry_slope", "dry_jump"]].to_dataarray()
    np.testing.assert_allclose(odds, expected["prob0coefs_rows_a0_a1_a2"], atol=1e-3)
    np.testing.assert_allclose([fit["intercept"], fit["slope"]], expected["biasCoefs"], atol=1e-5)
    assert -0.01 <= fit["log_likelihood"] - expected["loglik"] < 0.1
    scores = [whole["crps_monte_carlo_1e5"]["BMA"], whole["mae"]["BMA"]]
    assert crps_and_mae(distribution, task) == pytest.approx(scores, rel=1e-3)
    cases = reference(shared, "bma_gamma0_prcpDJ_cases.csv.gz")
    for amount in (0, 5, 25):
        found = in_order(distribution.cdf(amount))
        np.testing.assert_allclose(found, cases[f"cdf_{amount}"], atol=2e-3)


@pytest.mark.parametrize("units", ["centiinch", "mm"])
def test_a_published_rain_fit_applies_on_the_grid_in_any_units(shared, units):
    names = {"a0": "dry_intercept", "a1": "dry_slope", "a2": "dry_jump", "b0": "intercept"}
    names |= {"b1": "slope", "c0": "variance_intercept", "c1": "variance_slope"}
    table = wide(shared, "prcpFit").query("date // 100 == 200301").rename(columns=names)
    table = table.assign(cycle=list(map(issue_time, table["date"])), lead=LEAD)
    fit = table.set_index(["cycle", "lead", "member"]).to_xarray().assign_attrs(units="centiinch")
    grid = field("precipitation", "centiinch", wide(shared, "prcpGrid").iloc[:, :9], 20030115)
    found = methods.create("bma").predict(
        fit, with_units(grid["precipitation"], units).to_dataset()
    )

    expected = reference(shared, "prcpFit_grid_20030115.csv.gz")
    quantiles = with_units(found.quantile([0.5, 0.9]), "centiinch")
    np.testing.assert_allclose(quantiles, expected[["q50", "q90"]], rtol=2e-4, atol=2e-4)
    np.testing.assert_allclose(1 - found.cdf(0), expected["p_gt_0"], atol=1e-6)
    quarter_inch = 25 if units == "centiinch" else 6.35
    np.testing.assert_allclose(1 - found.cdf(quarter_inch), expected["p_gt_25"], atol=1e-6)


@pytest.mark.parametrize(("name", "calm", "end"), [("", 1, 20080102), ("_calm", 4, 20080101)])
def test_wind_fits(shared, name, calm, end):
    whole, table = (
        reference(shared, f"bma_gamma_wind_7members{name}.json"),
        wide(shared, "ensBMAtest"),
    )
    members = table[[f"MAXWSP10.{member}" for member in whole["fits"][0]["members"]]]
    observed = table["MAXWSP10.obs"].mask(table["MAXWSP10.obs"] < calm, 0)
    task = table_task("wind_speed", "m/s", members, observed, table["vdate"], 20080101, end)
    method = methods.create("bma", {"days": 30, "cases": 60, "calm": calm, "exchangeable": "none"})
    fits = method.fit(task)
    theirs = fits.copy(deep=True)
    for cycle, expected in enumerate(whole["fits"]):
        theirs["weight"][cycle] = expected["weights"]
        theirs["sd_intercept"][cycle], theirs["sd_slope"][cycle] = expected["varCoefs"]
        fit = fits.isel(cycle=cycle, lead=0, member=0)
        assert [fit["intercept"], fit["slope"]] == pytest.approx(expected["biasCoefs"], abs=1e-5)
        assert -0.01 <= fit["log_likelihood"] - expected["loglik"] < 0.1
    found, exact = (crps_and_mae(method.predict(each, task.ahead), task) for each in (fits, theirs))
    assert found == pytest.approx([exact[0], whole["mae"]["BMA"]], rel=1e-3)
    # R samples the CRPS, which over so few cases has a standard error of about 0.003.
    assert exact[0] == pytest.approx(whole["crps_monte_carlo_1e5"]["BMA"], abs=0.008)
