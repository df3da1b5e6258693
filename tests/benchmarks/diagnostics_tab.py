"""How long the diagnostics tab takes to open for a station-year of `ozone-france`.

python tests/benchmarks/diagnostics_tab.py
"""

import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from trueplume.engine import correct, diagnose, ingest

sys.path.append(str(Path(__file__).parents[1]))
from visiting import Visitor, serving

SHARED = Path(os.environ.get("TRUEPLUME_SHARED", Path(__file__).parents[3] / "shared"))
VISITS = 5  # each to a station with a full year, which the server has not diagnosed yet
CLICKS = ("Diagnostics", "Timing", "Season and weather", "Rhythm and skill", "Where it helps")


def cpu_seconds(process):
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def tour(visitor, server):
    for name in CLICKS:
        wall, cpu = time.perf_counter(), cpu_seconds(server)
        visitor.press(name)
        yield f"{time.perf_counter() - wall:.2f} ({cpu_seconds(server) - cpu:.2f})"


if __name__ == "__main__":
    with TemporaryDirectory() as workspace:
        ingest(workspace, sorted((SHARED / "data/ozone-france").iterdir()))
        correct(workspace, "o3", "kfan", start="2016-01-01")
        ids = diagnose(workspace, "o3", "kfan").stations["n"].nlargest(VISITS).index
        with serving(workspace) as url, sync_playwright() as playwright:
            server = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            print("Seconds from click to drawn (the server's CPU):", *CLICKS, sep="\t")
            for station in ids:
                with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
                    visitor = Visitor(context.new_page(), f"{url}?station={station}")
                    print(station, *tour(visitor, server), sep="\t", flush=True)
