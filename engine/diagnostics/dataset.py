"""All of a station's diagnostics as one dataset, with names and units for a file."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics import conditions
from trueplume.engine.diagnostics.record import FORECASTS
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.diagnostics.wavelets import Spectrum
from trueplume.engine.schema.variables import variable_of


def of_site(site: Site, weather: Mapping[str, xr.DataArray]) -> xr.Dataset:
    """`docs/diagnostics.md` lists the variables."""
    unit, series = site.record.observed.attrs["units"], site.series
    data = {}
    for name, waves in site.spectra.items():
        data[name] = _labelled("time", series[name], unit)
        data |= _waves(name, waves, _squared(unit))
    for name, predictor in weather.items():
        own, name = variable_of(predictor), f"weather_{name}"
        data[name] = _labelled("time", predictor.values, own.units)
        data |= _waves(
            name, site.spectrum_of(predictor), "1" if own.circular else _squared(own.units)
        )
        classes = conditions.by_predictor(series, predictor.values)
        data[f"{name}_class_mean"] = _labelled(f"{name}_class", classes.index, own.units)
        for each in FORECASTS:
            data[f"{name}_bias_{each}"] = _labelled(f"{name}_class", classes[each], unit)

    units = {"difference": unit, "distance": unit, "lag": "hours"}
    for name, warped in site.warps.items():
        data[f"path_{name}"] = _labelled((f"match_{name}", "side"), warped.path.astype(np.int32))
        for part, own_unit in units.items():
            data[f"{part}_{name}"] = _labelled("time", getattr(warped, part), own_unit)
    units |= {"fine": _squared(unit), "coarse": _squared(unit)}
    for name, values in site.weeks.join(site.warped_weeks).items():
        data[f"weekly_{name}"] = _labelled("week", values, units.get(str(name).split("_")[0], "1"))
    for name, values in site.agreement.items():
        data[f"monthly_ioa_{name}"] = _labelled("month", values)

    if "wind_direction" in weather:
        wind = conditions.by_wind(series, weather["wind_direction"], weather.get("wind_speed"))
        data |= {f"wind_bias_{name}": wind[name].assign_attrs(units=unit) for name in FORECASTS}
        data["wind_cases"] = wind["n"].astype(np.int32)
    axes = {"time": series.index, "week": site.weeks.index, "month": site.agreement.index}
    coords = {name: index.to_numpy() for name, index in axes.items()}
    merged = xr.merge(
        [array.rename(name) for name, array in data.items()],
        join="outer",
        compat="no_conflicts",
        fill_value={name: 0 for name in data if name.endswith("_trusted")},
    )
    merged["period"].attrs = {"long_name": "wavelet period", "units": "hours"}
    return merged.drop_attrs(deep=False).assign_coords(**coords, side=["forecast", "observed"])


def _waves(name: str, waves: Spectrum, unit: str) -> dict[str, xr.DataArray]:
    arrays = {
        f"{name}_power": _labelled(("period", "time"), waves.power, unit),
        f"{name}_trusted": _labelled(("period", "time"), waves.trusted.astype(np.int8)),
        f"{name}_mean_power": _labelled("period", waves.mean, unit),
    }
    return {key: array.assign_coords(period=waves.periods) for key, array in arrays.items()}


def _labelled(
    dims: str | tuple[str, ...], values: np.ndarray | pd.Series | pd.Index, unit: str = "1"
) -> xr.DataArray:
    return xr.DataArray(np.asarray(values), dims=dims, attrs={"units": unit})


def _squared(unit: str) -> str:
    return f"({unit})^2"
