"""The networks' skill on real data, with their defaults."""

import pytest

from trueplume.engine import correct, ingest, verify


@pytest.fixture
def scores(shared, tmp_path):
    def of(data, variable, names, start=None):
        ingest(tmp_path, list((shared / "data" / data).iterdir()))
        correct(tmp_path, variable, names, start=start)
        return verify(tmp_path, variable, names).set_index("method")

    return of


def test_france_in_2016(scores):
    found = scores("ozone-france", "o3", ["kfan", "cnn"], "2016-01-01")
    assert found["ioa"]["cnn"] > 0.85
    assert found["rmse"]["cnn"] <= 0.9 * found["rmse"]["kfan"]


def test_france_without_a_model(scores):
    rmse = scores("ozone-france", "o3", ["persistence", "cnn-observed"], "2016-11-01")["rmse"]
    assert rmse["cnn-observed"] < rmse["persistence"]


def test_a_young_workspace_with_weather(scores):
    rmse = scores("ozone-sao-paulo", "o3", ["raw", "kalman", "cnn"])["rmse"]
    assert rmse["cnn"] < rmse["kalman"] < rmse["raw"]
