import pytest
from support import array, deliver, grid, make_data, moment, network

from trueplume.engine import TrueplumeError, Workspace, ingest
from trueplume.engine.pipeline.ingest import store
from trueplume.engine.schema.delivery import Account, Delivery


@pytest.fixture
def add(tmp_path):
    """Ingest tables given as text, and return the report."""

    def ingested(*texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return str(ingest(tmp_path / "w", paths))

    return ingested


def test_a_variable_keeps_its_first_everyday_unit(add, tmp_path):
    add("station,time,o3 [ug/m3]\na,2024-07-01T05:00Z,100")
    report = add("station,time,o3 [ppm]\na,2024-07-01T06:00Z,0.05")
    assert "o3 is converted from ppm to ug/m3 at 25 °C" in report
    found = Workspace(tmp_path / "w").observations("o3").read().values[0]
    assert found == pytest.approx([100, 98.093], rel=1e-5)


def test_a_wrong_offset_and_an_unlocated_station_are_reported(add, tmp_path):
    report = add(
        "station,name,lat,lon,gmt_offset\n484391002,Fort Worth,32.8,-97.36,0",
        "station,time,pm25 [ug/m3]\nlost,2024-07-01T05:00Z,1675",
    )
    assert "gives the zone instead: 484391002." in report
    assert "until listed: lost." in report
    workspace = Workspace(tmp_path / "w")
    assert workspace.stations()["gmt_offset"].tolist() == [-6]
    assert workspace.observations("pm25").read().values.tolist() == [[1675]]


def test_a_later_list_moves_a_station_and_keeps_its_other_columns(add, tmp_path):
    add("station,name,lat,lon,kind\na,Old,47.6,-122.3,urban")
    add("station,name,lat,lon\na,New,33.75,-84.39")
    row = Workspace(tmp_path / "w").stations().loc["a", ["name", "kind", "state", "gmt_offset"]]
    assert row.tolist() == ["New", "urban", "GA", -5]


def test_a_repeat_is_noticed(add):
    tables = "station,name,lat,lon\na,A,47.6,-122.3", "station,time,o3 [ppb]\na,2024-07-01T05:00Z,1"
    assert "already held" not in add(*tables)
    assert "already held" in add(*tables)


def test_one_bad_file_creates_no_workspace(add, tmp_path):
    with pytest.raises(TrueplumeError, match=r"1\.csv"):
        add("station,time,o3 [ppb]\na,2024-07-01T05:00Z,1", "nothing,to,see")
    assert not (tmp_path / "w").exists()


@pytest.mark.parametrize("other", [{"members": 2}, {"step": "day", "leads": (12,)}])
def test_one_source_holds_one_kind_of_forecast(tmp_path, other):
    make_data(days=2).workspace(tmp_path)
    with pytest.raises(TrueplumeError, match="--source"):
        deliver(tmp_path, forecasts=[make_data(days=2, **other).raw])


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        (None, {"model": 1, "hrrr": 2, "noaa-rival": 3}),
        ("mine", {"mine": 2, "noaa-rival": 3}),
        ("my-rival", {"my-rival": 3}),
    ],
)
def test_forecasts_go_to_the_named_source_but_a_rival_stays_apart(tmp_path, named, expected):
    axes = {"station": ["a"], "cycle": [moment("2024-07-01T12")], "lead": [1]}
    deliveries = [
        Delivery(Account("", "forecasts"), forecasts=[array("pm25", value, **axes)], source=source)
        for value, source in enumerate([None, "hrrr", "noaa-rival"], 1)
    ]
    store(workspace := Workspace.create(tmp_path), deliveries, named)
    assert {
        s: workspace.forecasts("pm25", s).read().item() for s in workspace.sources()
    } == expected


def test_a_new_station_gets_old_and_new_grids_of_several_sources(tmp_path):
    def cycle(source, day):
        grids = [grid("pm25", f"2024-07-0{day}T12", [1], day)]
        return Delivery(Account("", "grids"), grids=grids, source=source)

    store(workspace := Workspace.create(tmp_path), [cycle("a", 1), cycle("b", 1)])
    store(workspace, [cycle("a", 2), cycle("b", 2), Delivery(Account("", "stations"), network(1))])
    for source in "ab":
        assert workspace.forecasts("pm25", source).read().values.ravel() == pytest.approx([1, 2])
