"""Where the public feeds keep their files, and when to expect them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from trueplume.engine.feeds.region import domain_of
from trueplume.engine.feeds.settings import Settings
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DEFAULT_SOURCE

HOUR, MB = timedelta(hours=1), 10**6
LONGEST_LEAD = 72 * HOUR

# From its first day: each version's folder, and the hours in one of its files.
AQM_VERSIONS = {
    datetime(2020, 1, 1): ("AQMv5", 48),
    datetime(2021, 7, 20): ("AQMv6", 72),
    datetime(2024, 5, 14): ("AQMv7", 72),
}
# Each domain's grid, and a file's size. Those of Alaska and Hawaii are scaled by their cells.
AQM_GRIDS = {"CS": (227, 86 * MB), "AK": (198, 26 * MB), "HI": (196, 4 * MB)}
HRRR_SINCE, HRRR_LEADS = datetime(2020, 12, 3), range(49)  # version 4 brought smoke and 48 h
HRRR_FILES = {"CS": ("conus", "grib2", 11 * MB), "AK": ("alaska", "ak.grib2", 7 * MB)}
HRRR_FIELDS = (
    "TMP:2 m above ground",
    "UGRD:10 m above ground",
    "VGRD:10 m above ground",
    "HPBL:surface",
    "DSWRF:surface",
    "MASSDEN:8 m above ground",
)


@dataclass(frozen=True, slots=True)
class Item:
    """One file of a feed."""

    name: str  # unique within the feed
    path: str  # below the feed's address
    time: datetime  # its cycle, hour or day
    size: int  # about
    messages: int = 0  # how many a whole GRIB file has
    fields: tuple[str, ...] = ()  # if any, just these are fetched, by the file's index
    variable: str = "*"  # of its grids


@dataclass(frozen=True)
class Feed:
    label: str
    layout: Callable[[Settings, datetime], Iterator[Item]]
    together: int  # files to an ingest
    late: timedelta  # an absent file is a gap once its time is this long ago
    revised: timedelta  # until then a file may be rewritten
    source: str | None = None  # for forecasts

    def items(self, settings: Settings, now: datetime) -> list[Item]:
        """All that may exist by now, the newest first."""
        return sorted(self.layout(settings, now), key=lambda item: item.time, reverse=True)


def _hours(settings: Settings, now: datetime, beyond: timedelta = 0 * HOUR) -> Iterator[datetime]:
    first = max(settings.period.start.astype(datetime), min(AQM_VERSIONS))
    last = min(settings.period.end.astype(datetime) + beyond, now - HOUR)
    first = first.replace(minute=0, second=0)
    return (first + count * HOUR for count in range((last - first) // HOUR + 1))


def _cycles(settings: Settings, now: datetime) -> Iterator[datetime]:
    return (hour for hour in _hours(settings, now) if hour.hour in settings.cycle_hours)


def _domain(settings: Settings) -> str:
    assert settings.region  # which a public feed's settings must have
    return domain_of(settings.region)


def _aqm(settings: Settings, now: datetime, suffix: str = "") -> Iterator[Item]:
    domain = _domain(settings)
    grid, size = AQM_GRIDS[domain]
    for cycle in _cycles(settings, now):
        version, hours = AQM_VERSIONS[max(day for day in AQM_VERSIONS if day <= cycle)]
        for variable in settings.variables:
            name = f"aqm.t{cycle:%H}z.ave_1hr_{variable}{suffix}.{cycle:%Y%m%d}.{grid}.grib2"
            path = f"{version}/{domain}/{cycle:%Y%m%d/%H}/{name}"
            yield Item(name, path, cycle, size * hours // 72, hours, variable=variable)


def _airnow(settings: Settings, now: datetime) -> Iterator[Item]:
    for hour in _hours(settings, now, LONGEST_LEAD):
        name = f"HourlyAQObs_{hour:%Y%m%d%H}.dat"
        yield Item(name, f"{hour:%Y/%Y%m%d}/{name}", hour, 1_100_000)


def _hrrr(settings: Settings, now: datetime) -> Iterator[Item]:
    if _domain(settings) not in HRRR_FILES:
        raise TrueplumeError("HRRR does not cover Hawaii. Leave that feed out.")
    folder, ending, size = HRRR_FILES[_domain(settings)]
    for cycle in _cycles(settings, now):
        day, run = f"hrrr.{cycle:%Y%m%d}", f"t{cycle:%H}z"
        for lead in HRRR_LEADS if cycle >= HRRR_SINCE else ():
            name = f"{run}.wrfsfcf{lead:02}.{ending}"
            path = f"{day}/{folder}/hrrr.{name}"
            yield Item(f"{day}.{name}", path, cycle, size, len(HRRR_FIELDS), HRRR_FIELDS)


def _hms(settings: Settings, now: datetime) -> Iterator[Item]:
    for day in {hour.replace(hour=0) for hour in _hours(settings, now, LONGEST_LEAD)}:
        smoke, fires = f"hms_smoke{day:%Y%m%d}.zip", f"hms_fire{day:%Y%m%d}.txt"
        yield Item(smoke, f"Smoke_Polygons/Shapefile/{day:%Y/%m}/{smoke}", day, MB // 10)
        yield Item(fires, f"Fire_Points/Text/{day:%Y/%m}/{fires}", day, 2 * MB)


FEEDS = {
    "airnow": Feed("AirNow monitors", _airnow, 96, 3 * HOUR, 74 * HOUR),
    "aqm": Feed("NOAA's AQM forecast", _aqm, 2, 9 * HOUR, 24 * HOUR, DEFAULT_SOURCE),
    "hms": Feed("HMS smoke and fires", _hms, 32, 30 * HOUR, 72 * HOUR),
    "hrrr": Feed("HRRR weather and smoke", _hrrr, len(HRRR_LEADS), 4 * HOUR, 0 * HOUR, "hrrr"),
    "rival": Feed(
        "NOAA's corrected forecast",
        lambda settings, now: _aqm(settings, now, "_bc"),
        2,
        9 * HOUR,
        24 * HOUR,
        "noaa-rival",
    ),
}
