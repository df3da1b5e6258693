"""Errors under different weather. `series` is a site's, and a predictor has the same times."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from trueplume.engine.diagnostics.record import FORECASTS

SECTORS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
SPEED_CLASSES = 3
PREDICTOR_CLASSES = 10
FEWEST_FOR_A_BIAS = 5


def by_wind(series: pd.DataFrame, direction: ArrayLike, speed: ArrayLike | None) -> xr.Dataset:
    """`n` and each forecast's bias on (sector, speed), for the thirds of the speeds.

    A class of `speed` is named by its lowest. Without speeds there is one class.
    """
    direction = np.asarray(direction)
    speed = np.zeros(len(series)) if speed is None else np.asarray(speed)
    there = ~np.isnan(series["observed"].to_numpy() + direction + speed)
    width = 360 / len(SECTORS)
    sector = ((direction[there] + width / 2) % 360 // width).astype(np.int64) % len(SECTORS)
    bottoms, band = _classes(speed[there], SPEED_CLASSES)
    table = _biases(series[there], sector * len(bottoms) + band, len(SECTORS) * len(bottoms))
    cells = pd.MultiIndex.from_product([SECTORS, bottoms], names=["sector", "speed"])
    return table.set_axis(cells).to_xarray().reindex(sector=list(SECTORS))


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
