"""US states, and the six regions of Huang et al. (2017), doi:10.1175/WAF-D-16-0118.1."""

from functools import cache
from importlib.resources import files

import numpy as np

from trueplume.engine.spatial.zones import zone_names

# The paper's text names the regions but not their states, so this assignment is Trueplume's.
REGIONS: dict[str, tuple[str, ...]] = {
    "Pacific Coast": ("CA", "OR", "WA"),
    "Rocky Mountains": ("AZ", "CO", "ID", "MT", "NM", "NV", "UT", "WY"),
    "Lower Middle": ("AR", "KS", "LA", "MO", "OK", "TX"),
    "Upper Middle": ("IA", "IL", "IN", "MI", "MN", "ND", "NE", "OH", "SD", "WI"),
    "Southeast": ("AL", "FL", "GA", "KY", "MS", "NC", "SC", "TN", "VA"),
    "Northeast": ("CT", "DC", "DE", "MA", "MD", "ME", "NH", "NJ", "NY", "PA", "RI", "VT", "WV"),
}
SIDES: dict[str, str] = {
    region: "West" if region in {"Pacific Coast", "Rocky Mountains"} else "East"
    for region in REGIONS
}
_US_AND_TERRITORIES = {"US", "AS", "GU", "MP", "PR", "VI"}
_OFFSHORE_DEGREES = 0.3


def states_at(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """The postal code of the state or territory at each position, or "" where there is none."""
    import pyarrow.parquet as pq
    import shapely

    shape = np.shape(lat)
    lat, lon = np.ravel(lat).astype(float), np.ravel(lon).astype(float)
    located = np.flatnonzero(np.isfinite(lon) & (np.abs(lat) <= 90))
    # Time zones follow the national border more closely than the outlines do, and take in the
    # coastal waters. So they settle the country, and the nearest outline settles the state.
    zones = zone_names(lat[located], lon[located])
    domestic = located[np.array([zone in _us_zones() for zone in zones], bool)]
    points = shapely.points((lon[domestic] + 180) % 360 - 180, lat[domestic])

    states = pq.ParquetFile(files("trueplume.assets") / "us_states.parquet").read().to_pydict()
    tree = shapely.STRtree(shapely.from_wkb(states["outline"]))
    point, state = tree.query_nearest(points, max_distance=_OFFSHORE_DEGREES, all_matches=False)
    codes = np.full(lat.size, "", "U2")
    codes[domestic[point]] = np.array(states["code"])[state]
    return codes.reshape(shape)


@cache
def _us_zones() -> frozenset[str]:
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines())
    return frozenset(row[2] for row in rows if row[0] in _US_AND_TERRITORIES)
