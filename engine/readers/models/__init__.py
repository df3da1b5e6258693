"""NetCDF in a model's own conventions, turned into CF."""

import xarray as xr

from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.models import cams, cmaq, wrf
from trueplume.engine.schema.delivery import Account


def as_cf(file: xr.Dataset, account: Account, hints: Hints) -> xr.Dataset:
    if "TFLAG" in file.variables and "GDTYP" in file.attrs:
        return cmaq.as_cf(file, account, hints)
    if {"Times", "XLAT", "XLONG"} <= set(file.variables):
        return wrf.as_cf(file, account, hints)
    return cams.as_cf(file)
