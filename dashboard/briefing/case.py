"""The briefing for a case: what happened and, where there are forecasts, how they fared."""

from functools import partial

import pandas as pd

from trueplume.dashboard import reviewing
from trueplume.dashboard.briefing import captions, judged, own_words
from trueplume.dashboard.briefing.case_maps import Played, colours_of
from trueplume.dashboard.briefing.deck import Deck, Part, Plotter, gathered
from trueplume.dashboard.briefing.maps import legend
from trueplume.dashboard.briefing.sheet import Box, Sheet
from trueplume.dashboard.briefing.slide import Slide
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case import course as plots
from trueplume.dashboard.plots.case import wording
from trueplume.dashboard.selection import Selection
from trueplume.engine.diagnostics.episodes import MOMENTS
from trueplume.engine.pipeline import outlook
from trueplume.engine.pipeline.review import Happened
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress


def deck(selection: Selection, note: str, plot: Plotter, progress: Progress) -> Deck:
    seen = reviewing.happened(selection)
    case, label = seen.case, selection.variable.label
    dates = f"{label}, {wording.dates(case.start, case.end)}"
    parts: dict[str, Part] = {
        "The map": lambda progress: [Played(selection).headline(progress)],
        "The heat map": partial(_arrival, selection, plot),
        "The neighbours": partial(_neighbours, selection, plot),
    }
    if selection.subject.has_model:
        parts["The successive runs"] = partial(judged.runs, selection, plot)
        parts["The errors"] = partial(judged.errors, selection, plot)
        parts["The hits and misses"] = partial(judged.verdicts, selection, plot)
    slides, omitted = gathered(parts, progress)
    blank = Slide.of_case(selection, "", f"{case.name} · {dates}", lambda *_: None)
    notes = "\n\n".join(filter(None, [note, own_words.printable(case.notes)]))
    return Deck(
        captions.file_name(selection, case.name, dated=False),
        case.name,
        f"Case review · {dates}",
        [*own_words.slides(blank.but(facts=[own_words.WHOSE]), notes), *slides],
        outlook.as_csv(_table(selection, seen, progress)),
        lambda progress: Played(selection).frames(progress),
        omitted,
    )


def _arrival(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    seen = reviewing.happened(selection)
    course, colours = seen.course, colours_of(selection, seen)
    chart = plot(
        partial(plots.heat_map, course, seen.variable, colours, selection.clock, selection.look)
    )

    def body(sheet: Sheet, box: Box) -> None:
        chart(sheet, box.inset(top=-36, bottom=76))
        legend(sheet, box.inset(top=box.height - 64), colours, captions.scale_title(selection))

    key = ["● Onset", "× Flagged" * bool(course["flag"].any()), "Blank is missing"]
    if (count := course.sizes["station"]) > plots.MOST_ROWS:
        key.append(f"The {plots.MOST_ROWS} highest of {count:,} stations")
    key.append(captions.borrowed_colours(selection))
    summary = wording.summary(course, seen.variable, seen.threshold)
    return [Slide.of_case(selection, "Each station, in order of arrival", summary, body, key)]


def _neighbours(selection: Selection, plot: Plotter, progress: Progress) -> list[Slide]:
    seen = reviewing.happened(selection)
    near = seen.neighbours(str(selection.station))
    shown = (near, seen.variable, seen.threshold, selection.clock, selection.look)
    title = f"{captions.station(selection)} beside its neighbours"
    subtitle = f"Observed {words.heading(seen.variable)}"
    chart, key = plot(partial(plots.neighbours, *shown)), ["Dashed: the case's threshold"]
    return [Slide.of_case(selection, title, subtitle, chart, key)]


def _table(selection: Selection, seen: Happened, progress: Progress) -> pd.DataFrame:
    """A row for each station, with each method's hours late and its error of height."""
    table = seen.course[["name", *MOMENTS, "height", "passed"]].reset_coords(drop=True).to_pandas()
    assert isinstance(table, pd.DataFrame)
    table = table.assign(variable=seen.variable.name, units=seen.variable.units)
    if seen.statistic:
        table[list(MOMENTS)] = table[list(MOMENTS)].apply(lambda at: at.dt.strftime("%Y-%m-%d"))
    try:
        timing = judged.review(selection, progress).timing if seen.subject.has_model else None
    except TrueplumeError:  # the slides' omissions say why
        timing = None
    if timing is not None and len(timing):
        names = {name: f"{name}_hours_late" for name in MOMENTS} | {"height": "height_error"}
        errors = timing.rename(columns=names).unstack("method", sort=False)
        errors.columns = pd.Index([f"{method}_{name}" for name, method in errors.columns])
        table = table.join(errors[sorted(errors.columns)])
    table = table.reset_index()
    table.attrs = {"simulated": selection.workspace.simulated}
    return table
