"""How good a corrected map is at monitors that neither the method nor the spreading has seen."""

from collections import defaultdict

import numpy as np

from trueplume.engine import Workspace
from trueplume.engine.distributions import member_mean
from trueplume.engine.pipeline import tasks
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.spatial import spreading

FOLDS = 4


def scores(workspace, variable, start):
    """Each quarter of the monitors is left out in turn. The raw forecast there is the grid's."""
    subject, period = Subject.of(Workspace(workspace), variable), Period.of(start)
    ids, errors = subject.forecasts.axes["station"], defaultdict(list)
    raw = member_mean(subject.forecasts.read(period))
    observed = paired(
        subject.observed(ALWAYS, ids, subject.variable.daily if subject.is_daily else None), raw
    )
    raw, observed = (each.values.reshape(len(ids), -1) for each in (raw, observed))
    places = subject.stations.loc[ids, ["lat", "lon"]].to_numpy().T
    for fold in range(FOLDS):
        out = np.arange(len(ids)) % FOLDS == fold
        errors["Raw"].append(raw[out] - observed[out])
        for method in ("kfan", "blend"):
            run = subject.run(method)
            task = tasks.task(run, ALWAYS if run.method.resumes else period, ids[~out])
            result = run.method.correct(task).sel(cycle=slice(period.start, None))
            value = result["value"].where(~(result["uncorrected"] | result.get("regional", False)))
            change = value.values.reshape(len(value), -1) - raw[~out]
            for name, scheme in spreading.SCHEMES.items():
                there = spreading.spread(change, places[:, ~out], places[:, out], scheme).T
                mapped = spreading.apply(subject.variable, raw[out], there)
                errors[f"`{method}`, spread by `{name}`"].append(mapped - observed[out])
    return {label: np.sqrt(np.nanmean(np.concatenate(each) ** 2)) for label, each in errors.items()}
