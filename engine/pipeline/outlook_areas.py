"""From the days at sites to those of areas: the worst site sets each, and some are in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trueplume.engine.aqi.scale import Scale
from trueplume.engine.spatial.areas import Area
from trueplume.engine.spatial.zones import standard_offsets, zone_names

DOUBTFUL_CHANCES = (0.2, 0.8)
OUTSIDE_CHANCE = 0.1  # more is a close call too, as an area's chance is a floor
NEAR = 0.1  # an index within this part of the action level is a close call
# Why an area stands where it does in the table, the first first.
STANDINGS = ("doubtful", "over", "wary", "clear")
DAY_OF_AREA = ["area", "date"]


def action_level(scale: Scale) -> int:
    """The top of the second category: in the US, an action day is one that passes AQI 100."""
    return scale.categories[min(1, len(scale.categories) - 1)].top


def monitors(areas: Sequence[Area], stations: pd.DataFrame) -> pd.DataFrame:
    """A row for each `area` and `station` in it."""
    pairs = [(area.name, id_) for area in areas for id_ in area.among(stations).tolist()]
    return pd.DataFrame(pairs, columns=["area", "station"], dtype=str)


def places(areas: Sequence[Area]) -> pd.DataFrame:
    """Of the areas that have a position, by name."""
    points = {area.name: area.point for area in areas if area.point}
    table = pd.DataFrame(points.values(), list(points), ["lat", "lon"], float)
    return table.assign(gmt_offset=standard_offsets(*table.to_numpy().T).astype(int))


def of_monitors(sites: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Each area's rows of one variable. Monitors that report it go before the others, whose
    correction is old or none, and then whole days before part days."""
    table = members.merge(sites, on="station")
    for quality in ("reporting", "complete"):
        table = table[table[quality] == table.groupby(DAY_OF_AREA)[quality].transform("max")]
    return table


def worst(table: pd.DataFrame, by: Sequence[str], below: bool = False) -> pd.DataFrame:
    """The row of each group with the highest index, or else the most extreme value."""
    ordered = table.sort_values(["aqi", "value"], ascending=below, kind="stable")
    return ordered.drop_duplicates(list(by))


def combined(table: pd.DataFrame, below: bool) -> pd.DataFrame:
    """A row for each area and date. Raw has its own worst site, and so has the chance.

    Members are not matched from site to site or between pollutants, so the highest single chance
    is taken. That of passing anywhere in the area is at least as high.
    """
    raw = table[[*DAY_OF_AREA, "variable"]].assign(aqi=table["raw_aqi"], value=table["raw_value"])
    raw = worst(raw, DAY_OF_AREA, below).set_index(DAY_OF_AREA).add_prefix("raw_")
    groups = table.groupby(DAY_OF_AREA)
    found = worst(table, DAY_OF_AREA, below).set_index(DAY_OF_AREA).assign(**raw)
    highest = groups["chance"].max().astype(float).round(6)
    found["chance"] = highest.where(found["chance"].notna())  # else only milder sites have one
    wanted = table.groupby("area")["variable"].nunique()
    lacking = groups["variable"].nunique().lt(wanted, level="area")
    found["part_day"] = lacking | ~groups["complete"].all()
    return found.reset_index()


def located(
    table: pd.DataFrame, members: pd.DataFrame, stations: pd.DataFrame, places: pd.DataFrame
) -> pd.DataFrame:
    """Add the setting monitor's name and zone, and how many monitors the area has."""
    site = stations.reindex(table["station"]).set_axis(table.index)
    points = (
        site[["lat", "lon"]].fillna(places.reindex(table["area"]).set_axis(table.index)).dropna()
    )
    zones = pd.Series(zone_names(*points.to_numpy(float).T), points.index, str)
    return table.assign(
        monitor=site["name"].fillna(""),
        zone=zones.reindex(table.index, fill_value="UTC"),
        monitors=members["area"].value_counts().reindex(table["area"], fill_value=0).to_numpy(),
    )


def with_doubts(
    table: pd.DataFrame, scale: Scale, warnings: Mapping[tuple[str, str], list[str]]
) -> pd.DataFrame:
    """Add `close_call`, `doubt` and `standing`, and put the doubtful areas first.

    `warnings` are by variable and station, and each is given on the first day that it bears on.
    Part days count only in an area that has no other.
    """
    level = action_level(scale)
    counts = ~table["part_day"] | table.groupby("area")["part_day"].transform("all")
    near = table["chance"].between(*DOUBTFUL_CHANCES) | (abs(table["aqi"] - level) <= NEAR * level)
    in_order = table.assign(counts=counts).sort_values("date")
    again = in_order.duplicated(["area", "variable", "station", "counts"]).sort_index()
    texts = [
        " ".join(
            [*_doubts(row, level), *([] if told else warnings.get((row.variable, row.station), []))]
        )
        for row, told in zip(table.itertuples(), again, strict=True)
    ]
    close = near | table["chance"].between(OUTSIDE_CHANCE, DOUBTFUL_CHANCES[0], "neither")
    table = table.assign(close_call=close & counts, doubt=np.where(counts, texts, ""))
    warned = table["doubt"] != ""
    at_stake = table["over"] | (table["raw_aqi"] > level) | (table["chance"] >= DOUBTFUL_CHANCES[0])
    rank = np.select([near | (warned & at_stake), table["over"], warned | close], [0, 1, 2], 3)
    keys = table[["aqi", "chance", "excess"]].assign(rank=-rank).where(counts)
    keys = keys.groupby(table["area"]).transform("max")
    table["standing"] = np.array(STANDINGS)[-keys["rank"].to_numpy(int)]
    order = keys.join(table[DAY_OF_AREA]).sort_values(
        ["rank", "aqi", "chance", "excess", *DAY_OF_AREA], ascending=[False] * 4 + [True] * 2
    )
    return table.loc[order.index].reset_index(drop=True)


def _doubts(row: Any, level: int) -> Iterator[str]:
    low, high = DOUBTFUL_CHANCES
    if row.chance > high and not row.over:
        yield "The chance is high, though the value falls short."
    elif row.chance < low and row.over:
        yield "The chance is low, though the value gets there."
    if row.raw_aqi > row.aqi and row.raw_category != row.category:
        yield f"The correction lowers it from {row.raw_category}."
    elif row.aqi > level >= row.raw_aqi and not row.chance > high:
        yield f"Only the correction takes it past {level}."
