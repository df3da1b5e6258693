"""Real forecasts and observations, through the command line."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ensembles import reference
from support import command_line

METHODS = ("raw", "running-mean", "kalman", "analog", "kfan")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("real")


@pytest.fixture
def trueplume(shared, folder, capsys, monkeypatch):
    """Runs a command whose workspace is named after a data set, which is ingested on first use."""
    monkeypatch.chdir(folder)

    def run(line):
        words, call = line.split(), command_line(capsys)
        if not (folder / words[1]).exists():
            assert call("ingest", words[1], *(shared / "data" / words[1]).iterdir()).code == 0
        done = call(*words)
        assert done.code == 0, done.err
        return done.out

    return run


def scores(trueplume, line):
    return pd.read_csv(io.StringIO(trueplume(f"verify {line} --format csv")), index_col="method")


@pytest.mark.parametrize(
    ("data", "selection", "expected"),
    [
        ("ozone-france --variable o3", "--from 2016-01-01", [30.7, 20.3, 20.1, 21.5, 21.4]),
        (
            "pm25-los-angeles --variable pm25",
            "--from 2024-01-01 --cycle-hour 12",
            [15.4, 12.2, 11.6, 7.3, 7.2],
        ),
        ("smoke-northwest-2015 --variable pm25", "--from 2015-08-10", [41.3, 43, 38, 40.5, 40.1]),
    ],
)
def test_expected_rmse(trueplume, data, selection, expected):
    trueplume(f"correct {data} --method {' --method '.join(METHODS[1:])}")
    found = scores(trueplume, f"{data} {selection}")["rmse"].to_dict()
    assert found == pytest.approx(dict(zip(METHODS, expected, strict=True)), rel=0.02)


def test_kfan_gives_the_reference_rows(trueplume, shared):
    trueplume("export pm25-los-angeles --variable pm25 --method kfan --out la.csv")
    known = reference(shared, "kfan_los_angeles.csv.gz")
    rows = known.merge(pd.read_csv("la.csv"), how="left")
    # The data ends in mid-cycle. The reference drops a predictor that lacks the next lead, where
    # Trueplume compares the lead alone, as at the end of any cycle.
    gaps = (rows["kfan"] - rows["pm25 [ug/m3]"]).abs().to_numpy()[:-1]
    assert gaps.max() < 0.1
    assert np.mean(gaps < 0.002) > 0.99


def test_sao_paulo_uses_its_weather(trueplume):
    data = "ozone-sao-paulo --variable o3 --method kfan"
    assert "reads o3 temperature wind_speed wind_direction" in trueplume(f"correct {data}")
    weather, alone = (
        scores(trueplume, f"{data} --method raw --set predictors={p}")["rmse"] for p in ("", "o3")
    )
    assert weather["kfan"] < alone["kfan"] < alone["raw"]


def test_atlantas_grid_lies_under_its_stations_and_is_corrected_towards_them(trueplume, shared):
    data = "pm25-atlanta-daily --variable pm25 --from 2004-05-31 --to 2004-06-29"
    stations = pd.read_csv(shared / "data/pm25-atlanta-daily/stations.csv", index_col="station")

    def beside_the_grid(method):
        for name in ("at.csv", "at.nc"):
            trueplume(f"export {data} --method {method} --out {name}")
        rows, file = pd.read_csv("at.csv").join(stations, on="station"), xr.load_dataset("at.nc")
        lat, lon = (file[name].values.reshape(-1, 1) for name in ("latitude", "longitude"))
        distances = np.hypot(lat - rows["lat"].to_numpy(), lon - rows["lon"].to_numpy())
        dates = file["time"].values.ravel().astype("datetime64[D]").astype(str)
        days = np.searchsorted(dates, rows["valid_time"].to_numpy(str))
        cells = file["pm25"].values.reshape(len(dates), -1)[days, distances.argmin(0)]
        return np.array([rows["pm25 [ug/m3]"], cells])[:, distances.min(0) < 0.1]

    raw, corrected = beside_the_grid("raw"), beside_the_grid("kfan")
    assert raw.shape[1] > 1000
    assert np.corrcoef(raw)[0, 1] > 0.98
    assert np.corrcoef(corrected - raw)[0, 1] > 0.9


def test_bma_gives_the_crps_of_the_original_program(trueplume):
    data = "temperature-northwest --variable temperature"
    trueplume(f"correct {data} --method bma --from 2004-01-26")
    found = scores(trueplume, data)["crps"].to_dict()
    assert found == pytest.approx({"raw": 2.294, "bma": 1.764}, abs=5e-4)


def test_calibration_beats_the_raw_ensemble_in_the_netherlands(trueplume):
    data = "temperature-netherlands --variable temperature"
    trueplume(f"correct {data} --from 2021-01-01 --method mbm --method emos --method ease")
    trueplume(f"correct {data} --from 2021-01-01 --method pakem")
    leads = " ".join(f"--lead {lead}" for lead in range(6, 49, 6))
    found = scores(trueplume, f"{data} {leads}")["crps"]
    assert found.pop("raw") == pytest.approx(0.870, abs=5e-4)
    assert len(found) == 4
    assert found.max() <= 0.743


def test_hersbachs_terms_of_the_dutch_ensemble(trueplume, shared):
    line = "temperature-netherlands --variable temperature --method raw --lead 24"
    row, known = scores(trueplume, line).loc["raw"], reference(shared, "hersbach.json")
    names = {"n": "n", "crps": "CRPS", "reliability": "Reli", "resolution": "resolution_own"}
    expected = {ours: known["knmi_lead24"][theirs] for ours, theirs in names.items()}
    assert row[list(names)].to_dict() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("data", "period", "score", "most"),
    [
        ("ozone-france --variable o3", "--from 2016-07-01 --to 2016-07-31", "rmse", 0.85),
        ("temperature-northwest --variable temperature", "--from 2004-02-12", "crps", 0.8),
    ],
)
def test_blend_keeps_its_lead_over_kfan(trueplume, data, period, score, most):
    found = scores(trueplume, f"{data} --method kfan --method blend {period}")
    assert found.loc["blend", score] < most * found.loc["kfan", score]
    assert 0.72 < found.loc["blend", "coverage80"] < 0.88
