"""Local standard time, from position alone."""

from datetime import datetime, timedelta
from functools import cache
from math import floor
from zoneinfo import ZoneInfo

import numpy as np
import tzfpy

# Fixed, so that a result does not depend on the day on which it is computed.
REFERENCE_YEAR = 2025


def zone_names(lat: np.ndarray, lon: np.ndarray) -> list[str]:
    """The IANA zone of each position, flattened. The open sea has nautical zones."""
    wrapped = (np.ravel(lon).astype(float) + 180) % 360 - 180
    return list(map(_zone_name, np.ravel(lat).tolist(), wrapped.tolist()))


def standard_offsets(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Whole hours east of UTC of local standard time. Half hours round to the east."""
    offsets = np.fromiter(map(_standard_offset, zone_names(lat, lon)), np.int8)
    return offsets.reshape(np.shape(lat))


def _zone_name(lat: float, lon: float) -> str:
    # The simplified zones may leave slivers between them. Etc/GMT counts westward.
    return tzfpy.get_tz(lon, lat) or f"Etc/GMT{-round(lon / 15):+d}"


@cache
def _standard_offset(name: str) -> int:
    # The smaller of winter and summer. `dst()` would not do: Ireland's is negative in winter.
    zone = ZoneInfo(name)
    offsets = (zone.utcoffset(datetime(REFERENCE_YEAR, month, 15)) for month in (1, 7))
    return floor(min(offset or timedelta() for offset in offsets) / timedelta(hours=1) + 0.5)
