"""The list of stations, with each one's time zone and region."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from trueplume.engine.readers import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.regions import REGIONS, SIDES, states_at
from trueplume.engine.spatial.zones import standard_offsets

# A list's offset may differ this much from the zone at its position, as near a border.
OFFSET_TOLERANCE_HOURS = 1
SAME_PLACE_DEGREES = 0.01
ELSEWHERE = "Elsewhere"
NOT_PLACED = "a site that no list places within the region"
_REGION_OF = {state: region for region, states in REGIONS.items() for state in states}


def updated(stored: pd.DataFrame, deliveries: Sequence[Delivery], notes: list[str]) -> pd.DataFrame:
    """The stored list with the delivered ones laid over it."""
    misfits: set[str] = set()
    before = stored
    for delivery in deliveries:
        table = delivery.stations
        if table is not None and delivery.account.kind == "forecasts":
            # Beside a forecast, the position may be that of the model's nearest cell.
            table = table.drop(stored.dropna(subset="lat").index, errors="ignore")
        if table is not None and len(table := _news(table, stored)):
            table = _with_zones(table, misfits)
            stored = table.combine_first(stored) if len(stored) else table
    remarks = {
        "whose UTC offset does not fit their position, which gives the zone instead": misfits,
        "that were listed at another position, and are moved": displaced(before, stored),
        "whose ids differ only in accents, as a wrong --encoding makes them": _twins(
            before, stored
        ),
    }
    notes += [f"Stations {what}: {some_of(ids)}." for what, ids in remarks.items() if ids]
    stored = stored.sort_index().rename_axis("station")
    return stored.assign(name=stored["name"].fillna(stored.index.to_series()))


def confine(deliveries: Sequence[Delivery], stored: pd.DataFrame | None, hints: Hints) -> None:
    """Apply the region to files without positions, by the stored and the delivered lists."""
    lists = [t for t in (stored, *(d.stations for d in deliveries)) if t is not None and len(t)]
    for delivery in (d for d in deliveries if d.unplaced):
        if not lists:
            raise TrueplumeError(
                f"{delivery.account.name} has no positions, so --region needs a list of sites. "
                "Ingest one with it or before it."
            )
        known = pd.concat([table[["lat", "lon"]] for table in lists]).groupby(level=0).last()
        lists = [known]
        for index, array in enumerate(delivery.observations):
            lat, lon = known.reindex(array["station"].values).to_numpy(float).T
            inside = hints.within(lat, lon)
            delivery.account.set_aside[NOT_PLACED] += int(array[~inside].count())
            delivery.observations[index] = array[inside]
        delivery.observations = [array for array in delivery.observations if array.size]


def moved(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The located stations that are new, or somewhere else."""
    located = after.dropna(subset="lat")
    earlier = before.reindex(located.index)
    return located[(located["lat"] != earlier["lat"]) | (located["lon"] != earlier["lon"])]


def displaced(before: pd.DataFrame, after: pd.DataFrame) -> set[str]:
    """The stations that both locate, at different places."""
    shift = (after[["lat", "lon"]] - before[["lat", "lon"]].reindex(after.index)).abs()
    return set(shift.index[(shift > SAME_PLACE_DEGREES).any(axis=1)])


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


def _news(table: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """The rows that say anything new. Hourly files repeat thousands, and zones are slow."""
    earlier = stored.reindex(table.index, columns=table.columns)
    known = (table.astype(object) == earlier.astype(object)) | table.isna()
    return table[~(known.all(axis=1) & table.index.isin(stored.index))]


def _twins(before: pd.DataFrame, after: pd.DataFrame) -> set[str]:
    """New ids that are another's but for letters beyond ASCII, and those others."""
    alike = defaultdict(set)
    for station in after.index.tolist():
        if not station.isascii() and re.search("[A-Za-z]", station):
            alike[station.encode("ascii", "replace")].add(station)
    twins = (ids for ids in alike.values() if len(ids) > 1 and not ids <= set(before.index))
    return set().union(*twins)


def _with_zones(table: pd.DataFrame, misfits: set[str]) -> pd.DataFrame:
    """Add `gmt_offset` and the US `state` from the position."""
    lat, lon = table["lat"].to_numpy(float), table["lon"].to_numpy(float)
    located, offsets = ~np.isnan(lat + lon), pd.Series(np.nan, table.index)
    offsets[located] = standard_offsets(lat[located], lon[located])
    given = pd.to_numeric(table.get("gmt_offset", offsets), errors="coerce")
    wrong = ((given - offsets).abs() > OFFSET_TOLERANCE_HOURS) | (given.abs() > 14)
    misfits.update(table.index[wrong])
    table = table.assign(gmt_offset=np.floor(given.mask(wrong).fillna(offsets) + 0.5))
    states = pd.Series(states_at(lat, lon), table.index).replace("", None)
    if states.notna().any():
        table["state"] = states.fillna(table["state"].astype("str")) if "state" in table else states
    return table
