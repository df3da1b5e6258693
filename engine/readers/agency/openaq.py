"""OpenAQ's Explorer downloads and archive files. A stamp marks the end of its period."""

import numpy as np
import pandas as pd

from trueplume.engine.readers import clock, stamps
from trueplume.engine.readers.agency import readings
from trueplume.engine.readers.agency.rows import Rows, each, relabelled
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.variables import CATALOGUE, canonical_name

_SAME = (
    "pm25",
    "pm10",
    "o3",
    "no2",
    "nox",
    "temperature",
    "pressure",
    "wind_speed",
    "wind_direction",
)
_VARIABLES = {name: name for name in _SAME} | dict.fromkeys(
    ("relativehumidity", "humidity", "relative_humidity"), "relative_humidity"
)


def archive(rows: Rows, hints: Hints) -> Delivery:
    def lacks_offset(text: str) -> bool:
        stamp = stamps.parse(text, "dmy") or stamps.parse(text, "mdy")
        return stamp is not None and stamp.offset is None

    if (local := each(rows.text("time"), lacks_offset, bool)).any():
        raise rows.error(local, "time", "has lost its offset from UTC. Use OpenAQ's own file")
    return measurements(rows, hints)


def measurements(rows: Rows, hints: Hints) -> Delivery:
    ids = relabelled(rows.text("id"), lambda text: text.removesuffix(".0"))
    rows.reject(ids == "", "no site")
    ends = rows.seconds(rows.text("time"), hints)
    parameters = relabelled(rows.text("parameter"), canonical_name)
    measured = readings.by_parameter(rows, parameters, _VARIABLES, rows.numbers("value"))
    stations = readings.sites(rows, ids, hints)

    sensor = np.nan_to_num(rows.numbers("sensor"))
    keys = {"site": ids.codes, "parameter": parameters.codes, "sensor": sensor, "end": ends}
    steps = _steps(pd.DataFrame(keys)[rows.kept]).reindex(range(len(ids))).to_numpy()
    rows.set_aside(steps >= clock.DAY, "a sensor that reports daily")
    pollutant = parameters.isin([name for name in _SAME if CATALOGUE[name].is_concentration])
    seconds = ends - pollutant * np.fmin(steps, clock.HOUR).astype(np.int64)
    arrays = readings.series(rows, ids, seconds, measured, hints, sensor, lambda _, times: times)
    return Delivery(rows.account, stations, arrays)


def _steps(readings: pd.DataFrame) -> pd.Series:
    """The usual seconds between a sensor's readings; NaN with too few to tell."""
    readings = readings.sort_values("end")
    sensor = readings.groupby(["site", "parameter", "sensor"]).ngroup()
    gaps = readings["end"].groupby(sensor).diff().replace(0, np.nan).groupby(sensor)
    usual = gaps.transform("median")
    return usual.mask((usual > clock.HOUR) & (gaps.transform("count") < 3))
