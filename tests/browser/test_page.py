import socket
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect
from visiting import serving

from trueplume import engine


def test_a_shift_and_its_link(visit, site, small_example):
    visitor = visit(site)
    assert "Simulated data" in visitor.text(".status")
    assert "Corrected by blend" in visitor.text(".atlas")

    stations = small_example.stations()
    southmost = stations["lat"].idxmin()
    name = stations.loc[southmost, "name"]
    assert name not in visitor.text(".series")
    with visitor.changing() as page:
        page.mouse.click(*visitor.where(name))
    assert visitor.choices["station"] == southmost
    assert name in visitor.text(".series")

    before, frames, analogs = visitor.choices, visitor.layers("image"), visitor.text(".analogs")
    with visitor.changing() as page:
        page.keyboard.press("ArrowRight")
    assert pd.Timestamp(visitor.choices["time"]) - pd.Timestamp(before["time"]) == pd.Timedelta(
        "1h"
    )
    assert all(a != b for a, b in zip(frames, visitor.layers("image"), strict=True))
    assert visitor.text(".analogs") != analogs

    raw, corrected, _ = visitor.layers("image")
    visitor.pick("Method", "kalman")  # which the example has not stored
    assert "Corrected by kalman" in visitor.text(".atlas")
    assert visitor.layers("image")[0] == raw
    assert visitor.layers("image")[1] != corrected

    visitor.press("Dark")
    again = visit(visitor.page.url)
    assert again.text(".page") == visitor.text(".page")
    assert again.layers("image") == visitor.layers("image")
    assert again.page.evaluate("document.documentElement.dataset.look") == "dark"


def test_space_plays_and_days_are_marked(visit, site):
    visitor = visit(site)
    with visitor.changing() as page:
        page.keyboard.press(" ")
    expect(page.locator("output")).to_contain_text("+4 h")
    page.keyboard.press(" ")
    expect(page.get_by_role("button", name="Play")).to_be_visible()

    visitor.press("Daily")
    expect(page.locator(".keys")).to_contain_text("24-hour mean")
    page.get_by_label("Valid time").press("End")
    expect(page.locator("output")).to_contain_text("part day")


def test_a_setting_is_checked_computed_and_kept_from_other_visitors(visit, site):
    visitor, other = visit(site + "?method=kfan"), visit(site + "?method=kfan")
    page, usual = visitor.page, visitor.layers("image")[1]
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Analogs", exact=True).fill("1")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".refusal")).to_contain_text("from 3 to 100")

    page.get_by_label("Analogs", exact=True).fill("4")
    visitor.press("Apply")
    assert visitor.choices["set.members"] == "4"
    assert page.locator(".analogs tbody tr").count() == 4
    assert visitor.layers("image")[1] != usual
    assert other.layers("image")[1] == usual
    assert other.page.locator(".analogs tbody tr").count() == 10


def test_a_station_is_found_by_name(visit, site, small_example):
    visitor, name = visit(site), small_example.stations()["name"].iloc[7]
    with visitor.changing() as page:
        page.get_by_label("Station", exact=True).press_sequentially(name[1:6].upper())
        page.locator(".bk-menu").get_by_text(name).click()
    assert name in visitor.text(".series")


def test_the_scorecard_is_what_verify_gives(visit, site, small_example):
    visitor = visit(site)
    visitor.press("Verification")
    methods = ["raw", "persistence", "running-mean", "kfan", "blend"]
    expected = engine.verify(small_example, "pm25", methods).set_index("method")
    for row in visitor.page.locator(".scores tbody tr").all():
        method, _, _, rmse, *_ = (text.split()[0] for text in row.locator("td").all_inner_texts())
        assert rmse == f"{expected.loc[method, 'rmse']:.2f}"
        methods.remove(method)
    assert methods == []

    titles = {
        "Means": "Mean diurnal cycle",
        "Bias": "Monthly bias",
        "Thresholds": "Proportion correct",
        "Stations": "Skill of blend",
    }
    for section, title in titles.items():
        visitor.press(section)
        assert title in visitor.text(".section")
        assert visitor.text(".message") == ""


@pytest.mark.parametrize("size", [{}, {"width": 1920, "height": 1080}])
def test_the_first_screen_fills_the_window_without_scrolling(visit, site, size):
    page = visit(site + "?variable=o3", **size).page
    overflow = "[e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"
    assert page.locator("html").evaluate(f"(e) => {overflow}") == [0, 0]
    assert page.locator(".atlas").bounding_box()["width"] > 0.95 * page.viewport_size["width"]


def test_a_users_text_stays_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    (tmp_path / "s.csv").write_text(f"station,name,lat,lon\n007,{name},45,-120\n")
    (tmp_path / "f.csv").write_text(
        "station,issue_time,valid_time,pm25 [ug/m3]\n"
        + "".join(f"007,2024-01-01T00:00Z,2024-01-01T0{hour}:00Z,{hour}\n" for hour in range(8))
    )
    engine.ingest(tmp_path / "workspace", list(tmp_path.glob("*.csv")))
    with serving(tmp_path / "workspace") as url:
        visitor = visit(f"{url}?station=007&method=<b>x</b>")
        assert f"{name} (007)" in visitor.text(".series")
        assert "<b>x</b>" in visitor.text(".notice")
        assert "No observations yet" in visitor.text(".status")
        visitor.page.mouse.move(*visitor.where(name))
        expect(visitor.page.locator(".bk-Tooltip").first).to_contain_text(name)
        assert visitor.page.locator("img[src=x]").count() == 0


def test_real_grids_lie_under_their_stations(visit, shared, tmp_path):
    engine.ingest(tmp_path, sorted((shared / "data" / "pm25-atlanta-daily").iterdir()))
    with serving(tmp_path) as url:
        visitor = visit(f"{url}?method=kfan")
        with visitor.changing() as page:
            page.get_by_role("link", name="Open the nearest").click()
        raw, corrected, _ = visitor.layers("image")
        assert raw != corrected

        # The value under the pointer at a station is close to the one interpolated there.
        names, *_ = visitor.layers("tip0")
        at_station = float(visitor.layers("tip3")[0][names.index("Site 9")])
        page.mouse.move(*visitor.where("Site 9"))
        tip = page.locator(".bk-Tooltip").filter(has_text="µg/m³").locator(".bk-tooltip-content")
        assert float(tip.inner_text().split()[0]) == pytest.approx(at_station, rel=0.2)

        with visitor.changing():
            page.keyboard.press("ArrowLeft")  # with one lead, time steps from cycle to cycle
        assert visitor.choices["cycle"] == "2004-06-28T00:00Z"


def test_the_server_listens_on_loopback_only(site):
    """Its port is still free on another loopback address, so it has not taken every interface."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.2", urlsplit(site).port))
    with socket.socket() as probe, pytest.raises(OSError, match="in use"):
        probe.bind(("127.0.0.1", urlsplit(site).port))
