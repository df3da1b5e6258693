import pandas as pd
import pytest
from mirror import airnow_path, guarded
from playwright.sync_api import expect
from visiting import serving

from trueplume import engine

NAME = "../<img src=x onerror=alert(1)>.csv"
_DROP = """([name, text, copies]) => {
    const dataTransfer = new DataTransfer()
    dataTransfer.items.add(new File([text.repeat(copies)], name))
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}))
}"""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A live workspace, served with updates, whose newest cycle is not published yet."""
    path = tmp_path_factory.mktemp("desk")
    now = pd.Timestamp.now("UTC").tz_localize(None)
    newest = (now - pd.Timedelta(hours=15)).floor("D") + pd.Timedelta(hours=12)
    cycles = pd.date_range(end=newest, periods=3)
    with guarded() as mirror:
        mirror.publish_cycles(*cycles[:2])
        mirror.publish_hours(cycles[0], newest + pd.Timedelta(hours=1))
        mirror.plan(path, cycles[0], None).run()
        mirror.faults[airnow_path(newest)] = [401]  # so the server's first update fails
        with serving(path, "--update", "0.1") as url:
            yield mirror, path, url, cycles


def test_an_open_page_keeps_its_place_and_offers_the_new_cycle(desk, visit):
    mirror, _, url, cycles = desk
    visitor = visit(f"{url}?station=060371602")
    visitor.press("Later")
    place, page = visitor.choices, visitor.page
    assert "preliminary" in visitor.text(".credit")
    expect(page.get_by_role("button", name="Go to it")).to_be_hidden()

    mirror.publish_cycles(cycles[2])
    expect(page.get_by_role("button", name="Go to it")).to_be_visible()
    assert visitor.choices == place
    visitor.press("Go to it")
    assert visitor.choices["cycle"] == f"{cycles[2]:%Y-%m-%dT%H:%M}Z"
    assert visitor.choices["station"] == "060371602"
    expect(page.get_by_role("button", name="Go to it")).to_be_hidden()

    expect(page.get_by_role("button", name="Show as issued")).to_be_visible()
    expect(page.get_by_role("heading", name="Corrected by")).to_contain_text("+2h")
    visitor.press("Show as issued")
    expect(page.get_by_role("heading", name="Corrected by")).not_to_contain_text("+2h")
    visitor.press("Data")
    assert "answered 401" in visitor.text(".sources")


def test_a_monitors_file_is_dropped_on_the_page(desk, visit):
    _, path, url, cycles = desk
    visitor, day = visit(f"{url}?tab=data"), f"{cycles[1]:%Y-%m-%d}"
    page, table = visitor.page, f"Time,Conc\n{day} 10:00,0.041\n{day} 11:00,0.043\n"
    answer, add = page.get_by_role("status"), page.get_by_role("button", name="Add to the")

    page.evaluate(_DROP, ["large.csv", table, 300_000])
    expect(answer).to_contain_text("up to 10 MB")
    expect(add).to_be_disabled()

    page.evaluate(_DROP, [NAME, table, 1])
    add.click()
    expect(answer).to_contain_text(NAME)
    assert "“Station” and “Position” if" in answer.inner_text()
    expect(page.locator("[name=station]")).to_have_attribute("aria-invalid", "true")

    typed = {"station": "Fire camp", "position": "34.1° N, 118.1° W", "units": "mg/m3"}
    for name, text in (typed | {"timezone": "UTC-8"}).items():
        page.locator(f"[name={name}]").fill(text)
    page.locator("[name=stamp]").select_option("end")
    add.click()
    expect(answer).to_contain_text("2 rows read, 2 kept")
    workspace = engine.Workspace(path)
    held = workspace.observations("pm25").read().sel(station="Fire camp").dropna("time")
    assert list(held["time"].values) == [pd.Timestamp(f"{day} {hour}:00") for hour in (17, 18)]
    assert list(held.values) == pytest.approx([41, 43])
    assert list(workspace.stations().loc["Fire camp", ["lat", "lon"]]) == [34.1, -118.1]

    visitor.press("Show this station")
    assert "Fire camp" in visitor.text(".series")
