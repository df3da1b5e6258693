"""The networks, on constructed data."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import xarray as xr
from support import make_data, moment

from trueplume import engine
from trueplume.engine import TrueplumeError, correct, methods, verify
from trueplume.engine.methods.cnn.fitting import Fitter
from trueplume.engine.methods.cnn.past import Cases
from trueplume.engine.schema.layout import DAY, HOUR, to_hours
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.workspace import cf

BOTH = ["cnn", "cnn-observed"]
ISSUED = moment("2023-07-03T12")  # a Monday, so that it gets a fit of its own
EVERY_REMEDY = {
    "cnn": {"irregularity": True, "second": "kalman"},
    "cnn-observed": {"local": True, "second": "running-mean"},
}


@cache
def noise(**options):
    return make_data(**{"stations": 12, "days": 70, "leads": tuple(range(8))} | options)


def with_raw(data, raw):
    name = data.observed.name
    return replace(data, forecasts=data.forecasts.assign({name: data.raw.copy(data=raw)}))


def biased(data, bias):
    """Forecasts that are right but for the bias."""
    return with_raw(data, (truth(data) + bias).transpose(*data.raw.dims).values)


def in_one_zone(data):
    """So that the local hour does not give a station away."""
    return replace(data, stations=data.stations.assign(gmt_offset=0))


def truth(data):
    return paired(data.observed, data.raw)


def task_of(data, **parts):
    return replace(data.task(int(np.searchsorted(data.cycles, ISSUED))), **parts)


def run(name, data, also_observed=(), **settings):
    task = task_of(data, also_observed={each.name: each for each in also_observed})
    return methods.create(name, settings).correct(task)


def errors(name, data, **settings):
    return run(name, data, **settings)["value"] - truth(data)


def rms(values):
    return float(np.sqrt((values**2).mean()))


def test_it_learns_a_bias_that_no_line_fits():
    weather = noise().forecasts
    bias = 2 * abs(weather["temperature"] - 12) + 8 * np.cos(np.radians(weather["wind_direction"]))
    data = biased(noise(), bias + 8)
    spread = float(bias.std())
    assert rms(errors("cnn", data)) < 0.25 * spread
    assert rms(errors("cnn", data, predictors="pm25")) > 0.45 * spread


def test_one_network_tells_stations_apart_by_their_history():
    data = biased(in_one_zone(noise()), xr.DataArray(np.arange(12.0), dims="station"))
    assert rms(errors("cnn", data)) < 0.3 * rms(errors("cnn", data, history=0, mean_days=0))


@pytest.mark.parametrize(
    "options",
    [
        {"leads": tuple(range(18)), "cycle_hours": (6, 12)},
        {"leads": (0, 3, 6, 12, 24, 48, 72), "step": 3},
        {"variable": "o3", "step": "day", "leads": (-12, 12, 36), "predictors": ()},
        {"variable": "temperature", "members": 4, "gaps": 0.4},
    ],
    ids=["two cycles a day", "three-hourly and uneven", "daily", "ensemble with wide gaps"],
)
def test_any_layout_is_corrected(options):
    data = noise(**options)
    raw = task_of(data).wanted
    raw = raw.mean("member") if "member" in raw.dims else raw
    result = run("cnn", data, steps=300)
    assert not result["uncorrected"].any()
    np.testing.assert_array_equal(result["value"].isnull(), raw.isnull())
    assert rms(result["value"] - truth(data)) < 0.55 * rms(raw - truth(data))


@pytest.mark.parametrize("name", BOTH)
def test_the_seed_fixes_the_result(name):
    data = echoing(noise(), days=2)
    first, again, other = (run(name, data, steps=50, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_training_stops_when_held_out_days_gain_no_more():
    reported, method = [], methods.create("cnn", {"steps": 50_000})
    fit = method.fit(task_of(noise()), reported.append)
    assert 0 < fit["steps"].item() < 2000
    assert 10 < len(reported) < 250
    assert reported == sorted(reported)


def test_the_progress_callback_can_stop_training():
    def stop_once_training(fraction):
        if fraction > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        methods.create("cnn").fit(task_of(noise()), stop_once_training)


def test_training_takes_a_sample_of_a_large_workspace():
    fit = methods.create("cnn", {"cases": 200, "steps": 10}).fit(task_of(noise(gaps=0)))
    assert (fit["cases"] == 200).all()


def echoing(data, days, signs=1):
    """Observations that repeat, or with a sign of −1 mirror, those of some days before."""
    values = np.random.default_rng(1).normal(0, 5, data.observed.shape)
    for hour in range(24 * days, values.shape[1]):
        values[:, hour] = 0.9 * signs * values[:, hour - 24 * days] + 0.44 * values[:, hour]
    return replace(data, observed=data.observed.copy(data=np.float32(values + 30)))


def test_a_longer_history_finds_what_one_day_hides():
    data = echoing(noise(), days=3)
    one, three = (rms(errors("cnn-observed", data, history=days)) for days in (1, 3))
    assert three < 0.7 * one


def test_a_network_per_station_learns_its_own_ways():
    data = echoing(in_one_zone(noise(stations=2)), days=1, signs=np.array([1, -1]))
    settings = {"history": 1, "mean_days": 0}
    method = methods.create("cnn-observed", settings | {"local": True})
    own = method.fit(task_of(data))["station_weights"].isel(cycle=0)
    assert not np.array_equal(*own)
    local, pooled = (errors("cnn-observed", data, **settings, local=on) for on in (True, False))
    assert rms(local) < 0.75 * rms(pooled)


def test_the_observed_network_reads_other_observations():
    data = noise()
    tomorrow = data.observed.shift(time=-24).rename("no2").assign_attrs(units="ppb")
    assert rms(errors("cnn-observed", data, also_observed=[tomorrow])) < 0.5 * rms(
        errors("cnn-observed", data)
    )


def test_the_observed_network_ignores_the_model():
    data = echoing(noise(), days=2)
    blank = replace(
        data, forecasts=data.forecasts.copy(data={k: v * np.nan for k, v in data.forecasts.items()})
    )
    result = run("cnn-observed", data, steps=50, second="kalman")
    assert result["value"].notnull().all()
    assert result.equals(run("cnn-observed", blank, steps=50, second="kalman"))


def test_episode_weight_lifts_the_peaks():
    high = truth(noise()) > 22
    plain, weighted = (errors("cnn-observed", noise(), episode_weight=w) for w in (1, 10))
    assert rms(weighted.where(high)) < 0.8 * rms(plain.where(high))


def test_night_weight_counts_the_local_night_alone():
    data, method = noise(gaps=0), methods.create("cnn", {"night_weight": 3})
    fitter, rng = method._fitter(task_of(data)), np.random.default_rng(0)
    # Seattle's leads 0 to 7 run from 04:00 to 11:00, and Tokyo's from 21:00 to 04:00.
    for station, expected in [(0, [3, 3, 1, 1, 1, 1, 1, 1]), (3, [3] * 8)]:
        sample = fitter._sample(np.array([station]), to_hours(ISSUED), rng, lambda done: None)
        assert (fitter._importance(sample) == expected).all()


@pytest.mark.parametrize("second", ["kalman", "running-mean"])
def test_a_second_correction_follows_a_bias_that_began_after_the_fit(second):
    data = biased(noise(), 3 + 10 * (noise().forecasts["cycle"] >= ISSUED))
    blind = {"history": 0, "mean_days": 0, "steps": 100}
    alone, followed = (errors("cnn", data, **blind, second=each) for each in ("none", second))
    assert rms(followed.isel(cycle=-1)) < 0.5 * rms(alone.isel(cycle=-1))


def test_the_irregularity_input_is_high_where_the_bias_wanders():
    data = noise(leads=tuple(range(24)), stations=2, gaps=0)
    swings = 12 * (np.arange(len(data.cycles)) // 14 % 2)
    data = biased(data, xr.DataArray([swings * 0 + 6, swings], dims=("station", "cycle")))
    inputs = methods.create("cnn", {"irregularity": True}).shown(task_of(data))
    names, values, _ = inputs.show(Cases.every(np.arange(2), to_hours([ISSUED])))
    steady, wandering = values[:, 0, names.index("irregularity")]
    assert steady < 0.15
    assert wandering > 0.4


@pytest.mark.parametrize("cutoff", [0, 5])
@pytest.mark.parametrize("name", BOTH)
def test_no_hindsight_with_every_remedy(name, cutoff):
    """Leads reach past the next cycle, so that the fit knows some cases only in part."""
    data = echoing(noise(stations=4, leads=(0, 1, 22, 23, 24, 28, 29), gaps=0), days=2)
    method = methods.create(name, EVERY_REMEDY[name] | {"cutoff": cutoff, "steps": 30})

    def outputs(where, later_forecasts=1):
        altered = data.altered(where)
        other = altered.observed.rename("no2").assign_attrs(units="ppb")
        factor = xr.where(data.forecasts["cycle"] > ISSUED, later_forecasts, 1)
        forecasts = data.forecasts.map(lambda each: each.copy(data=each * factor))
        task = task_of(altered, forecasts=forecasts, also_observed={"no2": other})
        fit = method.fit(task)
        return fit, method.correct(replace(task, fit=fit)).sel(cycle=ISSUED)

    limit = ISSUED + cutoff * HOUR
    honest = outputs(data.ends < data.ends)
    for found, expected in zip(outputs(data.ends > limit, 2), honest, strict=True):
        assert found.equals(expected)
    for found, expected in zip(outputs(data.ends == limit), honest, strict=True):
        assert not found.equals(expected), "the youngest known hour is not used"


@pytest.mark.parametrize("name", BOTH)
def test_excluded_dates_teach_nothing(name):
    data = echoing(noise(), days=2)
    times = data.observed["time"].values
    other = data.altered((times >= moment("2023-06-25")) & (times < moment("2023-06-27")))
    for exclude, same in [("2023-06-24..2023-06-27", True), ("2023-05-10", False)]:
        one, two = (run(name, each, steps=30, exclude=exclude) for each in (data, other))
        assert one.equals(two) == same


@pytest.mark.parametrize(("name", "silent_days"), [("cnn", 14), ("cnn-observed", 7)])
def test_raw_is_passed_on_and_flagged_where_history_is_lacking(name, silent_days):
    data = noise(gaps=0)
    observed = data.observed.copy()
    observed[0, 24 * 20 :] = np.nan  # the first station closes
    observed[:, 15::24] = np.nan  # and none reports at lead 3
    result = methods.create(name, {"steps": 10, "refit_months": 12}).correct(
        replace(data, observed=observed).task()
    )
    expected = xr.zeros_like(data.raw, bool)
    expected[:, :7] = expected[0, 20 + silent_days :] = expected[:, :, 3] = True
    np.testing.assert_array_equal(result["uncorrected"], expected)
    np.testing.assert_array_equal(result["value"].where(expected), data.raw.where(expected))


def renewals(cycles, **settings):
    serving = methods.create("cnn", settings).fitted_at(cycles)
    return np.unique(serving).astype("datetime64[D]").astype(str).tolist()


def test_fits_are_renewed_weekly_at_first_and_then_by_the_month():
    cycles = moment("2023-01-20T06") + np.arange(2 * 200) * 12 * HOUR
    cycles = cycles[cycles.astype("datetime64[D]") != np.datetime64("2023-06-01")]
    found = renewals(cycles)
    assert found[:5] == ["2023-01-20", "2023-01-23", "2023-01-30", "2023-02-01", "2023-02-06"]
    assert found[-5:] == ["2023-04-17", "2023-05-01", "2023-06-02", "2023-07-01", "2023-08-01"]
    assert renewals(cycles, refit_months=3)[-2:] == ["2023-04-17", "2023-07-01"]


def test_the_schedule_looks_only_backwards():
    method, rng = methods.create("cnn"), np.random.default_rng(0)
    cycles = moment("2023-01-20") + np.cumsum(rng.integers(1, 9, 60)) * DAY
    serving = method.fitted_at(cycles)
    assert (serving <= cycles).all()
    for count in range(len(cycles)):
        np.testing.assert_array_equal(method.fitted_at(cycles[:count]), serving[:count])


@pytest.mark.parametrize("name", BOTH)
def test_a_fit_serves_the_same_after_netcdf(name, tmp_path):
    task = task_of(echoing(noise(stations=4), days=2))
    method = methods.create(name, EVERY_REMEDY[name] | {"steps": 30})
    cf.write(method.fit(task), tmp_path / "fit.nc")
    stored = replace(task, fit=cf.read(tmp_path / "fit.nc"))
    assert method.correct(stored).equals(method.correct(task))
    with pytest.raises(TrueplumeError, match="The fit is not for"):
        methods.create(name, {"history": 9}).correct(stored)


def test_later_cycles_reuse_the_stored_fit(tmp_path, monkeypatch):
    trained, honest = [], Fitter.fit

    def spy(fitter, cycles, progress):
        trained.extend(cycles.astype("datetime64[D]").astype(str))
        return honest(fitter, cycles, progress)

    monkeypatch.setattr(Fitter, "fit", spy)
    workspace = noise().workspace(tmp_path)
    for day in ("2023-06-27", "2023-06-29", "2023-07-02"):
        correct(workspace, "pm25", "cnn", settings={"steps": 10}, start=day, end=day)
    assert trained == ["2023-06-26", "2023-07-01"]


def test_an_exported_fit_serves_later_cycles_of_another_workspace(tmp_path):
    trained, other = (noise().workspace(tmp_path / name) for name in ("trained", "other"))
    options = {"start": "2023-07-04", "settings": {"steps": 30}}
    expected = correct(trained, "pm25", "cnn", **options)["cnn"]
    engine.fit(trained, "pm25", "cnn", tmp_path / "fit.nc")
    found = correct(other, "pm25", "cnn", start="2023-07-04", fit=tmp_path / "fit.nc")["cnn"]
    assert not found["uncorrected"].any()
    assert found["value"].equals(expected["value"])


def test_the_observed_network_needs_no_model(tmp_path):
    workspace = echoing(noise(), days=3).workspace(tmp_path, forecasts=[])
    names = ["persistence", "cnn-observed"]
    correct(workspace, "pm25", names, settings={"history": 3}, start="2023-07-03")
    persistence, network = verify(workspace, "pm25", names)["rmse"]
    assert network < 0.5 * persistence


@pytest.mark.parametrize("name", BOTH)
def test_what_it_cannot_do_is_said(name):
    assert "directions" in methods.create(name).objection(CATALOGUE["wind_direction"], False)
    with pytest.raises(TrueplumeError, match="of the predictor 'soot'"):
        run(name, noise(), predictors="soot")


def test_without_jax_stored_results_open_and_training_says_what_to_install(tmp_path):
    noise().workspace(tmp_path)
    correct(tmp_path, "pm25", "cnn", settings={"steps": 10}, start="2023-07-03")
    script = (
        "import sys; sys.modules.update(jax=None, optax=None);"
        "from trueplume.dashboard.commands import main; main()"
    )

    def trueplume(verb, *words):
        line = [sys.executable, "-c", script, verb, tmp_path, "--variable", "pm25", *words]
        return subprocess.run(line, capture_output=True, text=True)

    assert "\ncnn," in trueplume("verify", "--format", "csv").stdout
    refused = trueplume("correct", "--method", "cnn")
    assert refused.returncode == 1
    assert 'pip install ".[cnn]"' in refused.stderr
    assert "Traceback" not in refused.stderr
