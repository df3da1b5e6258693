"""Whether observations came from AirNow, whose terms ask for a notice wherever they are shown."""

from collections.abc import Sequence
from pathlib import Path

from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.files import Batch


def record(workspace: Workspace, batch: Batch, deliveries: Sequence[Delivery]) -> None:
    brought = any(d.observations and d.account.kind.startswith("AirNow") for d in deliveries)
    if brought and not holds_airnow(workspace):
        batch.stage(_mark(workspace)).write_text("Some of these observations are AirNow's.\n")


def holds_airnow(workspace: Workspace) -> bool:
    return _mark(workspace).exists()


def _mark(workspace: Workspace) -> Path:
    return workspace.path / "observations" / "airnow.txt"
