import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gribs
import numpy as np
import pytest
from mirror import SITES, airnow_path, aqm, aqm_path, observed
from support import deliver, grid, moment

from trueplume import engine
from trueplume.engine.feeds.ledger import Ledger
from trueplume.engine.pipeline import layers
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.pipeline.sources import sources
from trueplume.engine.schema.period import ALWAYS

FIRST, SECOND, THIRD = (f"2025-07-0{day}T12" for day in (1, 2, 3))
START, NOW, SITE = "2025-07-01T12", "2025-07-02T22:30", "060371103"


@pytest.fixture(autouse=True)
def published(mirror):
    mirror.publish_cycles(FIRST, SECOND)
    mirror.publish_hours(START, "2025-07-02T21")


def cycles(path, source="model"):
    return [str(cycle)[:13] for cycle in engine.Workspace(path).forecasts("pm25", source).steps]


def value(path, hour):
    return engine.Workspace(path).observations("pm25").read().sel(station=SITE, time=hour).item()


def feed(path, name, now=NOW):
    return next(s for s in sources(engine.Workspace(path), now).feeds if s.name == name)


def leftovers(path):
    return list((path / "downloads").glob("*/*"))


def test_a_backfill_holds_what_was_published_and_a_second_look_changes_nothing(mirror, tmp_path):
    done, workspace = mirror.plan(tmp_path, START, NOW).run(), engine.Workspace(tmp_path)
    assert not done.errors
    assert list(workspace.stations().index) == sorted(SITES)[:3]
    assert value(tmp_path, "2025-07-02T07") == pytest.approx(observed("2025-07-02T07"))
    lat, lon = gribs.WINDOW.positions
    cell = np.hypot(lat - SITES[SITE][1], lon - SITES[SITE][2]).argmin()
    raw = workspace.forecasts("pm25").read().sel(station=SITE, cycle=SECOND, lead=5)
    assert raw == pytest.approx(gribs.aqm_values("pm25", 5).flat[cell], abs=0.15)
    subject = Subject.of(workspace, "pm25")
    assert list(subject.records()) == [subject.usual_method]
    assert "stale" not in str(engine.info(workspace))
    rmse = engine.verify(workspace, "pm25", "raw")["rmse"].item()
    assert f"raw {rmse:.2f}" in str(done)
    assert not leftovers(tmp_path)

    revision, mirror.log = workspace.revision, []
    assert str(engine.update(workspace, now=NOW)) == "airnow: nothing new\naqm: nothing new"
    assert {request.status for request in mirror.log} == {304}
    assert workspace.revision == revision


def test_revisions_win_even_after_a_pause_and_settled_files_are_left_alone(mirror, tmp_path):
    mirror.plan(tmp_path, START, NOW, end=SECOND).run()
    mirror.publish_hours("2025-07-02T03", "2025-07-02T04", extra=7)
    done = engine.update(tmp_path, now="2025-07-20")
    assert done.hauls[0].counts["revised"] == 2
    assert "corrected 1 cycle" in str(done)
    assert value(tmp_path, "2025-07-02T03") == pytest.approx(observed("2025-07-02T03") + 7)
    mirror.log = []
    engine.update(tmp_path, now="2025-07-20T01")
    assert not mirror.log


def test_a_missing_cycle_is_a_gap_until_it_comes(mirror, tmp_path):
    late = mirror.files.pop(aqm_path(FIRST))
    assert not mirror.plan(tmp_path, START, NOW).run().errors
    assert cycles(tmp_path) == [SECOND]
    assert feed(tmp_path, "aqm").gaps(ALWAYS) == "1 of 2 cycles missing"
    assert list(feed(tmp_path, "aqm", "2025-07-03T14").states) == ["missing", "present", "awaited"]
    assert feed(tmp_path, "aqm", "2025-07-03T22").overdue
    assert "missing: 2025-07-01 12:00 UTC" in str(engine.info(tmp_path))
    mirror.files[aqm_path(FIRST)] = late
    engine.update(tmp_path, now="2025-07-09")
    assert cycles(tmp_path) == [FIRST, SECOND]


def test_bad_files_block_no_others_and_are_fetched_again_only_once_they_change(mirror, tmp_path):
    junk = airnow_path("2025-07-02T03")
    mirror.files |= {
        junk: b"<html>Down for repairs</html>",
        aqm_path(SECOND): aqm(SECOND, "pm25", 3),
    }
    done = mirror.plan(tmp_path, START, NOW).run()
    assert ["HourlyAQObs_2025070203" in done.errors[0], "3 of 72" in done.errors[1]] == [True] * 2
    assert cycles(tmp_path) == [FIRST]
    assert len(engine.Workspace(tmp_path).observations("pm25").steps) == 33
    assert not engine.update(tmp_path, now=NOW).errors
    assert [request.status for request in mirror.asked(junk)] == [200, 304]
    assert "3 of 72" in feed(tmp_path, "aqm").check.last_error
    mirror.publish_cycles(SECOND)
    engine.update(tmp_path, now=NOW)
    assert cycles(tmp_path) == [FIRST, SECOND]
    assert not feed(tmp_path, "aqm").refused


