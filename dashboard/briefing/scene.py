"""A cycle's maps as data, for the page and for slides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from trueplume.dashboard.plots import palette
from trueplume.dashboard.plots.canvas import Canvas, thinning
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import scenes
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.progress import Progress, part


def canvas_of(selection: Selection, gridded: bool) -> Canvas:
    stations = selection.subject.stations
    if gridded:
        outline = selection.subject.grids.outline(selection.cycle)
        outline = outline.isel(thinning(outline))
        shape = hash(outline["latitude"].values.tobytes() + outline["longitude"].values.tobytes())
        return selection.remember(f"canvas {shape}", (), lambda: Canvas.of(outline))
    if stations["lat"].isna().all():
        raise TrueplumeError(
            "No station has a position, so there is no map. "
            "Ingest a table with the columns station, name, lat and lon."
        )
    lat, lon = stations["lat"].to_numpy(), stations["lon"].to_numpy()
    return selection.remember("canvas", (), lambda: Canvas.around(lat, lon))


@dataclass(frozen=True)
class Scene:
    canvas: Canvas
    stations: xr.Dataset
    grid: xr.Dataset | None

    @property
    def nbytes(self) -> int:
        return self.stations.nbytes + (self.grid.nbytes if self.grid else 0)

    @property
    def leads(self) -> np.ndarray:
        return self.stations["lead"].values

    @cached_property
    def partial(self) -> np.ndarray:
        """For each lead, whether it is a part day anywhere."""
        main = self.grid or self.stations
        short = main["raw"].notnull() & ~main.get("complete", main["raw"].notnull())
        return short.any([dim for dim in short.dims if dim != "lead"]).values

    def palettes(self, selection: Selection) -> tuple[Palette, Palette]:
        """For values and for differences, to suit the whole cycle."""
        some = dict.fromkeys(("y", "x"), slice(None, None, 3))
        main = (self.grid or self.stations).isel(some, missing_dims="ignore")
        raw, corrected = (selection.shown(main[name].values) for name in ("raw", "corrected"))
        variable, scale = selection.variable, selection.workspace.aqi_scale
        changes = variable.difference(corrected, raw)
        values = palette.for_values(variable, scale, raw, corrected, look=selection.look)
        # The map of differences has the monitors too, which may be far off where little is changed.
        observed = self.stations["observed"].where(~(self.stations["flag"] > 0))
        pair = (selection.shown(each.values) for each in (observed, self.stations["raw"]))
        missed = np.abs(variable.difference(*pair))
        most = np.nanpercentile(missed, 90) if np.isfinite(missed).any() else 0
        return values, palette.for_differences(changes, at_least=most)


def scene_of(selection: Selection, progress: Progress) -> Scene:
    parts = ("cycle", "method", "statistic")
    return selection.remember("scene", parts, lambda: _load(selection, progress))


def _load(selection: Selection, progress: Progress) -> Scene:
    subject, cycle = selection.subject, selection.cycle
    run, statistic, grid = selection.run, selection.statistic, None
    stations = scenes.at_stations(run, cycle, statistic, part(progress, 0, 2))
    if cycle in subject.grids.cycles:
        cells = thinning(subject.grids.outline(cycle))
        grid = scenes.on_grid(run, cycle, statistic, part(progress, 1, 2), **cells)
        stations = stations.reindex(lead=grid["lead"], fill_value={"complete": False})
    return Scene(canvas_of(selection, grid is not None), stations, grid)


def instants(selection: Selection, valid: np.ndarray, daily: bool) -> np.ndarray:
    """A local date counts as its noon."""
    return valid + daily * (12 * HOUR - selection.clock.offset)


def nearest(selection: Selection, leads: np.ndarray, daily: bool) -> int:
    """The position of the lead that is valid nearest to the chosen time."""
    times = instants(selection, selection.cycle + leads * HOUR, daily)
    return int(np.abs(times - selection.time).argmin())
