"""Each section of the tab, drawn without a browser."""

import asyncio
import re

import pytest
import rhythms
from support import make_data
from visiting import drawn, said

from trueplume.dashboard.views.diagnostics import SECTIONS
from trueplume.dashboard.views.diagnostics.outlook import Rows


@pytest.fixture(scope="module")
def section(tmp_path_factory):
    workspace = rhythms.workspace(tmp_path_factory.mktemp("rhythms"))

    def draw(name, **choices):
        page = drawn(workspace, tab="diagnostics", method="kalman", section=name, **choices)
        assert said(page, "message") == ""
        headings = said(page, "heading")
        assert len(re.findall(r"<p>\w", headings)) == headings.count("<h2>")  # each is explained
        return page

    return draw


def number(pattern, page):
    return float(re.search(pattern, said(page, "heading"))[1])


def test_rhythms_name_the_known_periods(section):
    page = section("wavelets", station="S00", predictor="temperature")
    periods = re.findall(r"strongest period is about (\d+ \w+)", said(page, "heading"))
    assert (periods[0], periods[-1]) == ("24 hours", "4 days")


def test_a_forecast_with_only_a_bias_swings_as_much_as_observed(section):
    page = section("periods", station="S00")
    assert number(r"swings (\d+)% as much", page) == pytest.approx(100, abs=3)
    assert "too few stations to tell" in said(page, "heading")


def test_daily_values_leave_out_fine_power(section):
    headings = said(section("periods", station="S01", period="daily"), "heading")
    assert (headings.count("Fine power"), headings.count("Coarse power")) == (0, 2)


def test_timing_finds_the_known_lag(section):
    page = section("warping", station="S01")
    assert number(r"raw is ([\d.]+) h late", page) == pytest.approx(rhythms.LAG, abs=0.2)


def test_the_worst_wind_is_the_one_with_the_bias(section):
    page = section("conditions", station="S02", predictor="wind_direction")
    bias = number(r"worst in wind from E at .*?: \+([\d.]+)", page)
    assert bias == pytest.approx(rhythms.EAST_BIAS, abs=1)


def test_the_table_follows_the_order_in_the_url(section):
    (rows,) = section("outlook", sort="-irregularity_raw").view.select(Rows)
    assert re.findall(r'data-station="(\w+)"', rows.html)[0] == "S03"


@pytest.mark.parametrize(
    ("options", "messages"),
    [
        ({"days": 2}, ["no longer than a week", "takes three weeks"]),
        ({"step": "day", "leads": (12,), "predictors": ()}, ["no wind direction"]),
        ({"variable": "wind_direction"}, ["goes round in a circle"]),
    ],
    ids=["two days", "daily", "a direction"],
)
def test_a_card_with_nothing_to_show_says_why(tmp_path, options, messages):
    page = drawn(make_data(**options).workspace(tmp_path), tab="diagnostics", method="kalman")

    async def tour():
        for name in SECTIONS:
            page.choose(section=name)
            await page.refresh()

    asyncio.run(tour())
    assert "This view failed" not in said(page, "message")
    for message in messages:
        assert message in said(page, "message")
