"""The built-in example: a simulation, made on first use and cached."""

import hashlib
import os
import shutil
from pathlib import Path

import platformdirs
from filelock import FileLock

from trueplume.engine.methods import DEFAULT_METHOD
from trueplume.engine.pipeline.correct import correct
from trueplume.engine.pipeline.ingest import store
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.workspace import Workspace

METHODS = ("running-mean", "analog", DEFAULT_METHOD)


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
    from trueplume.engine.demo.simulation import simulate  # slow to import, and needed once

    workspace = Workspace.create(folder, simulated=True)
    store(
        workspace, [simulate(progress=part(progress, 0, 4), **size)], progress=part(progress, 1, 4)
    )
    for step, variable in enumerate(("pm25", "o3"), 2):
        correct(workspace, variable, METHODS, progress=part(progress, step, 4))
    return workspace
