"""What holds for every method in the registry."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import make_data, moment

from trueplume.engine import Workspace, correct, methods
from trueplume.engine.methods import METHODS
from trueplume.engine.methods.baselines import RunningMean
from trueplume.engine.methods.day_by_day import Days
from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import CATALOGUE

SIZE = {"stations": 12, "days": 66, "start": "2023-05-01"}
KINDS = {
    "hourly means, two cycles a day": {"variable": "pm25", "cycle_hours": (6, 12)},
    "three-hourly means": {"variable": "pm25", "step": 3, "leads": (0, 21, 24, 27), "members": 4},
    "totals": {"variable": "precipitation", "step": 6, "leads": (6, 24, 30), "members": 4},
    "instants": {"variable": "temperature", "leads": (0, 24, 25, 30)},
    "instants, ensemble": {"variable": "temperature", "leads": (0, 24, 25, 30), "members": 4},
    "directions": {"variable": "wind_direction", "leads": (0, 24, 25)},
    "ozone days": {"variable": "o3", "step": "day", "leads": (-12, 12, 36)},
    "daily extremes": {"variable": "tmax", "step": "day", "leads": (12, 36), "members": 4},
}
# Each opens a further way from the observations to the result.
OPTIONS = {"cutoff": 5, "learn_weights": True, "fireworks": "06-30"}
# The first day of a quarter and of a month, when what is learned by the calendar is learned anew.
ISSUED = moment("2023-07-01T12")


@cache
def data_of(kind):
    return make_data(**SIZE, **KINDS[kind])


def suitable_kinds(name):
    method = methods.create(name)
    kinds = [
        kind
        for kind, options in KINDS.items()
        if not method.objection(CATALOGUE[options["variable"]], "members" in options)
    ]
    assert kinds, f"no test data suits {name}"
    return kinds


def output(method, data):
    """All that a method gives for the cycle `ISSUED`, when it is asked for later ones too."""
    task = data.task(0 if method.resumes else np.searchsorted(data.cycles, ISSUED - DAY))
    if isinstance(method, Learner):
        task = replace(task, fit=method.fit_for(task))
    result = method.correct(task)
    tables = list(result.values())
    if (spread := method.distribution(task, result)) is not None:
        tables += [spread.quantile([0.1, 0.5, 0.9]), spread.members()]
    return np.concatenate([table.sel(cycle=ISSUED).values.ravel() for table in tables])


def depends_on(method, data, where):
    outputs = output(method, data), output(method, data.altered(where))
    return not np.array_equal(*outputs, equal_nan=True)


@pytest.mark.parametrize("options", [{}, OPTIONS], ids=["defaults", "options"])
@pytest.mark.parametrize("name", METHODS)
def test_no_hindsight(name, options):
    own = {key: value for key, value in options.items() if key in methods.setting_names(name)}
    method, learns = methods.create(name, own), False
    for kind in suitable_kinds(name):
        data = data_of(kind)
        unknown = data.ends > ISSUED + method.cutoff * HOUR
        assert not depends_on(method, data, unknown), kind
        learns = learns or depends_on(method, data, ~unknown)
    assert learns or name == "raw", "the data is too little for the method to learn from"


@pytest.mark.parametrize("kind", KINDS)
def test_the_hindsight_check_catches_a_day_too_early(kind, monkeypatch):
    honest = Days.lag.func
    monkeypatch.setattr(Days, "lag", property(lambda days: np.maximum(honest(days) - 1, 1)))
    assert depends_on(RunningMean(), data_of(kind), data_of(kind).ends > ISSUED)


@pytest.fixture(scope="module")
def workspaces(tmp_path_factory):
    return cache(lambda kind: data_of(kind).workspace(tmp_path_factory.mktemp("workspace")))


@pytest.mark.parametrize("name", METHODS)
def test_a_result_does_not_depend_on_the_cycles_asked_for(name, workspaces, tmp_path):
    kind = suitable_kinds(name)[0]
    variable, offered = KINDS[kind]["variable"], methods.setting_names(name)
    # A short window, so that the history that is read depends on the cycles.
    settings = {"days": 20, "learn_weights": True} if "learn_weights" in offered else {}
    whole = Subject.of(workspaces(kind), variable).run(name, settings)
    expected = results.load(whole, ALWAYS)

    copy = shutil.copytree(workspaces(kind), tmp_path / "copy")
    for day in ("2023-06-17", "2023-07-03", "2023-06-02"):
        (alone,) = correct(copy, variable, name, settings=settings, start=day, end=day).values()
        there = expected.sel(cycle=alone["cycle"])
        np.testing.assert_allclose(alone["value"], there["value"], rtol=1e-5, atol=1e-4)
        np.testing.assert_array_equal(alone["uncorrected"], there["uncorrected"])

    if (spread := results.distribution(whole, ALWAYS)) is not None:
        run = Subject.of(Workspace(copy), variable).run(name, settings)
        alone = results.distribution(run, Period(ISSUED, ISSUED)).quantile([0.1, 0.9])
        there = spread.quantile([0.1, 0.9]).sel(cycle=[ISSUED])
        np.testing.assert_allclose(alone, there, rtol=1e-5, atol=1e-3)
        one = results.distribution(run, Period(ISSUED, ISSUED), ["S05"]).quantile([0.1, 0.9])
        np.testing.assert_allclose(one, there.sel(station=["S05"]), rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_without_observations_the_raw_value_is_passed_on_and_flagged(name, tmp_path):
    data = data_of(suitable_kinds(name)[0])
    workspace = data.workspace(tmp_path, observations=[])
    (result,) = correct(workspace, data.observed.name, name, start="2023-07-01").values()
    raw = data.raw.sel(cycle=result["cycle"])
    raw = raw.mean("member") if "member" in raw.dims else raw
    np.testing.assert_allclose(result["value"], raw, rtol=1e-5)
    np.testing.assert_array_equal(result["uncorrected"], raw.notnull() & (name != "raw"))
