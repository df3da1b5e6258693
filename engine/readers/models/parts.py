"""What the models' adapters share."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from trueplume.engine.readers import selection
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError

RADIUS = 6_370_000  # of the Earth, in WRF and CMAQ


def clock(dims: str | tuple, times: ArrayLike, standard_name: str = "time") -> xr.Variable:
    seconds = (np.asarray(times, "datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    attrs = {"standard_name": standard_name, "units": "seconds since 1970-01-01"}
    return xr.Variable(dims, seconds, attrs)


def renamed(
    held: dict[str, xr.Variable], names: Mapping[str, str], account: Account
) -> dict[str, xr.Variable]:
    """Takes out of `held`, for each of Trueplume's names, the first of the model's that it has."""
    found, spelled = {}, {key.upper(): key for key in held}
    for name, candidates in names.items():
        if key := next((spelled[each] for each in candidates.split() if each in spelled), None):
            found[name] = held.pop(key)
            account.notes += [f"{key} is read as {name}."] if key.lower() != name else []
    return found


def with_extras(
    usual: dict[str, xr.Variable], others: dict[str, xr.Variable], account: Account, hints: Hints
) -> dict[str, xr.Variable]:
    """A model writes hundreds of species and fluxes, which would fill the disk."""
    wanted = selection.extras(usual, others, hints)
    if unread := [name for name in others if name not in wanted]:
        count = sum(others[name].shape[0] for name in unread)
        account.read += count
        account.set_aside[selection.UNUSED] += count
        account.notes.append(selection.not_read(unread))
    if not usual and not wanted:
        raise TrueplumeError(
            f"It holds {selection.listed(others) or 'no field'}, but no total PM2.5 or PM10, "
            "ozone, NO₂ or weather near the ground. Sum the aerosol's species first, as CMAQ's "
            "combine does, or name a variable with --variable."
        )
    return {name: others[name] for name in others if name in wanted} | usual
