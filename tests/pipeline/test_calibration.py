import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import norm
from support import command_line, deliver, grid, hours_from, make_data

from trueplume import engine
from trueplume.engine.methods.bma.method import Bma
from trueplume.engine.pipeline import on_demand, results, surfaces
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import ALWAYS, Period

LEADS = [12, 24]


@pytest.fixture
def data():
    return make_data("temperature", stations=12, members=4, leads=LEADS, predictors=(), gaps=0)


@pytest.fixture
def gridded(data, tmp_path):
    members = np.array([8.0, 10, 11, 15])[:, None, None] + np.arange(29) / 4
    field = grid("temperature", data.cycles[-1], LEADS, members, member=list("0123"))
    return data.workspace(tmp_path / "w", grids=[field])


def run_of(workspace, method, **settings):
    return Subject.of(workspace, "temperature").run(method, settings)


def test_stored_fits_are_reused_until_their_inputs_change(data, tmp_path, monkeypatch):
    workspace, fitted, fit = data.workspace(tmp_path), [], Bma.fit
    whole = engine.correct(workspace, "temperature", "bma")["bma"]
    on_demand._computed.clear()

    def counting(self, task, progress):
        fitted.extend(task.wanted["cycle"].values)
        return fit(self, task, progress)

    monkeypatch.setattr(Bma, "fit", counting)
    alone = results.distribution(run_of(workspace, "bma"), ALWAYS, ["S03"])
    assert fitted == []
    np.testing.assert_allclose(alone.mean(), whole["value"].sel(station=["S03"]), atol=1e-4)

    deliver(tmp_path, observations=[data.observed.sel(time=[data.cycles[-3]]) + 5])
    results.distribution(run_of(workspace, "bma"), ALWAYS)
    assert fitted == list(data.cycles[-3:])


@pytest.mark.parametrize("suffix", ["csv", "nc"])
@pytest.mark.parametrize("method", ["bma", "emos", "mbm", "pakem", "gop"])
def test_an_exported_fit_gives_the_same_forecasts_without_observations(
    data, tmp_path, capsys, method, suffix
):
    run, file = command_line(capsys), tmp_path / f"fit.{suffix}"
    taught, blind = data.workspace(tmp_path / "a"), data.workspace(tmp_path / "b", observations=[])
    which = ("--variable", "temperature", "--method", method)
    assert run("fit", taught.path, *which, "--out", file).code == 0
    assert run("correct", blind.path, *which, "--fit", file).code == 0

    last = Period(data.cycles[-1], data.cycles[-1])
    expected, found = (
        results.distribution(Subject.of(w, "temperature").latest_run(method), last)
        for w in (taught, blind)
    )
    np.testing.assert_allclose(found.quantile([0.1, 0.9]), expected.quantile([0.1, 0.9]), atol=1e-3)
    assert abs(found.mean() - data.raw.isel(cycle=[-1]).mean("member")).mean() > 1


def test_a_loaded_fit_serves_no_earlier_cycle(data, tmp_path):
    workspace, file, since = data.workspace(tmp_path / "w"), tmp_path / "f.csv", data.cycles[30]
    engine.fit(workspace, "temperature", "emos", file, start=since, end=since)
    passed_on = engine.correct(workspace, "temperature", "emos", fit=file)["emos"]["uncorrected"]
    assert np.array_equal(passed_on.all(["station", "lead"]), data.cycles < since)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("member,weight\n0,1\n", "which units"),
        ("member,weight,units\n0,1,degC\n", "lacks intercept"),
        ("member,weight,units\n0,1,degC\n0,2,degC\n", "Two rows"),
        ("member,weight,units\n0,heavy,degC\n1,1,degC\n", "must be whole"),
        ("member,weight,units,method\n0,1,degC,emos\n", "a fit of emos"),
        ("a,b\n1,2\n", "No header names"),
    ],
)
def test_a_bad_fit_is_refused_and_changes_nothing(data, tmp_path, text, message):
    workspace = data.workspace(tmp_path / "w")
    before = sorted(workspace.path.rglob("*.nc"))
    (tmp_path / "f.csv").write_text(text)
    with pytest.raises(engine.TrueplumeError, match=message):
        engine.correct(workspace, "temperature", "bma", fit=tmp_path / "f.csv")
    assert sorted(workspace.path.rglob("*.nc")) == before


