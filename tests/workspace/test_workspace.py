import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import array, deliver, grid, hours_from, make_data, moment, network

from trueplume.engine import TrueplumeError, Workspace, info
from trueplume.engine.schema.period import Period

TIMES = hours_from("2023-12-31T22", 5)


def readings(values, stations=("a",), times=TIMES):
    return array("pm25", values, station=stations, time=times)


def contents(workspace):
    files = (path for path in workspace.path.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def test_data_comes_back_as_it_went_in_and_opens_as_cf(tmp_path):
    data = make_data(members=3)
    workspace = data.workspace(tmp_path)
    xr.testing.assert_identical(workspace.forecasts("pm25").read(), data.raw)
    with xr.open_dataset(tmp_path / "forecasts/model/pm25/2023-06.nc") as file:
        assert file["pm25"].dims[1:] == (
            "forecast_reference_time",
            "forecast_period",
            "realization",
        )
        assert file["forecast_reference_time"][0] == moment("2023-06-01T12")
        assert file["pm25"].attrs["standard_name"].startswith("mass_concentration_of_pm2p5")


@given(
    st.lists(
        st.tuples(
            st.sets(st.sampled_from("abc"), min_size=1), st.sets(st.integers(0, 4), min_size=1)
        ),
        min_size=1,
        max_size=3,
    )
)
def test_the_later_delivery_wins_and_a_blank_replaces_nothing(tmp_path_factory, deliveries):
    path, expected = tmp_path_factory.mktemp("workspace"), {}
    for number, (ids, hours) in enumerate(deliveries):
        part = readings(number, sorted(ids), TIMES[sorted(hours)])
        part.values.flat[1::3] = np.nan
        workspace = deliver(path, observations=[part])
        expected |= part.to_series().dropna().to_dict()
    assert workspace.observations("pm25").read().to_series().dropna().to_dict() == expected


def test_a_period_and_stations_can_be_picked(tmp_path):
    series = deliver(tmp_path, observations=[readings(range(5))]).observations("pm25")
    found = series.read(Period(TIMES[1], TIMES[2]), station=["a", "z"])
    np.testing.assert_array_equal(found, [[1, 2], [np.nan, np.nan]])


def test_the_digest_changes_from_a_revised_hour_on(tmp_path):
    before = deliver(tmp_path, observations=[readings(1)]).observations("pm25").digest_until(TIMES)
    workspace = deliver(tmp_path, observations=[readings(2, times=TIMES[3:4])])
    changed = before != workspace.observations("pm25").digest_until(TIMES)
    assert changed.tolist() == [False, False, False, True, True]


def test_the_same_delivery_again_writes_nothing(tmp_path):
    data, field = make_data(), grid("pm25", "2023-05-02T12", [0, 1], 3)
    before = contents(data.workspace(tmp_path, grids=[field]))
    assert contents(data.workspace(tmp_path, grids=[field])) == before


def test_a_cycles_grid_can_come_in_parts(tmp_path):
    deliver(tmp_path, grids=[grid("pm25", "2024-01-01T12", [0, 1], 3)])
    workspace = deliver(tmp_path, grids=[grid("pm25", "2024-01-01T12", [1, 2], 4)])
    found = workspace.grids("pm25").read(moment("2024-01-01T12"), y=slice(2, 4))
    assert found.sizes["y"] == 2
    assert found.values[:, 0, 0].tolist() == [3, 4, 4]


def test_a_refused_delivery_changes_nothing(tmp_path):
    field = grid("pm25", "2024-01-01T12", [0], 3)
    before = contents(workspace := deliver(tmp_path, grids=[field]))
    with pytest.raises(TrueplumeError, match="Two different grids"):
        deliver(tmp_path, observations=[readings(1)], grids=[field.isel(x=slice(5))])
    assert contents(workspace) == before


def test_a_writer_that_dies_leaves_the_files_whole_and_the_lock_free(tmp_path):
    before = contents(deliver(tmp_path, observations=[readings(1)]))
    dying = """
import os, sys
from trueplume.engine import Workspace
workspace = Workspace(sys.argv[1])
with workspace.writing() as batch:
    batch.stage(workspace.path / "observations/pm25/2024-01.nc").write_text("half")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", dying, tmp_path]).returncode == 9
    assert contents(deliver(tmp_path, observations=[readings(1)])) == before


def test_writers_take_turns_and_a_reader_does_not_wait(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        *_, workspace = pool.map(
            lambda id_: deliver(tmp_path, observations=[readings(1, [id_])]), "abcd"
        )
        with workspace.writing():
            read = pool.submit(lambda: Workspace(tmp_path).observations("pm25").read())
            assert read.result(timeout=30).count() == 20


def test_stations_keep_their_own_columns(tmp_path):
    table = network(2).assign(height=[12.5, np.nan], county=["037", None])
    stations = deliver(tmp_path, stations=table).stations(["S00", "S01", "new"])
    assert stations.loc["S00", ["height", "county", "state"]].tolist() == [12.5, "037", "WA"]
    assert stations["county"].isna().tolist() == [False, True, True]
    assert stations["name"].tolist() == ["Seattle", "Atlanta", "new"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("trueplume.toml", "format = 2", "format 2.*Upgrade"),
        ("trueplume.toml", "format = ", "Cannot read .*trueplume.toml"),
        ("observations/pm25/2024-01.nc", "half", "Cannot read .*2024-01.nc"),
        ("stations.nc", "half", "Cannot read .*stations.nc"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, text, message):
    deliver(tmp_path, observations=[readings(1)])
    (tmp_path / name).write_text(text)
    with pytest.raises(TrueplumeError, match=message):
        info(tmp_path)
