"""Write a briefing."""

import shlex
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from trueplume.dashboard.briefing import case as of_case
from trueplume.dashboard.briefing import cycle as of_cycle
from trueplume.dashboard.briefing import own_words
from trueplume.dashboard.briefing.cycle_maps import varied
from trueplume.dashboard.briefing.deck import Plotter, plot_here
from trueplume.dashboard.briefing.files import ENDINGS, Press, is_slide
from trueplume.dashboard.briefing.questions import threshold
from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import LOOKS, PALETTES
from trueplume.dashboard.selection import Selection, as_choice
from trueplume.dashboard.state import SETTING, State
from trueplume.engine.methods import as_text
from trueplume.engine.pipeline import cases, review, shift, story
from trueplume.engine.pipeline.runs import Settings, Subject
from trueplume.engine.pipeline.writers import staged
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location


class Written(list[Path]):
    remarks: Sequence[str] = ()  # what the briefing lacks and why, and whether it is slow or stale


def brief(
    workspace: Location,
    out: Location | Sequence[Location],
    *,
    variable: str | None = None,
    cycle: Moment = None,
    case: str | None = None,
    as_of: Moment = None,
    method: str | None = None,
    settings: Settings | None = None,
    source: str | None = None,
    area: str | None = None,
    station: str | None = None,
    time: Moment = None,
    daily: bool = False,
    above: float | None = None,
    below: float | None = None,
    units: str | None = None,
    zone: str | None = None,
    palette: str | None = None,
    theme: str | None = None,
    note: str = "",
    progress: Progress = silent,
) -> Written:
    """Write the briefing for a cycle, by default the newest, or for a saved case.

    Each `out` ends in `.png`, `.pdf`, `.html`, `.csv`, `.gif`, or `.zip` for them all. Several
    slides become `NAME-1.png` and so on. What is not given is as the page would open with.
    """
    folder = Workspace(workspace)
    paths = [_checked(folder, each) for each in ([out] if isinstance(out, str | PathLike) else out)]
    note, choices = own_words.checked(note), {"period": "daily" * daily}
    choices |= {
        "palette": _among("palette", palette, PALETTES),
        "look": _among("theme", theme, LOOKS),
    }
    if case is not None:
        if cycle or area:
            raise TrueplumeError("A case has its own days and area. Leave out --cycle and --area.")
        name, variable = _case(folder, case, variable)
        choices |= {"tab": "case", "case": name}
    if as_of:
        choices["as_of"] = as_choice(Period.of(as_of).start)
    choices |= _run_choices(folder.until(as_of), variable, source, cycle, method, settings)
    usual = Selection(folder, choices)
    choices |= {
        "area": _among("area", area, usual.areas),
        "site" if case else "station": _station(usual.subject, station),
        "units": _among("unit", units and spelling(units), usual.unit_choices),
        "zone": _among("time zone", zone, ["UTC", *sorted(set(usual.zones))]),
        "moment" if case else "time": _time(usual, time),
        **_threshold(above, below),
    }
    selection = Selection(folder, choices)
    press = press_of(selection, note, plot_here, part(progress, 0, 2))
    content: dict[Path, bytes] = {}
    for position, path in enumerate(paths):
        step = part(part(progress, 1, 2), position, len(paths))
        made = press.files(path.stem, path.suffix, step)
        content |= {path.with_name(name): data for name, data in made.items()}
    for path, data in content.items():
        with staged(path) as temporary:
            temporary.write_bytes(data)
    for path in (path for path in paths if path.suffix.lower() == ".png"):
        _remove_older_slides(path, len(press.deck.slides))
    written = Written(content)
    written.remarks = [f"Left out. {reason}" for reason in press.deck.omitted] + _slow(selection)
    fresh = shift.freshness(usual.subject, np.datetime64("now", "h"))
    if fresh.overdue and not (cycle or case or as_of):
        written.remarks.append(f"Stale: the newest cycle is {words.age(fresh.age)} old.")
    return written


def press_of(selection: Selection, note: str, plot: Plotter, progress: Progress) -> Press:
    """For the case that the page shows, or else for its cycle."""
    kind = of_case if selection.reviews else of_cycle
    return Press(kind.deck(varied(selection), own_words.checked(note), plot, progress))


def command_for(selection: Selection) -> str:
    """What makes the same briefing of a case or, on any day, of the newest cycle."""
    asked, pinned = selection.asked, selection.pinned
    options = {name: pinned.get(name) for name in ("variable", "source", "method")}
    options |= {"case": pinned.get("case") if selection.case else "", "as-of": asked.as_of}
    options |= {"station": selection.station, "area": selection.area}
    options |= {"units": asked.units, "zone": asked.zone, "palette": asked.palette}
    options |= {"theme": asked.look} | {threshold(selection).kind: asked.threshold}
    given = [f"--{name}={value}" for name, value in options.items() if value]
    given += [f"--set={name}={value}" for name, value in State.of(pinned).settings.items()]
    given += ["--daily"] * (asked.period == "daily")
    return "trueplume brief WORKSPACE --out brief.pdf " + shlex.join(given)


