"""Where everything lies in a workspace."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.aqi.scale import US_SCALE, Scale
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DEFAULT_SOURCE, TIME
from trueplume.engine.schema.period import Moment, Period
from trueplume.engine.schema.variables import Variable, canonical_name, describe
from trueplume.engine.workspace import cf, files, known
from trueplume.engine.workspace.cases import Cases
from trueplume.engine.workspace.files import Batch, remembered
from trueplume.engine.workspace.fits import LoadedFits
from trueplume.engine.workspace.grids import Grids
from trueplume.engine.workspace.layers import Layers
from trueplume.engine.workspace.results import Results
from trueplume.engine.workspace.series import Series

Location = str | PathLike[str]

FORMAT = 1
CONFIG = "trueplume.toml"
_NEW_CONFIG = f"""\
# A Trueplume workspace.
format = {FORMAT}

# A method's settings here replace its defaults:
# [methods.kfan]
# members = 5
"""
_FORECAST_FOLDERS = ("interpolated", "forecasts", "grids")
_OBSERVATION_FOLDERS = ("observations", "daily-observations")
_OTHER_NAMES = ("results", "fits", "layers", "downloads", "feeds.json", "desk.sqlite")
_STATIONS = "stations.nc"
_NO_STATIONS = pd.DataFrame(
    {"name": "", "lat": 0.0, "lon": 0.0, "gmt_offset": 0}, pd.Index([], str)
)


class Workspace:
    def __init__(self, path: Location) -> None:
        self.path = Path(path).absolute()
        self.as_of: np.datetime64 | None = path.as_of if isinstance(path, Workspace) else None
        if not (self.path / CONFIG).is_file():
            raise TrueplumeError(f"{path} is not a workspace. `trueplume ingest` creates one.")
        found = self.config.get("format")
        if found != FORMAT:
            raise TrueplumeError(
                f"{path} has workspace format {found}, and this Trueplume reads format {FORMAT}. "
                "Upgrade Trueplume to open it."
            )

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    @classmethod
    def create(cls, path: Location, *, simulated: bool = False) -> "Workspace":
        """Open a workspace, making it first if need be."""
        folder = Path(path)
        if folder.is_file():
            raise TrueplumeError(f"{path} is a file. Name the workspace's folder first.")
        folder.mkdir(parents=True, exist_ok=True)
        with files.writing(folder) as batch:
            if not (folder / CONFIG).exists():
                text = _NEW_CONFIG.replace(
                    "\n\n", "\nsimulated = true\n\n" if simulated else "\n\n"
                )
                batch.stage(folder / CONFIG).write_text(text)
        return cls(folder)

    def until(self, moment: Moment) -> "Workspace":
        """For reading: without the runs, observations and layers that came later. None for all."""
        view = Workspace(self.path)
        if moment is not None:
            view.as_of = Period.of(moment).start.astype("datetime64[h]").astype(TIME)
        return view

    @contextmanager
    def writing(self) -> Iterator[Batch]:
        if self.as_of is not None:
            raise TrueplumeError("A workspace as of a past time can only be read.")
        with files.writing(self.path) as batch:
            yield batch

    def owns(self, path: Path) -> bool:
        """Whether a file there would replace the workspace's own, or be taken for one."""
        names = (_STATIONS, *_OBSERVATION_FOLDERS, *_FORECAST_FOLDERS, *_OTHER_NAMES)
        return any(path.resolve().is_relative_to((self.path / name).resolve()) for name in names)

    @property
    def config(self) -> dict[str, Any]:
        return _read_toml(self.path / CONFIG)

    @property
    def revision(self) -> int:
        """Changes when anything is written, since a writer stages its files in this folder.

        It differs with `as_of` too, so that nothing remembered under it mixes two views.
        """
        written = max(path.stat().st_mtime_ns for path in (self.path, *self.path.glob("*.toml")))
        return written if self.as_of is None else hash((written, str(self.as_of)))

    @property
    def cases(self) -> Cases:
        return Cases(self.path)

    @property
    def loaded_fits(self) -> LoadedFits:
        return LoadedFits(self.path / "fits")

    @property
    def simulated(self) -> bool:
        return bool(self.config.get("simulated"))

    @property
    def aqi_scale(self) -> Scale:
        own = self.path / "aqi.toml"
        return _read_scale(own if own.exists() else US_SCALE)

    def stations(self, ids: Sequence[str] | np.ndarray | None = None) -> pd.DataFrame:
        """The listed stations, or a row for each id, located or not."""
        path = self.path / _STATIONS
        listed = _read_stations(path) if path.exists() else _NO_STATIONS
        if ids is None:
            return listed.copy()
        table = listed.reindex(pd.Index(ids, str, name="station"))
        return table.assign(
            name=table["name"].fillna(table.index.to_series()),
            gmt_offset=table["gmt_offset"].fillna(0).astype(np.int64),
        )

    def write_stations(self, batch: Batch, table: pd.DataFrame) -> None:
        def stored(column: pd.Series) -> np.ndarray:
            numeric = pd.api.types.is_numeric_dtype(column)
            return column.to_numpy(float) if numeric else column.fillna("").to_numpy(str)

        columns = {name: ("station", stored(column)) for name, column in table.items()}
        data = xr.Dataset(columns, {"station": table.index.to_numpy(str)})
        cf.write(data, batch.stage(self.path / _STATIONS))

    def observations(self, variable: str, *, daily: bool = False) -> Series:
        folder = self.path / _OBSERVATION_FOLDERS[daily] / variable
        if self.as_of is None:
            return Series(folder)
        return known.Reported(folder, self.as_of, self.stations)

    def forecasts(self, variable: str, source: str = DEFAULT_SOURCE) -> Series:
        """Forecasts delivered for stations, and beneath them those interpolated from grids."""
        return self._issued(variable, source, "interpolated", "forecasts")

    def interpolated(self, variable: str, source: str = DEFAULT_SOURCE) -> Series:
        return self._issued(variable, source, "interpolated")

    def grids(self, variable: str, source: str = DEFAULT_SOURCE) -> Grids:
        folder = self._in("grids", source) / variable
        return Grids(folder) if self.as_of is None else known.IssuedGrids(folder, self.as_of)

    def layers(self, kind: str) -> Layers:
        """`fires` or `plumes`."""
        folder = self.path / "layers" / kind
        return Layers(folder) if self.as_of is None else known.SeenLayers(folder, self.as_of)

    def results(self, variable: str, source: str, key: str) -> Results:
        return Results(self._in("results", source) / variable / key)

    def all_results(self, variable: str, source: str = DEFAULT_SOURCE) -> list[Results]:
        """The runs that `correct` has made, the latest last."""
        records = (self._in("results", source) / variable).glob("*/run.json")
        return sorted(
            (Results(path.parent) for path in records), key=lambda r: r.record["finished"]
        )

    def sources(self) -> list[str]:
        return _names(self.path / kind for kind in _FORECAST_FOLDERS)

    def forecast_variables(self, source: str = DEFAULT_SOURCE) -> list[str]:
        return _names(self._in(kind, source) for kind in _FORECAST_FOLDERS)

    def observed_variables(self) -> list[str]:
        return _names(self.path / kind for kind in _OBSERVATION_FOLDERS)

    def variables(self) -> list[str]:
        forecast = (name for source in self.sources() for name in self.forecast_variables(source))
        return sorted({*self.observed_variables(), *forecast})

    def variable(self, text: str) -> Variable:
        """A variable that the workspace holds, in the units that it keeps it in."""
        if self.as_of is not None:
            return self.until(None).variable(text)
        name = canonical_name(text)
        if name in self.variables():
            holders: list[Series | Grids] = [
                self.observations(name, daily=d) for d in (False, True)
            ]
            for source in self.sources():
                holders += [self.forecasts(name, source), self.grids(name, source)]
            for holder in filter(None, holders):
                return describe(name, holder.attrs["units"])
        raise unknown("variable", text, self.variables())

    def _issued(self, variable: str, source: str, *kinds: str) -> Series:
        folders = [self._in(kind, source) / variable for kind in kinds]
        return Series(*folders) if self.as_of is None else known.Issued(*folders, as_of=self.as_of)

    def _in(self, kind: str, source: str) -> Path:
        return self.path / kind / source


def source_name(text: str) -> str:
    """A source's name, which is also a folder's."""
    name = text.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise TrueplumeError(f"{text!r} cannot name a source. Use letters, digits, - and _.")
    return name


def _names(folders: Iterator[Path]) -> list[str]:
    """The subfolders that hold anything."""
    found = (path for folder in folders for path in folder.glob("*/") if any(path.iterdir()))
    return sorted({path.name for path in found})


@remembered
def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8-sig"))


@remembered
def _read_scale(path: Path) -> Scale:
    return Scale.of(_read_toml(path))


@remembered
def _read_stations(path: Path) -> pd.DataFrame:
    with cf.LOCK:
        return xr.load_dataset(path, engine="netcdf4").to_dataframe().replace("", None)
