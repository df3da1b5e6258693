"""Series whose periods, lags and biases are known, and a workspace made of them."""

import numpy as np
from support import array, deliver, hours_from, network

DAYS = 70
LAG = 2  # hours by which the forecast at S01 is late
EAST_BIAS = 12  # of the forecast at S02, in wind from the east
GAP = slice(30 * 24, 34 * 24)  # in the observations at S00


def sine(hours, period, amplitude=1.0):
    return amplitude * np.sin(2 * np.pi * np.asarray(hours) / period)


def workspace(path):
    """Ozone with a daily rhythm, whose forecast has one fault at each station.

    Seattle (S00) has a steady bias, Atlanta (S01) is late, Denver (S02) is too high in an east
    wind, and Tokyo (S03) has a bias that changes sign each week. The wind turns every day, and
    the temperature has a period of four days.
    """
    hours, stations = np.arange(DAYS * 24), network(4)
    times, ids = hours_from("2023-05-01", len(hours)), stations.index.to_numpy(str)
    rng = np.random.default_rng(0)
    truth = 70 + sine(hours, 24, 25) + sine(hours, 192, 8)
    observed = truth + rng.normal(0, 1, (len(ids), len(hours)))
    observed[0, GAP] = np.nan
    direction = hours // 24 % 4 * 90
    raw = [
        truth + 15,
        np.roll(truth, LAG),
        truth + EAST_BIAS * (direction == 90),
        truth + 15 * (-1) ** (hours // 168),
    ]
    forecasts = {
        "o3": np.array(raw),
        "temperature": 20 + sine(hours, 96, 5),
        "wind_direction": direction,
        "wind_speed": rng.uniform(1, 9, len(hours)),
    }
    axes = {"station": ids, "cycle": times[::24], "lead": np.arange(48)}
    valid = (hours[::24, None] + axes["lead"]) % len(hours)
    return deliver(
        path,
        stations=stations,
        observations=[array("o3", observed, station=ids, time=times)],
        forecasts=[array(name, values[..., valid], **axes) for name, values in forecasts.items()],
    )
