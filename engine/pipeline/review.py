"""All that a case shows: what was observed, and how the forecasts fared."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics import episodes, episodes_scores
from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import areas, cases, days, outlook, results
from trueplume.engine.pipeline.runs import Run, Subject
from trueplume.engine.pipeline.verify import corrected_methods
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, HOUR, TIME, is_daily, to_hours, valid_hours
from trueplume.engine.schema.pairing import columns
from trueplume.engine.schema.period import Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.schema.variables import Statistic, Variable, with_units
from trueplume.engine.spatial.sphere import distance
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.cases import Case

MARGIN = 3 * DAY  # shown before and after a case
NEIGHBOURS = 3
QUICK_METHODS = ("running-mean", "kfan")  # compared where `correct` has run none


@dataclass(frozen=True)
class Happened:
    """A case's observations, in the units of `variable`.

    `course` has `observed`, its `flag`, the `smooth` curve and which times are the case's `own` on
    (station, time), with each station's `name` and `episodes.moments`. Stations are in order of
    arrival, and times are evenly spaced.
    """

    subject: Subject
    case: Case
    variable: Variable
    statistic: Statistic | None  # if the times are days
    threshold: float
    course: xr.Dataset

    @classmethod
    def of(
        cls, subject: Subject, case: Case, units: str | None = None, *, daily: bool = False
    ) -> "Happened":
        own, stations = subject.variable, cases.stations_of(subject, case)
        variable = own.in_units(spelling(units or own.units))
        daily = daily or subject.is_daily or not subject.hourly_observations
        statistic, ids = own.daily if daily else None, stations.index.to_numpy(str)
        given = case.threshold if case.variable == own.name else None
        level = cases.usual_threshold(subject) if given is None else given
        threshold = own.convert(level, variable.units)
        zone = 0 if daily or stations.empty else int(stations["gmt_offset"].median())
        window = window_of(case, zone)
        observed = subject.observed(window, ids, statistic)
        observed = observed.isel(station=observed.notnull().any("time").values)
        if not observed.size:
            raise TrueplumeError(
                f"No station of this case had reported {own.name} on those days"
                + (". Change the case." if subject.workspace.as_of is None else " yet.")
            )
        observed = observed.reindex(time=_evenly(observed.dropna("time", how="all"), window))
        flag, observed = days.flags(subject, observed), with_units(observed, variable.units)
        smooth = episodes.smoothed(observed.where(flag == 0), own.daily)
        course = xr.Dataset({"observed": observed, "flag": flag, "smooth": smooth})
        inside = Period(window.start + MARGIN, window.end - MARGIN).holds(course["time"].values)
        course["own"] = episodes.own_times(smooth, threshold, inside)
        course = course.merge(episodes.moments(smooth.where(course["own"]), threshold))
        course["name"] = ("station", stations.loc[course["station"].values, "name"].to_numpy(str))
        order = np.lexsort((-course["height"].values, course["arrival"].values))
        return cls(subject, case, variable, statistic, threshold, course.isel(station=order))

    @property
    def nbytes(self) -> int:
        return self.course.nbytes

    @property
    def worst(self) -> str:
        """The station with the highest peak."""
        return str(self.course["height"].fillna(-np.inf).idxmax().item())

    @property
    def showcase(self) -> str:
        """The station with the highest peak, of those that saw the onset and have few gaps."""
        course, counts = self.course, self.course["observed"].count("time").values
        whole = (counts >= 0.85 * np.median(counts)) & course["onset"].notnull().values
        ranks = np.lexsort((course["height"].fillna(-np.inf).values, whole))
        return str(course["station"].values[ranks[-1]])

    def at(self, *stations: str) -> "Happened":
        """The same days at any stations, in the case or not."""
        threshold = self.variable.convert(self.threshold, self.subject.variable.units)
        own = {"variable": self.variable.name, "threshold": threshold}
        case = replace(self.case, area="", stations=stations, **own)  # type: ignore[arg-type]
        return self.of(self.subject, case, self.variable.units, daily=bool(self.statistic))

    def neighbours(self, station: str) -> xr.Dataset:
        """The course of a station and then of the nearest that reported, with their `km`."""
        place = self.subject.stations[["lat", "lon"]]
        km = pd.Series(distance(place.loc[station].to_numpy(), place.to_numpy().T), place.index)
        near = [station, *km.drop(station).dropna().nsmallest(4 * NEIGHBOURS).index]
        course = self.at(*near).course
        if station not in course["station"]:
            raise TrueplumeError("This station reported nothing on these days. Choose another.")
        near = [each for each in near if each in course["station"]][: NEIGHBOURS + 1]
        return course.sel(station=near).assign(km=("station", km[near].to_numpy()))


@dataclass(frozen=True)
class Review:
    """Without a model the only method may be persistence."""

    happened: Happened
    runs: xr.DataArray  # (method, station, cycle, lead)
    forecasts: xr.DataArray  # (method, station, time): from the latest run that was early enough
    verdicts: xr.Dataset  # see `episodes_scores.verdicts`
    remarks: Sequence[str] = ()  # why it took long

    @classmethod
    def of(
        cls,
        happened: Happened,
        runs: Sequence[Run],
        days_ahead: int = 0,
        progress: Progress = silent,
    ) -> "Review":
        """With `days_ahead`, each run's first so many days are passed over."""
        subject, course, units = happened.subject, happened.course, happened.variable.units
        times, ids = course["time"].values, course["station"].values
        subject.require_forecasts()
        period = Period(times[0] - subject.forecasts.axes["lead"][-1] * HOUR, times[-1] + DAY)
        if not period.holds(subject.forecasts.steps).any():
            raise TrueplumeError("No forecast was issued for these days. Ingest some.")
        usual, shown, daily = subject.variable.daily, {}, {}
        for position, run in enumerate(as_run(run, happened.case) for run in runs):
            hours = results.values(run, period, ids, part(progress, position, len(runs)))
            daily[run.label] = days.scorable(run, period, usual, ids)
            shown[run.label] = daily[run.label] if happened.statistic else hours
        whole, daily_runs = (_stacked(each, ids, units) for each in (shown, daily))

        verdicts = _verdicts(happened, daily_runs, days_ahead)
        return cls(happened, whole, latest(whole, times, days_ahead), verdicts)

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self.forecasts.nbytes

    @cached_property
    def timing(self) -> pd.DataFrame:
        """By method and station: hours late at `onset`, `peak` and `clearing`, and more."""
        seen = self.happened
        return episodes_scores.timing(
            seen.course, self.forecasts, seen.variable.daily, seen.threshold
        )

    @property
    def usual_timing(self) -> pd.DataFrame:
        """By method: the medians of `timing`, and at how many `stations` it `called` the event."""
        groups = self.timing.groupby("method", sort=False)
        counts = groups[["called", "uncleared"]].sum().assign(stations=groups.size())
        return groups.median().assign(**counts)

    @cached_property
    def phases(self) -> pd.DataFrame:
        return episodes_scores.by_phase(self.happened.course, self.forecasts)

    @property
    def tally(self) -> pd.DataFrame:
        return episodes_scores.tally(self.verdicts)

    def lags(self, station: str) -> pd.DataFrame:
        forecasts = episodes.smoothed(
            self.forecasts.sel(station=station), self.happened.variable.daily
        )
        return episodes_scores.lags(self.happened.course["smooth"].sel(station=station), forecasts)


