"""What each plot says of its station or network, in a sentence; empty if it says nothing."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.diagnostics.ranking import hundredths
from trueplume.dashboard.plots.diagnostics.rose import cell_name
from trueplume.engine.diagnostics import network
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.diagnostics.wavelets import Spectrum

SWINGS = {"fine": "within a day", "coarse": "over days and weeks"}
NO_INDEX = "The irregularity index takes three weeks of observations that vary."


def strongest(waves: Spectrum) -> str:
    if not np.nansum(waves.mean):
        return ""
    hours = waves.periods[np.nanargmax(waves.mean)]
    period = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
    fine, coarse = waves.bands(waves.mean).values()
    slow = coarse / (fine + coarse)
    share = "" if np.isnan(slow) else f"; {slow:.0%} of the power is slower than a day"
    return f"The strongest period is about {period}{share}."


def captured(site: Site, label: str) -> str:
    """The size of a forecast's swings against the observed, which is the root of their power."""
    own, observed = (site.spectra[k].bands(site.spectra[k].mean) for k in ("corrected", "observed"))
    parts = [
        f"{np.sqrt(own[band] / observed[band]):.0%} as much as observed {text}"
        for band, text in SWINGS.items()
        if observed[band] > 0
    ]
    return f"{label} swings {', and '.join(parts)}." * bool(parts)


def best_and_worst(weeks: pd.DataFrame) -> str:
    skill, gain = weeks["ioa_corrected"].dropna(), weeks["gain"].dropna()
    if len(skill) < 2:
        return ""
    return (
        f"Correction lowered the RMSE in {(gain > 0).sum()} of {len(gain)} weeks. "
        f"It agreed least in the week from {words.date(skill.idxmin().to_datetime64())}."
    )


def link(x: pd.Series, y: pd.Series, what: str, outcome: str, among: str) -> str:
    """It claims a link only if the interval leaves out zero."""
    found = network.rank_correlation(x, y, in_blocks=isinstance(x.index, pd.DatetimeIndex))
    if np.isnan(found["rho"]):
        return f"There are too few {among} to tell."
    rho, low, high = (hundredths(found[key]) for key in ("rho", "low", "high"))
    way = "more" if found["low"] > 0 else "less" if found["high"] < 0 else ""
    claim = f"More {what} goes with {way} {outcome}" if way else "There is no clear link"
    return f"{claim} in these {found['n']} {among} (rank correlation {rho}, from {low} to {high})."


def irregularity(site: Site, label: str) -> str:
    raw, corrected = site.warps.values()
    if np.isnan(raw.irregularity):
        return NO_INDEX
    return (
        f"The irregularity index is {raw.irregularity:.2f} for raw, "
        f"and {corrected.irregularity:.2f} for {label}; 0 is the same error every week."
    )


def timing(site: Site, name: str, unit: str) -> str:
    """Of the mean miss over the whole period, what the warping leaves."""
    miss = (site.series[name] - site.series["observed"]).abs().mean()
    left = site.warps[name].mean(site.warps[name].distance)
    return (
        f"Over the whole period it misses by {words.number(miss)} {unit}, "
        f"or by {words.number(left)} along the threads."
    )


def lateness(site: Site, label: str) -> str:
    raw, corrected = (warped.mean(warped.lag) for warped in site.warps.values())

    def said(hours: float) -> str:
        return (
            f"{abs(hours):.1f} h {'late' if hours > 0 else 'early'}"
            if round(hours, 1)
            else "on time"
        )

    return f"On average raw is {said(raw)}, and {label} is {said(corrected)}."


def agreement(table: pd.DataFrame, label: str) -> str:
    whole, means = table["corrected"].dropna(), table.mean()
    parts = [f"{label} agrees least in {whole.idxmin():%B %Y}."] if len(whole) > 1 else []
    day, night = (means.get(f"corrected_{half}", np.nan) for half in ("day", "night"))
    if not np.isnan(day + night):
        parts.append(f"Its months average {day:.2f} by day and {night:.2f} by night.")
    return " ".join(parts)


def worst_wind(wind: xr.Dataset, unit: str) -> str:
    biases = wind["raw"].values
    row, ring = np.unravel_index(np.nanargmax(np.abs(biases)), biases.shape)
    raw, corrected = (
        words.number(wind[k].values[row, ring], signed=True) for k in ("raw", "corrected")
    )
    return (
        f"Raw is worst in wind from {cell_name(wind, int(row), int(ring))}: "
        f"{raw} {unit}, and {corrected} after correction."
    )


def spread_of_bias(biases: pd.DataFrame, label: str, unit: str) -> str:
    if biases["raw"].count() < 2:
        return ""
    raw, corrected = (words.number(np.ptp(biases[k].dropna())) for k in ("raw", "corrected"))
    return f"The bias varies by {raw} {unit} for raw, and by {corrected} for {label}."


def outlook(stations: pd.DataFrame, label: str) -> str:
    helps, unclear, harms = (int((stations["outlook"] == each).sum()) for each in network.OUTLOOKS)
    return (
        f"Of {len(stations):,} stations, {label} helps at {helps:,} and harms at {harms:,}; "
        f"at {unclear:,} it is unclear."
    )
