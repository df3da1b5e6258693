"""What a table's column names mean."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from trueplume.engine.schema.variables import CATALOGUE, canonical_name

# Names without case, spaces or punctuation. Of two columns for one role, the earlier name wins.
_ROLES = {
    "station": "station stationid stationcode siteid sitecode aqsid locationid monitorid stnid "
    "stid id code site stn monitor location sensorid sensor",
    "name": "name stationname sitename locationname monitorname namestat",
    "lat": "lat latitude sitelatitude stationlatitude latstat",
    "lon": "lon longitude long lng sitelongitude stationlongitude lonstat",
    "member": "member ensemblemember realization realisation ensemble memberid",
    "issue_time": "issuetime issued issuedat issue inittime init initialtime referencetime "
    "forecastreferencetime reftime basetime runtime cycle",
    "issue_date": "issuedate initdate rundate idate",
    "valid_time": "validtime valid validat validdatetime targettime effectivetime",
    "valid_date": "validdate targetdate vdate",
    "lead": "lead leadtime leadh leadhour leadhours leadday leaddays forecasthour forecastperiod "
    "fhr step",
    "time": "time datetime dateandtime timestamp observationtime obstime createdat starttime "
    "hourbeginning endtime hourending hour",
    "date": "date dates day observationdate obsdate dateobs",
    "parameter": "parameter parametername variable pollutant species param",
    "unit": "unit units unitofmeasure unitsofmeasure",
}
TIME_ROLES = ("valid_time", "valid_date", "time", "date")
ISSUE_ROLES = ("issue_time", "issue_date")
OBSERVED = "obs|observed|observations?|measured"

_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_RANK = {name: rank for rank, name in enumerate(_ROLE_OF)}
_VARIABLE_OF = {name.replace("_", ""): name for name in CATALOGUE}
_HEIGHTS = ("elevation", "elev", "altitude")
_BRACKETED = re.compile(r"(?P<name>.+?)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL)
_WHEN, _ZONE = r"(?P<name>.*(?:time|date|stamp|hour))", r"[\s_./]*(utc|gmt|local|lst|[ecmp][sd]t)"
_ZONED = (re.compile(_WHEN + _ZONE, re.IGNORECASE), re.compile(_ZONE + _WHEN, re.IGNORECASE))


@dataclass(frozen=True)
class Column:
    position: int
    title: str  # as the file has it
    name: str
    unit: str  # or whatever else stands in brackets, such as a time zone
    label: str = ""  # if the user said what it means: the title, or what a `*` stood for

    @property
    def key(self) -> str:
        return self.name.replace("_", "")

    @property
    def stem(self) -> str:
        """The title without its brackets."""
        match = _BRACKETED.fullmatch(self.title)
        return match["name"] if match else self.title

    def meaning(self, text: str, label: str = "") -> "Column":
        """The same column, read as if its title were `text`."""
        name, unit = name_and_unit(text)
        return replace(self, name=name, unit=unit or self.unit, label=label or self.stem)


def name_and_unit(title: str) -> tuple[str, str]:
    # Capitals turn a micro sign into a Greek letter.
    name, unit = unicodedata.normalize("NFKC", title).replace("\u039c", "µ").strip(), ""
    for form in (_BRACKETED, *_ZONED):
        if match := form.fullmatch(name):
            name = match["name"]
            unit = "".join(part for part in match.groups() if part and part != name).strip()
            break
    name = canonical_name(name)
    return _VARIABLE_OF.get(name.replace("_", ""), name), unit


def columns_of(titles: list[str], meanings: Mapping[str, str] | None = None) -> list[Column]:
    """The columns that have a title. `meanings` are those of `Hints.columns`."""
    columns = (Column(n, title.strip(), *name_and_unit(title)) for n, title in enumerate(titles))
    return [_as_given(column, meanings or {}) for column in columns if column.name]


def _as_given(column: Column, meanings: Mapping[str, str]) -> Column:
    given = [
        (title.strip(), meaning)
        for titles, meaning in meanings.items()
        for title in (titles, *titles.split(","))
    ]
    for title, meaning in given:
        if title.casefold() in (column.title.casefold(), column.stem.casefold()):
            return column.meaning(meaning)
    if has_role(column) or column.name in (*CATALOGUE, *_HEIGHTS):
        return column  # a pattern takes only what has no meaning yet
    for pattern, meaning in given:
        start, star, end = pattern.partition("*")
        form = f"{re.escape(start)}(.*){re.escape(end)}"
        if star and (match := re.fullmatch(form, column.stem, re.IGNORECASE)):
            if re.search(f"(^|_)({OBSERVED})(_|$)", column.name):
                meaning = re.sub("members|forecast", "observed", meaning)
            variable = name_and_unit(start + end)[0]
            if variable in CATALOGUE and re.match("members|stations|observed|forecast", meaning):
                meaning = f"{variable} {meaning}"
            return column.meaning(meaning, match[1].strip(" _.-"))
    return column


def roles_of(columns: list[Column]) -> dict[str, Column]:
    """The columns that say where and when, by role."""
    roles: dict[str, Column] = {}
    for column in sorted(
        filter(has_role, columns),
        key=lambda c: (not c.label, _RANK[c.key], c.unit.lower() in ("local", "lst")),
    ):
        roles.setdefault(_ROLE_OF[column.key], column)
    if "station" not in roles and "name" in roles:
        roles["station"] = roles["name"]
    return roles


def has_role(column: Column) -> bool:
    is_metal = column.key == "lead" and re.search("/|^pp[bm]", column.unit.lower())
    return column.key in _ROLE_OF and not is_metal
