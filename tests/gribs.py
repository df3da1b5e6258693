"""GRIB2 built to the published descriptions of NOAA's products. The values are simulated."""

from dataclasses import dataclass, replace
from functools import cached_property

import eccodes
import numpy as np
import pandas as pd
import pyproj

RADIUS = 6_371_229
MISSING = 9.999e20


@dataclass(frozen=True)
class Lambert:
    rows: int
    columns: int
    lat: float  # of the first, south-western point
    lon: float
    metres: float
    parallel: float
    meridian: float

    @cached_property
    def positions(self):
        """Each cell's latitude and longitude, with rows from south to north."""
        cone = {"lat_0": self.parallel, "lat_1": self.parallel, "lon_0": self.meridian}
        project = pyproj.Proj(proj="lcc", R=RADIUS, **cone)
        west, south = project(self.lon, self.lat)
        y, x = np.indices((self.rows, self.columns)) * self.metres
        return project(west + x, south + y, inverse=True)[::-1]

    def window(self, lat, lon, rows=12, columns=16):
        """A small grid of the same projection and spacing, starting at a point."""
        return replace(self, rows=rows, columns=columns, lat=lat, lon=lon % 360)

    @property
    def keys(self):
        return {
            "gridDefinitionTemplateNumber": 30,
            "shapeOfTheEarth": 6,
            "Nx": self.columns,
            "Ny": self.rows,
            "latitudeOfFirstGridPoint": round(self.lat * 1e6),
            "longitudeOfFirstGridPoint": round(self.lon * 1e6),
            "LoV": round(self.meridian * 1e6),
            **dict.fromkeys(("LaD", "Latin1", "Latin2"), round(self.parallel * 1e6)),
            **dict.fromkeys(("Dx", "Dy"), round(self.metres * 1000)),
            "scanningMode": 64,
        }


GRID_227 = Lambert(1025, 1473, 12.19, 226.541, 5079, 25, 265)
GRID_HRRR = Lambert(1059, 1799, 21.138123, 237.280472, 3000, 38.5, 262.5)
# Both cover 33.9 to 34.2° N and 118.5 to 117.9° W, in Los Angeles.
WINDOW = GRID_227.window(33.7, -118.55, 16, 20)
HRRR_WINDOW = GRID_HRRR.window(33.65, -118.55, 28, 32)


def message(grid, cycle, code, level, hours, values, *, statistic=0, decimals=2, **keys):
    """One field. `grid` holds section 3's keys, and `hours` is a lead or a period's two ends."""
    cycle, values = pd.Timestamp(cycle), np.asarray(values, float)
    start, end = hours if isinstance(hours, tuple) else (hours, None)
    settings = {
        "centre": 7,
        "tablesVersion": 2,
        "localTablesVersion": 1,
        "dataDate": int(f"{cycle:%Y%m%d}"),
        "dataTime": int(f"{cycle:%H%M}"),
        **grid,
        "numberOfDataPoints": values.size,
        "productDefinitionTemplateNumber": keys.pop("template", 0 if end is None else 8),
        **dict(zip(("discipline", "parameterCategory", "parameterNumber"), code, strict=True)),
        "typeOfFirstFixedSurface": level[0],
        "scaleFactorOfFirstFixedSurface": 0,
        "scaledValueOfFirstFixedSurface": level[1],
        "forecastTime": start,
    }
    if end is not None:
        last = cycle + pd.Timedelta(hours=end)
        settings |= {"typeOfStatisticalProcessing": statistic, "lengthOfTimeRange": end - start}
        for part in ("year", "month", "day", "hour"):
            settings[f"{part}OfEndOfOverallTimeInterval"] = getattr(last, part)
    settings |= {
        "packingType": "grid_complex_spatial_differencing",
        "missingValue": MISSING,
        "bitsPerValue": int(np.ptp(np.nan_to_num(values)) * 10**decimals + 1).bit_length(),
        "decimalScaleFactor": decimals,
    }
    handle = eccodes.codes_grib_new_from_samples("GRIB2")
    try:
        for key, value in (settings | keys).items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, np.nan_to_num(values, nan=MISSING).ravel())
        return eccodes.codes_get_message(handle)
    finally:
        eccodes.codes_release(handle)


def pattern(grid, lead, mean=10.0):
    """A smooth field that drifts with the lead, from half to one and a half times `mean`."""
    lat, lon = grid.positions
    return (mean * (1 + np.sin(lat + lead / 5) * np.cos(lon / 2 - lead / 7) / 2)).round(2)


