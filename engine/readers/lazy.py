"""Arrays in Trueplume's layout whose values are still on disk."""

from collections.abc import Callable

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from trueplume.engine.readers import limits
from trueplume.engine.readers.cf_space import Space
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import from_hours


class Lazy(BackendArray):
    """Calls `read` with integers and slices when values are wanted."""

    def __init__(self, shape: tuple[int, ...], read: Callable[[tuple], np.ndarray]) -> None:
        self.shape, self.read, self.dtype = shape, read, np.dtype(np.float32)

    def __deepcopy__(self, memo: dict) -> "Lazy":
        return self  # nothing writes to it

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        basic = indexing.IndexingSupport.BASIC
        values = indexing.explicit_indexing_adapter(key, self.shape, basic, self.read)
        return np.asarray(values, self.dtype)

    def variable(self, dims: tuple, **attrs: str) -> xr.Variable:
        return xr.Variable(dims, indexing.LazilyIndexedArray(self), attrs)

    def grid(self, space: Space, cycle: int, leads: np.ndarray, members: list[str]) -> xr.DataArray:
        """As one cycle, if it is shaped (lead[, member], y, x)."""
        dims = ("lead", *(["member"] if members else []), "y", "x")
        limits.check_cells({f"along {dim}": n for dim, n in zip(dims, self.shape, strict=True)})
        coords = {"lead": np.asarray(leads, np.int64), "cycle": from_hours(cycle)}
        coords |= {"member": np.array(members, object)} if members else {}
        return space.frame.assign_coords(coords).assign(grid=self.variable(dims))["grid"]


def computed(formula: Callable[..., np.ndarray], *terms: xr.Variable, units: str) -> xr.Variable:
    """A formula applied cell by cell to variables of the same dimensions."""

    def read(key: tuple) -> np.ndarray:
        return formula(*(term[key].values for term in terms))

    return Lazy(terms[0].shape, read).variable(terms[0].dims, units=units)


class CycleArray(Lazy):
    """One cycle of a NetCDF variable. xarray's own reshaping would read the values at once."""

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
        shape = (count, *([len(members[1])] if members else []), *space.latitude.shape)
        super().__init__(shape, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        wanted = np.arange(self.shape[0])[key[0]]
        chosen = {dim: index[np.atleast_1d(wanted)] for dim, index in self.leads.items()}
        distinct = {dim: np.unique(index) for dim, index in chosen.items()}
        cells = self.space.rows, self.space.columns
        window = {
            dim: slice(index.min(), index.max() + 1)
            for dim, index in zip(self.space.dims, cells, strict=True)
        }
        try:
            # In one go, as a compressed chunk can span many leads.
            block = self.source.isel({dim: sliced(i) for dim, i in distinct.items()} | window)
            block = block.compute()
        except (OSError, RuntimeError, ValueError) as error:
            raise TrueplumeError(f"{self.origin} is damaged ({error}). Copy it again.") from error

        member = [self.members[0]] if self.members and self.members[0] else []
        values = block.transpose(*chosen, *member, *self.space.dims).values
        values = values.reshape(-1, *([self.shape[1]] if self.members else []), *values.shape[-2:])
        order = np.zeros(wanted.size, int)
        for dim, index in chosen.items():
            order = order * len(distinct[dim]) + np.searchsorted(distinct[dim], index)
        values = values[sliced(order)]
        if self.members:
            values = values[:, sliced(self.members[1])]
        rows, columns = (sliced(index - index.min()) for index in cells)
        return values[..., rows, :][..., columns][slice(None) if wanted.ndim else 0, *key[1:]]


def sliced(index: np.ndarray) -> np.ndarray | slice:
    """A slice where one will do, as it copies nothing."""
    if index.size and (np.diff(index) == 1).all():
        return slice(int(index[0]), int(index[-1]) + 1)
    return index
