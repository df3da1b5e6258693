"""A monitor's file, as it comes from a page."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trueplume.engine import readers
from trueplume.engine.pipeline.ingest import Report, store
from trueplume.engine.pipeline.stations import displaced
from trueplume.engine.readers.gather import Input
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.workspace import Workspace

MOST_BYTES = 10 * 10**6
TOO_LARGE = f"The page takes files of up to {MOST_BYTES // 10**6} MB. Use `trueplume ingest`."


def add_monitor(
    workspace: Workspace, name: str, content: bytes, **hints: Any
) -> tuple[Report, Delivery]:
    """Ingest a table of observations. It may add stations, but not move any."""
    if len(content) > MOST_BYTES:
        raise TrueplumeError(TOO_LARGE)
    known = readers.Hints(**hints)
    with TemporaryDirectory(prefix="trueplume-") as scratch:
        path = Path(scratch, "dropped")  # the file's own name is only ever text
        path.write_bytes(content)
        delivery, elsewhere = (
            next(
                readers.read_all(
                    [Input(path, name)], replace(known, timezone=known.timezone or zone)
                )
            )
            for zone in ("UTC", "UTC-6")
        )
    if delivery.forecasts or delivery.grids or not delivery.observations:
        raise TrueplumeError(f"{name} is no table of observations. Use `trueplume ingest` for it.")
    if not delivery.observations[0].equals(elsewhere.observations[0]):  # a guess cannot be undone
        raise TrueplumeError(
            f"{name} does not say which zone its times are in. Give --timezone a name such as "
            "America/Denver, or UTC-7 for standard time all year, or UTC."
        )
    if delivery.stations is not None:
        for station in sorted(displaced(workspace.stations(), delivery.stations)):
            raise TrueplumeError(
                f"The station {station!r} is already listed, at another position. "
                "Give this one a name of its own."
            )
    return Report([delivery.account], store(workspace, [delivery])), delivery
