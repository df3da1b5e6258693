"""A small workspace with one smoke episode, whose every figure can be worked out by hand."""

import numpy as np
import pandas as pd
import shapely
from support import array, deliver, grid, hours_from, moment

from trueplume.engine.schema.delivery import Layer
from trueplume.engine.schema.layout import HOUR

CLEAN, SMOKY = 5, 125
IDS = ["A", "B", "C", "D"]
# A is reached at local midnight on 11 August, C half a day later and B a day later. D stays clean.
ARRIVALS = {"A": "2023-08-11T08", "B": "2023-08-12T08", "C": "2023-08-11T20"}
LASTS, MODEL_LATE = 96, 24  # hours
STATIONS = pd.DataFrame(
    {
        "name": ["Alder", "Birch", "Cedar", "Dogwood"],
        "lat": [47.6, 47.7, 47.5, 47.9],
        "lon": [-122.3, -122.1, -122.0, -121.9],
        "area": ["Seattle", "Seattle", "Seattle", "Hills"],
    },
    pd.Index(IDS, name="station"),
)


def air(times):
    """On (station, *times). A wobble keeps quality control from calling a sensor stuck."""
    since = [(times - moment(ARRIVALS.get(id_, "2100-01-01"))) / HOUR for id_ in IDS]
    level = np.where((np.array(since) >= 0) & (np.array(since) < LASTS), SMOKY, CLEAN)
    return level + np.where(times.astype("datetime64[h]").astype(int) % 2, 0.25, -0.25)


def workspace(path, *, model=True):
    """The model has the smoke a day late, and only half of it."""
    times, cycles = hours_from("2023-07-28T08", 28 * 24), hours_from("2023-07-28T08", 27, 24)
    parts = {"observations": [array("pm25", air(times), station=IDS, time=times)]}
    if model:
        leads = np.arange(48)
        values = air(cycles[:, None] + (leads - MODEL_LATE) * HOUR) / 2
        axes = {"station": IDS, "cycle": cycles, "lead": leads}
        winds = {"wind_speed": 8, "wind_direction": 270}
        parts["forecasts"] = [array(n, v, **axes) for n, v in {"pm25": values, **winds}.items()]
        parts["grids"] = [grid("pm25", str(cycle), leads, 20) for cycle in cycles[[2, 14, 15, 26]]]
    return deliver(path, stations=STATIONS, layers=layers(), **parts)


def layers():
    found = []
    for day in np.arange("2023-08-11", "2023-08-14", dtype="datetime64[D]"):
        noon = day + 20 * HOUR
        fire = pd.DataFrame({"lat": [47.8], "lon": [-121.7], "time": [noon], "power": [90.0]})
        outline = {"geometry": [shapely.box(-122.6, 47.3, -121.6, 48).wkb], "density": ["heavy"]}
        plume = pd.DataFrame(outline | {"start": [noon], "end": [noon + 3 * HOUR]})
        found += [Layer("fires", day, fire), Layer("plumes", day, plume)]
    return found
