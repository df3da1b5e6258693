"""What agencies publish: AirNow, EPA's AQS, OpenAQ, and NOAA's Hazard Mapping System."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from trueplume.engine.readers.agency.layouts import Form
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery


def read(files: Sequence[tuple[Path, str]], form: Form, hints: Hints) -> Delivery:
    """Named files of one form, as one: an hour's file alone is mostly overhead."""
    from trueplume.engine.readers.agency.loading import load

    module, function = form.layout.reader.split(".")
    reader = getattr(import_module(f"{__name__}.{module}"), function)
    rows = load(files, form, hints)
    pa.default_memory_pool().release_unused()
    return reader(rows, hints)
