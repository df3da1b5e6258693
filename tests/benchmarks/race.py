"""What a module in `jobs/` provides: `TITLE`, `TARGET` and `prepare(shared, yardstick)`."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Race:
    """What `prepare` returns. The target is the most that `ours` may take, over `baseline`."""

    ours: Callable[[], object]
    # Makes the baseline's inputs and returns its call, so that they do not count as our memory.
    baseline: Callable[[], Callable[[], object]]
    # Given both results, raises unless the same was computed.
    check: Callable[[object, object], None]
