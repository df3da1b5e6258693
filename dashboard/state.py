"""Everything that a visitor has chosen, as it stands in the URL. Empty means the usual choice."""

from collections.abc import Mapping
from urllib.parse import urlencode

import param

SETTING = "set."


class State(param.Parameterized):
    tab = param.String()
    variable = param.String()
    source = param.String()
    cycle = param.String()
    time = param.String()
    method = param.String()
    settings = param.Dict({})
    period = param.String(doc="hourly or daily")
    area = param.String()
    station = param.String()
    maps = param.String()
    units = param.String()
    zone = param.String()
    look = param.String()
    palette = param.String()
    layers = param.String()
    as_of = param.String(doc="Later runs and observations are hidden")
    known = param.String(doc="`issue` shows the newest cycle without later observations")

    show = param.String()
    quantile = param.String()
    member = param.String()
    fan = param.String()

    section = param.String()
    start = param.String()
    end = param.String()
    compare = param.String()
    score = param.String()
    threshold = param.String()

    predictor = param.String()
    week = param.String()
    measure = param.String()
    sort = param.String()

    day = param.String()
    pollutant = param.String()
    case = param.String(doc="A saved case's name, or an episode's")
    site = param.String(doc="The station in it")
    moment = param.String(doc="The time in it")
    ahead = param.String()
    span = param.String()

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "State":
        names = query.keys() & cls.param.objects().keys() - {"name", "settings"}
        settings = {k.removeprefix(SETTING): v for k, v in query.items() if k.startswith(SETTING)}
        return cls(settings=settings, **{name: query[name] for name in names})

    @property
    def choices(self) -> dict[str, str]:
        chosen = {name: getattr(self, name) for name in self.param if name != "name"}
        settings = {SETTING + name: value for name, value in chosen.pop("settings").items()}
        return {name: value for name, value in chosen.items() if value} | settings

    def adopt(self, choices: Mapping[str, str]) -> None:
        values = State.of(choices).param.values()
        self.param.update({name: value for name, value in values.items() if name != "name"})


def search(choices: Mapping[str, str]) -> str:
    return f"?{urlencode(choices, safe=':,')}" if choices else ""
