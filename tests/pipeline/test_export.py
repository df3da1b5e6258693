import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import array, deliver, grid, hours_from, make_data

from trueplume.engine import TrueplumeError, Workspace, correct, export, ingest
from trueplume.engine.pipeline import fields
from trueplume.engine.pipeline.runs import Subject

DATA = make_data("o3", leads=range(48))
LAST = DATA.cycles[-2:]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The last two cycles have grids, of which the first is shorter."""
    grids = [grid("o3", LAST[0], range(24), 20), grid("o3", LAST[1], range(48), 30)]
    return DATA.workspace(tmp_path_factory.mktemp("workspace"), grids=grids)


@pytest.fixture
def table(tmp_path):
    return lambda *words, **options: pd.read_csv(export(*words, tmp_path / "out.csv", **options))


def read_back(path):
    ingest(path.parent / "again", path)
    return Workspace(path.parent / "again")


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_a_csv_reads_back_exactly(workspace, tmp_path, name):
    again = read_back(export(workspace, "o3", "kfan", tmp_path / name))
    np.testing.assert_array_equal(
        again.forecasts("o3").read(), correct(workspace, "o3", "kfan")["kfan"].value
    )
    again = read_back(export(workspace, "o3", "observed", tmp_path / name))
    xr.testing.assert_equal(again.observations("o3").read(), workspace.observations("o3").read())


def test_the_columns_are_those_of_the_input_tables(workspace, table):
    found = table(workspace, "o3", "kfan", quantiles=[0.1, 0.9], start="2023-06-01")
    assert list(found) == ["station", "issue_time", "valid_time", "o3 [ppb]", "q0.1", "q0.9"]
    assert found.iloc[1, :3].tolist() == ["S00", "2023-06-01T12:00:00Z", "2023-06-01T13:00:00Z"]
    assert (found["q0.1"] < found["q0.9"]).all()
    found = table(workspace, "o3", "observed", daily=True)
    assert list(found) == ["station", "date", "o3 [ppb]", "aqi", "category"]
    assert found.iloc[0, 1] == "2023-05-01"


def test_units_change_values_and_quantiles_but_not_the_index(workspace, table):
    options = {"daily": True, "quantiles": [0.5], "start": "2023-06-01"}
    usual, mass = (table(workspace, "o3", "kfan", units=u, **options) for u in (None, "µg/m³"))
    np.testing.assert_allclose(
        mass[["o3 [ug/m3]", "q0.5"]], usual[["o3 [ppb]", "q0.5"]] * 1.96186, 1e-5
    )
    assert mass["aqi"].equals(usual["aqi"])
    assert usual["q0.5"].notna().all()


@pytest.mark.parametrize("daily", [False, True])
def test_one_cycle_exports_as_it_does_among_all(workspace, table, daily):
    options = {"daily": daily, "quantiles": [0.9]}
    alone = table(workspace, "o3", "kfan", start="2023-05-25", end="2023-05-25", **options)
    whole = table(workspace, "o3", "kfan", **options)
    assert len(alone) >= 3 and len(alone.merge(whole)) == len(alone)


def test_a_days_index_counts_the_highest_hour_and_a_short_day_is_left_out(tmp_path, table):
    values = np.full(45, 40.0)
    values[12] = 165
    observed = array("o3", values, station=["a"], time=hours_from("2024-07-01", 45))
    observed[0, 36:] = np.nan
    found = table(deliver(tmp_path / "w", observations=[observed]), "o3", "observed", daily=True)
    assert found.to_numpy().tolist() == [["a", "2024-07-01", 55.625, 151, "Unhealthy"]]


def test_a_workspace_can_bring_its_own_scale(tmp_path, table):
    days = hours_from("2024-07-01", 2, 24)
    deliver(tmp_path, observations=[array("pm25", [5, 15], daily=True, station=["a"], time=days)])
    (tmp_path / "aqi.toml").write_text(
        'name = "Ours"\n'
        'categories = [{name="Low", top=10, colour="b"}, {name="High, red", top=20, colour="r"}]\n'
        'tables = [{variable="pm25", statistic="mean", units="ug/m3", step=1, tops=[10, 20]}]'
    )
    found = table(tmp_path, "pm25", "observed", daily=True)
    assert found[["aqi", "category"]].to_numpy().tolist() == [[5, "Low"], [15, "High, red"]]


def test_a_raw_ensemble_gives_its_mean_and_quantiles(tmp_path, table):
    data = make_data("temperature", members=5, stations=1, days=2, gaps=0, leads=range(48))
    workspace = data.workspace(tmp_path / "w")
    found = table(workspace, "temperature", "raw", quantiles=[0.25])
    np.testing.assert_allclose(found.iloc[:, 3], data.raw.mean("member").values.ravel(), 1e-5)
    np.testing.assert_allclose(found["q0.25"], np.quantile(data.raw, 0.25, -1).ravel(), 1e-5)
    highs = data.raw[0, 0, 20:44].max("lead")
    tomorrow = table(workspace, "temperature", "raw", statistic="max", quantiles=[1]).iloc[1]
    assert tomorrow.iloc[3:5].tolist() == pytest.approx([highs.values.mean(), highs.values.max()])


def test_awkward_ids_survive_and_run_no_formula(tmp_path):
    ids = sorted(["007", "=1+1", 'Bay, "East"', "NA", "São Paulo"])
    observed = array("pm25", 1, station=ids, time=hours_from("2024-07-01T05", 2))
    path = export(
        deliver(tmp_path / "w", observations=[observed]), "pm25", "observed", tmp_path / "o.csv"
    )
    assert "'=1+1" in path.read_text("utf-8")
    assert read_back(path).observations("pm25").axes["station"].tolist() == ids


def test_netcdf_holds_the_grids_and_reads_back(workspace, tmp_path):
    path = export(workspace, "o3", "kfan", tmp_path / "out.nc")
    with xr.open_dataset(path) as file:
        assert file["o3"].dims == ("forecast_reference_time", "forecast_period", "y", "x")
        assert file["latitude"].ndim == file["longitude"].ndim == 2
        assert file.attrs["method"] == "kfan"
    again, run = read_back(path).grids("o3"), Subject.of(workspace, "o3").run("kfan")
    for cycle in LAST:
        np.testing.assert_array_equal(again.read(cycle).dropna("lead"), fields.field(run, cycle))


def test_daily_grids_have_the_index_and_read_back_as_days(workspace, tmp_path):
    path = export(workspace, "o3", "raw", tmp_path / "out.nc", daily=True)
    with xr.open_dataset(path) as file:
        np.testing.assert_array_equal(file["aqi"][1, :2, 5, 5], [28, 28])
    assert read_back(path).grids("o3").attrs["period"] == "day"


def test_netcdf_of_stations_flags_what_was_not_corrected(workspace, tmp_path):
    path = export(workspace, "o3", "kfan", tmp_path / "out.nc", stations=True, quantiles=[0.5])
    expected = correct(workspace, "o3", "kfan")["kfan"]
    with xr.open_dataset(path) as file:
        np.testing.assert_array_equal(file["o3"], expected["value"])
        np.testing.assert_array_equal(file["uncorrected"], expected["uncorrected"])
        assert file["station_name"].values.tolist() == ["Seattle", "Atlanta", "Denver"]
        assert file["o3_quantiles"].sizes["quantile"] == 1


def test_an_ensemble_grid_has_quantiles(tmp_path):
    members = grid("temperature", LAST[0], [6], [[[1]], [[5]]], member=["a", "b"])
    workspace = deliver(tmp_path / "w", grids=[members])
    path = export(workspace, "temperature", "raw", tmp_path / "o.nc", quantiles=[0.25], units="K")
    with xr.open_dataset(path) as file:
        np.testing.assert_allclose(file["temperature"], 276.15)
        np.testing.assert_allclose(file["temperature_quantiles"], 275.15)


def test_the_latest_run_is_exported_for_its_period_and_labelled(tmp_path, table):
    workspace = DATA.workspace(Workspace.create(tmp_path / "w", simulated=True))
    correct(workspace, "o3", "kalman", start="2023-06-09", settings={"cutoff": 3})
    found = table(workspace, "o3", "kalman")[["issue_time", "cutoff_hours", "data"]]
    assert found.drop_duplicates().to_numpy().tolist() == [["2023-06-09T12:00:00Z", 3, "simulated"]]
    with xr.open_dataset(export(workspace, "o3", "observed", tmp_path / "o.nc")) as file:
        assert "simulated" in file.attrs["title"]


def test_a_failed_export_leaves_the_earlier_file(workspace, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(TrueplumeError, match="no quantiles"):
        export(workspace, "o3", "kalman", tmp_path / "out.csv", quantiles=[0.5])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_raw_grid_is_not_passed_off_as_corrected(tmp_path):
    workspace = deliver(tmp_path / "w", grids=[grid("o3", LAST[0], range(24), 20)])
    with pytest.raises(TrueplumeError, match="list of stations"):
        export(workspace, "o3", "kfan", tmp_path / "out.nc")
