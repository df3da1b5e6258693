"""Cycles laid over one another, a few leads at a time."""

import gribs
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.workspace import Workspace

CYCLE = np.datetime64("2024-01-01T12", "s")


def part(seed, leads, members):
    values = np.random.default_rng(seed).choice([1, 2, np.nan], (len(leads), len(members), 2, 2))
    place = {name: (("y", "x"), np.eye(2)) for name in ("latitude", "longitude")}
    coords = {"lead": sorted(leads), "member": np.array(sorted(members), object), "cycle": CYCLE}
    dims = ("lead", "member", "y", "x")
    return xr.DataArray(values.astype("f4"), coords | place, dims, "pm25", {"units": "ug/m3"})


LEADS, MEMBERS = (st.sets(st.sampled_from(some), min_size=1) for some in (range(4), ("10", "2")))
PARTS = st.lists(st.builds(part, st.integers(0, 9), LEADS, MEMBERS), min_size=1, max_size=3)


@settings(max_examples=15)
@given(PARTS, PARTS)
def test_the_later_value_wins_and_a_repeat_writes_nothing(tmp_path_factory, first, second):
    workspace, written = Workspace.create(tmp_path_factory.mktemp("grids")), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trueplume.engine.workspace.grids._VALUES_AT_A_TIME", 8)
        for parts in (first, second, second):
            with workspace.writing() as batch:
                workspace.grids("pm25").add(batch, parts)
                written.append(len(batch))
    expected = first[0]
    for later in first + second:
        expected = later.combine_first(expected)
    np.testing.assert_equal(workspace.grids("pm25").read(CYCLE).values, expected.values)
    assert written[::2] == [1, 0]


def test_removed_cycles_stay_at_the_stations(tmp_path):
    cycles = [CYCLE, CYCLE + np.timedelta64(1, "D")]
    (tmp_path / "aqm").write_bytes(b"".join(gribs.aqm(cycle, "pm25", 2) for cycle in cycles))
    (tmp_path / "sites").write_text("station,lat,lon\nA,34.07,-118.23\n")
    ingest(tmp_path / "ws", [tmp_path / "aqm", tmp_path / "sites"])
    workspace = Workspace(tmp_path / "ws")
    with workspace.writing():
        workspace.grids("pm25").remove(cycles[:1] * 2)
    assert list(workspace.grids("pm25").cycles) == cycles[1:]
    assert workspace.forecasts("pm25").read().count() == 4
