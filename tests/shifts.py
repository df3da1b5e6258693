"""A small desk whose every number can be worked out by hand.

Two monitors in Seattle and one in Atlanta. Observations are constant, and each member of the
forecast is too, but for a peak of ozone at 23 UTC.
"""

import numpy as np
from support import array, deliver, hours_from, network

from trueplume import engine

IDS = ["S00", "S01", "S04"]  # Seattle, Atlanta, and another near Seattle
CYCLES = hours_from("2023-07-01T12", 4, 24)
LEADS = np.arange(48)
PM25 = [[30, 34, 36, 40], [4, 5, 5, 6], [10, 10, 10, 50]]  # by station and member
OZONE = [30, 75, 30]  # with 8 more in one hour, so that the 8-hour mean is 1 more
OBSERVED = {"pm25": [20, 5, 8], "o3": [30, 60, 30]}
AREAS = {"Sound": ["S00", "S04"], "Piedmont": ["S01"]}


def observations(hours, **values):
    times = hours_from("2023-07-01", hours)
    wobble = np.arange(hours) % 2 * 0.02  # or quality control takes the sensors for stuck
    return [
        array(name, np.array(each)[:, None] + wobble, station=IDS, time=times)
        for name, each in (OBSERVED | values).items()
    ]


def desk(path, **parts):
    """Observed until the last cycle, 2023-07-04 12 UTC."""
    axes = {"station": IDS, "cycle": CYCLES, "lead": LEADS}
    peak = 8 * (LEADS % 24 == 11)
    forecasts = [
        array("pm25", np.array(PM25)[:, None, None], **axes, member=list("abcd")),
        array("o3", np.array(OZONE)[:, None, None] + peak, **axes),
    ]
    stations = network(5).loc[IDS].assign(name=["Beacon Hill", "Decatur", "Lake Forest"])
    held = {"stations": stations, "forecasts": forecasts, "observations": observations(84)}
    workspace = deliver(path, **held | parts)
    engine.areas(workspace, stations=AREAS)
    return workspace


def next_days(path, **values):
    """Observations through 5 July, of which those after the last cycle are `values`."""
    return deliver(path, observations=[each[:, 84:] for each in observations(140, **values)])