def test_a_fit_from_stations_applies_on_the_grid(gridded, data, tmp_path):
    out = tmp_path / "out.nc"
    engine.export(gridded, "temperature", "bma", out, units="degF", below=[50], quantiles=[0.5])
    fit = engine.fit(gridded, "temperature", "bma").isel(cycle=-1, lead=1)
    means = fit["intercept"].values + fit["slope"].values * (np.array([8, 10, 11, 15]) + 2)
    with xr.open_dataset(out) as file:
        cell = file.isel(forecast_reference_time=0, forecast_period=1, y=3, x=8).squeeze()

        def cdf(fahrenheit):
            return fit["weight"].values @ norm.cdf((fahrenheit - 32) / 1.8, means, fit["sigma"])

        assert float(cell["temperature_probability_below"]) == pytest.approx(cdf(50), abs=1e-4)
        assert cdf(float(cell["temperature_quantiles"])) == pytest.approx(0.5, abs=1e-3)
        assert float(cell["temperature"]) == pytest.approx(fit["weight"].values @ means * 1.8 + 32)


def test_station_quantiles_keep_their_width_as_a_surface(gridded, data):
    run, cycle = run_of(gridded, "mos"), data.cycles[-1]
    ends = [0.1, 0.9]
    at_stations = results.distribution(run, Period(cycle, cycle)).sel(lead=24).quantile(ends)
    widths = surfaces.distribution(run, cycle, 24).quantile(ends).diff("quantile")
    known = at_stations.diff("quantile").where(at_stations["station"].str[1:].astype(int) % 4 < 3)
    assert known.min() - 0.01 <= widths.min() <= widths.max() <= known.max() + 0.01


def test_members_are_exported_as_they_were_ingested(gridded, data, tmp_path):
    engine.export(gridded, "temperature", "raw", tmp_path / "m.csv", members=True)
    engine.ingest(tmp_path / "again", tmp_path / "m.csv")
    again = engine.Workspace(tmp_path / "again").forecasts("temperature").read()
    np.testing.assert_array_equal(again, data.raw)

    engine.export(gridded, "temperature", "gop", tmp_path / "m.nc", members=True)
    with xr.open_dataset(tmp_path / "m.nc") as file:
        assert file.sizes["realization"] == 20
        assert file["temperature"].std("realization").min() > 0


def test_probabilities_in_a_table(data, tmp_path):
    workspace, out = data.workspace(tmp_path / "w"), tmp_path / "p.csv"
    engine.export(workspace, "temperature", "raw", out, above=[15, 20], below=[15])
    table = pd.read_csv(out)
    np.testing.assert_allclose(table["p_above_20"], (data.raw > 20).mean("member").values.ravel())
    np.testing.assert_allclose(table["p_below_15"], 1 - table["p_above_15"])


def test_reforecasts_train_their_own_source_only(data, tmp_path):
    past = make_data(
        "temperature", stations=12, members=2, leads=LEADS, start="2021-05-01", predictors=()
    )
    workspace = data.workspace(tmp_path)
    before = engine.correct(workspace, "temperature", "bias")["bias"]["value"]
    deliver(tmp_path, forecasts=[past.raw + 30], observations=[past.observed], source="reforecast")
    deliver(tmp_path, forecasts=[data.raw], source="other")

    after = engine.correct(workspace, "temperature", "bias")["bias"]["value"]
    assert float((after - before).isel(cycle=-1).mean()) == pytest.approx(-30, abs=1)
    other = engine.correct(workspace, "temperature", "bias", source="other")["bias"]["value"]
    np.testing.assert_allclose(other, before, atol=1e-4)


