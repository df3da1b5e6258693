import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image
from playwright.sync_api import expect

from trueplume.dashboard.app import TABS
from trueplume.dashboard.briefing import brief

NOTE = "Smoke until <b>Friday</b>, at $5 a mask"
ASSIST_MODERATE, BANNER, RAW = "#FFC905", "#14395F", "#D2690D"
SPAN = """() => {
    const {x_range: x} = [...Bokeh.index.query((v) => v.model.tags.length == 4)][0].model
    return [x.start, x.end]
}"""


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def pixels_in(png, colour):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    return (np.abs(pixels - 255 * np.array(to_rgb(colour))) < 2).all(-1).sum()


def on_page(page):
    parts = page.locator(".body").locator("div.text, div.sheet, output").filter(visible=True)
    return "\n".join(parts.all_inner_texts())


def copied_link(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.evaluate("navigator.clipboard.writeText('')")
    return link


def test_a_briefing_from_start_to_finish(visit, site, small_example, tmp_path):
    visitor = visit(f"{site}?period=daily")
    page = visitor.page
    visitor.press("Colour-vision palette")
    page.get_by_role("button", name="Briefing").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_alt_text("Air quality outlook").first).to_be_visible()

    address = page.url
    dialog.get_by_label("Your note").press_sequentially(NOTE)
    expect(dialog.get_by_role("button", name="Everything")).to_be_disabled()
    dialog.get_by_role("button", name="Add the note").click()
    expect(dialog.get_by_alt_text("Forecaster's note")).to_be_visible()
    assert page.url == address  # the spaces did not play the maps

    name, slide = downloaded(page, dialog.get_by_alt_text("Air quality outlook").first)
    assert name == "pm25-briefing-2026-08-12T12Z-2.png"
    assert pixels_in(slide, ASSIST_MODERATE) > 1000
    _, everything = downloaded(page, dialog.get_by_role("button", name="Everything"))
    archive = zipfile.ZipFile(io.BytesIO(everything))
    files = {Path(name).suffix: archive.read(name) for name in archive.namelist()}
    assert list(files) == [".png", ".pdf", ".html", ".csv", ".gif"]
    assert downloaded(page, dialog.get_by_role("button", name="Table"))[1] == files[".csv"]
    assert brief(small_example, tmp_path / "t.csv")[0].read_bytes() == files[".csv"]

    dialog.get_by_role("button", name="Close").click()
    visitor.press("Outlook")
    on_screen = re.findall(r"PM2\.5 [\d.]+ µg/m³", on_page(page))
    (tmp_path / "b.html").write_bytes(files[".html"])
    page.goto((tmp_path / "b.html").as_uri())
    assert page.locator(".note").inner_text() == NOTE
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)")[0] == 1920
    briefed = re.findall(r"PM2\.5 [\d.]+ µg/m³", page.locator("main").inner_text())
    assert briefed
    assert set(briefed) <= set(on_screen)


def test_every_tab_has_pictures_and_a_link_that_reopens_it(visit, site):
    visitor = visit(f"{site}?palette=assist&method=kfan&zone=UTC&compare=raw")
    page = visitor.page
    status = page.locator(".status div.text").bounding_box()
    for chip in page.locator(".status span").all():
        box = chip.bounding_box()
        assert status["x"] <= box["x"] <= status["x"] + status["width"] - box["width"] + 1

    for tab in TABS:
        if tab != "forecast":
            visitor.press(tab.title())
        again = visit(copied_link(page))
        assert on_page(again.page) == on_page(page) != ""
        again.page.close()
        buttons = page.get_by_role("button", name="Save as PNG").all()
        assert buttons or tab == "data"
        for button in buttons[1:2] or buttons:
            name, png = downloaded(page, button)
            assert re.fullmatch(r"[\w-]+\.png", name)
            assert pixels_in(png, BANNER) > 10_000  # the caption
            assert tab not in ("forecast", "verification") or pixels_in(png, RAW) > 500  # the plot


def test_a_link_keeps_the_cycle_and_the_zoom(visit, site):
    page = visit(site).page
    whole = page.evaluate(SPAN)
    page.mouse.move(150, 220)
    page.mouse.wheel(0, -400)
    page.wait_for_function(f"({SPAN})()[1] < {whole[1] - 1e5}")
    zoomed, link = page.evaluate(SPAN), copied_link(page)
    assert "cycle=2026-08-12T12:00Z" in link
    again = visit(link).page
    again.wait_for_function(f"({SPAN})()[1] < {whole[1] - 1e5}")
    assert again.evaluate(SPAN) == pytest.approx(zoomed, abs=2)