def gather(
    workspace: Workspace,
    case: str | Case,
    methods: Sequence[str] = (),
    *,
    as_of: Moment = None,
    days_ahead: int = 0,
    daily: bool = False,
    units: str | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Review:
    """Of a saved case, or any other. Raw and persistence stand beside the methods."""
    case = cases.saved(workspace, case) if isinstance(case, str) else case
    view = workspace if as_of is None else workspace.until(as_of)
    subject = Subject.of(view, case.variable, source)
    happened = Happened.of(subject, case, units, daily=daily)
    named = [subject.latest_run(name) for name in methods]
    runs = [as_run(run, case) for run in compared(subject, named, others=not named)]
    found = Review.of(happened, runs, days_ahead, progress)
    return replace(found, remarks=slow_unless_stored(runs, window_of(case)))


def compared(subject: Subject, chosen: Sequence[Run] = (), *, others: bool = True) -> list[Run]:
    """Raw, the chosen, any `others` that `correct` has run, and persistence."""
    runs = [subject.run("raw")] * subject.has_model + list(chosen)
    stored = [name for name in corrected_methods(subject) if name != "raw"]
    for name in (stored or QUICK_METHODS) if others else ():
        with suppress(TrueplumeError):  # it does not suit the variable
            runs.append(subject.latest_run(name))
    runs.append(subject.run("persistence"))
    first = {run.label: run for run in reversed(runs)}
    return [first[label] for label in dict.fromkeys(run.label for run in runs)]


def slow_unless_stored(runs: Sequence[Run], period: Period) -> list[str]:
    """A remark for each run that has to be trained anew for some of the period's cycles."""

    def lacks(run: Run) -> bool:
        held = results.only_current(run, run.stored.read(period))
        return bool(len(results.lacking(run, period, held)))

    return [
        f"{run.label} is not stored for all of these days, so it was trained just now. "
        f"`trueplume correct` with --variable {run.variable.name} --method {run.method.name} "
        "and the same settings would make this quick."
        for run in runs
        if isinstance(run.method, Learner) and lacks(run)
    ]


def as_run(run: Run, case: Case, *, without: bool = False) -> Run:
    """Trained on the case's days as it was at the time, or `without` them."""
    subject = run.subject
    dates = tuple(each for each in subject.kept_out if each != case.dates) + (case.dates,) * without
    if sorted(dates) == subject.kept_out:
        return run
    return replace(subject, leaving_out=dates).run(run.method.name, run.settings)


def window_of(case: Case, zone: int = 0) -> Period:
    """Its days and their margins, for a place that many hours east of UTC."""
    start, end = np.array([case.start, case.end], TIME) - zone * HOUR
    return Period(start - MARGIN, end + MARGIN + DAY - HOUR)


def latest(runs: xr.DataArray, times: np.ndarray, days_ahead: int = 0) -> xr.DataArray:
    """From (method, station, cycle, lead) to (method, station, time), where a later cycle wins."""
    table = np.full((*runs.shape[:2], len(times)), np.nan, np.float32)
    leads = runs["lead"].values
    first = leads[~np.isnan(runs.values).all(axis=(0, 1, 2))].min(initial=leads.max(initial=0))
    for cycle, valid in enumerate(valid_hours(runs)):
        at = columns(to_hours(times), valid)
        used = (at >= 0) & (leads >= first + 24 * days_ahead)
        new = runs.values[:, :, cycle, used]
        table[..., at[used]] = np.where(np.isnan(new), table[..., at[used]], new)
    coords = {"method": runs["method"].values, "station": runs["station"].values, "time": times}
    return xr.DataArray(table, coords, name=runs.name, attrs=runs.attrs)


def _verdicts(happened: Happened, runs: xr.DataArray, days_ahead: int) -> xr.Dataset:
    subject, window, ids = happened.subject, window_of(happened.case), runs["station"].values
    dates, workspace = np.arange(window.start, window.end, DAY), subject.workspace
    observed = subject.observed(window, np.sort(ids), subject.variable.daily, screened=True)
    observed = with_units(observed.reindex(station=ids, time=dates), happened.variable.units)
    members = areas.members(workspace, subject.stations.loc[ids]) or {"All stations": ids}
    called = latest(runs, dates, days_ahead)
    found = episodes_scores.verdicts(observed, called, members, happened.threshold)
    if happened.case.threshold is not None or not workspace.aqi_scale.tables_for(subject.variable):
        return found  # an action day says nothing of another threshold
    calls: dict[np.datetime64, dict[str, float]] = defaultdict(dict)
    for entry in outlook.entries(workspace, *np.datetime_as_string(dates[[0, -1]], "D").tolist()):
        if not entry.clashed:
            calls[np.datetime64(entry.date, "s")][entry.area] = float(entry.action_day)
    return episodes_scores.with_issued(found, pd.DataFrame(calls), happened.threshold)


def _stacked(tables: dict[str, xr.DataArray], ids: np.ndarray, units: str) -> xr.DataArray:
    whole = xr.concat(list(tables.values()), "method", join="outer")
    return with_units(whole.assign_coords(method=list(tables)).sel(station=ids), units)


def _evenly(observed: xr.DataArray, window: Period) -> np.ndarray:
    """The window's times, in the observations' own step."""
    hours = to_hours(observed["time"].values)
    step = 24 if is_daily(observed) else int(np.gcd(np.gcd.reduce(np.diff(hours)) or 1, 24))
    every = np.arange(window.start, window.end + HOUR, HOUR)
    return every[(to_hours(every) - hours[0]) % step == 0]
