"""What `mbm` and `bias` train on, and what they make of a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ensembles import outcomes, sample_task
from support import array, grid, hours_from, make_data, moment, network

from trueplume.engine import methods
from trueplume.engine.distributions import Ensemble
from trueplume.engine.methods import Task
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.workspace import Workspace

TERMS = ["alpha", "beta", "gamma1", "gamma2"]
TODAY = moment("2024-06-15")


def fitted(name, task, **settings):
    return methods.create(name, {"refit_days": 1} | settings).fit(task)


def sample(name="temperature", days=300, stations=1):
    rng = np.random.default_rng(0)
    truth = rng.normal(2, 4, (stations, days))
    members = (0.8 * truth + rng.normal(1, 1, truth.shape))[..., None]
    members = members + 0.3 * rng.normal(size=(stations, days, 6))
    other = rng.normal(size=truth.shape)
    confine = CATALOGUE[name].confine
    return sample_task(name, confine(members), confine(truth), wanted=20, wind_speed=other)


def runs(cycles, leads, members, values=0.0):
    axes = {"station": ["S00", "S01"], "cycle": cycles, "lead": leads}
    return array("temperature", values, **axes, member=list("abcdefgh"[:members])).to_dataset()


def reforecast_task(cycles, leads=(6, 12), past_leads=(6, 12, 18, 24, 30, 36)):
    """The truth is 0, and a reforecast is too cold by its lead."""
    past = hours_from("2020-01-01", 1800, 24)
    errors = -np.array(past_leads)[:, None]
    observed = array(
        "temperature", 0, station=["S00", "S01"], time=hours_from("2020-01-01", 15_000, 3)
    )
    return Task(
        runs(cycles, leads, 8), observed, network(2), 0, None, runs(past, past_leads, 3, errors)
    )


def test_known_parameters_are_recovered():
    rng, days, size = np.random.default_rng(1), 6000, 21
    anomalies = (
        np.linspace(-1, 1, size) / abs(np.subtract.outer(*[np.linspace(-1, 1, size)] * 2)).mean()
    )
    mean, delta, wind = rng.normal(5, 5, days), rng.uniform(0.2, 2, days), rng.gamma(2, 2, days)
    # The outcome is one of the corrected members, give or take half the step between them.
    drawn = rng.choice(anomalies, days) + rng.uniform(-0.5, 0.5, days) * np.diff(anomalies)[0]
    observed = 2 + 0.8 * mean - 0.3 * wind + (1.5 * delta + 0.5) * drawn
    members = mean[:, None] + delta[:, None] * anomalies
    task = sample_task("temperature", members[None], observed[None], wind_speed=wind[None])
    method = methods.create("mbm", {"weeks": 53, "predictors": "WSPD"})
    fit = method.fit(task)
    found = [fit[name].item() for name in (*TERMS, "beta_wind_speed")]
    assert found == pytest.approx([2, 0.8, 1.5, 0.5, -0.3], abs=0.08)
    expected = found[0] + found[1] * mean[-1] + found[4] * wind[-1]
    expected += (found[2] * delta[-1] + found[3]) * anomalies
    np.testing.assert_allclose(
        method.predict(fit, task.ahead).values.squeeze(), expected, atol=1e-4
    )


def test_reforecasts_are_taken_from_five_weeks_of_each_past_year():
    task = reforecast_task([TODAY], leads=[6])
    fit = fitted("bias", task, cases=5)
    assert (abs(fit["cases"] - (4 * 35 + 17)) <= 1).all() and (fit["on_reforecasts"] == 1).all()
    assert (abs(fitted("bias", task, cases=5, years=2, weeks=1)["cases"] - (2 * 7 + 3)) <= 1).all()
    assert (fitted("bias", task, cases=300)["cases"] == 300).all()

    day = task.observed["time"].dt.dayofyear
    summer = replace(task, observed=task.observed.where(abs(day - 167) < 20, 50))
    xr.testing.assert_equal(fitted("bias", summer, cases=5), fit)
    assert (fitted("bias", summer, cases=300)["alpha"] > 20).all()


@pytest.mark.parametrize("name", ["bias", "mbm"])
@pytest.mark.parametrize(
    ("hour", "lead", "trained_lead"),
    [
        (0, 6, 6),
        (0, 9, 9),
        (0, 10, 10),
        (0, 3, 27),
        (0, 42, 18),
        (12, 6, 18),
        (12, 9, 21),
        (12, 30, 18),
    ],
)
def test_leads_are_interpolated_and_noon_runs_shifted(name, hour, lead, trained_lead):
    fit = fitted(
        name,
        reforecast_task([TODAY + hour * HOUR], [lead]),
        **{"terms": "alpha"} if name == "mbm" else {},
    )
    np.testing.assert_allclose(fit["alpha"], trained_lead, atol=1e-4)
    assert (fit["lead_shift"] == hour).all()


def test_a_station_without_reforecasts_trains_on_its_own_forecasts():
    task = reforecast_task(hours_from(TODAY, 30, 24))
    task.reforecasts["temperature"][1] = np.nan
    fit = fitted("bias", task).isel(cycle=-1, lead=0)
    assert fit["on_reforecasts"].values.tolist() == [1, 0]
    assert fit["alpha"].values.tolist() == [6, 0]
    assert (fitted("bias", task, reforecasts=False)["alpha"][-1] == 0).all()


def test_a_new_noon_run_starts_from_the_midnight_runs():
    cycles = np.append(hours_from("2024-05-01", 46, 24), TODAY + 12 * HOUR)
    task = reforecast_task(cycles, leads=[6, 18])
    task.forecasts["temperature"].loc[{"lead": 18}] = -4
    fit = fitted("bias", replace(task, reforecasts=None, first=46))
    assert (fit["alpha"].sel(lead=6) == 4).all() and (fit["lead_shift"] == 12).all()


@pytest.mark.parametrize("name", ["bias", "mbm"])
@pytest.mark.parametrize(("hour", "cutoff"), [(0, 0), (12, 0), (0, 6)])
def test_reforecasts_give_no_hindsight(name, hour, cutoff):
    task, rng = reforecast_task([TODAY + hour * HOUR], (6, 12, 24, 30)), np.random.default_rng(0)
    task.observed[:] = rng.normal(size=task.observed.shape)
    task.reforecasts["temperature"][:] = rng.normal(size=task.reforecasts["temperature"].shape)
    end = TODAY + (hour + cutoff) * HOUR

    def fit(since):
        observed = task.observed.where(task.observed["time"] < since)
        return fitted(name, replace(task, observed=observed), cutoff=cutoff, cases=5)

    assert fit(end + HOUR).equals(fit(moment("2030-01-01")))
    assert not fit(end + HOUR).equals(fit(end))


def test_excluded_dates_are_kept_out():
    task = reforecast_task([TODAY], leads=[12])
    task.observed.loc[{"time": slice("2023-06-10", "2023-06-12")}] = 1000
    assert (fitted("bias", task)["alpha"] > 20).all()
    assert (fitted("bias", task, exclude="2023-06-10..2023-06-12")["alpha"] == 12).all()


def test_refits_follow_the_calendar():
    task = sample()
    fit = fitted("mbm", task, refit_days=7)
    changes = fit["cycle"][1:][np.diff(fit["alpha"].values.ravel()) != 0]
    assert len(changes) == 3 and (changes.dt.dayofweek == 3).all()
    alone = fitted("mbm", replace(task, first=298), refit_days=7)
    xr.testing.assert_identical(alone, fit.isel(cycle=[-2, -1]))


@pytest.mark.parametrize(
    ("name", "terms", "days", "free"),
    [
        ("tmin", "", 300, "alpha beta gamma1 gamma2"),
        ("precipitation", "", 300, "beta gamma1 gamma2"),
        ("gust", "alpha,gust:beta,gust:gamma1", 300, "beta gamma1"),
        ("tmax", "alpha,gust:beta", 300, "alpha"),
        ("temperature", "", 25, "alpha gamma2"),
    ],
)
def test_the_terms_follow_the_variable_and_the_cases(name, terms, days, free):
    fit = fitted("mbm", sample(name, days), terms=terms).isel(cycle=-1)
    changed = [term for term, raw in zip(TERMS, [0, 1, 1, 0], strict=True) if fit[term] != raw]
    assert changed == free.split()


def test_rain_keeps_dry_forecasts_dry_and_none_below_zero():
    task, method = sample("precipitation", stations=20), methods.create("mbm")
    corrected = method.predict(method.fit(task), task.ahead).values
    dry = (task.wanted == 0).all("member")
    assert dry.any() and (corrected >= 0).all() and corrected.where(dry).max() == 0


def test_missing_members_stay_missing_and_the_rest_keep_their_order():
    task = make_data("temperature", members=5, gaps=0.6, days=70).task(first=60)
    method = methods.create("mbm", {"terms": "alpha,gamma2"})
    corrected = method.predict(method.fit(task), task.ahead).values
    xr.testing.assert_equal(corrected.isnull(), task.wanted.isnull())
    np.testing.assert_array_equal(corrected.values.argsort(), task.wanted.values.argsort())


def test_cells_fitted_as_stations_apply_to_the_grid():
    task, method = sample(stations=6), methods.create("mbm")
    fit, cells = method.fit(task), pd.MultiIndex.from_product([range(2), range(3)])

    def unstacked(data):
        index = xr.Coordinates.from_pandas_multiindex(cells.set_names(["y", "x"]), "station")
        return data.assign_coords(index).unstack()

    on_grid = method.predict(unstacked(fit), unstacked(task.ahead).isel(cycle=-1)).values
    on_grid = on_grid.transpose("lead", "member", "y", "x")
    xr.testing.assert_equal(
        on_grid, unstacked(method.predict(fit, task.ahead).values).isel(cycle=-1)
    )
    with pytest.raises(TrueplumeError, match="belongs to stations"):
        method.predict(fit, grid("temperature", TODAY, [24], 0, member=["a"]).to_dataset())


@pytest.mark.parametrize(
    ("name", "settings"), [("bias", {}), ("mbm", {"predictors": "wind_speed"})]
)
def test_a_fit_survives_netcdf_and_a_table(name, settings, tmp_path):
    task, method = sample(stations=2), methods.create(name, settings)
    fit = method.fit(task)
    assert all(table.attrs["long_name"] for table in fit.values())
    fit.to_netcdf(tmp_path / "fit.nc")
    fit.to_dataframe().to_csv(tmp_path / "fit.csv")
    table = pd.read_csv(tmp_path / "fit.csv", index_col=[0, 1, 2], parse_dates=["cycle"])
    expected = method.predict(fit, task.ahead).values
    for loaded in (xr.load_dataset(tmp_path / "fit.nc"), table.to_xarray()):
        xr.testing.assert_allclose(method.predict(loaded, task.ahead).values, expected, atol=1e-5)


def test_what_cannot_be_done_is_refused():
    temperature, task = CATALOGUE["temperature"], sample()
    assert "needs an ensemble" in methods.create("mbm").objection(temperature, False)
    assert "direction" in methods.create("bias").objection(CATALOGUE["wind_direction"], True)
    assert "no term 'delta'" in methods.create("mbm", {"terms": "delta"}).objection(
        temperature, True
    )
    with pytest.raises(TrueplumeError, match="no forecast of the predictor 'pressure'"):
        fitted("mbm", task, predictors="pressure")
    with pytest.raises(TrueplumeError, match="direction"):
        fitted("mbm", make_data("temperature", members=3).task(), predictors="wind_direction")
    with pytest.raises(TrueplumeError, match="reforecasts lack wind_speed"):
        lacking = replace(task, reforecasts=task.forecasts[["temperature"]])
        fitted("mbm", lacking, predictors="wind_speed")
    with pytest.raises(TrueplumeError, match="needs forecasts of the predictor wind_speed"):
        fit = fitted("mbm", task, predictors="wind_speed")
        methods.create("mbm").predict(fit, task.ahead[["temperature"]])


@pytest.mark.parametrize(
    ("folder", "variable"),
    [("temperature-northwest", "temperature"), ("rain-innsbruck", "precipitation")],
)
def test_the_defaults_suit_many_stations_and_many_years(shared, tmp_path, folder, variable):
    ingest(tmp_path, sorted((shared / "data" / folder).glob("*.csv*")))
    run = Subject.of(Workspace(tmp_path), variable).run("mbm")
    task = results.task(run, Period.of("2004-01-26"))
    corrected = results.distribution(run, Period.of("2004-01-26")).crps(outcomes(task))
    raw = Ensemble(task.wanted).crps(outcomes(task))
    assert corrected.count() == raw.count() and corrected.mean() < 0.85 * raw.mean()
