from datetime import date

import numpy as np
import pytest
import wildfire
from support import command_line, make_data, moment

from trueplume import engine
from trueplume.engine.pipeline import cases, results, retention, review_training
from trueplume.engine.pipeline.review import Happened
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period

DATES = {"variable": "pm25", "start": "2023-08-11", "end": "2023-08-15"}


@pytest.fixture
def workspace(tmp_path):
    return wildfire.workspace(tmp_path)


def test_an_episode_is_saved_by_its_name_and_then_edited(workspace):
    (found,) = cases.episodes(workspace, "pm25")
    assert (found.case.start, found.case.end) == (date(2023, 8, 11), date(2023, 8, 15))
    assert (sorted(found.case.stations), found.station_days) == (["A", "B", "C"], 13)

    notes = '<b>"x"</b>\'); DROP TABLE cases;--\nµ'
    engine.save_case(workspace, found.case.name, variable="PM2.5", notes=notes)
    engine.save_case(workspace, found.case.name, rename=" Big  fire", stations="dogwood, A")
    (saved,) = engine.cases(workspace)
    assert (saved.name, saved.notes, saved.stations) == ("Big fire", notes, ("D", "A"))
    assert saved.start == found.case.start
    cases.delete_case(workspace, "Big fire")
    assert engine.cases(workspace) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": "11/08/2023"}, "Write it as 2015-08-20"),
        ({"end": "2023-08-01"}, "runs forward"),
        ({"end": "2024-08-01"}, "up to 120 days"),
        ({"start": "2021-01-01", "end": "2021-01-02"}, "no observations"),
        ({"stations": ["A", "Z"]}, "is called Z"),
        ({"area": "Mars"}, "no area 'Mars'"),
        ({"variable": "wind_direction"}, "has no episodes"),
        ({"threshold": float("nan")}, "is a number"),
        ({"rename": "Other"}, "already"),
        ({"rename": " "}, "needs a name"),
        ({"notes": "x" * 10_001}, "10,000"),
    ],
)
def test_a_bad_change_says_why_and_loses_nothing(workspace, change, message):
    before = [engine.save_case(workspace, name, **DATES) for name in ("Fire", "Other")]
    with pytest.raises(TrueplumeError, match=message):
        engine.save_case(workspace, "Fire", **change)
    assert engine.cases(workspace) == before


def test_of_two_people_editing_the_second_is_told(workspace):
    seen = engine.save_case(workspace, "Fire", **DATES)
    cases.store(workspace, seen, seen, notes="first")
    with pytest.raises(TrueplumeError, match="meanwhile"):
        cases.store(workspace, seen, seen, notes="second")
    assert engine.cases(workspace)[0].notes == "first"


def test_the_review_finds_the_models_delay_and_its_shortfall(workspace):
    engine.save_case(workspace, "Fire", **DATES)
    found = engine.review(workspace, "Fire", "running-mean")
    course = found.happened.course
    assert course["station"].values.tolist() == ["A", "C", "B", "D"]
    # A 24-hour mean reaches 35.5 with seven of its hours at 125, and with fourteen at 62.5.
    assert course["onset"].values[0] == moment("2023-08-11T03")
    raw, persistence = (found.usual_timing.loc[name] for name in ("raw", "persistence"))
    assert raw[["onset", "clearing", "height", "called"]].tolist() == [24 + 7, 24 - 7, -62.5, 3]
    assert persistence[["onset", "clearing", "height"]].tolist() == [24, 24, 0]
    scores = found.phases.set_index(["phase", "method"])
    assert scores.loc[("before", "raw"), "bias"] == pytest.approx(-2.5, abs=0.01)
    assert scores.loc[("before", "persistence"), "mae"] == 0
    # Seattle is smoky from the 11th to the 15th, and both have that from the 12th to the 16th.
    for name in ("raw", "persistence"):
        assert found.tally.loc[name].tolist()[:3] == [4, 1, 1]
    older = engine.review(workspace, "Fire", "raw", days_ahead=1)
    assert older.usual_timing.loc["persistence", "onset"] == 48


def test_a_case_needs_no_model_and_no_hours(tmp_path):
    alone = wildfire.workspace(tmp_path / "alone", model=False)
    found = engine.review(alone, cases.episodes(alone, "pm25")[0].case)
    assert found.usual_timing["onset"].to_dict() == {"persistence": 24}

    data = make_data(step="day", leads=(24,), cycle_hours=(0,), gaps=0)
    data.observed[0, 20:23] = [80, 120, 90]
    daily = data.workspace(tmp_path / "daily")
    found = engine.review(daily, cases.episodes(daily, "pm25", threshold=70)[0].case, "kalman")
    assert found.happened.course["peak"].values[0] == moment("2023-05-22")
    assert found.tally.loc["raw", "miss"] == 3


def test_keeping_a_case_out_equals_excluding_it_and_can_be_undone(workspace):
    def after(**settings):
        run = Subject.of(workspace, "pm25").latest_run("running-mean", settings)
        return results.values(run, Period.of("2023-08-18", "2023-08-18")).values

    spoilt, excluded = after(), after(exclude="2023-08-11..2023-08-15")
    assert np.abs(spoilt - excluded).max() > 5
    case = engine.save_case(workspace, "Fire", **DATES, kept_out=True)
    engine.correct(workspace, "pm25", ["running-mean"])
    np.testing.assert_array_equal(after(), excluded)

    subject = Subject.of(workspace, "pm25")  # its own review still shows it as it was run
    rerun = review_training.Rerun.of(Happened.of(subject, case), subject.run("running-mean"))
    then = rerun.forecasts.sel(time=moment("2023-08-18T08")).values
    np.testing.assert_array_equal(then[1:], [spoilt[:, 0, 0], excluded[:, 0, 0]])

    engine.save_case(workspace, "Fire", kept_out=False)
    np.testing.assert_array_equal(after(), spoilt)


def test_analogs_from_the_case_are_told_from_the_others(workspace):
    subject = Subject.of(workspace, "pm25")
    seen = Happened.of(subject, engine.save_case(workspace, "Fire", **DATES))
    found = review_training.analogs(seen, subject.run("running-mean"), "A")
    smoky = found[found["observed"] > 100]
    assert len(smoky) and smoky["in_case"].all()
    assert set(smoky["date"].dt.day) <= {11, 12, 13, 14}
    assert not found[found["date"] < "2023-08-11"]["in_case"].any()


def test_pruning_spares_the_grids_of_a_saved_case(workspace):
    engine.save_case(workspace, "Fire", **DATES)
    removed = retention.prune(workspace, retention.grids_held(workspace), 1)
    assert removed == {"model/pm25/2023-07-30T08:00:00"}


def test_the_commands_find_save_review_and_delete(workspace, capsys):
    run, path = command_line(capsys), workspace.path
    name = run("case", "find", path, "--variable", "pm25").out.partition(":")[0]
    assert run("case", "save", path, name, "--variable", "pm25", "--notes", "Late").code == 0
    assert "kept out of training" in run("case", "save", path, name, "--keep-out").out
    assert "2023-08-11 to 2023-08-15, 3 stations" in run("case", "list", path).out
    assert "-62.5" in run("case", "review", path, name, "--method", "raw").out
    assert "None: no station" in run("case", "review", path, name, "--as-of", "2023-08-10").out
    assert run("case", "delete", path, name).code == 0
    assert "There is no case" in run("case", "review", path, name).err