def test_a_wrong_address_is_an_error_and_mending_it_fetches_everything(mirror, tmp_path):
    wrong = mirror.addresses | {"aqm": f"{mirror.url}/elsewhere"}
    done = mirror.plan(tmp_path, START, "2025-08-01", end=SECOND, addresses=wrong).run()
    assert "Check the address" in done.errors[0]
    config = tmp_path / "trueplume.toml"
    config.write_text(config.read_text().replace("/elsewhere", "/aqm"))
    assert not engine.update(tmp_path, now="2025-08-01").errors
    assert cycles(tmp_path) == [FIRST, SECOND]


def test_old_grids_go_but_not_station_history_nor_a_users_own_grid(mirror, tmp_path):
    deliver(tmp_path, grids=[grid("pm25", "2025-06-01T12", [0, 1], 5)])
    mirror.publish_cycles(THIRD)
    mirror.plan(tmp_path, START, "2025-07-03T20", keep_days=1).run()
    held = engine.Workspace(tmp_path).grids("pm25").cycles
    assert list(held) == [moment(cycle) for cycle in ("2025-06-01T12", SECOND, THIRD)]
    assert cycles(tmp_path) == ["2025-06-01T12", FIRST, SECOND, THIRD]
    engine.update(tmp_path, now="2025-07-03T21")
    assert len(mirror.asked(aqm_path(FIRST))) == 1


def test_old_cycles_wait_for_the_stations(mirror, tmp_path):
    hours = {path: mirror.files.pop(path) for path in list(mirror.files) if "AQObs" in path}
    mirror.plan(tmp_path, START, NOW, keep_days=1).run()
    assert not mirror.asked(aqm_path(FIRST))
    mirror.files |= hours
    engine.update(tmp_path, now=NOW)
    assert cycles(tmp_path) == [FIRST, SECOND]


def test_the_optional_feeds(mirror, tmp_path, shared):
    parts = tmp_path / "parts"
    parts.mkdir()
    for part in (shared / "data/formats/hms").glob("hms_smoke20220610.*"):
        shutil.copy(part, parts)
    smoke = Path(shutil.make_archive(tmp_path / "smoke", "zip", parts)).read_bytes()
    mirror.files["/hms/Smoke_Polygons/Shapefile/2025/07/hms_smoke20250701.zip"] = smoke
    mirror.files["/hms/Fire_Points/Text/2025/07/hms_fire20250701.txt"] = (
        b"       Lon,        Lat, YearDay, Time,       Satellite,   Method, Ecosystem,     FRP\n"
        b"-118.100000,  34.200000, 2025182, 2010,       GOES-WEST,     NGFS,        22,  12.500\n"
    )
    mirror.publish_cycles(SECOND, product="pm25_bc")
    mirror.publish_hrrr(SECOND, [0, 1])
    path = tmp_path / "desk"
    assert not mirror.plan(path, START, NOW, feeds="hrrr,hms,rival").run().errors
    assert feed(path, "hrrr").gaps(ALWAYS) == "1 of 2 cycles missing, 1 incomplete"
    mirror.publish_hrrr(SECOND, [2])
    engine.update(path, now=NOW)
    workspace = engine.Workspace(path)
    assert cycles(path, "noaa-rival") == [SECOND]
    assert list(workspace.forecasts("wind_speed", "hrrr").axes["lead"]) == [0, 1, 2]
    assert "gust" not in workspace.forecast_variables("hrrr")
    assert layers.fires(workspace)["power"].tolist() == [12.5]
    assert len(layers.days_held(workspace)["plumes"])


@pytest.mark.parametrize("step", ["save", "save_checks"])
def test_an_interruption_after_an_ingest_loses_nothing(mirror, tmp_path, step):
    plan = mirror.plan(tmp_path, START, NOW)
    with (
        mock.patch.object(Ledger, step, side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        plan.run()
    assert not engine.update(tmp_path, now=NOW).errors
    assert feed(tmp_path, "airnow").gaps(ALWAYS) == "no gaps"
    assert cycles(tmp_path) == [FIRST, SECOND]
    assert not leftovers(tmp_path)


def test_a_second_update_leaves_and_a_killed_one_is_resumed(mirror, tmp_path):
    whole = mirror.files.pop(aqm_path(FIRST))
    mirror.plan(tmp_path, START, NOW, end=SECOND).run()
    config = tmp_path / "trueplume.toml"
    config.write_text(config.read_text().replace("= 1.5", "= 60"))
    mirror.files[aqm_path(FIRST)], mirror.faults[aqm_path(FIRST)] = whole, ["stall"]
    command = [Path(sys.executable).with_name("trueplume"), "update", tmp_path]
    with subprocess.Popen(command) as first:
        assert mirror.stalling.wait(120)
        while not any(p.suffix == ".grib2" and p.stat().st_size for p in leftovers(tmp_path)):
            assert first.poll() is None
        assert "Another update is running" in str(engine.update(tmp_path))
        first.kill()
    assert first.returncode == -signal.SIGKILL
    assert cycles(tmp_path) == [SECOND]
    assert not engine.update(tmp_path).errors
    assert cycles(tmp_path) == [FIRST, SECOND]
    assert mirror.asked(aqm_path(FIRST))[-1].status == 206
