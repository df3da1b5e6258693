"""Errors under different weather. `series` is a site's, and a predictor has the same times."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics.record import FORECASTS

SECTORS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
SPEED_CLASSES = 3
PREDICTOR_CLASSES = 10
FEWEST_FOR_A_BIAS = 5


def by_wind(
    series: pd.DataFrame, direction: xr.DataArray, speed: xr.DataArray | None
) -> xr.Dataset:
    """`n` and each forecast's bias on (sector, speed), for the thirds of the speeds.

    A class of `speed` is named by its lowest. Without speeds there is one class.
    """
    speeds = np.zeros(len(series)) if speed is None else speed.values
    there = ~np.isnan(series["observed"].to_numpy() + direction.values + speeds)
    sector = np.floor(direction.values[there] / 360 * len(SECTORS) + 0.5).astype(int) % len(SECTORS)
    bottoms, band = _classes(speeds[there], SPEED_CLASSES)
    table = _biases(series[there], sector * len(bottoms) + band, len(SECTORS) * len(bottoms))
    shape, units = (len(SECTORS), len(bottoms)), "1" if speed is None else speed.attrs["units"]
    return xr.Dataset(
        {name: (("sector", "speed"), table[name].to_numpy().reshape(shape)) for name in table},
        {"sector": list(SECTORS), "speed": ("speed", bottoms, {"units": units})},
    )


def by_predictor(series: pd.DataFrame, predictor: np.ndarray) -> pd.DataFrame:
    """`n` and each forecast's bias in each tenth of the predictor's values, by its mean."""
    there = ~np.isnan(series["observed"].to_numpy() + predictor)
    bottoms, band = _classes(predictor[there], PREDICTOR_CLASSES)
    means = pd.Series(predictor[there]).groupby(band).mean()
    return _biases(series[there], band, len(bottoms)).set_axis(means.to_numpy())


def _classes(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest value of each class, and the class of each value. Ties make fewer classes."""
    bottoms = (
        np.unique(np.sort(values)[np.arange(count) * len(values) // count])
        if len(values)
        else values
    )
    return bottoms, np.searchsorted(bottoms, values, side="right") - 1


def _biases(series: pd.DataFrame, groups: np.ndarray, count: int) -> pd.DataFrame:
    errors = series[list(FORECASTS)].sub(series["observed"], axis=0)
    n = np.bincount(groups, minlength=count)
    means = errors.groupby(groups).mean().reindex(range(count))
    means[n < FEWEST_FOR_A_BIAS] = np.nan
    return means.assign(n=n)
