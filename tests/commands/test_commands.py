import io
import subprocess
import sys

import pandas as pd
import pytest
from support import command_line, deliver, grid, make_data, network

DATA = make_data(leads=range(48))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Workspaces that are full, or lack one thing or another."""
    path = tmp_path_factory.mktemp("workspaces")
    DATA.workspace(path / "full")
    DATA.workspace(path / "unobserved", observations=[])
    DATA.workspace(path / "unforecast", forecasts=[])
    DATA.workspace(path / "unlisted", stations=None)
    make_data(step="day", leads=(12,)).workspace(path / "daily")
    make_data(leads=(3, 4, 5)).workspace(path / "short")
    deliver(path / "grid", grids=[grid("pm25", "2024-01-01T12", range(48), 5)])
    deliver(path / "part", grids=[grid("pm25", "2024-01-01T12", [3], float("nan"))])
    deliver(path / "listed", stations=network(2))
    deliver(path / "empty")
    return path


@pytest.fixture
def trueplume(folder, capsys, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda line: command_line(capsys)(*line.split())


def test_help_loads_no_heavy_library():
    code = "import sys, trueplume.dashboard.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in loaded
    assert not {"numpy", "pandas", "numba", "panel"} & set(loaded)


def test_progress_stays_off_standard_output(trueplume):
    done = trueplume("correct full --variable pm25 --method kalman --method kfan --set members=5")
    assert done.out.startswith("kalman: ") and "for lack of history" in done.out
    assert "Correcting" in done.err
    assert "run kfan (model; members=5;" in trueplume("info full").out
    text = trueplume("verify full --variable pm25 --by area --format csv").out
    assert text.startswith("method,n,bias,mae,rmse,")
    assert len(pd.read_csv(io.StringIO(text))) == 3 * 3
    assert "95% interval" in trueplume("verify full --variable pm25").out
    assert "csi" in trueplume("verify full --variable pm25 --daily --threshold 9,12").out


@pytest.mark.parametrize(
    ("workspace", "fact"),
    [
        ("empty", "0 listed stations"),
        ("listed", "2 listed stations"),
        ("unforecast", "observations: 3 stations, 2023-05-01 00:00 UTC to"),
        ("unobserved", "forecasts (model): 3 stations, 39 cycles"),
        ("daily", "daily observations: 3 stations, 2023-05-01 to"),
        ("grid", "grids (model): 29x13, 1 cycle,"),
    ],
)
def test_info_describes_any_workspace(trueplume, workspace, fact):
    assert fact in trueplume(f"info {workspace}").out


@pytest.mark.parametrize(
    "line",
    [
        "unobserved --method kfan --out out.csv --daily --quantiles 0.5",
        "unforecast --method observed --out out.nc --daily",
        "unlisted --method kfan --out out.nc --daily",
        "daily --method kfan --out out.csv --daily --quantiles 0.5",
        "daily --method observed --out out.csv",
        "short --method kfan --out out.csv --daily --quantiles 0.5",
        "short --method raw --out out.nc --daily",
        "part --method raw --out out.nc --daily",
        "full --method raw --out full/out.nc",
        "grid --method raw --out new/folder/out.nc --daily",
    ],
)
def test_what_little_there_is_can_be_exported(trueplume, folder, line):
    done = trueplume(f"export --variable pm25 {line}")
    assert done.code == 0, done.err
    path = folder / done.out.split()[-1]
    assert path.stat().st_size
    path.unlink()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("info nowhere", "not a workspace"),
        ("serve nowhere", "not a workspace"),
        ("ingest new absent.csv", "Cannot read absent.csv"),
        ("ingest new full", "no data files"),
        ("ingest new absent.csv --source ../up", "cannot name a source"),
        ("correct empty", "no variable 'pm25'"),
        ("correct unforecast", "no forecasts of pm25"),
        ("correct grid", "list of stations"),
        ("correct full --method best", "Choose from: raw"),
        ("correct full --set members", "NAME=VALUE"),
        ("correct full --method kalman --set members=5", "Choose from: ratio"),
        ("correct full --set predictors=soil", "'soil'"),
        ("correct full --from 2030-01-01", "They run from 2023-05-01"),
        ("correct full --to soon", "'soon'"),
        ("correct full --source theirs", "Choose from: model"),
        ("verify unobserved", "Ingest observations"),
        ("verify unobserved --daily", "Ingest observations"),
        ("verify unforecast --method raw", "no forecasts of pm25"),
        ("verify grid", "list of stations"),
        ("verify short --daily", "too few hours"),
        ("verify full --lead 99", "lead 99"),
        ("verify full --cycle-hour 6", "Choose from: 12"),
        ("verify full --by colour", "'colour'"),
        ("verify full --daily --by hour", "cannot be grouped"),
        ("verify full --threshold high", "takes numbers"),
        ("verify full --threshold nan", "takes numbers"),
        ("verify full --statistic median", "Choose from: mean"),
        ("verify full --units K", "Cannot convert"),
        ("verify daily --statistic max", "The data is daily"),
        ("export full --method raw --out out.xlsx", ".csv or .nc"),
        ("export full --method raw --out out.csv --quantiles 0.5", "no quantiles"),
        ("export full --method kfan --out out.csv --quantiles 90", "from 0 to 1"),
        ("export full --method observed --out out.csv --quantiles 0.5", "no quantiles"),
        ("export full --method observed --out out.csv --from 2030-01-01", "no observations"),
        ("export full --method raw --out full/stations.nc", "its own data"),
        ("export full --method raw --out full/trueplume.toml/out.csv", "trueplume.toml"),
        ("export unobserved --method observed --out out.csv", "no observations"),
        ("export unobserved --method observed --out out.csv --daily", "no observations"),
        ("export unforecast --method kfan --out out.nc", "no forecasts of pm25"),
        ("export grid --method raw --out out.csv", "list of stations"),
        ("export grid --method observed --out out.csv", "no observations"),
        ("export grid --method raw --out out.nc --from 2030-01-01", "They run from 2024-01-01"),
    ],
)
def test_bad_input_gets_a_short_message(trueplume, line, message):
    done = trueplume(line + " --variable pm25" * line.startswith(("correct", "verify", "export")))
    assert (done.code, done.out) == (1, "")
    assert message in done.err
    assert len(done.err.strip().splitlines()) == 1
