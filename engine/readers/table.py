"""Stations, observations or forecasts as delimited text: the header says which."""

from pathlib import Path

from trueplume.engine.readers.delimited import split
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.series import read_series
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.stations import read_stations
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError

_FORECAST_ROLES = {"issue_time", "issue_date", "valid_time", "valid_date", "member"}
_TIME_ROLES = {"time", "date", "valid_time", "valid_date"}


def read(path: Path, hints: Hints) -> Delivery:
    sheet = Sheet(path.name, split(path))
    roles = set(sheet.roles)
    if roles & _TIME_ROLES:
        sheet.account.kind = "forecasts" if roles & _FORECAST_ROLES else "observations"
        return read_series(sheet, hints)
    if {"lat", "lon"} <= roles and not roles & _FORECAST_ROLES:
        sheet.account.kind = "stations"
        return read_stations(sheet)
    titles = ", ".join(column.title for column in sheet.columns[:12])
    raise TrueplumeError(
        f"The columns are {titles}. Stations need 'lat' and 'lon', observations need 'time', and "
        "forecasts need 'issue_time' and 'valid_time'."
    )
