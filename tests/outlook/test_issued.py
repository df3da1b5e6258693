from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shifts
from support import array, command_line, deliver

from trueplume import engine
from trueplume.engine.pipeline import issued, outlook
from trueplume.engine.workspace import issued as stored

DAY = "2023-07-05"
USG = "Unhealthy for Sensitive Groups"


@pytest.fixture
def desk(tmp_path):
    return shifts.desk(tmp_path)


def issue(desk, area="Sound", category="USG", date=DAY, **options):
    return engine.issue(desk, area, date, category, **{"method": "raw", "author": "am", **options})


def test_the_next_day_each_is_scored_beside_the_guidance(desk):
    issue(desk, action_day=True)
    issue(desk, "piedmont", "usg")
    assert engine.issued(desk)["observed"].tolist() == ["", ""]

    shifts.next_days(desk.path, pm25=[38, 5, 45])
    table = engine.issued(desk)
    sound, piedmont = table.itertuples()
    # 45.0 µg/m³ is 101 + 49 × 9.5 / 19.9.
    assert (sound.observed_aqi, sound.observed_station, sound.error) == (124, "S04", 0)
    assert (sound.corrected_aqi, sound.raw_aqi, sound.persistence_aqi) == (99, 99, 71)
    assert (piedmont.observed, piedmont.error, piedmont.days_ahead) == ("Moderate", 1, 1)
    assert [list(row.values()) for row in table.attrs["scores"]] == [
        ["issued", 2, 1, 1, 0, 1],
        ["corrected", 2, 0, 0, 1, 1],
        ["raw", 2, 0, 0, 1, 1],
        ["persistence", 2, 1, 0, 1, 0],
    ]


def test_new_guidance_and_new_areas_change_nothing_that_was_issued(desk):
    issue(desk, note="Smoke aloft")
    axes = {"station": shifts.IDS, "cycle": shifts.CYCLES[-1:], "lead": shifts.LEADS}
    deliver(desk.path, forecasts=[array("pm25", 3, **axes, member=list("abcd"))])
    row = engine.outlook(desk, method="raw").set_index(["area", "date"]).loc["Sound", DAY]
    assert (row.category, row.issued, row.note) == ("Good", USG, "Smoke aloft")

    engine.areas(desk, stations={"Sound": ["S01"]})
    shifts.next_days(desk.path, pm25=[38, 5, 45])
    assert engine.issued(desk)[["corrected_aqi", "observed_aqi"]].values.tolist() == [[99, 124]]


def test_history_is_kept_and_hindsight_is_not_summed_up(desk):
    issue(desk, category="Good")
    assert "replaces Good by am" in str(issue(desk, category="Moderate", author="pm"))
    shifts.next_days(desk.path, pm25=[38, 5, 45])
    assert "observed already" in str(issue(desk))
    table = engine.issued(desk, history=True)
    assert table["status"].tolist() == ["replaced", "issued", "late"]
    assert [table.attrs["scores"][0][name] for name in ("n", "misses")] == [1, 1]


def test_of_many_at_once_one_stands_and_none_is_lost(desk):
    run, cycle = outlook.chosen(desk, method="raw")
    table = outlook.of_runs([run], cycle)

    def save(name):
        return issued.submit(
            [run], table, [issued.Draft("Sound", DAY, "Good", False, name, 0)], name
        )[0]

    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(save, "abcd"))
    (first,) = (each.entry for each in receipts if not each.entry.clashed)
    assert sum(f"{first.author} issued Good" in str(each) for each in receipts) == 3
    assert sorted(entry.note for entry in stored.read(desk.path)) == list("abcd")
    assert engine.issued(desk)["note"].tolist() == [first.note]


def test_an_as_of_clock_hides_later_entries_and_issues_none(desk):
    issue(desk)
    then = desk.until("2023-07-04T13")
    assert not len(engine.issued(then))
    assert set(engine.outlook(then, method="raw")["issued"]) == {""}
    with pytest.raises(engine.TrueplumeError, match="as of a past time"):
        issue(then)


def test_a_day_without_entries_is_reviewed_by_the_guidance_of_the_day_before(desk):
    shifts.next_days(desk.path, pm25=[38, 5, 45])
    runs = outlook.with_companions(*outlook.chosen(desk, method="raw"))
    table = issued.review(runs, np.datetime64(DAY))
    assert table[["area", "issued", "raw_aqi", "observed_aqi"]].values.tolist() == [
        ["Sound", "", 99, 124],
        ["Piedmont", "", 119, 67],
    ]


def test_bad_entries_are_refused_whole(desk):
    cases = {
        "no category 'Awful'": {"category": "Awful"},
        "Choose from: Piedmont, Sound": {"area": "Mars"},
        "and not 2023-08-01": {"date": "2023-08-01"},
        "Cannot read the time": {"date": "soon"},
        "Give your name": {"author": " "},
        "up to 2,000": {"note": "x" * 2001},
    }
    for message, options in cases.items():
        with pytest.raises(engine.TrueplumeError, match=message):
            issue(desk, **options)
    assert not stored.read(desk.path)


def test_the_commands(desk, capsys):
    run = command_line(capsys)
    assert "Nothing has been issued" in run("issued", desk.path).out
    call = (
        "--area",
        "Sound",
        "--date",
        DAY,
        "--category",
        "USG",
        "--action-day",
        "--method",
        "raw",
    )
    said = run("issue", desk.path, *call, "--note", "a\x1b[2Jb").out
    assert said == f"Issued {USG} with an action day for Sound on {DAY}.\n"
    assert "a [2Jb" in run("issued", desk.path).out
    assert run("issued", desk.path, "--from", "2023-07-06", "--format", "csv").out.count("\n") == 1
