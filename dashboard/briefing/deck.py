"""A briefing, ready to be drawn."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import holoviews as hv

from trueplume.dashboard.briefing.charts import Chart
from trueplume.dashboard.briefing.slide import Slide
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress, part

Part = Callable[[Progress], Iterable[Slide]]
# HoloViews' options are global, so a server has its charts made on its own thread.
Plotter = Callable[[Callable[[], hv.Overlay]], Chart]


def plot_here(make: Callable[[], hv.Overlay]) -> Chart:
    return Chart.of(make())


@dataclass(frozen=True)
class Deck:
    name: str  # for its files
    title: str
    subtitle: str
    slides: Sequence[Slide]
    table: str  # CSV
    frames: Callable[[Progress], Iterable[Slide]]
    omitted: Sequence[str]  # what it lacks, and why


def gathered(parts: Mapping[str, Part], progress: Progress) -> tuple[list[Slide], list[str]]:
    """The slides of each named part, and why the others have none."""
    slides, omitted = list[Slide](), []
    for position, (name, make) in enumerate(parts.items()):
        progress(position / len(parts))
        try:
            slides += make(part(progress, position, len(parts)))
        except TrueplumeError as error:
            omitted.append(f"{name}: {error}")
    if not slides:
        raise TrueplumeError(f"There is nothing to brief. {omitted[0]}")
    return slides, omitted
