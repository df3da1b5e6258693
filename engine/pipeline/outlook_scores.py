"""Issued forecasts and their guidance, beside what was then observed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trueplume.engine.aqi.scale import Scale
from trueplume.engine.pipeline import outlook_areas, outlook_sites
from trueplume.engine.pipeline.runs import Subject, forecasting_sources
from trueplume.engine.schema.layout import TIME
from trueplume.engine.schema.period import Period
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.issued import Entry

FORECASTS = ("issued", "corrected", "raw", "persistence")
_INDICES = {"corrected": "aqi", "raw": "raw_aqi", "persistence": "persistence_aqi"}
_FIRST_OVER = 2  # the first category past the action level


def scored(workspace: Workspace, entries: Sequence[Entry]) -> pd.DataFrame:
    """A row for each entry. `error` is the issued category less the observed one.

    Of those for one area and date from one day's cycles, the last made in time has the `status`
    "issued". The last made once the day was mostly observed is "late", and is not summed up.
    The rest are "replaced" or "clashed".
    """

    def own(name: str, kind: type | np.dtype) -> pd.Series:
        return pd.Series([getattr(entry, name) for entry in entries], dtype=kind)

    def seen(name: str, kind: type | np.dtype) -> pd.Series:
        return pd.Series([entry.guidance[name] for entry in entries], dtype=kind)

    scale = workspace.aqi_scale
    table = pd.DataFrame({"area": own("area", str), "date": own("date", TIME)})
    table["days_ahead"], table["issued"] = seen("days_ahead", int), own("category", str)
    table["action_day"] = own("action_day", bool)
    observed = _observed(workspace, entries)
    indices = {kind: seen(name, float) for kind, name in _INDICES.items()}
    for kind, index in {"observed": observed["aqi"], **indices}.items():
        table[kind], table[f"{kind}_aqi"] = scale.category(index.to_numpy(float)), index
    table["error"] = rank(table["issued"], scale) - rank(table["observed"], scale)
    table["chance"], table["cycle"] = seen("chance", float), seen("cycle", TIME)
    table = table.join(observed.drop(columns="aqi").add_prefix("observed_"))
    table = table.assign(note=own("note", str), author=own("author", str), time=own("time", TIME))
    late, clashed = seen("late", bool), own("clashed", bool)
    keys = table[["area", "date", "days_ahead"]].assign(late=late, clashed=clashed)
    states = {"clashed": clashed, "replaced": keys.duplicated(keep="last"), "late": late}
    return table.assign(status=np.select(list(states.values()), list(states), "issued"))


def summary(table: pd.DataFrame, scale: Scale, kinds: Sequence[str] = FORECASTS) -> pd.DataFrame:
    """On the rows that all kinds share: how many had the `right` category, and for days past the
    action level the `hits`, `misses` and `false_alarms`."""
    ranks = pd.DataFrame({kind: rank(table[kind], scale) for kind in (*kinds, "observed")}).dropna()
    over, came = ranks[list(kinds)] >= _FIRST_OVER, ranks["observed"] >= _FIRST_OVER
    counts = {
        "right": ranks[list(kinds)].eq(ranks["observed"], axis=0).sum(),
        "hits": over[came].sum(),
        "misses": (~over[came]).sum(),
        "false_alarms": over[~came].sum(),
    }
    return pd.DataFrame({"n": len(ranks), **counts}).rename_axis("forecast").reset_index()


def rank(names: pd.Series, scale: Scale) -> pd.Series:
    return names.map({each.name: i for i, each in enumerate(scale.categories)}).astype(float)


def _observed(workspace: Workspace, entries: Sequence[Entry]) -> pd.DataFrame:
    """The worst complete day at the monitors, and of the pollutants, that each was issued for."""
    columns = ["aqi", "variable", "value", "station"]
    wanted = pd.DataFrame(
        [
            (row, entry.date, variable, station)
            for row, entry in enumerate(entries)
            for variable in entry.guidance["methods"]
            for station in entry.guidance["stations"]
        ],
        columns=["row", "date", "variable", "station"],
    ).astype({"date": TIME})
    tables = []
    for name, own in wanted.groupby("variable"):
        if name in workspace.observed_variables():
            source = next(iter(forecasting_sources(workspace, name)), None)
            period = Period(*own["date"].agg(["min", "max"]).to_numpy(TIME))
            tables.append(
                own.merge(outlook_sites.observed(Subject.of(workspace, name, source), period))
            )
    found = pd.concat(tables) if tables else pd.DataFrame(columns=["row", *columns])
    return (
        outlook_areas.worst(found, ["row"]).set_index("row")[columns].reindex(range(len(entries)))
    )
