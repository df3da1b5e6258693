"""Explanations, warnings and the chances of categories, through Python and the command line."""

import numpy as np
import pandas as pd
import pytest
from support import array, command_line, deliver, grid, hours_from, moment, network

from trueplume import engine
from trueplume.engine.pipeline import fields, wary
from trueplume.engine.pipeline.runs import Subject

DAYS, IDS = 21, ["S00", "S04", "S08", "S12", "S16"]
CYCLE = moment("2023-05-21T08")  # midnight in Seattle
PLAIN, PLUME, CLEARED, SILENT, NEW = IDS


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The model reads twice too high. Each station but the first has something to be wary of."""
    rng = np.random.default_rng(0)
    truth = rng.uniform(2, 4, (5, 24 * DAYS))
    raw = 2 * truth.reshape(5, DAYS, 24).copy()
    raw[:, -1] = 6
    raw[0, :, 0] = 8
    raw[1, -1] = 300
    truth[2, -24 * 9 : -24 * 2] *= 30
    truth[3, -24 * 3 :] = truth[4] = np.nan
    cycles = hours_from("2023-05-01T08", DAYS, 24)
    path = deliver(
        tmp_path_factory.mktemp("wary"),
        stations=network(20).loc[IDS],
        observations=[array("pm25", truth, station=IDS, time=hours_from(cycles[0], 24 * DAYS))],
        forecasts=[array("pm25", raw, station=IDS, cycle=cycles, lead=range(24))],
        grids=[grid("pm25", CYCLE, range(24), 6)],
    )
    engine.correct(path, "pm25", start="2023-05-21")
    return path


def kinds(workspace, method, cycle=CYCLE):
    found = wary.warnings(Subject.of(workspace, "pm25").run(method), cycle, IDS)
    return {id_: [each.kind for each in own] for id_, own in found.items()}


def test_each_warning_is_given_where_it_applies_and_nowhere_else(workspace):
    assert kinds(workspace, "blend") == {
        PLUME: ["outside"],
        CLEARED: ["smoky"],
        SILENT: ["unobserved"],
        NEW: ["unobserved"],
    }
    assert kinds(workspace, "persistence")[PLUME] == ["lowered", "outside"]
    assert kinds(workspace, "raw") == {}


def test_a_warning_knows_nothing_of_later_observations(workspace):
    last_smoky_midnight = moment("2023-05-20T08")
    assert "smoky" not in kinds(workspace, "kalman", last_smoky_midnight).get(CLEARED, [])


def test_an_explanation_adds_up_and_has_scores_and_chances(workspace):
    found = engine.explain(workspace, "pm25", PLAIN)
    np.testing.assert_allclose(
        found.moves.drop(columns="blend").sum(axis=1), found.moves["blend"], atol=1e-3
    )
    assert 2.5 < found.moves["blend"].mean() < found.moves["raw"].mean() - 1.5
    assert found.scores.loc["blend", "rmse"] < found.scores.loc["raw", "rmse"]
    assert found.chances.to_dict("records")[0]["Good"] > 0.9


def test_the_command_prints_it_and_refuses_an_unknown_station(workspace, capsys):
    trueplume = command_line(capsys)
    done = trueplume("explain", workspace.path, "--variable", "pm25", "--station", PLUME)
    assert done.code == 0
    assert "Warning: Outside the training range: raw reaches 300.0" in done.out
    assert "New plume, kept" in done.out
    wrong = trueplume("explain", workspace.path, "--variable", "pm25", "--station", "S99")
    assert (wrong.code, "no forecast of pm25 at 'S99'" in wrong.err) == (1, True)


def test_the_chances_of_categories_count_the_members_days(workspace, tmp_path):
    days = pd.read_csv(
        engine.export(workspace, "pm25", "blend", tmp_path / "d.csv", categories=True)
    )
    members = pd.read_csv(
        engine.export(workspace, "pm25", "blend", tmp_path / "m.csv", members=True)
    )
    means = members[members["station"] == PLUME].groupby("member")["pm25 [ug/m3]"].mean()
    expected = np.histogram(means, [0, 9.1, 35.5, 55.5, 125.5, 225.5, np.inf])[0] / 50
    chances = days.set_index("station").filter(like="p_")
    assert chances.columns[[0, -1]].tolist() == ["p_good", "p_hazardous"]
    np.testing.assert_allclose(chances.loc[PLUME], expected, atol=1e-6)
    with pytest.raises(engine.TrueplumeError, match="usual daily value"):
        engine.export(
            workspace, "pm25", "blend", tmp_path / "x.csv", categories=True, statistic="max"
        )


def test_the_papers_spreading_is_a_choice(workspace):
    def changed_in_denver():
        field = fields.field(Subject.of(workspace, "pm25").run("blend"), CYCLE)
        return bool((field.isel(y=7, x=10) != 6).any())

    config = workspace.path / "trueplume.toml"
    usual = config.read_text()
    assert not changed_in_denver()
    config.write_text(usual + '[maps]\nspreading = "paper"\n')
    assert changed_in_denver()
    config.write_text(usual + '[maps]\nspreading = "kriging"\n')
    with pytest.raises(engine.TrueplumeError, match="Choose from: local, paper"):
        changed_in_denver()
    config.write_text(usual)
