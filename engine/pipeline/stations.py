"""The list of stations, with each one's time zone and region."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.spatial.regions import REGIONS, SIDES, states_at
from trueplume.engine.spatial.zones import standard_offsets

# A list's offset may differ this much from the zone at its position, as near a border.
OFFSET_TOLERANCE_HOURS = 1
ELSEWHERE = "Elsewhere"
_REGION_OF = {state: region for region, states in REGIONS.items() for state in states}


def updated(stored: pd.DataFrame, deliveries: Sequence[Delivery], notes: list[str]) -> pd.DataFrame:
    """The stored list with the delivered ones laid over it."""
    for delivery in deliveries:
        if delivery.stations is not None:
            table = _with_zones(delivery.stations, notes)
            stored = table.combine_first(stored) if len(stored) else table
    return stored.sort_index().rename_axis("station")


def moved(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The located stations that are new, or somewhere else."""
    located = after.dropna(subset="lat")
    earlier = before.reindex(located.index)
    return located[(located["lat"] != earlier["lat"]) | (located["lon"] != earlier["lon"])]


def same(before: pd.DataFrame, after: pd.DataFrame) -> bool:
    def cells(table: pd.DataFrame) -> dict:
        return table.astype(object).stack().dropna().to_dict()

    return cells(before) == cells(after)


def with_regions(stations: pd.DataFrame) -> pd.DataFrame:
    """Add `region`, `side` and `area` where the list gives none. An area is a state by default."""
    none = pd.Series(None, stations.index, object)
    state = stations.get("state", none)
    region = stations.get("region", none).fillna(state.map(_REGION_OF)).fillna(ELSEWHERE)
    return stations.assign(
        region=region,
        side=stations.get("side", none).fillna(region.map(SIDES)).fillna(ELSEWHERE),
        area=stations.get("area", none).fillna(state).fillna(ELSEWHERE),
    )


def some_of(ids: Collection[str]) -> str:
    shown = ", ".join(sorted(ids)[:5])
    return shown if len(ids) <= 5 else f"{shown} and {len(ids) - 5:,} more"


def _with_zones(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Add `gmt_offset` and the US `state` from the position."""
    lat, lon = table["lat"].to_numpy(float), table["lon"].to_numpy(float)
    located, offsets = ~np.isnan(lat + lon), pd.Series(np.nan, table.index)
    offsets[located] = standard_offsets(lat[located], lon[located])
    given = pd.to_numeric(table.get("gmt_offset", offsets), errors="coerce")
    wrong = ((given - offsets).abs() > OFFSET_TOLERANCE_HOURS) | (given.abs() > 14)
    if wrong.any():
        notes.append(
            "Stations whose UTC offset does not fit their position, which gives the zone instead: "
            f"{some_of(table.index[wrong])}."
        )
    table = table.assign(gmt_offset=np.floor(given.mask(wrong).fillna(offsets) + 0.5))
    states = pd.Series(states_at(lat, lon), table.index).replace("", None)
    if states.notna().any():
        table["state"] = states.fillna(table["state"].astype("str")) if "state" in table else states
    return table
