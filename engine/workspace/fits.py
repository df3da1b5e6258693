"""Fitted parameters: a run's own in a file per month, and those that users have loaded."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.schema.errors import unknown
from trueplume.engine.schema.period import Period
from trueplume.engine.workspace import cf
from trueplume.engine.workspace.files import Batch, remembered
from trueplume.engine.workspace.series import files_in

_read = remembered(cf.read)


class Fits:
    """Each cycle carries the `digest` of the inputs that it came from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, period: Period) -> list[xr.Dataset]:
        return [_read(path) for path in files_in(self.folder, period)]

    def add(self, batch: Batch, fit: xr.Dataset) -> None:
        """Store fits in place of any earlier ones for their cycles."""
        months = fit["cycle"].values.astype("datetime64[M]")
        for month in np.unique(months):
            path, parts = self.folder / f"{month}.nc", [fit.isel(cycle=months == month)]
            parts[:0] = [_read(path)] if path.exists() else []
            cycles = np.unique(np.concatenate([part["cycle"].values for part in parts]))
            cf.write(joined(parts, cycles), batch.stage(path))


class LoadedFits:
    """A name ends in a hash of the content, so what it stands for never changes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, name: str) -> xr.Dataset:
        names = sorted(path.stem for path in self._folder.glob("*.nc"))
        if name not in names:
            raise unknown("loaded fit", name, names)
        return _read(self._folder / f"{name}.nc")

    def add(self, batch: Batch, fit: xr.Dataset, title: str) -> str:
        content = hashlib.sha256(repr((fit.sizes, fit.attrs.get("units"))).encode())
        for name, array in sorted(fit.variables.items()):
            content.update(repr((name, array.values.tolist())).encode())
        name = f"{re.sub('[^a-z0-9]+', '-', title.lower())[:40]}-{content.hexdigest()[:8]}"
        cf.write(fit, batch.stage(self._folder / f"{name}.nc"))
        return name


def joined(fits: Sequence[xr.Dataset], cycles: np.ndarray) -> xr.Dataset:
    """Those cycles, each from the last fit that has it."""
    parts, left = [], cycles
    for fit in reversed(fits):
        if (wanted := np.isin(fit["cycle"].values, left)).any():
            parts.append(fit if wanted.all() else fit.isel(cycle=wanted))
            left = np.setdiff1d(left, fit["cycle"].values)
    if len(parts) == 1:
        return parts[0]
    whole = xr.concat(parts, "cycle", "minimal", "minimal", "override", join="outer")
    return whole.sortby("cycle")
