"""Errors that a user can put right."""

from collections.abc import Iterable


class TrueplumeError(Exception):
    """Says what came, what was wanted and the cure. Shown without a traceback."""


def unknown(kind: str, name: object, choices: Iterable[object]) -> TrueplumeError:
    listed = ", ".join(map(str, choices))
    cure = f"Choose from: {listed}." if listed else "There is none to choose from."
    return TrueplumeError(f"There is no {kind} {name!r}. {cure}")
