"""Which of the offered forecasts a predictor's name stands for."""

from collections.abc import Collection, Sequence

from trueplume.engine.schema.errors import unknown
from trueplume.engine.schema.variables import CATALOGUE, canonical_name


def own_or_lent(text: str, available: Collection[str]) -> str | None:
    """The forecast that the text names: the model's own, or else a `SOURCE.VARIABLE`."""
    name, (source, _, variable) = canonical_name(text), text.strip().lower().partition(".")
    lent = sorted(each for each in available if each.partition(".")[2] == name)
    choices = (name, f"{source}.{canonical_name(variable)}", *lent)
    return next((each for each in choices if each in available), None)


def required(text: str, available: Collection[str], kind: str = "forecast") -> str:
    if name := own_or_lent(text, available):
        return name
    raise unknown(f"{kind} of the predictor", text, available)


def chosen_or_usual(
    chosen: Sequence[str], usual: Sequence[str], available: Collection[str]
) -> list[str]:
    """Every chosen one must be there. Of the usual ones, those that are."""
    if chosen:
        return [required(text, available) for text in chosen]
    return list(filter(None, (own_or_lent(name, available) for name in dict.fromkeys(usual))))


def is_direction(name: str) -> bool:
    known = CATALOGUE.get(name.rpartition(".")[2])
    return bool(known and known.circular)
