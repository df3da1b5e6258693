"""What a table's column names mean."""

import re
import unicodedata
from dataclasses import dataclass

from trueplume.engine.schema.variables import CATALOGUE, canonical_name

# Names without case, spaces or punctuation. Of two columns for one role, the earlier name wins.
_ROLES = {
    "station": "station stationid stationcode siteid sitecode aqsid locationid monitorid stnid "
    "stid id code site stn monitor location sensorid sensor",
    "name": "name stationname sitename locationname",
    "lat": "lat latitude",
    "lon": "lon longitude long lng",
    "member": "member ensemblemember realization realisation ensemble memberid",
    "issue_time": "issuetime issued issuedat issue inittime init initialtime referencetime "
    "forecastreferencetime reftime basetime runtime cycle",
    "issue_date": "issuedate initdate rundate",
    "valid_time": "validtime valid validat validdatetime targettime",
    "valid_date": "validdate targetdate",
    "time": "time datetime timestamp observationtime obstime hour",
    "date": "date day observationdate obsdate",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_RANK = {name: rank for rank, name in enumerate(_ROLE_OF)}
_VARIABLE_OF = {name.replace("_", ""): name for name in CATALOGUE}
_BRACKETED = re.compile(r"(.+?)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL)
_ZONED = re.compile(r"(.*(?:time|date|stamp|hour))[\s_.]*(utc|gmt|local|lst)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    position: int
    title: str  # as the file has it
    name: str
    unit: str  # or whatever else stands in brackets, such as a time zone

    @property
    def key(self) -> str:
        return self.name.replace("_", "")


def columns_of(titles: list[str]) -> list[Column]:
    """The columns that have a title."""
    columns = []
    for position, title in enumerate(title.strip() for title in titles):
        name, unit = title, ""
        if match := _BRACKETED.fullmatch(title) or _ZONED.fullmatch(title):
            name, unit = match[1], "".join(filter(None, match.groups()[1:])).strip()
        name = canonical_name(unicodedata.normalize("NFKC", name))
        if name:
            name = _VARIABLE_OF.get(name.replace("_", ""), name)
            columns.append(Column(position, title, name, unit))
    return columns


def roles_of(columns: list[Column]) -> dict[str, Column]:
    """The columns that say where and when, by role."""
    roles: dict[str, Column] = {}
    known = [column for column in columns if column.key in _ROLE_OF]
    for column in sorted(known, key=lambda c: (_RANK[c.key], c.unit.lower() in ("local", "lst"))):
        roles.setdefault(_ROLE_OF[column.key], column)
    if "station" not in roles and "name" in roles:
        roles["station"] = roles["name"]
    return roles


def has_role(column: Column) -> bool:
    return column.key in _ROLE_OF
