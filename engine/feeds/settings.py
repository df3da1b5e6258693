"""The `[live]` and `[feeds.NAME]` tables of a workspace's settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from trueplume.engine.feeds.region import Box, box_of
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.period import ALWAYS, DAWN, Period
from trueplume.engine.schema.variables import canonical_name

# In the order of fetching: stations must be known before a grid is read at them and let go.
ADDRESSES = {
    "airnow": "https://files.airnowtech.org/airnow",
    "aqm": "https://noaa-nws-naqfc-pds.s3.amazonaws.com",
    "hms": "https://satepsanone.nesdis.noaa.gov/pub/FIRE/web/HMS",
    "hrrr": "https://noaa-hrrr-bdp-pds.s3.amazonaws.com",
    "rival": "https://noaa-nws-naqfc-pds.s3.amazonaws.com",
}
VARIABLES, CYCLE_HOURS = ("pm25", "o3"), (6, 12)
_LIMITS = {
    "keep_grids_days": (1, 36_500),
    "update_gigabytes": (0.000_001, 10_000),
    "patience_seconds": (0.1, 3600),
    "attempts": (1, 10),
    "settle_seconds": (0, 86_400),
}


@dataclass(frozen=True)
class Watched:
    folder: Path
    options: Mapping[str, Any]  # for `ingest`


@dataclass(frozen=True)
class Settings:
    addresses: Mapping[str, str] = field(default_factory=dict)
    watched: Mapping[str, Watched] = field(default_factory=dict)
    region: Box | None = None
    period: Period = ALWAYS  # of issue times
    variables: tuple[str, ...] = VARIABLES
    cycle_hours: tuple[int, ...] = CYCLE_HOURS
    keep_grids_days: float = 14
    update_gigabytes: float = 5
    patience_seconds: float = 30
    attempts: float = 4
    settle_seconds: float = 60

    @classmethod
    def of(cls, config: Mapping[str, Any], workspace: Path) -> "Settings":
        live, feeds = _table(config, "live"), _table(config, "feeds")
        lists = {"variables": VARIABLES, "cycle_hours": CYCLE_HOURS}
        _require_known(live, ["region", "from", "to", *lists, *_LIMITS], "[live]")
        given = {name: _number(name, live[name]) for name in _LIMITS if name in live}
        given |= {name: _some(name, live[name], lists[name]) for name in lists if name in live}
        if "region" in live:
            given["region"] = box_of(_listed(live["region"]))
        tables = {name: _table(feeds, name) for name in feeds}
        watched = {n: _watched(t, workspace) for n, t in tables.items() if n not in ADDRESSES}
        addresses = {name: _address(name, tables[name]) for name in ADDRESSES if name in tables}
        period = Period.of(live.get("from"), live.get("to"))
        if addresses and (period.start == DAWN or "region" not in live):
            raise TrueplumeError("[live] needs `region` and `from`. `trueplume live` sets them.")
        return cls(addresses, watched, period=period, **given)


def _table(parent: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    if not isinstance(table := parent.get(name, {}), Mapping):
        raise TrueplumeError(f"`{name}` must be a heading, such as [live] or [feeds.airnow].")
    return table


def _require_known(table: Mapping[str, Any], names: Collection[str], heading: str) -> None:
    for name in table.keys() - set(names):
        raise unknown(f"setting of {heading} called", name, names)


def _listed(value: Any) -> list:
    return list(value) if isinstance(value, list | tuple) else [value]


def _number(name: str, value: Any) -> Any:
    lowest, highest = _LIMITS[name]
    if not isinstance(value, int | float) or not lowest <= value <= highest:
        raise TrueplumeError(f"{name} is a number from {lowest:g} to {highest:g}, not {value!r}.")
    return value


def _some(name: str, value: Any, choices: tuple) -> tuple:
    chosen = [canonical_name(each) if isinstance(each, str) else each for each in _listed(value)]
    for each in chosen or [""]:
        if each not in choices:
            raise unknown(f"choice for {name} called", each, choices)
    return tuple(each for each in choices if each in chosen)


def _address(name: str, table: Mapping[str, Any]) -> str:
    _require_known(table, ["address"], f"[feeds.{name}]")
    address = str(table.get("address", ADDRESSES[name])).strip().rstrip("/")
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return address
    except ValueError:
        pass
    raise TrueplumeError(f"The address of {name} must be like https://host/path, not {address!r}.")


def _watched(table: Mapping[str, Any], workspace: Path) -> Watched:
    options = dict(table)
    if not isinstance(name := options.pop("folder", None), str):
        raise TrueplumeError(f"A feed is one of {', '.join(ADDRESSES)}, or else has a `folder`.")
    folder = (workspace / Path(name).expanduser()).resolve()
    if workspace.resolve().is_relative_to(folder):
        raise TrueplumeError(f"The watched folder {folder} holds the workspace. Watch another.")
    return Watched(folder, options)
