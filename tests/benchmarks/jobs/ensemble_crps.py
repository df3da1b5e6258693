import numpy as np
import properscoring
import xarray as xr
from race import Race

from trueplume.engine.distributions import Ensemble

TITLE, TARGET = "ensemble CRPS, 500,000 x 51 (Y is properscoring)", 1 / 2


def prepare(shared, yardstick):
    rng = np.random.default_rng(0)
    members, observed = rng.normal(size=(500_000, 51)), rng.normal(size=500_000)
    values = xr.DataArray(members, dims=("case", "member"), name="tmax", attrs={"units": "degC"})
    return Race(
        lambda: Ensemble(values).crps(xr.DataArray(observed, dims="case")),
        lambda: lambda: properscoring.crps_ensemble(observed, members),
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-5),
    )
