from dataclasses import replace
from datetime import datetime

import gribs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mirror import aqm, guarded, running

from trueplume.engine.feeds import grib
from trueplume.engine.feeds.download import downloading
from trueplume.engine.feeds.public import HRRR_FIELDS, Item
from trueplume.engine.feeds.settings import Settings

CYCLE = "2025-07-01T12"
ITEM = Item("f.grib2", "f.grib2", datetime(2025, 7, 1, 12), 1000, 3)
FIELDS = replace(ITEM, messages=6, fields=HRRR_FIELDS)


@pytest.fixture
def fetch(mirror, tmp_path):
    mirror.files["/f.grib2"] = aqm(CYCLE, "pm25", 3)

    def fetch(item=ITEM, known="", attempts=3, server=mirror):
        with downloading(Settings(patience_seconds=0.5, attempts=attempts), 1e9) as downloader:
            return downloader.fetch(server.url, [item], {item.name: known}, tmp_path)[0]

    return fetch


def test_the_guard_stops_a_request_for_any_other_server(fetch):
    with running() as other, pytest.raises(AssertionError, match="another host"), guarded():
        fetch(server=other)
    assert not other.log


@pytest.mark.parametrize("fault", ["cut", "stall", "trickle", "slow head", 503, 429])
def test_a_fault_fails_one_try_and_the_next_gets_the_whole_file(fetch, mirror, tmp_path, fault):
    mirror.faults["/f.grib2"] = [fault] * 2
    assert fetch(attempts=1).kind == "failed"
    assert fetch().kind == "whole"
    assert (tmp_path / "f.grib2").read_bytes() == mirror.files["/f.grib2"]


def test_a_cut_file_is_resumed_and_a_whole_one_not_fetched_again(fetch, mirror):
    mirror.faults["/f.grib2"], size = ["cut"], len(mirror.files["/f.grib2"])
    assert fetch().kind == fetch().kind == "whole"
    assert [(r.range, r.sent) for r in mirror.log] == [
        (None, size // 2),
        (f"bytes={size // 2}-", size - size // 2),
    ]


def test_a_file_that_changed_meanwhile_is_not_joined_to_its_old_half(fetch, mirror, tmp_path):
    mirror.faults["/f.grib2"] = ["cut"]
    fetch(attempts=1)
    mirror.files["/f.grib2"] = aqm(CYCLE, "o3", 3)
    assert fetch().kind == "whole"
    assert (tmp_path / "f.grib2").read_bytes() == aqm(CYCLE, "o3", 3)


def test_what_is_not_whole_is_not_taken(fetch, mirror, tmp_path):
    text = replace(ITEM, messages=0)
    mirror.faults["/f.grib2"] = ["no length", "huge", 404, 401]
    assert [fetch(text).kind for _ in range(4)] == ["failed", "refused", "absent", "failed"]
    mirror.files["/f.grib2"] = aqm(CYCLE, "pm25", 2)  # cut between messages
    refusal = fetch()
    assert (refusal.kind, refusal.why) == ("refused", "it has 2 of 3 GRIB messages")
    assert fetch(known=refusal.version).kind == "unchanged"
    assert not list(tmp_path.iterdir())


@given(st.data())
def test_no_cut_grib_counts_as_whole(tmp_path_factory, data):
    whole, path = aqm(CYCLE, "pm25", 3), tmp_path_factory.getbasetemp() / "cut.grib2"
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    assert grib.whole_messages(path) < 3


def test_only_the_wanted_fields_are_fetched(fetch, mirror, tmp_path):
    messages = gribs.hrrr(CYCLE, 3)
    mirror.files["/f.grib2"] = b"".join(messages.values())
    mirror.files["/f.grib2.idx"] = gribs.index(CYCLE, messages).encode()
    mirror.faults["/f.grib2"] = ["no ranges", None, "cut"]
    assert fetch(FIELDS).why == "the server does not send byte ranges"
    assert fetch(FIELDS).kind == "whole"
    wanted = [body for label, body in messages.items() if label.startswith(HRRR_FIELDS)]
    assert len(wanted) == 6
    assert (tmp_path / "f.grib2").read_bytes() == b"".join(wanted)

    mirror.files["/f.grib2"] = mirror.files["/f.grib2"][:-9]
    assert fetch(replace(FIELDS, name="short")).kind == "refused"


def test_a_dead_server_is_left_alone_and_the_allowance_holds(mirror, tmp_path):
    items = [replace(ITEM, name=str(n), messages=0) for n in range(40)]
    mirror.files["/f.grib2"], mirror.faults["/f.grib2"] = b"x" * 100, [500] * 40
    with downloading(Settings(attempts=1), 1e9) as downloader:
        kinds = [outcome.kind for outcome in downloader.fetch(mirror.url, items, {}, tmp_path)]
    assert set(kinds) == {"failed", "put off"}
    assert len(mirror.log) < 8
    mirror.faults.clear()
    with downloading(Settings(), 1000) as downloader:
        downloader.fetch(mirror.url, items, {}, tmp_path)
    assert 1000 <= downloader.received <= 1300
