"""The banner of the "as of" clock, which every tab shows while it is on."""

import numpy as np
import param

from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import as_choice
from trueplume.dashboard.views.cards import Choose
from trueplume.dashboard.views.messages import Message, Sender, sending
from trueplume.engine.schema.layout import HOUR


def set_clock(choose: Choose, time: np.datetime64 | None) -> None:
    """A case goes to the last hour that had ended, and the other tabs to the newest cycle."""
    if time is None:
        choose(as_of="", cycle="", time="")
    else:
        choose(as_of=as_choice(time), moment=as_choice(time - HOUR), cycle="", time="")


class Banner(Sender):
    label, local, zone = (param.String() for _ in range(3))
    _esm = sending("clock.js")

    def __init__(self, choose: Choose) -> None:
        super().__init__(self._move, "words as-of", visible=False)
        self._choose, self._clock = choose, Clock()

    def mark(self, as_of: np.datetime64 | None, clock: Clock) -> None:
        self._clock, self.visible = clock, as_of is not None
        if as_of is not None:
            local = np.datetime_as_string(as_of + clock.offset, "m")
            self.param.update(label=clock.label(as_of), local=str(local), zone=clock.name)

    def _move(self, data: Message) -> None:
        local = data["local"]
        set_clock(self._choose, np.datetime64(local, "s") - self._clock.offset if local else None)