def test_grids_are_fitted_against_an_analysis_without_hindsight(tmp_path, monkeypatch):
    monkeypatch.setattr("trueplume.engine.pipeline.calibrated.VALUES_AT_A_TIME", 30_000)  # bands
    rng, cycles = np.random.default_rng(0), hours_from("2024-01-01", 30, 24)
    truth, bias = rng.normal(10, 4, (31, 13, 29)), rng.normal(0, 3, (13, 29))
    noise = rng.normal(0, 0.05, (30, 1, 3, 13, 29))
    runs = [
        grid("temperature", cycle, [24], truth[i + 1] + bias + noise[i], member=list("012"))
        for i, cycle in enumerate(cycles)
    ]
    workspace = deliver(tmp_path / "w", grids=runs)
    analysis = xr.Dataset(
        {"t2m": (("time", "lat", "lon"), truth.copy(), {"units": "degC"})},
        {
            "time": np.append(cycles, cycles[-1] + DAY),
            "lat": ("lat", runs[0]["latitude"].values[:, 0], {"units": "degrees_north"}),
            "lon": ("lon", runs[0]["longitude"].values[0], {"units": "degrees_east"}),
        },
    )
    analysis["t2m"][-1] = 60  # not known at the last issue time
    analysis.to_netcdf(tmp_path / "analysis.nc")
    engine.ingest(workspace, tmp_path / "analysis.nc", source="analysis")

    for method in ("bias", "mbm"):
        engine.export(workspace, "temperature", method, tmp_path / "out.nc", start=cycles[-1])
        with xr.open_dataset(tmp_path / "out.nc") as file:
            np.testing.assert_allclose(file["temperature"].squeeze(), truth[-1], atol=0.25)


def test_another_sources_forecast_can_be_the_deterministic_run(data, tmp_path):
    workspace = data.workspace(tmp_path)
    valid = data.raw["cycle"] + data.raw["lead"].astype("timedelta64[h]")
    perfect = data.observed.sel(time=valid).drop_vars("time")
    deliver(tmp_path, forecasts=[(perfect * 2).assign_attrs(perfect.attrs)], source="hires")
    settings = {"run": "hires.temperature"}
    found = engine.correct(workspace, "temperature", "mos", settings=settings)["mos"]["value"]
    np.testing.assert_allclose(found.isel(cycle=-1), perfect.isel(cycle=-1), atol=0.05)


def test_observations_alone_get_cycles_that_know_no_future(tmp_path):
    data = make_data(gaps=0)
    workspace = data.workspace(tmp_path, forecasts=[])
    found = engine.correct(workspace, "pm25", "persistence")["persistence"]["value"]
    midnight = found["cycle"].values[5]
    yesterday = data.observed.sel(time=slice(midnight - DAY, None))[:, :24]
    np.testing.assert_array_equal(found.sel(cycle=midnight), np.tile(yesterday, 2))
    table = engine.verify(workspace, "pm25")
    assert list(table["method"]) == ["persistence"]
    assert "skill_raw" not in table
    for verb in (engine.correct, engine.verify):
        with pytest.raises(engine.TrueplumeError, match="no forecasts of pm25"):
            verb(workspace, "pm25", "raw")


def test_a_published_rain_fit_loads_as_it_is(shared, tmp_path):
    tables = shared / "data" / "wide-tables"
    cells = pd.read_csv(tables / "prcpGrid.csv.gz").iloc[::200, :9]
    long = cells.rename_axis("station").reset_index().melt("station", var_name="member")
    long = long.assign(issue_time="2003-01-13T00:00Z", valid_time="2003-01-15T00:00Z")
    long.rename(columns={"value": "precipitation [centiinch]"}).to_csv(
        tmp_path / "f.csv", index=False
    )
    engine.ingest(tmp_path / "w", tmp_path / "f.csv")
    published = {"fit": tables / "prcpFit.csv.gz", "fit_units": "centiinch"}
    engine.correct(tmp_path / "w", "precipitation", "bma", **published)
    engine.export(tmp_path / "w", "precipitation", "bma", tmp_path / "o.csv", above=[0, 6.35])

    found = pd.read_csv(tmp_path / "o.csv", index_col="station").sort_index()
    expected = pd.read_csv(shared / "reference" / "prcpFit_grid_20030115.csv.gz").iloc[::200]
    np.testing.assert_allclose(found["p_above_0"], expected["p_gt_0"], atol=1e-5)
    np.testing.assert_allclose(found["p_above_6.35"], expected["p_gt_25"], atol=1e-5)
