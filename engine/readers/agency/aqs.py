"""The hourly and daily files of EPA's Air Quality System."""

import numpy as np
import pandas as pd

from trueplume.engine.readers import clock
from trueplume.engine.readers.agency import readings
from trueplume.engine.readers.agency.rows import Rows, each, joined, relabelled
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import CATALOGUE

# By parameter code. Of two for one variable, the earlier is preferred.
_POLLUTANTS = {
    "88101": "pm25",
    "88502": "pm25",
    "81102": "pm10",
    "85101": "pm10",
    "44201": "o3",
    "42602": "no2",
    "42603": "nox",
}
_SCALARS = {
    "62101": "temperature",
    "62201": "relative_humidity",
    "64101": "pressure",
    "61101": "wind_speed",
    "61103": "wind_speed",
}
_HOURLY_ONLY = {"61104": "wind_direction", "61102": "wind_direction"}
_VARIABLES = _POLLUTANTS | _SCALARS | _HOURLY_ONLY

# For each daily statistic, the durations that give it, and how many samples make a whole day.
# The earlier is preferred, as the official value.
_DURATIONS = {
    "mean": {"24 HOUR": 1, "24-HR BLK AVG": 1, "1 HOUR": 18},
    "max": {"1 HOUR": 18},
    "max8": {"8-HR RUN AVG BEGIN HOUR": 13},
}
_OZONE_STANDARD_PPM = 0.071  # from here on, a short day counts all the same


def hourly(rows: Rows, hints: Hints) -> Delivery:
    ids, codes = _ids(rows), _codes(rows, "parametercode")
    seconds = rows.date_and_time(hints)
    measured = readings.by_parameter(rows, codes, _VARIABLES, rows.numbers("value"))
    stations = readings.sites(rows, ids, hints)
    observations = readings.series(rows, ids, seconds, measured, hints, _rank(rows, codes))
    return Delivery(rows.account, stations, observations)


def daily(rows: Rows, hints: Hints) -> Delivery:
    ids, codes = _ids(rows), _codes(rows, "parametercode")
    days = rows.seconds(rows.text("date"), hints) // clock.DAY * clock.DAY
    names = _POLLUTANTS | _SCALARS
    statistic = relabelled(codes, lambda c: CATALOGUE[names[c]].daily if c in names else "mean")
    values = np.where(statistic == "mean", rows.numbers("arithmeticmean"), rows.numbers("highest"))
    measured = readings.by_parameter(rows, codes, names, values)

    excluded = each(rows.text("eventtype"), lambda text: "exclu" in text.lower(), bool)
    rows.set_aside(excluded, "a value without the hours of an event, such as smoke")
    needed, choice = np.zeros((2, len(ids)), np.int8)
    duration = relabelled(rows.text("sampleduration"), str.upper)
    for kind, durations in _DURATIONS.items():
        for place, (title, count) in enumerate(durations.items()):
            here = (statistic == kind) & (duration == title)
            needed[here], choice[here] = count, place
    ozone = statistic == "max8"
    # Ozone's earlier standards take the day's means from other hours.
    older = each(rows.text("pollutantstandard"), lambda text: text[-4:] in ("1997", "2008"), bool)
    rows.set_aside((needed == 0) | (ozone & older), "another duration or standard than the day's")
    whole = (rows.numbers("observationcount") >= needed) | (ozone & (values >= _OZONE_STANDARD_PPM))
    rows.set_aside(~whole, "a day of too few hours")

    stations, rank = readings.sites(rows, ids, hints), _rank(rows, codes) * 10 + choice
    arrays = readings.series(rows, ids, days, measured, hints, rank, lambda _, days: days)
    return Delivery(rows.account, stations, [array.assign_attrs(DAILY) for array in arrays])


def _codes(rows: Rows, name: str) -> pd.Categorical:
    return relabelled(rows.text(name), lambda text: text.removesuffix(".0").upper())


def _ids(rows: Rows) -> pd.Categorical:
    def site_id(state: str, county: str, site: str) -> str:
        sound = state.isalnum() and county.isdigit() and site.isdigit()
        return state.zfill(2) + county.zfill(3) + site.zfill(4) if sound else ""

    parts = (_codes(rows, name) for name in ("statecode", "countycode", "sitenum"))
    ids = joined(*parts, function=site_id)
    rows.reject(ids == "", "no site")
    return ids


def _rank(rows: Rows, codes: pd.Categorical) -> np.ndarray:
    """By parameter code, then by instrument (POC), which is at most 99."""
    places = {code: place for place, code in enumerate(_VARIABLES)}
    place = each(codes, lambda code: places.get(code, 0), np.float32)
    return place * 100 + np.nan_to_num(rows.numbers("poc"), nan=99).astype(np.float32)
