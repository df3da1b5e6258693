import pytest
from support import deliver, make_data

from trueplume.engine import TrueplumeError, Workspace, ingest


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
