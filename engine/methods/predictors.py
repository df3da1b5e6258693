"""Which of the offered forecasts a predictor's name stands for."""

from collections.abc import Collection

from trueplume.engine.schema.variables import canonical_name


def own_or_lent(text: str, available: Collection[str]) -> str | None:
    """The forecast that the text names: the model's own, or else a `SOURCE.VARIABLE`."""
    name, (source, _, variable) = canonical_name(text), text.strip().lower().partition(".")
    lent = sorted(each for each in available if each.partition(".")[2] == name)
    choices = (name, f"{source}.{canonical_name(variable)}", *lent)
    return next((each for each in choices if each in available), None)
