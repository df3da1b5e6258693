"""The built-in example: a simulation, made on first use and cached."""

import hashlib
import os
import shutil
from pathlib import Path

import platformdirs
from filelock import FileLock

from trueplume.engine.pipeline.correct import correct
from trueplume.engine.pipeline.ingest import store
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG

METHODS = ("running-mean", "kfan")
# The default method takes seconds a fit, so the example asks less of it, for the last weeks only.
BLEND_DAYS, BLEND_SETTINGS = 35, "\n[methods.blend]\ncases = 15000\nrefit_days = 64\n"
ENSEMBLE, REFORECAST = "ensemble", "ensemble-reforecast"  # the weather's sources


def example(progress: Progress = silent) -> Workspace:
    """The example's workspace, in `TRUEPLUME_CACHE` or else the user's cache folder."""
    cache = Path(os.environ.get("TRUEPLUME_CACHE") or platformdirs.user_cache_dir("trueplume"))
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = cache / f"example-{hashlib.sha256(code).hexdigest()[:10]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "example.lock"):
        if not folder.exists():
            unfinished = cache / "example-unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            build(unfinished, progress)
            unfinished.rename(folder)
    return Workspace(folder)


def build(folder: Path, progress: Progress = silent, **size: int) -> Workspace:
    """Simulate, store and correct. `size` is the number of `stations` and `days`."""
    # Slow to import, and needed once.
    from trueplume.engine.demo.ensemble import simulate_ensemble
    from trueplume.engine.demo.simulation import air_quality
    from trueplume.engine.demo.wildfire import save_wildfire
    from trueplume.engine.demo.world import make_world

    workspace, world = Workspace.create(folder, simulated=True), make_world(**size)
    with (folder / CONFIG).open("a") as config:
        config.write(BLEND_SETTINGS)
    store(workspace, [air_quality(world, part(progress, 0, 5))], progress=part(progress, 1, 5))
    weather = simulate_ensemble(world)
    store(workspace, [weather.forecasts], ENSEMBLE, part(progress, 4, 10))
    store(workspace, [weather.reforecasts], REFORECAST, part(progress, 5, 10))
    with workspace.writing() as batch:  # `store` would also interpolate to every other station
        for grid in weather.grids:
            workspace.grids(str(grid.name), ENSEMBLE).add(batch, [grid])
    for step, variable in enumerate(("pm25", "o3"), 3):
        correct(workspace, variable, METHODS, progress=part(progress, 3 * step, 15))
        start = workspace.forecasts(variable).steps[-1] - BLEND_DAYS * DAY
        correct(workspace, variable, start=start, progress=part(progress, 1.5 * step + 0.5, 7.5))
    save_wildfire(workspace)
    return workspace
