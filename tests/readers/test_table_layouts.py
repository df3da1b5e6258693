import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from tables import series

from trueplume.engine.readers import Hints
from trueplume.engine.schema.errors import TrueplumeError

OBSERVED = """station,time,pm25 [ug/m3]
A,2024-04-13T00:00Z,1
A,2024-04-13T01:00Z,2
B,2024-04-13T01:00Z,4
"""
PM25 = {"variable": "pm25", "units": {"pm25": "ug/m3"}}
LAYOUTS = {
    "a column per station": (
        "time,B,A\n2024-04-13T00:00Z,,1\n2024-04-13T01:00Z,4,2\n",
        PM25,
    ),
    "stations named by a pattern": (
        "time,pm25_A (ug/m3),pm25_B (ug/m3),note\n2024-04-13T00:00Z,1,,x\n2024-04-13T01:00Z,2,4,\n",
        {"columns": {"pm25_*": "stations"}},
    ),
    "parameter, value and unit": (
        "site,time,parameter,value,unit\nA,2024-04-13T00:00Z,PM2.5,1,µg/m³\n"
        "A,2024-04-13T01:00Z,PM2.5,0.002,mg/m3\nB,2024-04-13T01:00Z,pm25,4,ug/m3\n",
        {},
    ),
    "parts of a date": (
        "site,year,month,day,hour,minute,pm25 ug/m3\n"
        "A,2024,4,13,0,0,1\nA,2024,4,13,1,0,2\nB,2024,4,13,1,0,4\n",
        {},
    ),
    "foreign titles": (
        OBSERVED.replace("station,time,pm25 [ug/m3]", "Ort,Datum,Feinstaub (µg/m³)"),
        {"columns": {"ort": "station", "Datum": "time", "Feinstaub": "pm25"}},
    ),
    "the end of the hour": (
        OBSERVED.replace("T01", "T02").replace("T00", "T01"),
        {"stamp": "end"},
    ),
    "a title that says so": (
        OBSERVED.replace("T01", "T02").replace("T00", "T01").replace("time", "End time"),
        {},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_equals_the_long_table(load, layout):
    text, hints = LAYOUTS[layout]
    delivery = load(text, **hints)
    xr.testing.assert_identical(*delivery.observations, *load(OBSERVED).observations)
    assert delivery.account.kept == delivery.account.read == text.count("\n") - 1


@pytest.mark.parametrize("first", [0, 1])
def test_a_column_per_hour_counted_from_0_or_1(load, first):
    titles = ",".join(f"H{hour + first:02}" for hour in range(24))
    days = [
        f"A,2024-02-{day},{','.join(str(day + h / 100) for h in range(24))}" for day in (28, 29)
    ]
    found = series(load("\n".join([f"site,date,{titles}", *days]), **PM25, timezone="UTC-1"))
    assert len(found) == 48
    assert (found["2024-02-28 01"], found["2024-03-01 00"]) == (28, pytest.approx(29.23))


def test_parameters_without_a_unit_are_counted(load):
    rows = ["o3,0.04,ppm", "pm25,3,ug/m3", "status,1,", "pm25,5,ug/m3"]
    header = "site,time,parameter,value,unit\n"
    delivery = load(header + "".join(f"A,2024-04-13T05:00Z,{row}\n" for row in rows))
    found = {array.name: (array.item(), array.units) for array in delivery.observations}
    assert found == {"o3": (pytest.approx(0.04), "ppm"), "pm25": (5, "ug/m3")}
    assert (delivery.account.read, delivery.account.kept) == (4, 2)


@given(
    st.sampled_from(["m{}", "Member {}", "ens_{}", "temp_m{}", "tempfc.{}"]),
    st.sampled_from([("issue_time", "valid_time"), ("issue_time", "lead"), ("lead", "valid_time")]),
    st.integers(0, 99),
)
def test_a_wide_ensemble_equals_the_long_one(load, title, times, seed):
    random = np.random.default_rng(seed)
    issued = pd.date_range("2023-12-31", periods=3, freq="12h", tz="UTC")
    axes = {"station": ["A", "B"], "issue_time": issued, "lead": [12, 24]}
    table = pd.MultiIndex.from_product(axes.values(), names=list(axes)).to_frame(index=False)
    table = table.sample(9, random_state=seed)
    table["valid_time"] = table["issue_time"] + pd.to_timedelta(table["lead"], "h")
    table[["1", "2", "10"]] = random.normal(size=(9, 3)).round(2)
    table["obs"] = table["valid_time"].dt.hour + (table["station"] == "B")
    long = table.melt(
        ["station", "issue_time", "valid_time"], ["1", "2", "10"], "member", "temp [K]"
    )
    truth = table[["station", "valid_time", "obs"]].set_axis(["id", "time", "temp [K]"], axis=1)
    wide = table[["station", *times, "obs", "1", "2", "10"]]
    wide = wide.rename(columns={name: title.format(name) for name in ("1", "2", "10")})

    delivery = load(wide.to_csv(index=False), variable="temp", units={"temp": "K"})
    xr.testing.assert_identical(*delivery.forecasts, *load(long.to_csv(index=False)).forecasts)
    xr.testing.assert_identical(*delivery.observations, *load(truth.to_csv()).observations)
    assert (delivery.account.read, delivery.account.kept) == (9, 9)


@pytest.mark.parametrize(
    ("title", "lead"),
    [("lead", "30"), ("fhr", "f030"), ("lead (days)", "1.25"), ("step", "1 days 06:00:00")],
)
def test_spellings_of_a_lead(load, title, lead):
    rows = f"A,2024-04-13T00:00Z,{lead},1\nA,2024-04-13T00:00Z,-3,1\n"
    delivery = load(f"station,issued,{title},temp [K]\n{rows}")
    assert list(delivery.forecasts[0].lead) == [30]
    assert delivery.account.set_aside == {"a lead that is no length of time": 1}


def test_only_a_marked_column_is_a_forecast_where_nothing_is_issued(load):
    header = "station,time,pm25 [ug/m3],pm25_forecast,temp [K]\n"
    delivery = load(header + "A,2024-04-13T06:00Z,1,2,3", lead=6)
    assert [(a.name, a.item()) for a in delivery.observations] == [("pm25", 1), ("temperature", 3)]
    assert [(a.item(), a.cycle.dt.hour.item()) for a in delivery.forecasts] == [(2, 0)]
    assert not load(OBSERVED, lead=6).forecasts


def test_a_stamp_moves_each_variable_by_its_own_step(load):
    header = "station,time,pm25 [ug/m3],rain [mm],temp [K]\n"
    table = header + "".join(f"A,2024-04-13T{hour:02}:00Z,1,1,1\n" for hour in (3, 6, 9, 12))
    for stamp, hours in {"start": [3, 6, 3], "end": [0, 3, 3]}.items():
        arrays = load(table, stamp=stamp).observations
        assert [array.time.dt.hour.values[0] for array in arrays] == hours
    quarters = [
        f"A,2024-04-13T{time}Z,{n},,\n" for n, time in enumerate(["00:45", "01:00", "01:15"])
    ]
    found = series(load(header + "".join(quarters), stamp="end"))
    assert found == {"2024-04-13 00": 0.5, "2024-04-13 01": 2}


def test_a_mean_that_ends_at_the_issue_time_is_no_forecast(load):
    rows = "".join(f"A,2024-04-13T00:00Z,{lead},{lead}\n" for lead in range(3))
    (found,) = load("station,issued,lead,pm25 [ug/m3]\n" + rows, stamp="end").forecasts
    assert found[0, 0].to_series().to_dict() == {0: 1, 1: 2}


def test_positions_and_names_beside_the_values_locate_stations(load):
    rows = ["A,Hill,45,240", "A,,#N/V,", "B,,0,0", "C,,10,1", "C,,11,1", "C,,30,1"]
    lines = [f"{row},2024-04-13T0{hour}:00Z,1" for hour, row in enumerate(rows)]
    stations = load("\n".join(["id,name,lat,lon,time,pm25 [ug/m3]", *lines])).stations
    assert stations.fillna("").T.to_dict("list") == {"A": ["Hill", 45, -120], "C": ["", 11, 1]}


def test_a_list_of_stations_may_say_when_each_began(load):
    stations = load("id,lat,lon,start_time,elevation (m)\nA,1,2,2020-01-01,5").stations
    assert list(stations.loc["A"]) == ["A", 1, 2, "2020-01-01", 5]


def test_a_pattern_for_members_leaves_a_list_of_stations_alone(load):
    text = "id,lat,lon,county,wmo\nA,1,2,King,72793"
    pd.testing.assert_frame_equal(
        load(text, columns={"*": "members"}).stations, load(text).stations
    )


def test_a_position_moves_no_other_files_station(load):
    hints = {"station": "Twisp", "position": (48.36, -120.12)}
    assert load(OBSERVED.replace("B,", "A,"), **hints).stations is None


def test_rows_in_any_order_form_a_grid(load):
    cells = [(lat, lon) for lon in (359, 0, 1) for lat in (1, 0)][::-1]
    lines = [f"{lat},{lon},{lead},{lat * 10 + lead}" for lat, lon in cells[1:] for lead in (3, 6)]
    delivery = load("\n".join(["lat,lon,lead,temp [K]", *lines]), issue_time="2024-04-13T00:00Z")
    (grid,) = delivery.grids
    assert (grid.dims, list(grid.x), list(grid.y)) == (("lead", "y", "x"), [-1, 0, 1], [0, 1])
    np.testing.assert_equal(grid.sel(lead=6).values, [[6, 6, np.nan], [16, 16, 16]])


def test_a_region_crops_a_grid_and_counts_the_rest(load):
    lines = [f"{lat},{lon},{lon}" for lat in range(3) for lon in range(20)]
    hints = {"issue_time": "2024-04-13", "lead": 6, "region": (0, 0, 1, 2)}
    delivery = load("\n".join(["lat,lon,temp [K]", *lines]), **hints)
    (grid,) = delivery.grids
    assert grid.size == delivery.account.kept < 60
    np.testing.assert_equal(grid[0].values, grid.longitude.values)


SCATTERED = "lat,lon,time,pm25 [ug/m3]\n" + "".join(
    f"{n * n % 11},{n * 7 % 13},2024-04-13T00:00Z,1\n" for n in range(12)
)
WIDE = "station,issue_time,valid_time,{}\nA,2024-04-13T00:00Z,2024-04-13T06:00Z,1,2,3"
REFUSED = {
    "--station ID --position": "time,pm25 [ug/m3]\n2024-04-13T00:00Z,1",
    "no grid.*--station": SCATTERED,
    "whether 'temp .K.' is observed": WIDE.format("temp [K],temp_m1,temp_m2"),
    "which end of the lead 'date'": "id,date,lead,temp [K]\nA,2024041300,6,1",
    "'temp_fc' does not fit": WIDE.format("temp_m1 [K],temp_m2,temp_fc"),
    "GFS, ETA are.*=members": WIDE.format("obs,GFS,ETA"),
    "--columns Datum=time": "Ort,Datum,Wert\nA,2024-04-13,1",
}


def test_several_places_at_once_are_not_one_station(load):
    with pytest.raises(TrueplumeError, match="several places"):
        load(SCATTERED, station="Twisp")
    moved = "lat,lon,time,pm25 [ug/m3]\n1,1,2024-04-13T00:00Z,1\n3,1,2024-04-13T01:00Z,2"
    assert load(moved, station="Twisp").stations.loc["Twisp", "lat"] == 2


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_told_names_its_option(load, message):
    with pytest.raises(TrueplumeError, match=f"(?s){message}"):
        load(REFUSED[message], issue_time="2024-04-13" if "grid" in message else None)


@pytest.mark.parametrize(
    "hint",
    [
        {"position": (-120.12, 48.36)},
        {"region": (0, 50, 10, 40)},
        {"lead": -1},
        {"stamp": "middle"},
        {"station": " "},
        {"encoding": "klingon"},
        {"encoding": "hex"},
    ],
)
def test_an_impossible_hint_is_refused(hint):
    with pytest.raises(TrueplumeError, match=f"--{next(iter(hint))}"):
        Hints(**hint)


def test_a_region_may_cross_the_date_line():
    lon = np.array([175, -175, 185, 0, np.nan])
    assert list(Hints(region=(170, -5, -170, 5)).within(np.zeros(5), lon)) == [1, 1, 1, 0, 0]
    assert list(Hints(region=(-180, 1, 180, 5)).within(np.array([0, 2]), lon[:2])) == [0, 1]
