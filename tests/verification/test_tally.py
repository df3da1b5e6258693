import numpy as np
import pandas as pd
import pytest
import scoringrules
import xarray as xr
from ensembles import reference, wide
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from support import array, hours_from, network

from trueplume.engine.distributions import Ensemble, Gamma0Mixture, NormalMixture, with_fallback
from trueplume.engine.schema.variables import with_units
from trueplume.engine.verification import Sample, Tally, tally


def cases(values, name="temperature", units="degC"):
    """From (day[, member]) for one station, or (station, day[, member]) wrapped in a tuple."""
    values = np.asarray(values[0] if isinstance(values, tuple) else [values], float)
    axes = {"station": network(len(values)).index}
    axes |= {"cycle": hours_from("2020-01-01", values.shape[1], 24), "lead": [24]}
    axes |= {"member": np.arange(values.shape[2]).astype(str)} if values.ndim == 3 else {}
    return array(name, values[:, :, None], units, **axes)


def tallied(spread, observed, *options, raw=None, **more):
    mean = with_units(spread.mean(), observed.attrs["units"])
    references = {} if raw is None else {"raw": raw}
    sample = Sample.common({"f": mean}, observed, network(len(observed)), references)
    sources = {"f": lambda ids: spread.sel(station=ids), "raw": lambda ids: None}
    return Tally.of(sample, sources, *options, **more)


def simulated(days=400, members=9, stations=3):
    rng = np.random.default_rng(1)
    truth = rng.normal(10, 5, (stations, days, 1))
    forecast = truth + 0.5 + rng.normal(0, 1, (stations, days, members))
    return cases((forecast,)), cases((truth[..., 0] + rng.normal(0, 2, (stations, days)),))


def test_a_missing_member_is_not_counted():
    spread, observed = Ensemble(cases([[1, 3, np.nan]])), cases([2])
    assert tallied(spread, observed).scores()["crps"][0] == 0.5
    assert tallied(spread, observed, fair=True).scores()["crps"][0] == 0


def test_scores_agree_with_scoringrules_and_plain_formulas():
    members, observed = simulated()
    raw = observed + 3
    row = tallied(Ensemble(members), observed, [], [12], raw=raw).scores().iloc[0]
    x, y = members.values.reshape(-1, 9).astype(float), observed.values.ravel().astype(float)
    q10, q25, median, q75, q90 = np.quantile(x, [0.1, 0.25, 0.5, 0.75, 0.9], axis=1)
    crps = scoringrules.crps_ensemble(y, x, estimator="nrg").mean()
    brier = scoringrules.brier_score(y > 12, (x > 12).mean(1)).mean()
    expected = {
        "crps": crps,
        "crps_skill_raw": 1 - crps / 3,
        "brier": brier,
        "brier_skill_raw": 1 - brier / np.mean((y + 3 > 12) != (y > 12)),
        "mae_median": np.abs(median - y).mean(),
        "coverage50": np.mean((q25 <= y) & (y <= q75)),
        "coverage80": np.mean((q10 <= y) & (y <= q90)),
        "width50": np.mean(q75 - q25),
        "width80": np.mean(q90 - q10),
        "spread_ratio": np.sqrt(x.var(1).mean() / np.mean((x.mean(1) - y) ** 2)),
        "uncertainty": np.abs(y[:, None] - y).mean() / 2,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)
    assert row["crps_low"] < row["crps"] < row["crps_high"]


def test_hersbachs_terms_match_the_reference(shared):
    table, known = wide(shared, "innsbruck_temp"), reference(shared, "hersbach.json")
    members, observed = table.filter(like="fc").to_numpy(), table["temp"].to_numpy()
    row = tallied(Ensemble(cases(members)), cases(observed)).scores(intervals=False).iloc[0]
    names = {"crps": "CRPS", "reliability": "Reli"}
    names |= {"resolution": "resolution_own", "uncertainty": "uncertainty_own"}
    expected = {ours: known["innsbruck_temp"][theirs] for ours, theirs in names.items()}
    assert row[list(names)].to_dict() == pytest.approx(expected, rel=1e-5)


