"""The rules of time that tables and grids share. Times are seconds since 1970."""

import numpy as np

from trueplume.engine.readers import limits

HOUR = 3600
DAY = 24 * HOUR
OUT_OF_YEARS = "a year outside {} to {}".format(*limits.YEARS)
TOO_EARLY = "a valid time before the issue time"
TOO_LATE = f"a lead of more than {limits.LEAD_DAYS} days"


def nearest_hour(seconds: np.ndarray) -> np.ndarray:
    """In hours since 1970. A tie goes to the later hour."""
    return (seconds + HOUR // 2) // HOUR


def out_of_years(seconds: np.ndarray) -> np.ndarray:
    first, last = limits.YEARS
    start, end = np.array([str(first), str(last + 1)], "datetime64[s]").astype(np.int64)
    return (seconds < start) | (seconds >= end)


def lead_faults(lead: np.ndarray, daily: bool) -> dict[str, np.ndarray]:
    """Masks of the leads, in hours, that no forecast can have."""
    # West of Greenwich, the day under way can bear yesterday's date.
    return {TOO_EARLY: lead < (-47 if daily else 0), TOO_LATE: lead > limits.LEAD_DAYS * 24}
