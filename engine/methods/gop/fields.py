"""A regressed grid, plus error fields drawn from its fit."""

import numpy as np
import xarray as xr

from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.gop.models import correlation
from trueplume.engine.schema.layout import to_hours
from trueplume.engine.spatial.random_fields import Lattice


def perturbed(centre: xr.DataArray, fit: xr.Dataset, count: int, seed: int) -> xr.DataArray:
    """(lead, member, y, x) around a (lead, y, x) grid, by the fit of its cycle and leads."""
    centre = centre.transpose("lead", "y", "x")
    lattice = Lattice.under(
        *(centre[n].transpose("y", "x").values for n in ("latitude", "longitude"))
    )
    names = [f"{number:0{len(str(count))}}" for number in range(1, count + 1)]
    whole = centre.expand_dims(member=names, axis=1)
    fields = whole.values.copy()
    fits = [fit.isel(lead=lead, missing_dims="ignore") for lead in range(len(fields))]
    cycle = int(to_hours(centre["cycle"].values))

    def draw(position: int) -> None:
        one, members = fits[position], fields[position]
        key = [seed, cycle % 2**32, int(centre["lead"][position]) % 2**32]
        shared, local, common = np.random.default_rng(key).spawn(3)

        def deviation(name: str) -> np.float32:
            return np.float32(one[name].item() ** 0.5)

        if deviation("variance") > 0:
            smooth = lattice.fields(
                lambda km: correlation(one, xr.DataArray(km)).values, count, shared
            )
            members += deviation("variance") * smooth
        members += deviation("nugget") * local.standard_normal(members.shape, np.float32)
        members += deviation("common_variance") * common.standard_normal((count, 1, 1), np.float32)

    in_parallel(draw, range(len(fields)))
    return whole.copy(deep=False, data=fields)
