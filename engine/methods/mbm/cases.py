"""Past cases as plain tables, and the parameters that fit them best."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.methods.mbm.solver import BETA, GAMMA1, GAMMA2, minimum_crps


def members_of(forecast: xr.DataArray) -> xr.DataArray:
    """With `member` last. A single forecast is an ensemble of one."""
    whole = forecast if "member" in forecast.dims else forecast.expand_dims(member=["0"])
    return whole.transpose(..., "member")


def mean_and_spread(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x̄ and δ, the mean absolute difference over all pairs, of those present on the last axis."""
    count = (~np.isnan(members)).sum(-1, dtype=np.float32)
    count = np.where(count > 0, count, np.nan)
    # From the gaps between neighbours, so that equal members give exactly 0.
    gaps = np.fmax(np.diff(np.sort(members)), 0)
    below = np.arange(1, members.shape[-1], dtype=np.float32)
    spread = 2 * (gaps * below * (count[..., None] - below)).sum(-1, dtype=np.float64) / count**2
    return np.nansum(members, -1, np.float64) / count, spread


@dataclass(frozen=True)
class Cases:
    """Tables on (fit, case). A fit is one station and lead."""

    members: np.ndarray  # with a last axis of members
    predictors: np.ndarray  # with a last axis of the ensemble mean and any others
    spread: np.ndarray
    observed: np.ndarray

    @classmethod
    def of(cls, members: np.ndarray, observed: np.ndarray, *others: np.ndarray) -> "Cases":
        members = np.require(members, np.float32, ["C", "W"])
        mean, spread = mean_and_spread(members)
        predictors = np.stack([mean, *others], axis=-1)
        return cls(members, predictors, spread, np.require(observed, np.float32, ["C", "W"]))

    @property
    def complete(self) -> np.ndarray:
        return np.isfinite(self.observed + self.predictors.sum(-1))

    def mean_error(self, chosen: np.ndarray) -> np.ndarray:
        """Of observed less forecast, over each fit's chosen cases."""
        errors = np.where(chosen, self.observed - self.predictors[..., 0], 0)
        return errors.sum(1) / np.maximum(chosen.sum(1), 1)

    def minimum_crps(self, chosen: np.ndarray, free: np.ndarray) -> np.ndarray:
        """(fit, parameter): alpha, beta, gamma1, gamma2 and the other predictors' slopes.

        Those that are not `free` leave the raw ensemble as it is.
        """
        tables = (self.members, self.predictors, self.spread, self.observed, chosen, free)
        found = minimum_crps(*map(np.ascontiguousarray, tables))
        found[:, [BETA, GAMMA1]] += 1
        found[:, [GAMMA1, GAMMA2]] = found[:, [GAMMA1, GAMMA2]].clip(0)
        return found
