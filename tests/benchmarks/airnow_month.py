"""Times the ingest of a month of national AirNow files, each case as a whole process.

    python tests/benchmarks/airnow_month.py FOLDER_OF_REAL_AIRNOW_FILES

The month is simulated: one real hour, dated anew 744 times, less a random 2% of its rows.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

HOURS = 744
STAMPS = {"HourlyData": "%m/%d/%y|%H:", "HourlyAQObs": '"%m/%d/%Y","%H:'}
REAL, START = datetime(2024, 4, 17, 18), datetime(2024, 7, 1)


def write_hours(real, folder, kind):
    first, *rows = (real / f"{kind}_{REAL:%Y%m%d%H}.dat").read_bytes().splitlines(keepends=True)
    chance, paths = random.Random(0), []
    for moment in (START + timedelta(hours=hour) for hour in range(HOURS)):
        text = first + b"".join(row for row in rows if chance.random() > 0.02)
        old, new = (when.strftime(STAMPS[kind]).encode() for when in (REAL, moment))
        paths.append(folder / f"{moment:%Y%m%d}" / f"{kind}_{moment:%Y%m%d%H}.dat")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(text.replace(old, new))
    return paths


def measure(label, workspace, *files):
    command = [Path(sys.executable).with_name("trueplume"), "ingest", workspace, *files]
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        report = output.read()
    if status:
        sys.exit(report)
    print(
        f"{label}: {time.perf_counter() - began:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"CPU, {usage.ru_maxrss / 1000:.0f} MB, a report of {len(report.splitlines())} lines"
    )


def main(real):
    with tempfile.TemporaryDirectory() as scratch:
        folder, sites = Path(scratch), real / "monitoring_site_locations.dat"
        for kind in STAMPS:
            *month, last = write_hours(real, folder / "files", kind)
            lists = [sites] * (kind == "HourlyData")
            measure(f"{kind}, {HOURS} files", folder / kind, *lists, *month, last)
            last.write_bytes(last.read_bytes().replace(b"5.0", b"6.0"))
            measure(f"{kind}, one revised hour more", folder / kind, last)
        measure(f"Both, {2 * HOURS:,} files in daily folders", folder / "both", folder / "files")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
