"""One station's diagnostics, each worked out when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics.gaps import own_steps
from trueplume.engine.diagnostics.record import FORECASTS, Record
from trueplume.engine.diagnostics.warping import WEEK, Warp, warp, weekly
from trueplume.engine.diagnostics.wavelets import Spectrum, spectrum
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.variables import variable_of

FEWEST_FOR_AGREEMENT = 5
_SPECTRA_BYTES = 200  # for each value, about


class Site:
    """`series` holds `observed`, `raw`, `corrected` and its `error`, `step` hours apart."""

    def __init__(self, record: Record) -> None:
        """From the record of one station."""
        steps = own_steps(record.observed.values[0])
        self.record, self.step = record, record.step * steps.step
        arrays = {"observed": record.observed, **record.forecasts}
        self.series = pd.DataFrame(
            {name: array.values[0, steps] for name, array in arrays.items()}, record.times[steps]
        )
        self.series["error"] = self.series["corrected"] - self.series["observed"]
        self.nbytes = self.series.size * _SPECTRA_BYTES

    @cached_property
    def spectra(self) -> dict[str, Spectrum]:
        return {
            str(name): spectrum(values.to_numpy(), self.step)
            for name, values in self.series.items()
        }

    def spectrum_of(self, predictor: xr.DataArray) -> Spectrum:
        return spectrum(predictor.values, self.step, circular=variable_of(predictor).circular)

    @cached_property
    def warps(self) -> dict[str, Warp]:
        observed = self.series["observed"].to_numpy()
        return {name: warp(self.series[name].to_numpy(), observed, self.step) for name in FORECASTS}

    @cached_property
    def weeks(self) -> pd.DataFrame:
        """By each week's start: its scores, and the observations' fine and coarse power.

        A week with under half the usual number of cases is empty.
        """
        waves, cases = (
            self.spectra["observed"],
            weekly(self.series["observed"].to_numpy(), self.step),
        )
        scores = self.record.weekly_scores().set_index(["method", "week"])
        table = pd.DataFrame({f"ioa_{name}": scores.loc[name, "ioa"] for name in FORECASTS})
        table = table.assign(gain=scores.loc["corrected", "skill_raw"]).reindex(range(len(cases)))
        for band, power in waves.bands(waves.power).items():
            table[f"{band}_power"] = weekly(power, self.step)
        table[np.isnan(cases)] = np.nan
        return self._by_week(table)

    @cached_property
    def warped_weeks(self) -> pd.DataFrame:
        """By each week's start: the mean `difference`, `distance` and `lag` along each path."""
        return self._by_week(
            {
                f"{part}_{name}": warped.weekly(getattr(warped, part))
                for name, warped in self.warps.items()
                for part in ("difference", "distance", "lag")
            }
        )

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The index of agreement by month, in columns such as `raw` and `raw_night`."""
        tables = [self.record.scores("month")]
        if not self.record.is_daily:
            halves = self.record.scores("month", "daynight")
            tables.append(halves.assign(method=halves["method"] + "_" + halves["daynight"]))
        scores = pd.concat(tables, ignore_index=True)
        scores["ioa"] = scores["ioa"].where(scores["n"] >= FEWEST_FOR_AGREEMENT)
        table = scores.pivot(index="month", columns="method", values="ioa").dropna(how="all")
        return table.set_axis(pd.to_datetime(table.index)).asfreq("MS")

    def _by_week(self, columns: pd.DataFrame | Mapping[str, np.ndarray]) -> pd.DataFrame:
        table = pd.DataFrame(columns)
        starts = self.record.times[0] + np.arange(len(table)) * WEEK * HOUR
        return table.set_axis(pd.Index(starts, name="week"))