def _slow(selection: Selection) -> list[str]:
    if case := selection.case:
        return review.slow_unless_stored(
            [review.as_run(selection.on_time, case)], review.window_of(case)
        )
    lately = Period(selection.cycle - story.RECENT_DAYS * DAY, selection.cycle)
    return review.slow_unless_stored([selection.on_time], lately)


def _checked(workspace: Workspace, out: Location) -> Path:
    path = Path(out)
    if path.suffix.lower() not in ENDINGS:
        raise TrueplumeError(
            f"Cannot tell the format of {path.name}. End it in {', '.join(ENDINGS)}."
        )
    if path.is_dir():
        raise TrueplumeError(f"{path} is a folder. Name a file in it.")
    if workspace.owns(path):
        raise TrueplumeError(f"The workspace keeps its own data at {path}. Choose another --out.")
    return path


def _remove_older_slides(path: Path, count: int) -> None:
    """The last of a longer briefing of that name would pass for part of this one."""
    number = count + 1 if count > 1 else 1
    while is_slide(older := path.with_stem(f"{path.stem}-{number}")):
        older.unlink()
        number += 1


def _among(what: str, given: str | None, known: Collection[str]) -> str:
    """The page passes over a choice that does not fit, but a command must not."""
    spelt = {name.casefold(): name for name in ("", *known)}
    if (wanted := (given or "").strip().casefold()) not in spelt:
        raise unknown(what, given or "", known)
    return spelt[wanted]


def _run_choices(
    workspace: Workspace,
    variable: str | None,
    source: str | None,
    cycle: Moment,
    method: str | None,
    settings: Settings | None,
) -> dict[str, str]:
    usual = Selection(
        workspace, {"variable": workspace.variable(variable).name} if variable else {}
    )
    subject = Subject.of(workspace, usual.variable.name, source) if source else usual.subject
    if variable and workspace.variable(variable).name != subject.variable.name:
        raise TrueplumeError(f"There is too little of {variable} here to brief on.")
    found = subject.cycles[Period.of(cycle, cycle).holds(subject.cycles)]
    if not len(found):
        first, last = map(as_choice, subject.cycles[[0, -1]])
        raise TrueplumeError(f"There is no cycle {cycle}. They run from {first} to {last}.")
    choices = {"variable": subject.variable.name, "source": subject.source}
    choices["cycle"] = as_choice(found[-1]) if cycle else ""
    if method or settings:
        run = subject.latest_run(method or usual.run.method.name, settings)
        choices |= {SETTING + name: as_text(value) for name, value in run.settings.items()}
        choices["method"] = run.method.name
    return choices


def _case(workspace: Workspace, name: str, variable: str | None) -> tuple[str, str]:
    """The name and the variable of a saved case, or of an episode that the page lists."""
    try:
        found = cases.saved(workspace, name)
    except TrueplumeError:
        of = workspace.variable(variable).name if variable else ""
        opened = Selection(workspace, {"tab": "case", "case": name, "variable": of}).case
        if opened is None or opened.name != name:
            raise
        found = opened
    return found.name, variable or found.variable


def _station(subject: Subject, given: str | None) -> str:
    """By its id or its name."""
    ids = {name: id_ for id_, name in subject.stations["name"].drop_duplicates(keep=False).items()}
    ids |= {id_: id_ for id_ in subject.stations.index}
    return ids.get(_among("station", given, ids), "")


def _time(selection: Selection, time: Moment) -> str:
    """A date stands for its local noon."""
    if time is None:
        return ""
    span, subject = Period.of(time, time), selection.subject
    at = span.start + (12 * HOUR - selection.clock.offset) * bool(span.end - span.start > HOUR)
    longest = subject.forecasts.axes["lead"][-1] * HOUR if subject.forecasts else 16 * DAY
    if not selection.case and not -DAY < at - selection.cycle <= longest + DAY:
        raise TrueplumeError(f"The cycle of {as_choice(selection.cycle)} does not reach {time}.")
    return as_choice(at)


def _threshold(above: float | None, below: float | None) -> dict[str, str]:
    given = {side: x for side, x in {"above": above, "below": below}.items() if x is not None}
    if len(given) > 1 or not np.isfinite(list(given.values())).all():
        raise TrueplumeError("Give one number as the threshold, with either --above or --below.")
    return next(({"show": side, "threshold": f"{x:g}"} for side, x in given.items()), {})
