"""What one run has stored: its record, and a file of results per month."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trueplume.engine.schema.period import Period
from trueplume.engine.workspace import pieces
from trueplume.engine.workspace.files import Batch, remembered
from trueplume.engine.workspace.fits import Fits
from trueplume.engine.workspace.pieces import Piece
from trueplume.engine.workspace.series import files_in, months


class Results:
    """Each cycle carries the digest of the inputs that it came from."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.fits = folder, Fits(folder / "fits")

    @property
    def record(self) -> dict[str, Any]:
        path = self.folder / "run.json"
        return _read_record(path) if path.exists() else {}

    def write_record(self, batch: Batch, record: dict[str, Any]) -> None:
        batch.stage(self.folder / "run.json").write_text(json.dumps(record, indent=2) + "\n")

    def headers(self, period: Period) -> list[Piece]:
        return [pieces.read_header(path) for path in files_in(self.folder, period)]

    def read(self, period: Period) -> list[Piece]:
        return [pieces.read(path) for path in files_in(self.folder, period)]

    def add(self, batch: Batch, result: Piece) -> None:
        """Store a result in place of any earlier one for its cycles."""
        for name, part in months(result):
            path = self.folder / name
            if path.exists():
                stored = pieces.read(path)
                both = [stored.only(~np.isin(stored.steps, part.steps)), part]
                axes = part.axes | {"cycle": pieces.union(both)["cycle"]}
                order = np.argsort(np.concatenate([piece.steps for piece in both]))
                digests = np.concatenate([piece.digests for piece in both])[order]
                part = replace(part, axes=axes, tables=pieces.join(both, axes), digests=digests)
            pieces.write(part, batch.stage(path))


@remembered
def _read_record(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
