"""Which members of an ensemble are exchangeable, and so share their parameters."""

import re
from collections.abc import Sequence

import numpy as np
import param

from trueplume.engine.schema.errors import TrueplumeError, unknown

NUMBERED = re.compile(r"[a-z_ -]*\d+")


def exchangeable_setting() -> param.List:
    return param.List(
        [],
        item_type=str,
        label="Exchangeable members",
        doc="Groups that share parameters, such as ETA+GFS; or all, or none. "
        "Empty means that numbered members form one group.",
        precedence=2,
    )


def groups(members: Sequence[str] | np.ndarray, exchangeable: Sequence[str]) -> np.ndarray:
    """The number of each member's group, from 0."""
    names = [str(member).lower() for member in members]
    chosen = [[name.strip() for name in group.lower().split("+")] for group in exchangeable]
    if not chosen:
        chosen = [[name for name in names if NUMBERED.fullmatch(name)]]
    elif chosen in ([["all"]], [["none"]]):
        chosen = [names] * (chosen == [["all"]])
    listed = [name for group in chosen for name in group]
    for name in listed:
        if name not in names:
            raise unknown("member", name, members)
        if listed.count(name) > names.count(name):
            raise TrueplumeError(f"The member {name} is named twice. It can be in one group only.")
    leaders = {name: group[0] for group in chosen for name in group}
    return np.unique([leaders.get(name, name) for name in names], return_inverse=True)[1]
