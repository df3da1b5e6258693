"""Exports, as the tools that they are meant for read them."""

import numpy as np
import pandas as pd
import pytest
import verif.axis
import verif.data
import verif.input
import verif.interval
import verif.metric
import xarray as xr
from compliance_checker.suite import CheckSuite
from support import array, command_line, deliver, grid, hours_from, make_data

from trueplume import engine
from trueplume.engine.schema.variables import CATALOGUE

DATA = make_data("temperature", members=11, leads=range(0, 48, 3), step=3, days=8, predictors=())
SMOKE = make_data(stations=12, leads=range(48), days=6, gaps=0, predictors=())
SMOKE.observed[0, 60] = 5000


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    path, members = tmp_path_factory.mktemp("formats"), DATA.raw["member"].values
    values = np.arange(11)[:, None, None]
    grids = [
        grid("temperature", c, DATA.raw["lead"], values, member=members) for c in DATA.cycles[-2:]
    ]
    DATA.workspace(path, grids=grids)
    return SMOKE.workspace(path)


def complaints(path):
    suite = CheckSuite()
    suite.load_all_available_checkers()
    with suite.load_dataset(str(path)) as file:
        results, errors = suite.run_all(file, ["cf:1.11"], skip_checks=[])["cf:1.11"]
    return [*errors, *(each.msgs for each in results if each.value[0] != each.value[1])]


