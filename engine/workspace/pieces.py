"""Station data as plain arrays, and the joining of many pieces into one.

Joining a year of files through xarray's alignment takes longer than correcting them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr

from trueplume.engine.schema.layout import TIME, from_hours
from trueplume.engine.schema.pairing import columns
from trueplume.engine.workspace import cf
from trueplume.engine.workspace.files import remembered

Axes = dict[str, np.ndarray]
_TYPES: dict[str, Any] = {"station": str, "member": str, "lead": int, "time": TIME, "cycle": TIME}


@dataclass(frozen=True)
class Piece:
    """Tables on sorted axes: `station`, then `time` or `cycle` (the steps), then any others."""

    axes: Axes
    tables: dict[str, np.ndarray]
    attrs: dict[str, Any] = field(default_factory=dict)
    digests: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # one per step

    @classmethod
    def of(cls, data: xr.Dataset, attrs: Mapping[str, Any]) -> "Piece":
        dims = next(iter(data.values())).dims
        axes = {str(dim): data[dim].values.astype(_TYPES[str(dim)]) for dim in dims}
        return cls(axes, {str(name): table.values for name, table in data.items()}, dict(attrs))

    @property
    def step(self) -> str:
        return list(self.axes)[1]

    @property
    def steps(self) -> np.ndarray:
        return self.axes[self.step]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.tables.values(), *self.axes.values()))

    def only(self, keep: np.ndarray) -> "Piece":
        """Just the steps that a mask keeps."""
        at = _compact(np.flatnonzero(keep))
        tables = {name: table[:, at] for name, table in self.tables.items()}
        digests = self.digests[at] if len(self.digests) else self.digests
        return Piece(self.axes | {self.step: self.steps[at]}, tables, self.attrs, digests)

    def dataset(self) -> xr.Dataset:
        return xr.Dataset(
            {name: (list(self.axes), t) for name, t in self.tables.items()}, self.axes
        )


def union(pieces: Sequence[Piece]) -> Axes:
    def joined(axes: list[np.ndarray]) -> np.ndarray:
        same = all(np.array_equal(axes[0], other) for other in axes[1:])
        return axes[0] if same else np.unique(np.concatenate(axes))

    return {dim: joined([piece.axes[dim] for piece in pieces]) for dim in pieces[0].axes}


def join(
    pieces: Iterable[Piece], axes: Axes, names: Sequence[str] = (), *, blanks_win: bool = False
) -> dict[str, np.ndarray]:
    """All tables, or the named, on `axes`. A later piece wins where it has a value, or always."""
    shape = tuple(map(len, axes.values()))
    tables: dict[str, np.ndarray] = {}
    written = np.zeros(shape[1], bool)
    for piece in pieces:
        found = [columns(axes[dim], piece.axes[dim]) for dim in axes]
        source = _index([np.flatnonzero(places >= 0) for places in found])
        target = _index([places[places >= 0] for places in found])
        steps = found[1][found[1] >= 0]
        for name in names or piece.tables:
            table = piece.tables[name]
            if name not in tables:
                tables[name] = np.full(shape, np.nan if table.dtype.kind == "f" else 0, table.dtype)
            values = table[source]
            if written[steps].any() and not blanks_win:
                values = np.where(np.isnan(values), tables[name][target], values)
            tables[name][target] = values
        written[steps] = True
    return tables


def _compact(positions: np.ndarray) -> slice | np.ndarray:
    """A slice where one will do, since that copies nothing."""
    if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
        return slice(positions[0], positions[-1] + 1)
    return positions


def _index(positions: list[np.ndarray]) -> tuple:
    compact = tuple(map(_compact, positions))
    return compact if sum(isinstance(at, np.ndarray) for at in compact) < 2 else np.ix_(*positions)


def write(piece: Piece, path: Path) -> None:
    data = piece.dataset().assign_attrs(piece.attrs)
    data[piece.attrs["variable"] if "value" not in data else "value"].attrs = cf.described(
        piece.attrs["variable"], piece.attrs["units"]
    )
    data["digest"] = (piece.step, piece.digests, {"long_name": "hash of the data behind a step"})
    cf.write(data, path)


def _read(path: Path, with_tables: bool) -> Piece:
    with cf.LOCK, netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        stored = [table for table in file.variables.values() if table.ndim > 1]
        axes = {cf.OUR_NAMES.get(dim, dim): file[dim][:] for dim in stored[0].dimensions}
        for dim, axis in axes.items():
            axes[dim] = from_hours(axis) if _TYPES[dim] is TIME else axis.astype(_TYPES[dim])
        tables = {table.name: table[:] for table in stored if with_tables}
        tables = {name: t.view(bool) if t.dtype == np.int8 else t for name, t in tables.items()}
        return Piece(axes, tables, vars(file), file["digest"][:])


@remembered
def read(path: Path) -> Piece:
    return _read(path, with_tables=True)


@remembered
def read_header(path: Path) -> Piece:
    return _read(path, with_tables=False)
