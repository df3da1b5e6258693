"""Times `trueplume ingest` on simulated GRIB2 of NOAA's sizes, each case as a whole process.

    python tests/benchmarks/national_grib.py FOLDER [CASE ...]

The files are built once and kept in FOLDER, which needs 5 GB.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import eccodes
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

sys.path.insert(0, str(Path(__file__).parents[1]))
import gribs

CYCLES = pd.date_range("2024-07-01T12", periods=3, freq="D")
RANDOM = np.random.default_rng(0)


def rough(grid, mean):
    """With so much detail that a packed field is about as large as NOAA's."""
    noise = gaussian_filter(RANDOM.normal(size=(grid.rows, grid.columns)), 2)
    return gribs.pattern(grid, 0, mean) * np.exp(noise * 5 / mean)


def redated(message, cycle, lead):
    """Packing a field takes longer than reading it, so each is packed once."""
    handle = eccodes.codes_new_from_message(message)
    eccodes.codes_set(handle, "dataDate", int(f"{cycle:%Y%m%d}"))
    is_period = eccodes.codes_get(handle, "stepType") != "instant"
    eccodes.codes_set(handle, "stepRange", f"{lead - 1}-{lead}" if is_period else str(lead))
    message = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return message


def build(folder):
    (folder / "hrrr").mkdir(parents=True)
    for name, mean in (("pm25", 10), ("o3", 40)):
        values = rough(gribs.GRID_227, mean)
        values[:88] = np.nan
        field = gribs.aqm(CYCLES[0], name, [values], gribs.GRID_227)
        for number, cycle in enumerate(CYCLES):
            hours = (redated(field, cycle, lead) for lead in range(1, 73))
            (folder / f"{name}-{number}.grib2").write_bytes(b"".join(hours))
    means = {"TMP:2 m above ground": 290, "DSWRF:surface": 400, "HPBL:surface": 800}
    means |= {f"{component}GRD:10 m above ground": 4 for component in "UV"}
    values = {label: rough(gribs.GRID_HRRR, mean) for label, mean in means.items()}
    only = [*means, "MASSDEN:8 m above ground"]
    values[only[-1]] = rough(gribs.GRID_HRRR, 5) * 1e-9
    fields = gribs.hrrr(CYCLES[0], 1, gribs.GRID_HRRR, values, only).values()
    for lead in range(1, 49):
        hour = (redated(field, CYCLES[0], lead) for field in fields)
        (folder / f"hrrr/f{lead:02}.grib2").write_bytes(b"".join(hour))
    places = {"lat": RANDOM.uniform(26, 48, 1500), "lon": RANDOM.uniform(-122, -72, 1500)}
    pd.DataFrame(places).rename("S{}".format).to_csv(folder / "sites.csv", index_label="station")


CASES = {
    "cycle": "pm25-0.grib2",
    "again": "pm25-0.grib2",  # into the workspace of the case before
    "both": "pm25-0.grib2 o3-0.grib2",
    "three": "pm25-0.grib2 pm25-1.grib2 pm25-2.grib2",
    "region": "pm25-0.grib2 --region=-125,42,-116,49",
    "hrrr": "hrrr",
    "hrrr-region": "hrrr --region=-125,42,-116,49",
}


def measure(folder, case):
    if case != "again":
        shutil.rmtree(folder / "workspace", ignore_errors=True)
    command = ["trueplume", "ingest", "workspace", "sites.csv", *CASES[case].split()]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{case} failed")
    stored = sum(path.stat().st_size for path in folder.glob("workspace/grids/*/*/*.nc"))
    print(
        f"{case:12} {time.perf_counter() - start:5.1f} s, {usage.ru_utime + usage.ru_stime:5.1f} s "
        f"of CPU, {usage.ru_maxrss / 1000:5.0f} MB of memory, {stored / 1e6:5.0f} MB of grids"
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "sites.csv").exists():
        build(folder)
    for case in sys.argv[2:] or CASES:
        measure(folder, case)