@given(arrays(float, (12, 5), elements=st.integers(0, 3)))
def test_reliability_and_potential_add_up_to_the_crps_with_ties(table):
    """The potential CRPS is worked out here, by Hersbach's equations 30 to 37."""
    x, y = np.sort(table[:, 1:]), table[:, :1]
    widths = np.diff(x).mean(0)
    above = (x[:, 1:] - np.clip(y, x[:, :-1], x[:, 1:])).mean(0)
    potential = np.sum(above * (1 - above / np.where(widths, widths, 1)))
    for beyond in (x[:, :1] - y, y - x[:, -1:]):
        potential += beyond.clip(0).mean() * (1 - np.mean(beyond > 0))
    row = tallied(Ensemble(cases(x)), cases(y[:, 0])).scores(intervals=False).iloc[0]
    assert row["reliability"] + potential == pytest.approx(row["crps"], abs=1e-6)
    assert row["uncertainty"] - row["resolution"] == pytest.approx(potential, abs=1e-6)


def test_tied_ranks_are_shared_evenly():
    rain = {"name": "precipitation", "units": "mm"}
    spread, observed = Ensemble(cases([[0, 0, 4], [1, 2, 3]], **rain)), cases([0, 9], **rain)
    counts = tallied(spread, observed).histograms()["count"]
    assert counts.tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1])


def test_a_calibrated_forecast_of_rain_is_flat_and_reliable_despite_its_mass_at_zero():
    rng, days, rain = np.random.default_rng(2), 20_000, {"name": "precipitation", "units": "mm"}
    dry, root = rng.uniform(0.05, 0.95, days), rng.uniform(1, 2, days)
    amounts = rng.gamma((root / 0.4) ** 2, 0.4**2 / root) ** 3 * (rng.random(days) > dry)
    spread = Gamma0Mixture(1.0, cases(root, **rain), 0.4, cases(dry, **rain))
    sums = tallied(spread, cases(amounts, **rain), [], [1])
    assert set(sums.histograms()["kind"]) == {"PIT"}
    assert sums.histograms()["share"].tolist() == pytest.approx([0.1] * 10, abs=0.006)
    bins = sums.diagrams().query("count > 1000")
    assert len(bins) > 6
    assert bins["observed"].tolist() == pytest.approx(bins["forecast"].tolist(), abs=0.03)
    row = sums.scores().iloc[0]
    assert row["reliability"] < 0.02 * row["crps"]


def test_the_pit_of_a_normal_distribution_agrees_with_scipy():
    members, observed = simulated()
    mean = Ensemble(members).mean()
    found = tallied(NormalMixture(1.0, mean, 1.5), observed).histograms()["count"]
    pit = stats.norm.cdf(observed.values, mean.values, 1.5)
    assert found.tolist() == np.histogram(pit, 10, (0, 1))[0].tolist()


def test_other_units_stretch_the_errors_and_leave_the_chances():
    members, observed = simulated()
    celsius = tallied(Ensemble(members), observed, [], [10]).scores().iloc[0]
    other = tallied(Ensemble(members), with_units(observed, "degF"), [], [50]).scores().iloc[0]
    for name in ("crps", "reliability", "resolution", "width80", "spread", "mae_median"):
        assert other[name] == pytest.approx(1.8 * celsius[name], rel=1e-4)
    for name in ("brier", "coverage80", "spread_ratio"):
        assert other[name] == pytest.approx(celsius[name], rel=1e-4)


def test_groups_and_blocks_of_stations_add_up_to_the_whole(monkeypatch):
    members, observed = simulated()
    observed[1] = np.nan
    whole = tallied(Ensemble(members), observed, [], [12])
    monkeypatch.setattr(tally, "CASES_AT_A_TIME", 1)
    parts = tallied(Ensemble(members), observed, ["station", "weekday"], [12])
    assert len(parts.scores()) == 14
    for table in (Tally.scores, Tally.histograms, Tally.diagrams):
        pd.testing.assert_frame_equal(table(parts.pooled()), table(whole))


def test_a_station_without_a_fit_joins_the_others_histogram(monkeypatch):
    members, observed = simulated(members=4)
    mean = Ensemble(members).mean()
    fitted = NormalMixture(1.0, mean.where(xr.DataArray([1, 0, 1], dims="station")), 2.0)
    monkeypatch.setattr(tally, "CASES_AT_A_TIME", 1)
    counts = tallied(with_fallback(fitted, members), observed).histograms()["count"]
    assert (len(counts), counts.sum()) == (10, pytest.approx(observed.size))


def test_a_direction_has_only_a_crps():
    wind = {"name": "wind_direction", "units": "degree"}
    table = tallied(Ensemble(cases([[359, 3]], **wind)), cases([1], **wind)).scores()
    assert table["crps"][0] == pytest.approx(1)
    assert "coverage80" not in table
