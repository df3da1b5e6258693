"""`diagnose` in Python and on the command line."""

import numpy as np
import pandas as pd
import pytest
import rhythms
import xarray as xr
from support import command_line, make_data

from trueplume import engine


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return rhythms.workspace(tmp_path_factory.mktemp("rhythms")).path


@pytest.fixture
def trueplume(path, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    words = ("diagnose", path, "--variable", "o3", "--method", "kalman")
    return lambda line: command_line(capsys)(*words, *line.split())


def in_full(path, station, **options):
    return engine.diagnose(path, "o3", "kalman", station=station, **options).station


def peak(data, name):
    return float(data[f"{name}_mean_power"].idxmax())


def test_the_steady_error_is_regular_and_correctable_and_the_unsteady_one_is_neither(path):
    table = engine.diagnose(path, "o3", "kalman").stations
    steady, unsteady = table.loc["S00"], table.loc["S03"]
    assert steady["irregularity_raw"] < 0.05 < 0.25 < unsteady["irregularity_raw"]
    assert steady["gain"] > unsteady["gain"] + 0.3
    assert steady["outlook"] == "helps"
    assert steady["bias_raw"] == pytest.approx(15, abs=0.1)
    assert np.allclose(table["gain"], 1 - table["rmse_corrected"] / table["rmse_raw"], atol=1e-5)


def test_a_station_in_full_shows_its_periods_its_lag_and_its_wind(path):
    late, windy = in_full(path, "S01"), in_full(path, "S02")
    assert (peak(late, "observed"), peak(late, "weather_temperature")) == (24, 96)
    assert late["lag_raw"].median() == rhythms.LAG
    biases = windy["wind_bias_raw"]
    assert np.allclose(biases.sel(sector="E"), rhythms.EAST_BIAS, atol=0.5)
    assert np.allclose(biases.sel(sector=["N", "S", "W"]), 0, atol=0.5)


def test_a_split_keeps_the_later_cycles_out_of_the_diagnosis(path):
    both = engine.diagnose(path, "o3", "kalman", split="2023-06-05").stations
    earlier = engine.diagnose(path, "o3", "kalman", end="2023-06-04").stations
    later = engine.diagnose(path, "o3", "kalman", start="2023-06-05").stations
    pd.testing.assert_frame_equal(both[earlier.columns], earlier)
    assert both["later_gain"].tolist() == later["gain"].tolist() != earlier["gain"].tolist()


def test_units_scale_the_power_and_leave_the_index(path):
    stored, shown = in_full(path, "S03"), in_full(path, "S03", units="ug/m3")
    factor = float(shown["observed"][0] / stored["observed"][0])
    assert factor != 1
    assert np.allclose(shown["raw_power"], factor**2 * stored["raw_power"], atol=0.01)
    assert shown.attrs["irregularity_raw"] == pytest.approx(stored.attrs["irregularity_raw"], 1e-3)


def test_daily_values_have_only_coarse_power(path):
    data = in_full(path, "S01", daily=True)
    assert (peak(data, "observed"), peak(data, "weather_temperature")) == (192, 96)
    assert np.isnan(data.attrs["fine_power"])


def test_an_ensemble_is_diagnosed_by_its_mean(tmp_path):
    data = make_data("temperature", members=4, leads=range(12), gaps=0, predictors=())
    found = engine.diagnose(data.workspace(tmp_path), "temperature", "raw", station="S01").station
    assert np.allclose(found["raw"][:12], data.raw[1, 0].mean("member"))


def test_a_direction_is_refused(tmp_path):
    with pytest.raises(engine.TrueplumeError, match="as its predictor"):
        engine.diagnose(make_data("wind_direction").workspace(tmp_path), "wind_direction", "raw")


def test_the_command_ranks_the_stations_and_writes_pythons_table(trueplume, path):
    done = trueplume("--out stations.csv")
    assert not done.code
    assert done.out.index("Seattle") < done.out.index("Tokyo")
    written, table = pd.read_csv("stations.csv"), engine.diagnose(path, "o3", "kalman").stations
    pd.testing.assert_frame_equal(
        written.set_index("station")[table.columns], table, check_dtype=False, rtol=1e-4
    )
    assert set(written["method"]) == {"kalman"}


def test_the_netcdf_holds_pythons_dataset_and_marks_the_gap(trueplume, path):
    assert "irregularity_raw" in trueplume("--station S00 --out one.nc").out
    data = xr.load_dataset("one.nc", decode_timedelta=False)
    xr.testing.assert_allclose(data, in_full(path, "S00"))
    gap = data.isel(time=rhythms.GAP)
    for name in ("observed", "observed_power", "error_power", "distance_raw"):
        assert gap[name].isnull().all()
        assert data[name].count() == data[name].size - gap[name].size
    assert not gap["observed_trusted"].any()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--station Seattle", "Give its id: S00"),
        ("--out all.nc", "Choose a --station"),
        ("--out all.txt", ".csv"),
        ("--split 2024-01-01", "both sides"),
        ("--from 2030-01-01", "2023"),
        ("--lead 99", "lead"),
    ],
)
def test_bad_input_gets_a_message_and_no_file(trueplume, tmp_path, line, message):
    done = trueplume(line)
    assert done.code
    assert message in done.err
    assert not list(tmp_path.iterdir())
