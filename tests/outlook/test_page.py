import pytest
import shifts
from support import array, deliver
from visiting import drawn, said

from trueplume import engine
from trueplume.dashboard.views.outlook.base import Sheet


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    workspace = shifts.desk(tmp_path_factory.mktemp("desk"))
    axes = {"station": shifts.IDS, "cycle": shifts.CYCLES, "lead": shifts.LEADS}
    deliver(workspace.path, forecasts=[array("wind_direction", 90, **axes)])
    deliver(workspace.path, forecasts=[array("gust", [9, 21, 22, 23], **axes, member=list("abcd"))])
    engine.issue(workspace, "Sound", "2023-07-05", "Good", note="<i>Mine", method="raw")
    return workspace


def sheet(desk, **choices):
    page = drawn(desk, **{"tab": "outlook", "method": "persistence", **choices})
    return "".join(each.html for each in page.view.select(Sheet)) or said(page, "message")


def test_a_region_and_a_pollutant_narrow_the_table(desk):
    assert "Ozone 60.0" in sheet(desk)
    assert "Ozone 60.0" not in sheet(desk, pollutant="pm25")
    west = sheet(desk, area="West")
    assert ("Sound" in west, "Piedmont" in west) == (True, False)


def test_the_colour_vision_palette_reaches_every_section(desk):
    for section in ("table", "issue", "review"):
        html = sheet(desk, section=section, palette="assist")
        assert ("#FFC905" in html, "#FFFF00" in html) == (True, False)


def test_an_as_of_clock_hides_entries_and_the_means_to_issue(desk):
    now, then = (sheet(desk, section="issue", as_of=at) for at in ("", "2023-07-04T13:00Z"))
    assert ("&lt;i&gt;Mine" in now, "data-issue" in now) == (True, True)
    assert ("Mine" in then, "data-issue" in then) == (False, False)


def test_weather_shows_chances_and_a_direction_says_why_not(desk):
    assert ">75%<" in sheet(desk, variable="gust", method="raw", threshold="20", section="issue")
    assert "no daily value" in sheet(desk, variable="wind_direction", method="raw")
