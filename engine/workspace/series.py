"""One variable's station data, in a file per month."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import xarray as xr
from pandas.util import hash_array

from trueplume.engine.schema.layout import TIME, to_hours
from trueplume.engine.schema.pairing import columns
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.workspace import pieces
from trueplume.engine.workspace.files import Batch
from trueplume.engine.workspace.pieces import Axes, Piece


def months(piece: Piece) -> Iterator[tuple[str, Piece]]:
    """The parts of a piece, each with the name of its month's file."""
    month_of = piece.steps.astype("datetime64[M]")
    for month in np.unique(month_of):
        yield f"{month}.nc", piece.only(month_of == month)


def files_in(folder: Path, period: Period = ALWAYS) -> list[Path]:
    first, last = (str(end)[:7] for end in (period.start, period.end))
    return sorted(path for path in folder.glob("????-??.nc") if first <= path.stem <= last)


class Series:
    """What the folders held when it was first asked. A later folder wins, and takes the writes."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders

    def __bool__(self) -> bool:
        return bool(self._headers)

    @cached_property
    def _headers(self) -> dict[Path, Piece]:
        paths = [path for folder in self._folders for path in files_in(folder)]
        return {path: pieces.read_header(path) for path in paths}

    @cached_property
    def axes(self) -> Axes:
        return pieces.union(list(self._headers.values()))

    @property
    def attrs(self) -> dict[str, str]:
        """`units`, and `period` for daily data."""
        stored = next(iter(self._headers.values())).attrs
        return {key: stored[key] for key in ("units", "period") if key in stored}

    @property
    def steps(self) -> np.ndarray:
        """Its times or cycles."""
        return list(self.axes.values())[1] if self else np.zeros(0, TIME)

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        """For each time, a number that changes with any value at or before it."""
        digests = np.zeros(len(self.steps) + 1, np.uint64)
        for path, header in self._headers.items():
            layer = np.uint64(2 * self._folders.index(path.parent) + 1)
            digests[1 + np.searchsorted(self.steps, header.steps)] += header.digests * layer
        return np.cumsum(digests)[np.searchsorted(self.steps, times, side="right")]

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        """A period on the whole series' other axes, or on the sorted `labels` given for any."""
        step = list(self.axes)[1]
        axes = self.axes | {step: self.steps[period.holds(self.steps)]}
        axes |= {dim: np.asarray(values) for dim, values in labels.items()}
        name = self._folders[0].name
        paths = [
            p for p, held in self._headers.items() if (columns(axes[step], held.steps) >= 0).any()
        ]
        values = pieces.join(map(pieces.read, paths), axes).get(name)
        if values is None:
            values = np.full(tuple(map(len, axes.values())), np.nan, np.float32)
        return xr.DataArray(values, axes, tuple(axes), name, self.attrs)

    def add(
        self, batch: Batch, arrays: Sequence[xr.DataArray], *, blanks_win: bool = False
    ) -> None:
        """Lay arrays over what is stored, in order. A month that stays the same is left alone."""
        by_month: dict[str, list[Piece]] = {}
        for array in arrays:
            piece = Piece.of(array.to_dataset(), {"variable": array.name, **array.attrs})
            for name, part in months(piece):
                by_month.setdefault(name, []).append(part)
        for name, parts in by_month.items():
            path = self._folders[-1] / name
            latest = batch.latest(path)
            stored = [pieces.read(latest)] if latest.exists() else []
            axes = pieces.union(stored + parts)
            tables = pieces.join(stored + parts, axes, blanks_win=blanks_win)
            month = _trimmed(Piece(axes, tables, parts[0].attrs))
            month = replace(month, digests=_digests(month))
            if month.digests.sum() != sum(piece.digests.sum() for piece in stored):
                pieces.write(month, batch.stage(path))


def _trimmed(piece: Piece) -> Piece:
    """Without the stations, steps, leads and members that hold nothing."""
    ((name, values),) = piece.tables.items()
    axes, there = dict(piece.axes), ~np.isnan(values)
    for position, dim in enumerate(piece.axes):
        keep = there.any(axis=tuple(other for other in range(there.ndim) if other != position))
        if not keep.all():
            axes[dim], values = axes[dim][keep], values.compress(keep, position)
    return Piece(axes, {name: values}, piece.attrs)


def _digests(piece: Piece) -> np.ndarray:
    """Per step, a sum of hashes of each value with its labels, so that order does not matter."""
    (values,) = piece.tables.values()
    cells = values.view(np.uint32).astype(np.uint64)
    for position, (dim, axis) in enumerate(piece.axes.items()):
        labels = to_hours(axis) if dim == piece.step else axis
        hashes = hash_array(labels.astype(object) if labels.dtype.kind == "U" else labels)
        cells += (hashes * np.uint64(2 * position + 1)).reshape(
            -1, *[1] * (values.ndim - position - 1)
        )
    hashed = hash_array(cells.ravel()).reshape(values.shape)
    return hashed.sum(axis=(0, *range(2, values.ndim)), where=~np.isnan(values))
