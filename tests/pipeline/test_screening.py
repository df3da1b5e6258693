from dataclasses import replace

import numpy as np
import pytest
from support import deliver, make_data, moment

from trueplume import engine
from trueplume.dashboard.plots.look import LOOKS
from trueplume.dashboard.plots.timeline import timeline
from trueplume.dashboard.plots.words import Clock
from trueplume.engine.pipeline import scenes, story, tasks
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import ALWAYS, Period

SPIKE_AT, STUCK_FROM = 24 * 20 + 12, 24 * 31 - 6  # the second runs into June


@pytest.fixture
def faulty():
    data = make_data(stations=12, gaps=0)
    data.observed[0, SPIKE_AT] = 5000
    data.observed[4, STUCK_FROM : STUCK_FROM + 48] = 33
    return data


def trained_on(workspace, period=ALWAYS, ids=None):
    return tasks.task(Subject.of(workspace, "pm25").run("kalman"), period, ids).observed


def test_faults_are_kept_but_left_out_of_training(faulty, tmp_path):
    workspace = faulty.workspace(tmp_path)
    np.testing.assert_array_equal(workspace.observations("pm25").read(), faulty.observed)
    missing = np.argwhere(trained_on(workspace).isnull().values).tolist()
    assert missing == [[0, SPIKE_AT], *([4, STUCK_FROM + hour] for hour in range(11, 48))]
    alone = trained_on(workspace, ids=["S04"])
    np.testing.assert_array_equal(alone[0], trained_on(workspace)[4])
    assert engine.correct(workspace, "pm25", "running-mean")["running-mean"]["value"].max() < 100


def test_they_are_drawn_as_flagged(faulty, tmp_path):
    run, cycle = Subject.of(faulty.workspace(tmp_path), "pm25").run("kalman"), faulty.cycles[20]
    line = story.timeline(run, cycle, "S00", None)
    plot = timeline(line, run.variable, cycle, Clock(), {}, LOOKS["light"])
    assert plot.Scatter.Flagged.dframe().dropna()["time"].tolist() == [cycle]
    assert plot.opts.get().kwargs["ylim"][1] < 100
    scene = scenes.at_stations(run, cycle, None).sel(lead=0)
    assert scene["observed"][scene["flag"].values > 0].values.tolist() == [5000]


def test_switching_it_off_makes_results_stale(faulty, tmp_path):
    workspace = faulty.workspace(tmp_path)
    engine.correct(workspace, "pm25", "running-mean")
    config = tmp_path / "trueplume.toml"
    config.write_text("format = 1\n[quality]\nenabled = false\n")
    assert engine.correct(workspace, "pm25", "running-mean")["running-mean"]["value"].max() > 500
    config.write_text("format = 1\n[quality]\nenabled = 'no'\n")
    with pytest.raises(TrueplumeError, match="enabled = false"):
        engine.correct(workspace, "pm25", "running-mean")


def test_a_neighbours_late_report_clears_a_spike(faulty, tmp_path):
    workspace = faulty.workspace(tmp_path)
    assert trained_on(workspace)[0, SPIKE_AT].isnull()
    deliver(
        tmp_path, observations=[faulty.observed[8:9, SPIKE_AT : SPIKE_AT + 1].copy(data=[[900]])]
    )
    assert trained_on(workspace)[0, SPIKE_AT] == 5000


def test_moving_a_neighbour_without_forecasts_makes_results_stale(faulty, tmp_path):
    data = replace(faulty, forecasts=faulty.forecasts.isel(station=[0]))
    workspace = data.workspace(tmp_path)
    before = engine.correct(workspace, "pm25", "running-mean")["running-mean"]["value"].max()
    deliver(tmp_path, stations=data.stations.loc[["S04"]].assign(lat=40.0, lon=-122.0))
    after = engine.correct(workspace, "pm25", "running-mean")["running-mean"]["value"].max()
    assert before < 100 < 500 < after


def test_later_observations_change_no_cycle(faulty, tmp_path):
    cycle = moment("2023-06-01T12")  # in the midst of the stuck spell
    values = [
        engine.correct(data.workspace(tmp_path / name), "pm25", "kalman", end=cycle)["kalman"]
        for name, data in {"a": faulty, "b": faulty.altered(faulty.ends > cycle)}.items()
    ]
    np.testing.assert_array_equal(values[0]["value"], values[1]["value"])


def real(shared, name, path):
    engine.ingest(path, list((shared / "data" / name).iterdir()))
    subject = Subject.of(engine.Workspace(path), "pm25")
    return subject.hourly_observations.read(), subject.screened_observations.read(Period())


def test_real_smoke_stays_in_training(shared, tmp_path):
    delivered, screened = real(shared, "smoke-northwest-2015", tmp_path)
    assert screened.max() == 1675
    np.testing.assert_array_equal(screened, delivered)


def test_real_stuck_sensors_are_found(shared, tmp_path):
    delivered, screened = real(shared, "airnow-april-2024", tmp_path)
    dropped = delivered.count("time") - screened.count("time")
    stuck = {"160650002", "160871004", "350010026", "80011G009"}
    assert set(dropped["station"][dropped > 0].values) == stuck
