import io
import tomllib
from datetime import datetime
from unittest import mock

import pandas as pd
import pytest
from mirror import aqm_path
from support import command_line

from trueplume import engine
from trueplume.engine import TrueplumeError
from trueplume.engine.feeds.public import FEEDS
from trueplume.engine.feeds.region import box_of, domain_of
from trueplume.engine.feeds.settings import Settings
from trueplume.engine.schema.period import Period


@pytest.mark.parametrize(
    ("region", "inside", "outside", "domain"),
    [
        ("oregon, WA", (47.6, -122.3), (38.6, -121.5), "CS"),
        (["New York", "n.j."], (42.9, -78.9), (42.4, -71.1), "CS"),
        ("−125, 42, −116, 49", (47.6, -122.3), (38.6, -121.5), "CS"),
        ("Alaska", (52.9, 173.2), (47.6, -122.3), "AK"),
        ("HI", (21.3, -157.9), (34, -118), "HI"),
    ],
)
def test_regions(region, inside, outside, domain):
    west, south, east, north = box = box_of(region)
    holds = [
        south < lat < north and (lon - west) % 360 < (east - west) % 360
        for lat, lon in (inside, outside)
    ]
    assert (holds, domain_of(box)) == ([True, False], domain)


@pytest.mark.parametrize(
    ("feed", "region", "day", "path"),
    [
        ("aqm", "OR", "2024-05-14", "AQMv7/CS/20240514/06/aqm.t06z.ave_1hr_o3.20240514.227.grib2"),
        ("aqm", "AK", "2024-05-13", "AQMv6/AK/20240513/12/aqm.t12z.ave_1hr_o3.20240513.198.grib2"),
        (
            "rival",
            "HI",
            "2021-07-19",
            "AQMv5/HI/20210719/12/aqm.t12z.ave_1hr_pm25_bc.20210719.196.grib2",
        ),
        ("airnow", "OR", "2023-12-31", "2024/20240101/HourlyAQObs_2024010100.dat"),
        ("hrrr", "OR", "2024-02-29", "hrrr.20240229/conus/hrrr.t12z.wrfsfcf48.grib2"),
        ("hrrr", "AK", "2024-02-29", "hrrr.20240229/alaska/hrrr.t06z.wrfsfcf07.ak.grib2"),
        ("hms", "OR", "2024-02-29", "Smoke_Polygons/Shapefile/2024/02/hms_smoke20240229.zip"),
        ("hms", "OR", "2024-02-29", "Fire_Points/Text/2024/03/hms_fire20240301.txt"),
    ],
)
def test_the_public_layouts(feed, region, day, path):
    settings = Settings(region=box_of(region), period=Period.of(day, day))
    assert path in [item.path for item in FEEDS[feed].items(settings, datetime(2025, 1, 1))]


def test_a_plan_says_its_size_and_touches_nothing(mirror, tmp_path):
    plan = engine.live(
        tmp_path / "new", "WA", days=10, addresses=mirror.addresses, now="2025-07-11"
    )
    assert plan.bytes == 10 * 2 * 2 * 86e6 + 240 * 1.1e6
    assert str(plan).endswith("This will download about 3.7 GB.")
    assert not mirror.log
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"region": None}, "Give a --region"),
        ({"region": "Oregn"}, "no US state 'Oregn'"),
        ({"region": "42,-125,49,-116"}, "is no box"),
        ({"region": "116,42,125,49"}, "west of Greenwich are negative"),
        ({"region": "WA,AK"}, "grids of their own"),
        ({"region": "HI", "feeds": "hrrr"}, "does not cover Hawaii"),
        ({"feeds": "gfs"}, "no feed called 'gfs'"),
        ({"variables": ["no2"]}, "pm25, o3"),
        ({"cycle_hours": [0]}, "6, 12"),
        ({"days": 0}, "--days from 1"),
        ({"keep_days": 0}, "keep_grids_days"),
        ({"start": "2999-01-01"}, "2020-01-01 to now"),
        ({"start": "2015-01-01", "end": "2015-02-01"}, "2020-01-01 to now"),
        ({"addresses": {"aqm": "ftp:/x"}}, "address of aqm"),
    ],
)
def test_bad_choices_are_named(mirror, tmp_path, options, cause):
    with pytest.raises(TrueplumeError, match=cause):
        engine.live(tmp_path, **{"region": "WA", "addresses": mirror.addresses} | options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("live = 3", "must be a heading"),
        ("[live]\nkeep_days = 3", "called 'keep_days'"),
        ("[live]\nattempts = 'many'", "attempts is a number"),
        ("[feeds.airnw]", "or else has a `folder`"),
        ("[feeds.all]\nfolder = '..'", "holds the workspace"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, cause):
    (tmp_path / "trueplume.toml").write_text(f"format = 1\n{text}")
    with pytest.raises(TrueplumeError, match=f"trueplume.toml: .*{cause}"):
        engine.update(tmp_path)


def test_the_command_line(mirror, tmp_path, capsys):
    run, path, now = command_line(capsys), tmp_path / "desk", pd.Timestamp.now("UTC")
    cycle = f"{now - pd.Timedelta(days=1):%Y-%m-%d}T12"
    mirror.publish_cycles(cycle)
    mirror.publish_hours(cycle, pd.Timestamp(cycle) + pd.Timedelta(hours=5))
    words = [
        "live",
        path,
        "--region",
        "-118.6,33.8,-117.8,34.3",
        "--days",
        1,
        "--variable",
        "PM2.5",
    ]
    words += [f"--address={name}={url}" for name, url in mirror.addresses.items()]

    unasked = run(*words)
    assert (unasked.code, "--yes" in unasked.err, "will download" in unasked.out) == (1, True, True)
    with mock.patch("sys.stdin", io.StringIO("n\n")) as terminal:
        terminal.isatty = lambda: True
        assert "Aborted" in run(*words).err
    assert not mirror.log
    assert not path.exists()

    done = run(*words, "--yes")
    assert done.code == 0
    assert done.out.index("will download") < done.out.index("aqm: ")
    assert "RMSE" in done.out
    assert "aqm (NOAA's AQM forecast): newest" in run("info", path).out

    config = path / "trueplume.toml"
    config.write_text("# Mine\n" + config.read_text().replace("[live]", "[live]\nattempts = 1"))
    assert "another region" in run("live", path, "--region", "WA", "--yes").err
    mirror.publish_cycles(cycle, product="pm25_bc")
    assert "rival: 1 new" in run("live", path, "--feed", "rival", "--yes").out
    assert config.read_text().startswith("# Mine")
    assert tomllib.loads(config.read_text())["live"]["variables"] == ["PM2.5"]

    quiet = run("update", path)
    assert (quiet.code, quiet.err) == (0, "")
    mirror.faults[aqm_path(cycle.replace("T12", "T06"))] = [500]
    failed = run("update", path)
    assert (failed.code, "answered 500" in failed.err) == (1, True)
