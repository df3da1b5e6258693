"""Bytes into text."""

from charset_normalizer import CharsetMatch, from_bytes


def decoded(data: bytes, *encodings: str) -> CharsetMatch | None:
    """As Unicode, or as the likeliest of the `encodings`."""
    # A table is no prose, so neither its many symbols nor its language may count against it.
    return from_bytes(
        data,
        cp_isolation=["ascii", "utf_8", "utf_16", *encodings],
        threshold=1,
        language_threshold=1,
        preemptive_behaviour=False,
    ).best()


def text_of(data: bytes, encoding: str) -> str:
    """Empty if it is no text."""
    return str(decoded(data, encoding) or "")
