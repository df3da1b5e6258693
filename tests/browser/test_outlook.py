import csv

import pytest
import shifts
from playwright.sync_api import expect
from visiting import serving

from trueplume import engine

NOTE = "<img src=x onerror=alert(1)> {{ 7 * 7 }}"
USG = "Unhealthy for Sensitive Groups"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    workspace = shifts.desk(tmp_path_factory.mktemp("desk"))
    with serving(workspace.path) as url:
        yield workspace, f"{url}?tab=outlook&method=persistence"


def row(page, area):
    return page.locator(".desk tbody").filter(
        has=page.get_by_role("rowheader", name=area), visible=True
    )


def test_a_cell_leads_to_its_monitor(desk, visit):
    visitor = visit(desk[1])
    cell = row(visitor.page, "Piedmont").locator("[data-date='2023-07-05']")
    expect(cell).to_contain_text("Ozone 60.0 ppb")
    expect(cell.locator(".chip")).to_have_text(["67", "119"])
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="CSV").click()
    with download.value.path().open() as file:
        assert [each["raw_aqi"] for each in csv.DictReader(file)][1] == "119"

    with visitor.changing():
        cell.click()
    chosen = [visitor.choices[name] for name in ("tab", "variable", "station", "method")]
    assert chosen == ["forecast", "o3", "S01", "persistence"]
    assert visitor.choices["time"].startswith("2023-07-05")


def test_two_forecasters_issue_and_are_scored_the_next_day(desk, visit):
    workspace, url = desk
    first, second = visit(url), visit(f"{url}&section=issue")
    first.press("Issue")
    one, two = first.page, second.page
    two.get_by_label("Forecaster").fill("Late shift")
    two.get_by_label("Reasoning for Sound").fill("Clearing by noon")

    one.get_by_label("Category for Sound").select_option(USG)
    one.get_by_label("Reasoning for Sound").fill(NOTE)
    one.get_by_role("button", name="Issue all 2 open").click()
    expect(one.get_by_role("status")).to_have_text("Give your name first.")
    one.get_by_label("Forecaster").fill("Early shift")
    one.get_by_role("button", name="Issue all 2 open").click()
    expect(row(one, "Sound").locator(".state")).to_contain_text("USG Action day")

    two.reload()  # which shows the other's entry, and keeps what was being typed
    second.settle()
    expect(two.get_by_label("Reasoning for Sound")).to_have_value("Clearing by noon")
    two.get_by_label("Reasoning for Sound").press("Enter")
    expect(row(two, "Sound").get_by_role("alert")).to_contain_text(f"Early shift issued {USG}")
    row(two, "Sound").get_by_role("button", name="history (2)").click()
    expect(row(two, "Sound").locator("li q")).to_have_text(["Clearing by noon", NOTE])
    row(two, "Sound").get_by_role("button", name="Issue", exact=True).click()
    expect(row(two, "Sound").locator(".state")).to_contain_text("Late shift")
    assert engine.issued(workspace, history=True).query("area == 'Sound'")["status"].tolist() == [
        *("replaced", "clashed", "issued")
    ]

    shifts.next_days(workspace.path, pm25=[38, 5, 45])
    first.press("How it went")
    first.pick("Day", "Wed 5 Jul")
    expect(row(one, "Sound").locator(".chip")).to_have_text(["124", "Moderate", "71", "99", "71"])
    expect(row(one, "Sound").locator(".judged").first).to_contain_text("1 too low")
    expect(one.locator("tr.of-issued td")).to_have_text(["50%", "0", "1", "0"])


def test_areas_are_defined_on_the_page(desk, visit):
    visitor = visit(f"{desk[1]}&section=areas")
    page = visitor.page
    table = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"area,station\n<b>Hill,S00\n"}
    page.locator(".desk [type=file]").set_input_files(table)
    page.get_by_role("button", name="Add areas").click()
    expect(row(page, "<b>Hill")).to_contain_text("Beacon Hill")

    page.get_by_label("Ids or names").fill("Lake Forest\nS99")
    page.get_by_label("Name of the area").fill("North")
    page.get_by_role("button", name="Add area", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("S99")
    page.get_by_label("Ids or names").fill("Lake Forest")
    page.get_by_role("button", name="Add area", exact=True).click()
    expect(row(page, "North")).to_contain_text("Lake Forest")

    page.on("dialog", lambda dialog: dialog.accept())
    row(page, "<b>Hill").get_by_role("button", name="Remove").click()
    expect(row(page, "<b>Hill")).to_have_count(0)
    visitor.press("Areas by day")
    expect(row(page, "North")).to_contain_text("1 monitor")