def aqm_values(variable, lead, grid=WINDOW):
    """What `aqm` writes for the hour that starts at `lead`. The first cells are missing."""
    values = pattern(grid, lead, {"pm25": 10, "o3": 40}[variable])
    values[: grid.rows // 12, : grid.columns // 2] = np.nan
    return values


def aqm(cycle, variable, values_or_leads=72, grid=WINDOW, **keys):
    """An `ave_1hr` file of pm25 (µg/m³) or o3 (ppb): so many hours, or these (lead, y, x) values.

    The mean of the hour that starts at lead n is NOAA's "n-(n+1) hour ave fcst", valid at its end.
    """
    fields = values_or_leads
    if isinstance(fields, int):
        fields = (aqm_values(variable, lead, grid) for lead in range(fields))
    code, level = {"pm25": ((0, 13, 193), (104, 1)), "o3": ((0, 14, 193), (105, 1))}[variable]
    keys = {"generatingProcessIdentifier": 89, "resolutionAndComponentFlags": 48} | keys
    return b"".join(
        message(grid.keys, cycle, code, level, (lead, lead + 1), values, **keys)
        for lead, values in enumerate(fields)
    )


_HRRR = {  # the code, the level and a usual value
    "GUST:surface": ((0, 2, 22), (1, 0), 7),
    "TMP:500 mb": ((0, 0, 0), (100, 50_000), 20),
    "PRES:surface": ((0, 3, 0), (1, 0), 1000),
    "TMP:surface": ((0, 0, 0), (1, 0), 30),
    "TMP:2 m above ground": ((0, 0, 0), (103, 2), 20),
    "RH:2 m above ground": ((0, 1, 1), (103, 2), 50),
    "MASSDEN:8 m above ground": ((0, 20, 0), (103, 8), 20),
    "UGRD:10 m above ground": ((0, 2, 2), (103, 10), 3),
    "VGRD:10 m above ground": ((0, 2, 3), (103, 10), 4),
    "APCP:surface": ((0, 1, 8), (1, 0), 1),
    "DSWRF:surface": ((0, 4, 7), (1, 0), 400),
    "HPBL:surface": ((0, 3, 18), (1, 0), 800),
}


def hrrr(cycle, lead, grid=HRRR_WINDOW, values=None, only=None):
    """A `wrfsfc` file's messages, by the end of their `.idx` lines: "HPBL:surface:3 hour fcst".

    `values` replaces fields, and `only` selects them, by name and level: "HPBL:surface". Rain
    falls at `pattern(grid, 0, 1)` mm an hour, and is given from the start and for the last hour.
    """
    keys = {"generatingProcessIdentifier": 83, "resolutionAndComponentFlags": 8}
    messages = {}
    for label in only or _HRRR:
        code, level, mean = _HRRR[label]
        name, field, decimals = label.split(":")[0], pattern(grid, lead, mean), 2
        field = field + {"TMP": 273.15, "PRES": 99_000}.get(name, 0)
        if name == "MASSDEN" and pd.Timestamp(cycle) >= pd.Timestamp("2021-12-21T18"):
            field, decimals = field * 1e-9, 11
        steps = {f"{lead} hour fcst" if lead else "anl": (lead, field)}
        if name == "APCP":
            steps = {
                _accumulation(start, lead): ((start, lead), pattern(grid, 0, 1) * (lead - start))
                for start in (0, max(lead - 1, 0))
            }
        for when, (hours, field) in steps.items():
            field = np.broadcast_to((values or {}).get(label, field), field.shape)
            messages[f"{label}:{when}"] = message(
                grid.keys, cycle, code, level, hours, field, statistic=1, decimals=decimals, **keys
            )
    return messages


def _accumulation(start, end):
    whole_days = start % 24 == end % 24 == 0
    return (
        f"{start // 24}-{end // 24} day acc fcst" if whole_days else f"{start}-{end} hour acc fcst"
    )


def index(cycle, messages):
    """The `.idx` text for `b"".join(messages.values())`."""
    offsets = np.cumsum([0, *map(len, messages.values())])
    return "".join(
        f"{number + 1}:{offsets[number]}:d={pd.Timestamp(cycle):%Y%m%d%H}:{label}:\n"
        for number, label in enumerate(messages)
    )
