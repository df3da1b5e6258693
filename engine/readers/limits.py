"""How much one file may hold: far more than real data needs, and less than fills the memory."""

from collections.abc import Mapping
from math import prod

from trueplume.engine.schema.errors import TrueplumeError

TEXT_BYTES = 2_000_000_000  # after gzip is undone
LINE_BYTES = 100_000
ROWS = 40_000_000
CELLS = 500_000_000
FIELDS = 200_000  # of one variable in a NetCDF file
LEAD_DAYS = 300  # less than a year, so that a mistyped year shows
YEARS = (1900, 2100)

AGENCY_BYTES = 3_000_000_000  # a year of AQS's hourly ozone is over half of this
RECORD_BYTES = 200_000_000  # of JSON or a shapefile

FILES = 100_000  # in one ingest
TOO_MANY_FILES = f"There are over {FILES:,} files. Ingest them a part at a time."
UNPACKED_BYTES = 20_000_000_000  # in one ingest
GROWTH = 200  # times its own size, by which an archive may unpack
GROWTH_FREE_BYTES = 200_000_000  # that any archive may unpack to
NESTING = 6  # a .tar.gz counts as two


def check_cells(sizes: Mapping[str, int]) -> None:
    if prod(sizes.values()) > CELLS:
        shape = " × ".join(f"{size:,} {name}" for name, size in sizes.items())
        raise TrueplumeError(
            f"The data spans {shape}, more than the limit of {CELLS:,} values. "
            "Split the file by period, region or variable."
        )
