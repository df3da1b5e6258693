"""What holds for every method that trains on a rolling window."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ensembles import outcomes, sample_task
from hypothesis import given
from hypothesis import strategies as st
from support import grid, make_data

from trueplume.engine import TrueplumeError, Workspace, ingest, methods
from trueplume.engine.distributions import Ensemble
from trueplume.engine.methods.rolling import FEWEST_CASES, FEWEST_DAYS, Window
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import CATALOGUE

each_method = pytest.mark.parametrize(
    "name", ["bma", "emos", "mos", "ensemble-mos", "ease", "pakem"]
)
each_family = pytest.mark.parametrize("variable", ["temperature", "pm25", "precipitation"])


def task_of(variable, **options):
    data = make_data(variable, **{"stations": 8, "days": 60, "members": 5, **options})
    return data.task(len(data.cycles) - 10)


@given(
    cases=st.lists(st.tuples(st.integers(0, 40), st.booleans()), max_size=120),
    window=st.builds(Window, st.integers(1, 12), st.integers(5, 60), st.integers(0, 10)),
    today=st.integers(0, 45),
)
def test_a_window_is_the_fewest_latest_dates_that_suffice(cases, window, today):
    known, positive = np.array(sorted(cases), int).reshape(-1, 2).T
    chosen, dates = np.zeros(len(known), bool), 0
    for dates, date in enumerate(np.unique(known[known <= today])[::-1], 1):
        chosen |= known == date
        wet = positive[chosen].sum() >= window.positive
        if dates >= window.days and chosen.sum() >= window.cases and wet:
            break
    chosen &= dates >= min(window.days, FEWEST_DAYS)
    chosen &= chosen.sum() >= min(window.cases, FEWEST_CASES)
    chosen &= positive[chosen].sum() >= window.positive
    ((start, stop),) = window.stretches(known, positive, np.array([0]), np.array([today]))
    assert list(range(start, stop)) == np.flatnonzero(chosen).tolist()


@each_method
@each_family
def test_it_beats_a_biased_ensemble_and_keeps_to_the_bounds(name, variable):
    task, method = task_of(variable), methods.create(name)
    result = method.correct(task)
    found, observed = method.distribution(task, result), outcomes(task)
    assert found.crps(observed).mean() < 0.6 * Ensemble(task.wanted).crps(observed).mean()
    xr.testing.assert_allclose(found.mean(), result["value"])
    members = found.members()
    assert members.dims == task.wanted.dims and members.min() >= task.variable.bounds[0]
    assert (members.notnull() == task.wanted.notnull()).all()


@each_method
@each_family
@pytest.mark.parametrize("outcome", ["perfect", "noisy", "constant"])
def test_zero_spread_gives_no_nan(name, variable, outcome):
    rng = np.random.default_rng(0)
    f = rng.gamma(2, 2, (4, 60)) if outcome != "constant" else np.full((4, 60), 3.0)
    observed = f * rng.uniform(0.5, 2, f.shape) if outcome == "noisy" else f
    task = sample_task(variable, f[..., None].repeat(3, -1), observed)
    method = methods.create(name)
    found = method.predict(method.fit(task), task.ahead)
    crps = found.crps(outcomes(task))
    for each in (found.std(), found.quantile([0.1]), found.density([3]), found.cdf(3), crps):
        assert np.isfinite(each).all()
    assert outcome != "constant" or crps.max() < 0.01


@each_method
@each_family
def test_a_fit_survives_netcdf_and_a_flat_table(name, variable, tmp_path):
    task, method = task_of(variable, leads=(6, 24)), methods.create(name)
    fit = method.fit(task)
    assert all("long_name" in parameter.attrs for parameter in fit.values())
    fit.to_netcdf(tmp_path / "fit.nc")
    text = io.StringIO(fit.to_dataframe().to_csv())
    table = pd.read_csv(text, parse_dates=["cycle"], index_col=list(fit.dims))
    expected = method.predict(fit, task.ahead).quantile([0.2, 0.9])
    for copy in (xr.load_dataset(tmp_path / "fit.nc"), table.to_xarray()):
        found = method.predict(copy, task.ahead).quantile([0.2, 0.9])
        xr.testing.assert_allclose(found, expected)


@each_method
def test_a_pooled_fit_applies_on_a_grid_and_a_local_one_does_not(name):
    task, method = task_of("pm25", gaps=0), methods.create(name, {"local": False})
    one = task.wanted.isel(station=0, cycle=-1)
    values, members = one.values[..., None, None], one["member"].values
    field = grid("pm25", one["cycle"].values, one["lead"].values, values, member=members)
    fit = method.fit(task)
    found = method.predict(fit, field.to_dataset()).quantile([0.9])
    assert found.dims == ("lead", "y", "x", "quantile") and "latitude" in found.coords
    expected = method.predict(fit, task.ahead).isel(station=0, cycle=-1).quantile([0.9])
    np.testing.assert_allclose(found.isel(y=2, x=3), expected, rtol=1e-5)
    with pytest.raises(TrueplumeError, match="local=false"):
        method.predict(methods.create(name, {"local": True}).fit(task), field.to_dataset())


@each_method
def test_a_local_fit_is_that_of_the_station_alone(name):
    task, method = task_of("tmax", step="day", leads=(12, 36)), methods.create(name, {"local": 1})
    one = {"station": [3]}
    alone = replace(
        task,
        forecasts=task.forecasts.isel(one),
        observed=task.observed.isel(one),
        stations=task.stations.iloc[[3]],
    )
    assert method.fit(alone)["cases"].min() > 30
    xr.testing.assert_equal(method.fit(task).isel(one), method.fit(alone))


def test_excluded_dates_are_not_trained_on():
    data = make_data("temperature", members=3)
    local = data.observed["time"].values + data.stations[["gmt_offset"]].values.astype("m8[h]")
    changed = data.altered(local.astype("M8[D]") == np.datetime64("2023-06-01"))
    for exclude, same in ("2023-06-01", True), ("2023-06-02", False):
        method = methods.create("bma", {"exclude": exclude})
        assert method.fit(data.task(35)).equals(method.fit(changed.task(35))) == same


@each_method
def test_the_raw_ensemble_is_passed_on_until_there_is_history(name):
    task, method = make_data("temperature", members=3).task(), methods.create(name)
    result = method.correct(task)
    assert result["uncorrected"][:, 0].all() and not result["uncorrected"][:, -1].any()
    members = method.distribution(task, result).members()
    xr.testing.assert_equal(members[:, 0], task.wanted[:, 0])
    assert not members[:, -1].equals(task.wanted[:, -1])


@each_method
def test_objections(name):
    method = methods.create(name)
    assert "direction" in method.objection(CATALOGUE["wind_direction"], True)
    assert bool(method.objection(CATALOGUE["pm25"], False)) == (name != "mos")


@pytest.mark.parametrize(
    ("folder", "variable", "start", "names"),
    [
        ("temperature-netherlands", "temperature", "2021-01-01", ["emos", "ease", "pakem"]),
        ("rain-innsbruck", "precipitation", "2010-01-01", ["bma", "emos"]),
    ],
)
def test_real_ensembles_become_better_and_calibrated(
    shared, tmp_path, folder, variable, start, names
):
    ingest(tmp_path, sorted((shared / "data" / folder).iterdir()))
    subject, period = Subject.of(Workspace(tmp_path), variable), Period.of(start)
    raw = results.distribution(subject.run("raw"), period)
    observed = paired(subject.verifying(ALWAYS, raw.values["station"].values), raw.values)
    for name in names:
        found = results.distribution(subject.run(name), period)
        assert found.crps(observed).mean() < 0.9 * raw.crps(observed).mean()
        above = (observed > found.quantile([0.9])).sum() / raw.crps(observed).count()
        assert 0.05 < above < 0.17
