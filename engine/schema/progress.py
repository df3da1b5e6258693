"""Long work reports the fraction done to a callback, which may raise to stop it."""

from collections.abc import Callable

Progress = Callable[[float], None]


def silent(fraction: float) -> None:
    """Report to nobody."""


def part(progress: Progress, index: float, count: float) -> Progress:
    """The callback for one of `count` equal steps."""
    return lambda fraction: progress((index + fraction) / count)
