"""Partial sums as MET's Point-Stat writes them: SL1L2 and CTC lines, in the layout of V11.1."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trueplume.engine.schema.layout import from_hours, is_daily, valid_hours
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.verification import Sample

HEADER = (
    "VERSION MODEL DESC FCST_LEAD FCST_VALID_BEG FCST_VALID_END OBS_LEAD OBS_VALID_BEG "
    "OBS_VALID_END FCST_VAR FCST_UNITS FCST_LEV OBS_VAR OBS_UNITS OBS_LEV OBTYPE VX_MASK "
    "INTERP_MTHD INTERP_PNTS FCST_THRESH OBS_THRESH COV_THRESH ALPHA LINE_TYPE"
)
VERSION = "V11.1.0"
RIGHT_BY_CHANCE = 0.5  # EC_VALUE, for two categories


def write_stat(
    cases: Sample,
    statistic: Statistic | None,
    thresholds: Sequence[float],
    path: Path,
    *,
    simulated: bool,
    area: str = "",
) -> None:
    """For each method, cycle and lead, over the stations. A day is dated at its end."""
    observed = cases.observed
    counted = ~np.isnan(observed.values)
    kept, ends = counted.any(axis=0), 24 * is_daily(observed)
    leads = np.broadcast_to(observed["lead"].values + ends, kept.shape)[kept]
    valid = pd.DatetimeIndex(from_hours(valid_hours(observed) + ends)[kept])
    name = f"{observed.name}_{statistic}" if statistic else observed.name
    field = f"{name} {_word(observed.attrs['units'])} L0"
    description, mask = "simulated" if simulated else "NA", _word(area) or "FULL"
    middles = [
        f"{description} {lead:02}0000 {time} {time} 000000 {time} {time} {field} {field} "
        f"STATIONS {mask} NA NA"
        for lead, time in zip(leads, valid.strftime("%Y%m%d_%H%M%S"), strict=True)
    ]
    total, y = counted.sum(axis=0)[kept], observed.values[:, kept]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(HEADER, file=file)
        for method, forecast in cases.forecasts.items():
            f = np.where(np.isnan(y), np.nan, forecast.values[:, kept])
            for kind, columns in _lines(f, y, total, thresholds):
                for middle, *numbers in zip(middles, total, *columns, strict=True):
                    text = " ".join(f"{number:.10g}" for number in numbers)
                    print(VERSION, method, middle, kind, text, file=file)


def _lines(
    f: np.ndarray, y: np.ndarray, total: np.ndarray, thresholds: Sequence[float]
) -> Iterator[tuple[str, list[np.ndarray]]]:
    """The columns from FCST_THRESH to LINE_TYPE, and those after TOTAL."""
    for threshold in thresholds:
        said, seen = f > np.float32(threshold), y > np.float32(threshold)
        counts = [both.sum(axis=0) for both in (said & seen, said & ~seen, ~said & seen)]
        columns = [*counts, total - sum(counts), np.full(len(total), RIGHT_BY_CHANCE)]
        yield f">{threshold:g} >{threshold:g} NA NA CTC", columns
    f, y = np.nan_to_num(f), np.nan_to_num(y)
    sums = [values.sum(axis=0, dtype=float) for values in (f, y)]
    sums += [np.einsum("sc,sc->c", *pair, dtype=float) for pair in ((f, y), (f, f), (y, y))]
    sums.append(np.abs(f - y).sum(axis=0, dtype=float))
    yield "NA NA NA NA SL1L2", [each / total for each in sums]


def _word(text: str) -> str:
    """Spaces part the columns."""
    return "_".join(text.split())
