"""The agencies' layouts, and how each is known from the start of a file."""

import csv
import re
from typing import Literal, NamedTuple

from trueplume.engine.readers.text import text_of

START = 8192  # bytes, which show a file's form
_WITHIN_LINES = 30


class Layout(NamedTuple):
    """Columns go by `key_of` their titles. `a=b=c` is the column `a`, also titled `b` or `c`."""

    kind: str
    reader: str
    needed: str
    optional: str = ""
    untitled: str = ""  # for a file with no header, how a row begins with its fields parted by |
    in_batches: bool = True
    encoding: str = "latin_1"  # of a file that is not Unicode; no stray byte can fail it

    def names(self) -> dict[str, str]:
        """The column that each key stands for."""
        entries = [entry.split("=") for entry in f"{self.needed} {self.optional}".split()]
        return {key: keys[0] for keys in entries for key in keys if key != "_"}

    def fits(self, keys: list[str]) -> bool:
        return all(set(entry.split("=")) & set(keys) for entry in self.needed.split())


class Form(NamedTuple):
    """How one file holds a layout."""

    layout: Layout
    container: Literal["text", "workbook", "json", "shapefile"]
    separator: str = ""
    header_line: int = 0
    keys: tuple[str, ...] = ()  # of each field in a line


_POSITION = "lat=latitude lon=longitude"
_AQS = f"statecode countycode sitenum parametercode {_POSITION} unit=unitsofmeasure"
_OPENAQ = f"id=locationid {_POSITION} parameter unit=units value"
_NUMBER, _ID = r"[-+−(]?\d[-+\d.,e)]*", r"[\w.,+']{5,14}"
_MEASURED = " ".join(f"{name} {name}unit" for name in ("pm25", "pm10", "ozone", "no2"))

FIRES = Layout(
    "HMS fire points", "hms.fires", "lon lat yearday time", "frp=fireradpower", in_batches=False
)
PLUMES = Layout("HMS smoke plumes", "hms.plumes", "start end density", "geometry", in_batches=False)
AIRNOW_API = Layout(
    "AirNow API",
    "airnow.api",
    "utc parameter unit",
    f"{_POSITION} rawconcentration id=intlaqscode name=sitename agency=agencyname",
    in_batches=False,
)
TABLES = (
    Layout(
        "AirNow HourlyAQObs",
        "airnow.hourly_aq_obs",
        f"id=aqsid date=validdate time=validtime {_POSITION} gmtoffset",
        f"name=sitename status agency=datasource {_MEASURED}",
    ),
    Layout(
        "AirNow site list",
        "airnow.sites",
        f"id=stationid fullaqsid parameter {_POSITION}",
        "name=sitename status agency=agencyname gmtoffset",
        in_batches=False,
    ),
    Layout(
        "AQS hourly",
        "aqs.hourly",
        f"{_AQS} date=dategmt time=timegmt value=samplemeasurement",
        "poc",
    ),
    Layout(
        "AQS daily",
        "aqs.daily",
        f"{_AQS} date=datelocal sampleduration eventtype observationcount arithmeticmean",
        "poc pollutantstandard highest=1stmaxvalue=x1stmaxvalue name=localsitename",
    ),
    Layout(
        "OpenAQ Explorer", "openaq.measurements", f"{_OPENAQ} time=datetimeutc", "name=locationname"
    ),
    Layout(
        "OpenAQ archive",
        "openaq.archive",
        f"{_OPENAQ} time=datetime sensor=sensorsid",
        "name=location",
    ),
    FIRES,
    Layout(
        "AirNow HourlyData",
        "airnow.hourly_data",
        "date time id _ _ parameter unit value agency",
        untitled=rf"[^|]*\d[^|]*\|[\d:.,h]+ ?([ap]m)?\|{_ID}\|[^|]*\|{_NUMBER}\|"
        r"(ozone|pm2[.,]5|pm10|no2?|nox|so2|co|temp|rhum|r?w[sd]|barpr|srad|precip)\|[^|]*\|[^|]*\|",
    ),
    Layout(
        "AirNow site list",
        "airnow.sites",
        "id _ _ name status _ agency _ lat lon _ gmtoffset _",
        untitled=rf"{_ID}(\|[^|]*){{3}}\|(in)?active(\|[^|]*){{3}}\|{_NUMBER}\|{_NUMBER}\|[^|]*\|",
        in_batches=False,
        encoding="cp850",
    ),
)


def key_of(title: str) -> str:
    """Without case, spaces or punctuation, which R and spreadsheets change."""
    return re.sub(r"[^a-z0-9]", "", title.lower())


def form_of(start: bytes) -> Form | None:
    """None for a file that is no agency's."""
    if start.startswith(b"\0\0\x27\x0a"):
        return Form(FIRES if start[32:33] in b"\x01\x0b\x15" else PLUMES, "shapefile")
    text = text_of(start, "latin_1")
    if re.match(r'\s*(\[\s*(\]\s*$|\{)|\{\s*")', text):
        geographic = FIRES if '"Point"' in text else PLUMES
        return Form(AIRNOW_API if text.lstrip()[0] == "[" else geographic, "json")
    for number, line in enumerate(re.split(r"\r\n?|\n", text)[:_WITHIN_LINES], 1):
        for separator in filter(line.__contains__, "|,;\t"):
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if form := _form_of_line(fields, separator, number):
                return form
    return None


def _form_of_line(fields: list[str], separator: str, number: int) -> Form | None:
    keys = list(map(key_of, fields))
    for layout in TABLES:
        if not layout.untitled and layout.fits(keys):
            return Form(layout, "text", separator, number, tuple(keys))
        if layout.untitled and re.match(
            layout.untitled, "|".join(map(str.strip, fields)), re.IGNORECASE
        ):
            keys = (layout.needed.split() + [""] * len(fields))[: len(fields)]
            return Form(layout, "text", separator, 0, tuple(keys))
    return None
