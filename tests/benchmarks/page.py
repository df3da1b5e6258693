"""How long a visitor waits in Chromium, on the example and on `ozone-france`. For Linux.

python tests/benchmarks/page.py
"""

import shutil
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from run import SHARED

from trueplume.engine import correct, diagnose, example, ingest

sys.path.append(str(Path(__file__).parents[1]))
from visiting import OFFLINE, Visitor, serving

VISITS = 5  # each to a station that the server has not shown yet
DIAGNOSTICS = ("Diagnostics", "Timing", "Season and weather", "Rhythm and skill", "Where it helps")
waits = defaultdict(list)


@contextmanager
def timing(name):
    start = time.perf_counter()
    yield
    waits[name].append(time.perf_counter() - start)


def shift(visitor, number):
    for _ in range(4):
        with timing("A step in time"), visitor.changing() as page:
            page.keyboard.press("ArrowRight")
    place = visitor.where(visitor.layers("tip0")[0][-9 - 20 * number])
    with timing("A click on a station"), visitor.changing() as page:
        page.mouse.click(*place)
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Analogs", exact=True).fill(str(4 + number))
    with timing("Changed analog settings"):
        visitor.press("Apply")
    for name in ("Probability", "Verification", "CRPS"):
        with timing(name):
            visitor.press(name)


def diagnosis(visitor, number):
    for name in DIAGNOSTICS:
        with timing(name):
            visitor.press(name)


def visit(browser, title, workspace, stations, tour):
    start = time.perf_counter()
    with serving(workspace) as url:
        for number, station in enumerate(stations):
            with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
                start = time.perf_counter() if number else start
                visitor = Visitor(context.new_page(), f"{url}?method=kfan&station={station}")
                opening = "A further visitor" if number else "From `serve` to the first page"
                waits[f"{opening}, {title}"].append(time.perf_counter() - start)
                tour(visitor, number)


if __name__ == "__main__":
    with TemporaryDirectory() as france, sync_playwright() as playwright:
        ingest(france, sorted((SHARED / "data/ozone-france").iterdir()))
        correct(france, "o3", "kfan", start="2016-01-01")
        fullest = diagnose(france, "o3", "kfan").stations["n"].nlargest(VISITS).index
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[OFFLINE]
        )
        visit(browser, "example", example().path, example().stations().index[:VISITS], shift)
        visit(browser, "France", france, fullest, diagnosis)
    print("| Wait | First | Median |\n|---|---|---|")
    for name, seconds in waits.items():
        print(f"| {name} | {seconds[0]:.2f} s | {median(seconds):.2f} s |")