KINDS = {
    "grids": ("temperature", "raw", {"quantiles": [0.9, 0.1, 0.5], "above": [3]}),
    "daily grids": ("temperature", "raw", {"daily": True}),
    "grids of members": ("temperature", "raw", {"members": True}),
    "stations": ("pm25", "kfan", {"quantiles": [0.1, 0.9], "below": [9]}),
    "daily stations": ("pm25", "kalman", {"daily": True}),
    "stations of members": ("temperature", "raw", {"members": True, "stations": True}),
    "observations": ("pm25", "observed", {}),
    "daily observations": ("pm25", "observed", {"daily": True}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_netcdf_passes_the_cf_checker_and_reads_back(workspace, tmp_path, kind):
    name, method, options = KINDS[kind]
    path = engine.export(workspace, name, method, tmp_path / "out.nc", **options)
    assert complaints(path) == []

    engine.ingest(tmp_path / "again", path)
    again = engine.export(
        tmp_path / "again",
        name,
        "observed" if method == "observed" else "raw",
        tmp_path / "again.nc",
        **{key: options[key] for key in options.keys() & {"daily", "members", "stations"}},
    )
    first, second = (xr.load_dataset(each)[name] for each in (path, again))
    for dim in first.dims:
        first, second = (each.dropna(dim, how="all") for each in (first, second))
    xr.testing.assert_allclose(first, second)


def test_every_unit_in_the_catalogue_suits_the_checker(tmp_path):
    axes = {"station": ["a"], "time": hours_from("2024-07-01", 2)}
    workspace = deliver(tmp_path / "w", observations=[array(n, 1, **axes) for n in CATALOGUE])
    files = {
        f"{name}_{position}": xr.load_dataset(
            engine.export(workspace, name, "observed", tmp_path / "o.nc", units=unit),
            decode_cf=False,
        ).rename({name: f"{name}_{position}"})
        for name, variable in CATALOGUE.items()
        for position, unit in enumerate((variable.units, *variable.other_units))
    }
    together = files["pm25_0"].assign({name: file[name] for name, file in files.items()})
    together.to_netcdf(tmp_path / "all.nc")
    assert complaints(tmp_path / "all.nc") == []


def test_flags_and_observed_hours_trail_the_documented_columns(workspace, tmp_path):
    def table(method, **options):
        return pd.read_csv(engine.export(workspace, "pm25", method, tmp_path / "o.csv", **options))

    hours = table("observed")
    assert hours[hours["flag"] != "good"].to_numpy().tolist() == [
        ["S00", "2023-05-03T12:00:00Z", 5000, "spike"]
    ]
    engine.ingest(tmp_path / "again", tmp_path / "o.csv")
    assert engine.Workspace(tmp_path / "again").variables() == ["pm25"]
    days = table("observed", daily=True).query("flag != 'good'")
    assert days[["station", "date"]].to_numpy().tolist() == [["S00", "2023-05-03"]]

    days = table("kfan", daily=True, quantiles=[0.5], start="2023-05-05", end="2023-05-05")
    assert list(days)[4:] == ["aqi", "category", "q0.5", "observed_hours"]
    today = days[days["date"] == "2023-05-05"].set_index("station")["observed_hours"]
    assert today[["S00", "S01"]].tolist() == [4, 7]  # 12 UTC in Seattle and in Atlanta
    engine.ingest(tmp_path / "days", tmp_path / "o.csv")
    assert engine.Workspace(tmp_path / "days").variables() == ["pm25"]


@pytest.mark.parametrize("daily", [False, True])
def test_met_sums_add_up_to_the_scores_of_verify(workspace, tmp_path, daily):
    options = {"daily": daily, "units": "degF", "start": "2023-05-04"}
    path = engine.export(
        workspace, "temperature", "raw", tmp_path / "o.stat", above=[54], **options
    )
    header, *lines = (line.split() for line in path.read_text().splitlines())
    assert (len(header), header[3], header[19], header[23]) == (
        24,
        "FCST_LEAD",
        "FCST_THRESH",
        "LINE_TYPE",
    )
    sums, counts = (
        np.array([line[24:] for line in lines if line[23] == kind], float)
        for kind in ("SL1L2", "CTC")
    )
    f, o, fo, ff, oo, mae = np.average(sums[:, 1:], 0, sums[:, 0])
    row = engine.verify(workspace, "temperature", "raw", thresholds=[54], **options).iloc[0]
    found = [sums[:, 0].sum(), f - o, np.sqrt(ff - 2 * fo + oo), mae]
    assert found == pytest.approx(row[["n", "bias", "rmse", "mae"]].tolist(), 1e-5)
    outcomes = ["n", "hits", "false_alarms", "misses", "correct_negatives"]
    assert counts.sum(0)[:5].tolist() == row[outcomes].tolist()
    first = ["120000", "20230505_000000"] if daily else ["000000", "20230504_120000"]
    assert [*lines[0][3:5], lines[0][19]] == [*first, ">54"]


@pytest.mark.parametrize("method", ["raw", "emos"])
def test_verif_scores_its_file_as_verify_does(workspace, tmp_path, capsys, method):
    path, words = tmp_path / "v.nc", ("--variable", "temperature", "--method", method, "--verif")
    options = ("--above", "54", "--units", "degF", "--from", "2023-05-04", "--out", path)
    assert command_line(capsys)("export", workspace.path, *words, *options).code == 0
    file = verif.input.get_input(str(path))

    def score(metric, *interval):
        within = verif.interval.Interval(*interval, False, False) if interval else None
        return metric.compute(verif.data.Data([file]), 0, verif.axis.No(), within)[0]

    row = engine.verify(
        workspace, "temperature", method, thresholds=[54], units="degF", start="2023-05-04"
    ).iloc[0]
    found = [score(verif.metric.Rmse()), score(verif.metric.Bs(), 54, np.inf)]
    assert found == pytest.approx(row[["rmse", "brier"]].tolist(), 1e-4)
    there = ~np.isnan(file.obs)
    low, high = np.moveaxis(file.quantile_scores[there][:, [0, -1]], 1, 0)
    assert np.mean(high - low) == pytest.approx(row["width80"], 1e-4)
    assert file.pit[there][file.obs[there] < low].max() < 0.3
    if method == "raw":
        np.testing.assert_allclose(np.nanmean(file.ensemble[there], 1), file.fcst[there], 1e-5)


@pytest.mark.parametrize(
    ("method", "name", "options", "message"),
    [
        ("observed", "o.stat", {}, "Name a method"),
        ("raw", "o.csv", {"for_verif": True}, "End --out in .nc"),
        ("kfan", "o.stat", {"quantiles": [0.5]}, "only --above"),
        ("kalman", "o.nc", {"for_verif": True, "above": [9]}, "gives one value"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(workspace, tmp_path, method, name, options, message):
    with pytest.raises(engine.TrueplumeError, match=message):
        engine.export(workspace, "pm25", method, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
