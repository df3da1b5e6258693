import os
from unittest import mock

import pytest

from trueplume import engine
from trueplume.engine.pipeline import intake
from trueplume.engine.pipeline.sources import sources


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "trueplume.toml").write_text("format = 1\n[feeds.own]\nfolder = 'inbox'\n")
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def write(path, station, value, unit=" [ug/m3]"):
    path.write_text(f"station,time,pm25{unit}\n{station},2025-07-01T12:00Z,{value}\n")


def held(path):
    series = engine.Workspace(path).observations("pm25")
    return series.read().isel(time=0).to_series().to_dict() if series else {}


def later(path):
    return engine.update(path, now="2200-01-01")


def test_a_file_is_taken_once_it_is_at_rest_and_again_when_it_changes(tmp_path, inbox):
    write(inbox / "a.csv", "A", 1)
    write(inbox / "b.csv.part", "B", 2)
    os.utime(inbox / "a.csv", (0, 0))  # as a copy that keeps the time does
    assert str(engine.update(tmp_path)) == "own: 1 still being written"
    assert not held(tmp_path)
    assert str(later(tmp_path)) == "own: 1 new"
    revision = engine.Workspace(tmp_path).revision
    assert str(later(tmp_path)) == "own: nothing new"
    assert engine.Workspace(tmp_path).revision == revision
    write(inbox / "a.csv", "A", 12)
    assert str(later(tmp_path)) == "own: 1 revised"
    assert held(tmp_path) == {"A": 12}


def test_a_bad_file_blocks_nothing_and_waits_for_a_change(tmp_path, inbox):
    for name in "ABDE":
        write(inbox / f"{name}.csv", name, 1)
    write(inbox / "C.csv", "C", 3, unit="")
    (error,) = later(tmp_path).errors
    assert "C.csv" in error
    assert set(held(tmp_path)) == set("ABDE")
    assert not later(tmp_path).errors
    assert "unit" in sources(engine.Workspace(tmp_path)).feeds[0].refused[0]
    assert engine.update(tmp_path, now="2200-01-01", retry=True).errors
    with (tmp_path / "trueplume.toml").open("a") as config:
        config.write("units = { pm25 = 'ug/m3' }\n")
    later(tmp_path)
    assert held(tmp_path)["C"] == 3


def test_a_folder_that_is_gone_is_an_error(tmp_path, inbox):
    inbox.rmdir()
    assert "is not there" in later(tmp_path).errors[0]


def test_an_ingest_that_crashes_is_tried_again_but_not_forever(tmp_path, inbox):
    write(inbox / "a.csv", "A", 1)
    with mock.patch.object(intake, "ingest", side_effect=MemoryError) as crashing:
        failed = [bool(later(tmp_path).errors) for _ in range(12)]
    assert (crashing.call_count, failed) == (10, [True] * 10 + [False] * 2)
