"""One cycle of a NetCDF variable, in Trueplume's layout but still on disk."""

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from trueplume.engine.readers.cf_space import Space
from trueplume.engine.schema.errors import TrueplumeError


class CycleArray(BackendArray):
    """Shaped (lead[, member], y, x). xarray's own reshaping would read the values at once."""

    def __init__(
        self,
        origin: str,
        source: xr.Variable,
        leads: dict[str, np.ndarray],
        members: tuple[str | None, np.ndarray] | None,
        space: Space,
    ) -> None:
        """`leads` has each lead's index along the time axes, and `members` the members' order."""
        self.origin, self.source, self.space = origin, source, space
        self.leads, self.members = leads, members
        count = max(map(len, leads.values()), default=1)
        self.shape = (count, *([len(members[1])] if members else []), *space.latitude.shape)
        self.dtype = np.dtype(np.float32)

    def lazily(self) -> indexing.LazilyIndexedArray:
        return indexing.LazilyIndexedArray(self)

    def __deepcopy__(self, memo: dict) -> "CycleArray":
        return self  # nothing writes to it

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        basic = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, basic, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        wanted = np.arange(self.shape[0])[key[0]]
        chosen = {dim: index[np.atleast_1d(wanted)] for dim, index in self.leads.items()}
        distinct = {dim: np.unique(index) for dim, index in chosen.items()}
        try:
            # In one go, as a compressed chunk can span many leads.
            block = self.source.isel({dim: _sliced(i) for dim, i in distinct.items()}).compute()
        except (OSError, RuntimeError) as error:
            raise TrueplumeError(f"{self.origin} is damaged ({error}). Copy it again.") from error

        member = [self.members[0]] if self.members and self.members[0] else []
        values = block.transpose(*chosen, *member, *self.space.dims).values
        values = values.reshape(-1, *([self.shape[1]] if self.members else []), *values.shape[-2:])
        order = np.zeros(wanted.size, int)
        for dim, index in chosen.items():
            order = order * len(distinct[dim]) + np.searchsorted(distinct[dim], index)
        values = values[_sliced(order)]
        if self.members:
            values = values[:, _sliced(self.members[1])]
        values = values[..., _sliced(self.space.rows), :][..., _sliced(self.space.columns)]
        return np.asarray(values[slice(None) if wanted.ndim else 0, *key[1:]], self.dtype)


def _sliced(index: np.ndarray | slice) -> np.ndarray | slice:
    """A slice where one will do, as it copies nothing."""
    if isinstance(index, np.ndarray) and index.size and (np.diff(index) == 1).all():
        return slice(int(index[0]), int(index[-1]) + 1)
    return index
