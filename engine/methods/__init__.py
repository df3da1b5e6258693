"""The registry of methods. Each is imported when it is first used."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import pandas as pd
import param

from trueplume.engine.methods.base import Method as Method
from trueplume.engine.methods.base import Task as Task
from trueplume.engine.schema.errors import TrueplumeError, unknown

DEFAULT_METHOD, DEFAULT_FOR_DIRECTIONS = "blend", "kfan"
METHODS = {
    "raw": "raw:Raw",
    "blend": "blend.method:Blend",
    "persistence": "baselines:Persistence",
    "climatology": "baselines:Climatology",
    "running-mean": "baselines:RunningMean",
    "kalman": "kalman:Kalman",
    "analog": "analog.method:Analog",
    "kfas": "analog.kfas:Kfas",
    "kfan": "analog.kfan:Kfan",
    "bc5e6m": "analog.method:Bc5e6m",
    "bc5e12m": "analog.method:Bc5e12m",
    "bc10e12m": "analog.method:Bc10e12m",
    "bias": "mbm.method:Bias",
    "mbm": "mbm.method:Mbm",
    "bma": "bma.method:Bma",
    "emos": "emos:Emos",
    "mos": "dressing.mos:Mos",
    "ensemble-mos": "dressing.mos:EnsembleMos",
    "ease": "dressing.kernels:Ease",
    "pakem": "dressing.kernels:Pakem",
    "gop": "gop.method:Gop",
    "cnn": "cnn.method:Cnn",
    "cnn-observed": "cnn.method:CnnObserved",
}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


def method_name(text: str) -> str:
    name = text.strip().lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", text, METHODS)
    return name


def method_class(name: str) -> type[Method]:
    return resolve_name(f"{__name__}.{METHODS[method_name(name)]}")


def setting_names(name: str) -> list[str]:
    """A method's settings, in the order in which to show them."""
    declared = method_class(name).param.objects()
    names = [key for key, setting in declared.items() if not setting.constant]
    return sorted(names, key=lambda key: declared[key].precedence or 0)


def create(name: str, settings: Mapping[str, Any] | None = None) -> Method:
    """A method with its settings, which may be text as typed after `--set`."""
    method = method_class(name)(name=name)
    for key, value in (settings or {}).items():
        if key not in setting_names(name):
            raise unknown(f"setting of {name} called", key, setting_names(name))
        try:
            setattr(method, key, _parsed(method.param[key], value))
        except (ValueError, TypeError, OverflowError) as error:
            raise TrueplumeError(f"{name} cannot take {key}={value}: {error}") from None
    return method


def as_text(value: Any) -> str:
    """A setting as it would be typed."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def _parsed(setting: Any, value: Any) -> Any:
    kind = type(setting)  # Param types its attributes too loosely to narrow `setting` itself
    if issubclass(kind, param.List):
        items = value if isinstance(value, list | tuple) else str(value).split(",")
        return [setting.item_type(str(item).strip()) for item in items if str(item).strip()]
    text = as_text(value).strip().lower()
    if issubclass(kind, param.Boolean):
        if text not in _TRUTHS:
            raise ValueError("it is either true or false")
        return _TRUTHS[text]
    if issubclass(kind, param.Number):
        whole, (lowest, highest) = issubclass(kind, param.Integer), setting.bounds
        number = float(pd.to_numeric(text, errors="coerce"))
        if not lowest <= number <= highest or (whole and number % 1):
            raise ValueError(f"it is a {'whole ' * whole}number from {lowest} to {highest}")
        return int(number) if whole else number
    return text
