"""Which of a model's many variables to keep."""

from collections.abc import Collection, Iterable

from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.variables import canonical_name

UNUSED = "a variable or level that was not asked for"
_FEW = 4


def extras(usual: Collection[str], others: Collection[str], hints: Hints) -> set[str]:
    """Those of the other variables that are wanted. A file cut down to a few was cut for them."""
    asked = {
        name for name in others if canonical_name(name) == canonical_name(hints.variable or "")
    }
    return asked or (set(others) if not usual and len(others) <= _FEW else set())


def listed(names: Iterable[str], most: int = 8) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def not_read(names: Iterable[str]) -> str:
    return f"Not read: {listed(names, _FEW)}. To read one, name it with --variable."
