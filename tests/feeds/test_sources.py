import numpy as np
import pytest
from support import array, deliver, hours_from, make_data, network
from visiting import drawn, said

from trueplume.engine import TrueplumeError, Workspace
from trueplume.engine.pipeline.monitor import MOST_BYTES, add_monitor
from trueplume.engine.pipeline.sources import sources
from trueplume.engine.schema.period import ALWAYS

TABLE = b"time,conc\n2023-06-01 10:00,41\n2023-06-01 11:00,43\n"
HINTS = {"variable": "pm25", "units": {"pm25": "ug/m3"}}


@pytest.mark.parametrize(
    ("step", "lost", "gaps"),
    [
        (1, [], "no gaps"),
        (1, range(30, 54), "24 of 200 hours missing"),
        (6, [7], "1 of 200 hours missing"),
        (72, [7, 8], "2 of 200 hours missing"),
    ],
)
def test_gaps_follow_the_datas_own_rhythm(tmp_path, step, lost, gaps):
    times = hours_from("2023-05-01T06", 200, step)
    held = array("pm25", 1, station=["A"], time=np.delete(times, list(lost)))
    workspace = deliver(tmp_path, observations=[held])
    (source,) = sources(workspace, times[-1]).held
    assert (source.gaps(ALWAYS), source.newest, source.overdue) == (gaps, times[-1], False)
    assert list(source.times[source.states == "missing"]) == list(times[list(lost)])
    assert sources(workspace, times[-1] + np.timedelta64(step + 10, "h")).held[0].overdue


def test_the_tab_marks_a_lost_cycle(tmp_path):
    page = drawn(make_data().workspace(tmp_path), tab="data", span="all")
    assert "Missing: 1 cycle, Wed 10 May 2023, 12:00 UTC" in said(page, "sources")


def test_an_empty_workspace_shows_why_its_feed_failed(tmp_path, mirror):
    mirror.plan(tmp_path, "2025-07-01T12", "2025-07-02").run()
    assert "404 Not Found" in said(drawn(Workspace(tmp_path)), "sources")


@pytest.mark.parametrize(
    ("content", "hints", "cause"),
    [
        (TABLE, {"station": "S00", "position": (40, -100), "timezone": "UTC"}, "another position"),
        (TABLE, {"station": "Camp"}, "which zone"),
        (b"station,name,lat,lon\nS00,x,40,-100\n", {}, "no table of observations"),
        (b"0" * (MOST_BYTES + 1), {}, "up to 10 MB"),
        (b"", {}, r"^\.\./x\.csv: "),
    ],
    ids=["moved", "zone", "stations", "large", "empty"],
)
def test_a_dropped_file_that_is_refused_changes_nothing(tmp_path, content, hints, cause):
    workspace = deliver(tmp_path, stations=network(1))
    revision = workspace.revision
    with pytest.raises(TrueplumeError, match=cause):
        add_monitor(workspace, "../x.csv", content, **HINTS, **hints)
    assert workspace.revision == revision
