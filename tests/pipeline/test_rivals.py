import numpy as np
import pandas as pd
import pytest
from support import command_line, deliver, make_data
from visiting import drawn, said

from trueplume import engine
from trueplume.engine.pipeline import story
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.pairing import paired

DATA = make_data(leads=range(48), days=12, gaps=0)
THEIRS = (DATA.raw * 0.8)[1:, 6:, :40]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    path = DATA.workspace(tmp_path_factory.mktemp("rivals"))
    return deliver(path, forecasts=[THEIRS, DATA.forecasts["temperature"]], source="noaa-rival")


def test_a_rival_is_no_predictor_and_no_default_source(workspace, tmp_path):
    assert not [name for name in Subject.of(workspace, "pm25").predictors if "rival" in name]
    deliver(tmp_path, forecasts=[DATA.raw], source="cmaq")
    assert (
        Subject.of(deliver(tmp_path, forecasts=[THEIRS], source="rival"), "pm25").source == "cmaq"
    )


@pytest.mark.parametrize("methods", [(), ["NOAA-rival", "raw"], "noaa-rival"])
def test_it_is_scored_beside_the_methods_on_the_same_cases(workspace, methods):
    table = engine.verify(workspace, "pm25", methods).set_index("method")
    observed = paired(DATA.observed, THEIRS)
    own, raw = (float(np.sqrt(((f - observed) ** 2).mean())) for f in (THEIRS, DATA.raw))
    assert (table["n"] == THEIRS.size).all()
    assert table.loc["noaa-rival", ["rmse", "skill_raw"]].tolist() == pytest.approx(
        [own, 1 - own / raw], 1e-4
    )


def test_its_days_are_scored_too(workspace):
    table = engine.verify(workspace, "pm25", ["kfan", "noaa-rival"], daily=True)
    assert table["n"].nunique() == 1 and table["crps"].notna().all()


def test_one_that_shares_no_case_is_left_out_unless_it_is_named(workspace, capsys):
    assert engine.verify(workspace, "pm25", end="2023-05-05")["method"].tolist() == ["raw"]
    words = ("verify", workspace.path, "--variable", "pm25", "--to", "2023-05-05", "--method")
    assert "noaa-rival shares no" in command_line(capsys)(*words, "noaa-rival").err
    assert "noaa-rival" in command_line(capsys)(*words, "nooa-rival").err


def test_it_exports_as_it_came(workspace, tmp_path):
    table = pd.read_csv(engine.export(workspace, "pm25", "noaa-rival", tmp_path / "out.csv"))
    np.testing.assert_allclose(table["pm25 [ug/m3]"], THEIRS.values.ravel(), 1e-6)


def test_the_page_shows_it(workspace):
    run, cycle = Subject.of(workspace, "pm25").run("kalman"), DATA.cycles[-1]
    line = story.timeline(run, cycle, "S01", None)["rivals"].sel(rival="noaa-rival")
    np.testing.assert_array_equal(line.sel(time=slice(cycle, None))[:40], THEIRS[0, -1])
    assert "rivals" not in story.timeline(run, cycle, "S00", None)
    drawn(workspace, station="S01", period="daily")
    assert "noaa-rival" in said(drawn(workspace, tab="verification"), "scores")
    early = drawn(workspace, tab="verification", end="2023-05-05")
    assert "without noaa-rival" in said(early, "heading")
