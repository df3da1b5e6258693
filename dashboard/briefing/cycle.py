"""The briefing for a cycle."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from trueplume.dashboard.briefing import board, captions, own_words, station
from trueplume.dashboard.briefing.cycle_maps import Mapped, varied
from trueplume.dashboard.briefing.deck import Deck, Part, Plotter, gathered
from trueplume.dashboard.briefing.questions import threshold
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.plots.outlook import describe
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import cases, outlook, outlook_runs
from trueplume.engine.schema.progress import Progress

MOST_TABLE_SLIDES = 2


def deck(selection: Selection, note: str, plot: Plotter, progress: Progress) -> Deck:
    label, cycle = selection.variable.label, captions.cycle(selection)
    by_day = varied(selection, period="daily") if selection.makes_days else selection
    blank = Slide.of(selection, "", f"{label} · {cycle}", lambda *_: None)
    blank = blank.but(facts=["The forecaster's own judgement, not model guidance", cycle])
    tables: list[pd.DataFrame] = []

    def areas(progress: Progress) -> Iterator[Slide]:
        tables.append(_outlook(selection, progress))
        return _area_slides(selection, tables[0], blank)

    def mapped(
        each: Selection, slide: Callable[[Mapped], Slide], progress: Progress
    ) -> list[Slide]:
        return [slide(Mapped(each, progress))]

    parts: dict[str, Part] = {}
    parts["The table of areas"] = areas
    if selection.makes_days:
        parts["The daily maps"] = partial(mapped, by_day, Mapped.day_by_day)
    parts["The maps"] = partial(mapped, selection, Mapped.compared)
    odds = _for_chances(selection)
    parts["The map of chances"] = lambda progress: [Mapped(odds, progress).chances(progress)]
    parts["The station's forecast"] = partial(station.series, selection, plot)
    parts["The recent errors"] = partial(station.errors, selection.as_issued, plot)
    slides, omitted = gathered(parts, progress)
    return Deck(
        captions.file_name(selection, "briefing"),
        f"{label} briefing" + f": {selection.area}" * bool(selection.area),
        f"{cycle} · {captions.method(selection)}",
        [*own_words.note_slides(blank, "Forecaster's note", note), *slides],
        outlook.as_csv(tables[0]) if tables else "",
        lambda progress: Mapped(selection, progress).frames(progress),
        omitted,
    )


def _outlook(selection: Selection, progress: Progress) -> pd.DataFrame:
    question = None if captions.edition(selection) else threshold(selection)
    runs = outlook_runs.with_companions(selection.run, selection.cycle)
    table = outlook.of_runs(runs, selection.cycle, question, selection.units, progress)
    return outlook.with_issued(selection.workspace, table)


def _area_slides(selection: Selection, table: pd.DataFrame, blank: Slide) -> Iterator[Slide]:
    whole = describe(table, selection.look, selection.asked.zone)
    edition, shown = captions.edition(selection), board.briefed(whole)
    yield from own_words.issued_slides(blank.but(facts=[*blank.facts, edition]), whole)
    pages, count, last = board.pages(shown, MOST_TABLE_SLIDES), len(shown.rows), 0
    ends = dict.fromkeys(day.title for day in (shown.days[0], shown.days[-1]))
    valid = f"Valid {' to '.join(ends)} {shown.days[-1].date[:4]}"
    facts = [whole.subtitle.partition(" · ")[0], *captions.facts(selection, ["cycle"])[1:]]
    if len(set(table.attrs["methods"].values())) > 1:
        facts = [whole.subtitle]
    for page in pages:
        first, last = last + 1, last + len(page.rows)
        which = f" · areas {first} to {last} of {count}, the worst first" * (len(pages) > 1)
        slide = Slide.of(selection, shown.title, valid + which, page, [" ".join(shown.footnotes)])
        yield slide.but(facts=facts, html=board.as_html(whole) * (page is pages[-1]))


def _for_chances(selection: Selection) -> Selection:
    """A pollutant's chance is that of an action day, unless something else was asked."""
    asked, own = selection.asked, selection.subject.variable
    if not captions.edition(selection) or asked.threshold or asked.show:
        return selection
    level = own.convert(cases.usual_threshold(selection.subject), selection.units)
    return varied(selection, period="daily", threshold=f"{level:.4g}")
