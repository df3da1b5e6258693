"""Fires or smoke plumes, in a file per day of analysis."""

from pathlib import Path

import numpy as np
import pandas as pd

from trueplume.engine.schema.delivery import LAYERS
from trueplume.engine.workspace.files import Batch, naming_damage


class Layers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._columns = LAYERS[folder.name]

    @property
    def days(self) -> np.ndarray:
        """The days held, among them those on which nothing was seen."""
        stems = sorted(path.stem for path in self._folder.glob("????-??-??.parquet"))
        return np.array(stems, "datetime64[D]")

    def read(self, days: np.ndarray) -> pd.DataFrame:
        tables = [self._read(self._path(day)) for day in days]
        return self._typed(pd.concat(tables) if tables else pd.DataFrame())

    def replace(self, batch: Batch, day: np.datetime64, table: pd.DataFrame) -> None:
        """A later analysis of a day may also withdraw what an earlier one showed."""
        path, table = self._path(day), self._typed(table)
        if not (path.exists() and self._read(path).equals(table)):
            table.to_parquet(batch.stage(path))

    def _path(self, day: np.datetime64) -> Path:
        return self._folder / f"{day}.parquet"

    def _read(self, path: Path) -> pd.DataFrame:
        with naming_damage(path):
            return self._typed(pd.read_parquet(path))

    def _typed(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.reindex(columns=list(self._columns))
        return table.astype(self._columns).reset_index(drop=True)
