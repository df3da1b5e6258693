"""The briefing for a cycle."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pandas as pd

from trueplume.dashboard.briefing import board, captions, own_words, station
from trueplume.dashboard.briefing.cycle_maps import Mapped, varied
from trueplume.dashboard.briefing.deck import Deck, Part, Plotter, gathered
from trueplume.dashboard.briefing.outlooks import guidance, zone
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.plots.outlook import Board, describe
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import cases, outlook
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress, silent

MOST_TABLE_SLIDES = 2


def deck(selection: Selection, note: str, plot: Plotter, progress: Progress) -> Deck:
    by_day, odds = varied(selection, period="daily"), _for_chances(selection)
    parts: dict[str, Part] = {
        "The table of areas": partial(_areas, selection),
        "The daily maps": lambda progress: Mapped(by_day, progress).day_by_day(),
        "The maps": lambda progress: [Mapped(selection, progress).compared()],
        "The map of chances": lambda progress: [Mapped(odds, progress).chances(progress)],
        "The station's forecast": partial(station.series, selection, plot),
        "The recent errors": partial(station.errors, selection.as_issued, plot),
    }
    subject = selection.subject
    mapped = len(subject.stations) > 1 or selection.cycle in subject.grids.cycles
    apply = {"The maps": mapped, "The daily maps": mapped and selection.makes_days}
    apply["The map of chances"] = mapped and not selection.variable.circular
    parts = {name: make for name, make in parts.items() if apply.get(name, True)}
    slides, omitted = gathered(parts, progress)
    csv, issued, cycle = "", [], captions.cycle(selection)
    with suppress(TrueplumeError):  # it is among the omissions
        table, described = _outlook(selection, silent)
        csv, issued = outlook.as_csv(table), own_words.issued_in(described)
    blank = Slide.of(
        selection, "", " · ".join(filter(None, [selection.area, cycle])), lambda *_: None
    )
    blank = blank.but(facts=[own_words.WHOSE, captions.edition(selection) * bool(issued)])
    return Deck(
        captions.file_name(selection, "briefing"),
        f"{selection.variable.label} briefing" + f": {selection.area}" * bool(selection.area),
        f"{cycle} · {captions.method(selection)}",
        [*own_words.slides(blank, note, issued), *slides],
        csv,
        lambda progress: Mapped(selection, progress).frames(progress),
        omitted,
    )


def _outlook(selection: Selection, progress: Progress) -> tuple[pd.DataFrame, Board]:
    table = guidance(selection, progress, selection.asked.pollutant)
    return table, describe(table, selection.look, zone(selection))


def _areas(selection: Selection, progress: Progress) -> Iterator[Slide]:
    table, whole = _outlook(selection, progress)
    shown = board.briefed(whole)
    pages, count, last = board.pages(shown, MOST_TABLE_SLIDES), len(shown.rows), 0
    ends = dict.fromkeys(day.title for day in (shown.days[0], shown.days[-1]))
    valid = f"Valid {' to '.join(ends)} {shown.days[-1].date[:4]}"
    facts = [whole.subtitle.partition(" · ")[0], captions.cycle(selection, table.attrs["cycle"])]
    facts += captions.facts(selection, ["area"])[1:]
    if set(table.attrs["methods"].values()) != {selection.run.label}:
        facts = [whole.subtitle]
    for page in pages:
        first, last = last + 1, last + len(page.rows)
        which = f" · areas {first} to {last} of {count}, the worst first" * (len(pages) > 1)
        slide = Slide.of(selection, shown.title, valid + which, page, [" ".join(shown.footnotes)])
        yield slide.but(facts=facts, html=board.as_html(whole) * (page is pages[0]))


def _for_chances(selection: Selection) -> Selection:
    """A pollutant's chance is that of an action day, unless something else was asked."""
    asked, own = selection.asked, selection.subject.variable
    if not captions.edition(selection) or asked.threshold or asked.show:
        return selection
    level = own.convert(cases.usual_threshold(selection.subject), selection.units)
    return varied(selection, period="daily", threshold=f"{level:.4g}")
