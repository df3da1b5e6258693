"""The region that a workspace follows, and which of NOAA's grids covers it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

import numpy as np

from trueplume.engine.schema.errors import TrueplumeError

Box = tuple[float, float, float, float]  # west, south, east, north

MARGIN_DEGREES = 0.5  # around states, so that the monitors across a border count too
DOMAINS: dict[str, Box] = {
    "CS": (-130, 22, -62, 53),
    "AK": (170, 50, -129, 72),
    "HI": (-162, 18, -154, 23),
}
_STATES = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
    CT Connecticut, DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii,
    ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine,
    MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri,
    MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico,
    NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon,
    PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas,
    UT Utah, VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming"""
_NAMES = dict(state.strip().split(" ", 1) for state in _STATES.split(","))
_FORMS = "Give west,south,east,north in degrees, US states as in 'Oregon,WA', or CONUS."


def box_of(region: str | Sequence[str | float]) -> Box:
    """From four numbers, or from states by name or postal code."""
    text = region if isinstance(region, str) else ",".join(map(str, region))
    words = [word.strip() for word in re.split("[,;]", text.replace("−", "-")) if word.strip()]
    with suppress(ValueError):
        return _checked([float(number) for word in words for number in word.split()])
    if [word.lower() for word in words] == ["conus"]:
        return DOMAINS["CS"]
    codes = {_code(word) for word in words}
    if len(codes) > 1 and codes & {"AK", "HI"}:
        raise TrueplumeError("Alaska and Hawaii have grids of their own. Give each a workspace.")
    return _around(codes)


def domain_of(box: Box) -> str:
    """The one that holds the middle of the box."""
    west, south, east, north = box
    lon, lat = west + (east - west) % 360 / 2, (south + north) / 2
    for name, (left, bottom, right, top) in DOMAINS.items():
        if bottom <= lat <= top and (lon - left) % 360 <= (right - left) % 360:
            return name
    raise TrueplumeError(
        f"NOAA's forecast covers the contiguous US, Alaska and Hawaii, but not {described(box)}. "
        "Longitudes west of Greenwich are negative."
    )


def described(box: Box) -> str:
    return ",".join(f"{edge:g}" for edge in box)


def _checked(numbers: list[float]) -> Box:
    if len(numbers) == 4:
        west, south, east, north = numbers
        if -90 <= south < north <= 90 and west != east and max(abs(west), abs(east)) <= 360:
            return west, south, east, north
    raise TrueplumeError(f"The region {','.join(f'{n:g}' for n in numbers)!r} is no box. {_FORMS}")


def _code(word: str) -> str:
    letters = re.sub("[^a-z]", "", word.lower())
    for code, name in _NAMES.items():
        if letters in (code.lower(), name.lower().replace(" ", "")):
            return code
    raise TrueplumeError(f"There is no US state {word!r}. {_FORMS}")


def _around(codes: set[str]) -> Box:
    import pyarrow.parquet as pq
    import shapely

    states = pq.ParquetFile(files("trueplume.assets") / "us_states.parquet").read().to_pydict()
    outlines = [states["outline"][states["code"].index(code)] for code in codes]
    points = shapely.get_coordinates(shapely.from_wkb(outlines))
    points[:, 0] %= 360  # the Aleutians cross the date line
    edges = np.concatenate([points.min(0) - MARGIN_DEGREES, points.max(0) + MARGIN_DEGREES])
    edges[::2] = (edges[::2] + 180) % 360 - 180
    return _checked(edges.round(1).tolist())
