from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from ensembles import outcomes, reference, sample_task, srft

from trueplume.engine import methods

EMOS = methods.create("emos")


def training_crps(fit, task):
    """Over the 25 dates that the wanted cycle knows; the one just before it is still open."""
    known = task.forecasts.isel(cycle=slice(task.first - 26, task.first - 1))
    everything = outcomes(replace(task, forecasts=known, first=0))
    return EMOS.predict(fit, known).crps(everything).mean().item()


def test_the_fit_is_as_good_as_rs(shared):
    expected, task = reference(shared, "emos_srft_0129.json"), srft(shared, 20040129)
    fit = EMOS.fit(task).squeeze(drop=True)
    scalars = {"intercept": "a", "variance_intercept": "c", "variance_slope": "d"}
    theirs = xr.Dataset({name: expected[key] for name, key in scalars.items()})
    theirs["slope"] = fit["slope"].copy(data=expected["B"])
    assert fit["cases"] == expected["training_rows"]
    assert training_crps(fit, task) == pytest.approx(fit["training_crps"].item(), rel=1e-5)
    assert training_crps(fit, task) <= training_crps(theirs, task) + 1e-6
    for each, tolerance in (theirs, 1e-5), (fit, 1e-3):
        found, observed = EMOS.predict(each, task.ahead), outcomes(task)
        scores = [found.crps(observed).mean(), abs(found.mean() - observed).mean()]
        assert scores == pytest.approx([expected["crps_from_params"], expected["mae"]], tolerance)


@pytest.mark.parametrize(("name", "centre"), [("temperature", 10), ("precipitation", 0)])
def test_parameters_are_recovered_also_from_censored_observations(name, centre):
    rng = np.random.default_rng(0)
    members = rng.normal(centre, 3, (800, 26, 1))
    members = members + rng.normal(size=(800, 26, 3)) * rng.uniform(0.2, 2, (800, 26, 1))
    sigma = np.sqrt(0.5 + 1.5 * members.var(-1, ddof=1))
    observed = np.maximum(rng.normal(1 + members @ [0.7, 0.2, 0], sigma), 0 - 10 * centre)
    fit = EMOS.fit(sample_task(name, members, observed, ["A", "B", "C"])).squeeze()
    assert fit["slope"].values == pytest.approx([0.7, 0.2, 0], abs=0.025)
    found = [fit[key] for key in ("intercept", "variance_intercept", "variance_slope")]
    assert found == pytest.approx([1, 0.5, 1.5], rel=0.08)


def test_a_misleading_member_gets_no_negative_slope():
    rng = np.random.default_rng(1)
    members = rng.normal(size=(40, 26, 2))
    observed = members @ [1, -1] + rng.normal(size=(40, 26))
    slopes = EMOS.fit(sample_task("temperature", members, observed, ["A", "B"]))["slope"].squeeze()
    assert slopes[0] > 0.8 and slopes[1] == 0


def test_a_missing_member_counts_as_the_mean_of_the_others():
    fit = xr.Dataset({"intercept": 1, "variance_intercept": 1, "variance_slope": 4})
    fit["slope"] = xr.DataArray([0.5, 0.25, 0.25], {"member": ["A", "B", "C"]})
    task = sample_task("temperature", np.array([[[2, 4]]]), np.zeros((1, 1)), ["A", "B"])
    found = EMOS.predict(fit, task.ahead)
    assert (found.mean().item(), found.std().item()) == pytest.approx((3.75, 3))
