"""Small files built to the agencies' layouts, and what a workspace holds afterwards."""

from trueplume.engine import Workspace, ingest

AQS_HOURLY = (
    '"State Code","County Code","Site Num","Parameter Code","POC","Latitude","Longitude","Datum",'
    '"Parameter Name","Date Local","Time Local","Date GMT","Time GMT","Sample Measurement",'
    '"Units of Measure","MDL","Qualifier","Date of Last Change"\n'
)
AQS_DAILY = (
    "State Code,County Code,Site Num,Parameter Code,POC,Latitude,Longitude,Sample Duration,"
    "Pollutant Standard,Date Local,Units of Measure,Event Type,Observation Count,Arithmetic Mean,"
    "1st Max Value\n"
)
MICROGRAMS = "Micrograms/cubic meter (LC)"
LOS_ANGELES = "060371103"


def hourly_row(value, site=LOS_ANGELES, when="04/17/24|18:00", what="PM2.5|UG/M3"):
    return f"{when}|{site}|Main Street|-8|{what}|{value}|South Coast AQMD\n"


def site_row(site=LOS_ANGELES, lat=34.07, lon=-118.23, offset=-8, status="Active"):
    return (
        f"{site}|O3|1103|Main Street|{status}|CA4|AQMD|R9|{lat}|{lon}|87|{offset}|US|||||06|CA||\n"
    )


def aqs_row(value, poc=1, time="18:00", code=88101, unit=MICROGRAMS):
    return (
        f'"06","037","1103","{code}",{poc},34.07,-118.23,"WGS84","","2024-04-17","10:00",'
        f'"2024-04-17","{time}",{value},"{unit}",2,"","2024-07-19"\n'
    )


def add(folder, *contents, **options):
    """Ingest files with these contents into the workspace `w`."""
    paths = [folder / f"file{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return ingest(folder / "w", paths, **options)


def held(folder, variable="pm25", daily=False):
    """{(station, "2024-04-17T18"): value}"""
    values = Workspace(folder / "w").observations(variable, daily=daily).read().to_series().dropna()
    form = "%Y-%m-%d" if daily else "%Y-%m-%dT%H"
    return {(site, time.strftime(form)): value for (site, time), value in values.items()}


def stamps_of(folder):
    """When each of a workspace's files was written."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.stat().st_mtime_ns for path in files}
