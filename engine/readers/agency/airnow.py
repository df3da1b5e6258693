"""AirNow's hourly files, site lists and API. Times are UTC, at the start of the hour."""

import re

import numpy as np
import pandas as pd

from trueplume.engine.readers.agency import readings
from trueplume.engine.readers.agency.readings import Measured
from trueplume.engine.readers.agency.rows import Rows, each, joined, relabelled
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError

_VARIABLES = {
    "PM2.5": "pm25",
    "PM25": "pm25",
    "PM10": "pm10",
    "OZONE": "o3",
    "O3": "o3",
    "NO2": "no2",
    "NOX": "nox",
    "TEMP": "temperature",
    "RHUM": "relative_humidity",
    "BARPR": "pressure",
    "SRAD": "shortwave",
    "PRECIP": "precipitation",
    "WS": "wind_speed",
    "WD": "wind_direction",
    "RWS": "wind_speed",
    "RWD": "wind_direction",
}
# A model's wind is a speed, which opposing gusts do not cancel, and a vector's direction.
_SECOND_CHOICE = ("RWS", "WD")
_AQ_OBS_COLUMNS = {"pm25": "pm25", "pm10": "pm10", "ozone": "o3", "no2": "no2"}
_US, _JAPAN = "840", "392"


def hourly_data(rows: Rows, hints: Hints) -> Delivery:
    ids, seconds = _ids(rows), _seconds(rows, "|", hints)
    observations = _series(rows, ids, seconds, rows.numbers("value"), hints)
    return Delivery(rows.account, observations=observations, unplaced=True)


def hourly_aq_obs(rows: Rows, hints: Hints) -> Delivery:
    ids, seconds = _ids(rows), _seconds(rows, ",", hints)
    measured, filled = {}, np.zeros(len(ids), bool)
    for column, name in _AQ_OBS_COLUMNS.items():
        values = rows.numbers(column)
        measured[name] = Measured(~np.isnan(values), values, rows.text(f"{column}unit"))
        filled |= measured[name].rows
    stations = readings.sites(rows, ids, hints, filled | _active(rows))
    rows.set_aside(~filled, readings.NO_VALUE)
    return Delivery(rows.account, stations, readings.series(rows, ids, seconds, measured, hints))


def api(rows: Rows, hints: Hints) -> Delivery:
    # Without the raw value there is only `Value`, a NowCast, which is no hour's concentration.
    if rows.account.read and not ("rawconcentration" in rows and "id" in rows):
        raise TrueplumeError(
            f"{rows.names[0]}: This AirNow API data lacks RawConcentration or IntlAQSCode. "
            "Request it with includerawconcentrations=1 and verbose=1."
        )
    ids, seconds = _ids(rows), rows.seconds(rows.text("utc"), hints)
    stations = readings.sites(rows, ids, hints)
    values = rows.numbers("rawconcentration")
    return Delivery(rows.account, stations, _series(rows, ids, seconds, values, hints))


def sites(rows: Rows, hints: Hints) -> Delivery:
    ids, active = _ids(rows), _active(rows)
    # A site may also be there under its other id, inactive and somewhere else.
    retired = ~active & np.isin(ids.codes, ids.codes[active])
    stations = readings.sites(rows, ids, hints, ~retired)
    rows.set_aside(~ids.isin(stations.index), "no position")
    if further := rows.account.kept - len(stations):
        rows.account.set_aside["a further row for the same site"] = further
    return Delivery(rows.account, stations)


def site_id(text: str, agency: str) -> str:
    """A US site goes by its nine characters in AQS, and others as AirNow's data files name them."""
    if text.removesuffix(".0").isdigit():  # a spreadsheet drops the zeros in front
        text = text.removesuffix(".0")
        text = text.zfill(9 if len(text) <= 9 else 12)
    text = text.upper()
    if len(text) == 9 and "japan" in agency.lower():  # some are also ids in Arizona
        return _JAPAN + text
    return text.removeprefix(_US) if len(text) == 12 else text


def _ids(rows: Rows) -> pd.Categorical:
    cells = rows.text("id")
    rounded = each(cells, re.compile(r"\d[.,]\d+E\+?\d+", re.IGNORECASE).fullmatch, bool)
    if rounded.any():
        raise rows.error(
            rounded, "id", "is an id that a spreadsheet rounded. Use AirNow's own file"
        )
    rows.reject(cells == "", "no site")
    return joined(cells, rows.text("agency"), function=site_id)


def _seconds(rows: Rows, separator: str, hints: Hints) -> np.ndarray:
    """The month comes first, unless another separator shows that a spreadsheet rewrote the file."""
    return rows.date_and_time(hints, "mdy" if rows.form.separator == separator else "")


def _active(rows: Rows) -> np.ndarray:
    return each(rows.text("status"), lambda text: text.lower() != "inactive", bool)


def _series(
    rows: Rows, ids: pd.Categorical, seconds: np.ndarray, values: np.ndarray, hints: Hints
) -> list:
    parameters = relabelled(rows.text("parameter"), lambda text: text.upper().replace(",", "."))
    measured = readings.by_parameter(rows, parameters, _VARIABLES, values)
    rank = each(parameters, _SECOND_CHOICE.__contains__, np.int8)
    return readings.series(rows, ids, seconds, measured, hints, rank)
