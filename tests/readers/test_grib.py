"""GRIB built to NOAA's descriptions, with simulated values."""

import eccodes
import gribs
import numpy as np
import pandas as pd
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.readers import Hints, read
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.grid import interpolate
from trueplume.engine.workspace import Workspace

CYCLE = np.datetime64("2024-12-31T12", "s")
U, V, RAIN = "UGRD:10 m above ground", "VGRD:10 m above ground", "APCP:surface"
T2, SMOKE = ((0, 0, 0), (103, 2)), "MASSDEN:8 m above ground"
ONES = np.ones((16, 20))


@pytest.fixture
def save(tmp_path):
    def save(content, name=None):
        path = tmp_path / (name or f"file{len(list(tmp_path.iterdir()))}")
        path.write_bytes(b"".join(content.values()) if isinstance(content, dict) else content)
        return path

    return save


@pytest.fixture
def load(save):
    return lambda content, **hints: read(save(content), Hints(**hints))


def named(delivery):
    return {grid.name: grid for grid in delivery.grids}


def field(code, level, hours=1, values=ONES, grid=gribs.WINDOW.keys, **keys):
    return gribs.message(grid, CYCLE, code, level, hours, values, **keys)


def rain(start, end, total):
    return field((0, 1, 8), (1, 0), (start, end), ONES * total, statistic=1)


def by_eccodes(message):
    """Each point's latitude, longitude and value, by ecCodes' own projections."""
    handle = eccodes.codes_new_from_message(message)
    points = pd.DataFrame(eccodes.codes_grib_get_data(handle))
    eccodes.codes_release(handle)
    return points


@pytest.mark.parametrize(("name", "unit"), [("pm25", "ug/m3"), ("o3", "ppb")])
def test_an_hours_mean_is_dated_at_its_start(load, name, unit):
    delivery = load(gribs.aqm(CYCLE, name, 14))
    (grid,) = delivery.grids
    assert (grid.name, grid.units, grid.cycle.values) == (name, unit, CYCLE)
    assert (list(grid.lead), delivery.account.kept, delivery.source) == ([*range(14)], 14, None)
    expected = [gribs.aqm_values(name, lead) for lead in range(14)]
    assert np.isnan(expected).any()
    np.testing.assert_allclose(grid, expected, atol=0.01)
    np.testing.assert_allclose(grid[3, 2:, 1], expected[3][2:, 1], atol=0.01)


def test_an_hourly_product_that_states_only_the_end(save):
    path = save(field((0, 13, 193), (104, 1), 1), "aqm.t12z.ave_1hr_pm25.227.grib2")
    assert list(read(path).grids[0].lead) == [0]


def test_9999_is_a_value(load):
    values = np.where(np.eye(16, 20), np.nan, 9999.0)
    values[0, 1] = 9998
    np.testing.assert_equal(load(field((0, 3, 18), (1, 0), 1, values)).grids[0].values[0], values)


def test_whose_forecast_it_is(save):
    content = gribs.aqm(CYCLE, "pm25", 1)
    assert read(save(content, "aqm.t12z.ave_1hr_pm25_bc.227.grib2")).source == "noaa-rival"
    assert read(save(gribs.hrrr(CYCLE, 1))).source == "hrrr"


def test_hrrr_by_code_and_level(load):
    delivery = load(gribs.hrrr(CYCLE, 3))
    grids, account = named(delivery), delivery.account
    means = {"pbl_height": 800, "shortwave": 400, "smoke": 20, "relative_humidity": 50, "gust": 7}
    for name, mean in means.items():
        expected = gribs.pattern(gribs.HRRR_WINDOW, 3, mean)
        np.testing.assert_allclose(grids[name].sel(lead=3), expected, atol=0.02)
    air = gribs.pattern(gribs.HRRR_WINDOW, 3, 20) + 273.15
    np.testing.assert_allclose(grids["temperature"][0], air, atol=0.01)
    assert (account.read, account.kept) == (13, 10)
    assert "t_500hpa, t_surface" in account.notes[0]
    assert "t_surface" in named(load(gribs.hrrr(CYCLE, 3), variable="t_surface"))


@pytest.mark.parametrize(("cycle", "filed"), [("2021-12-21T12", 25), ("2021-12-21T18", 25e-9)])
def test_smoke_changed_its_unit(load, cycle, filed):
    content = gribs.hrrr(cycle, 12, values={SMOKE: filed}, only=[SMOKE])
    (grid,) = load(content).grids
    assert (grid.name, grid.units, grid.values.max()) == ("smoke", "ug/m3", pytest.approx(25))
    assert load(content, variable="PM2.5").grids[0].name == "pm25"


REGULAR = {
    "gridDefinitionTemplateNumber": 0,
    "Ni": 20,
    "Nj": 16,
    "latitudeOfFirstGridPoint": 55_000_000,
    "latitudeOfLastGridPoint": 40_000_000,
    "longitudeOfFirstGridPoint": 350_000_000,
    "longitudeOfLastGridPoint": 9_000_000,
    "iDirectionIncrement": 1_000_000,
    "jDirectionIncrement": 1_000_000,
}
PROJECTIONS = {
    "lambert": gribs.WINDOW.keys,
    "regular": REGULAR,
    "rotated": REGULAR
    | {
        "gridDefinitionTemplateNumber": 1,
        "latitudeOfSouthernPole": -70_000_000,
        "longitudeOfSouthernPole": 10_000_000,
    },
    "alaska": {
        "gridDefinitionTemplateNumber": 20,
        "shapeOfTheEarth": 6,
        "Nx": 20,
        "Ny": 16,
        "latitudeOfFirstGridPoint": 40_530_000,
        "longitudeOfFirstGridPoint": 181_429_000,
        "LaD": 60_000_000,
        "orientationOfTheGrid": 210_000_000,
        "Dx": 5_953_000 * 40,
        "Dy": 5_953_000 * 30,
        "scanningMode": 64,
    },
    "hawaii": {
        "gridDefinitionTemplateNumber": 10,
        "shapeOfTheEarth": 6,
        "Ni": 20,
        "Nj": 16,
        "latitudeOfFirstGridPoint": 18_073_000,
        "longitudeOfFirstGridPoint": 198_475_000,
        "latitudeOfLastGridPoint": 22_787_000,
        "longitudeOfLastGridPoint": 205_748_000,
        "LaD": 20_000_000,
        "Di": 2_500_000 * 16,
        "Dj": 2_500_000 * 14,
        "scanningMode": 64,
    },
}


@pytest.mark.parametrize("kind", PROJECTIONS)
def test_each_value_is_where_eccodes_puts_it(load, kind):
    message = field(*T2, 1, np.arange(320.0), PROJECTIONS[kind])
    points, (grid,) = by_eccodes(message), load(message).grids
    np.testing.assert_allclose(interpolate(grid, points).values.ravel(), points.value, atol=0.02)


@pytest.mark.parametrize("mode", range(0, 256, 16))
def test_scanning_modes(load, mode):
    values, (lat, lon) = np.arange(320.0).reshape(16, 20), gribs.WINDOW.positions
    order = np.s_[:: 1 if mode & 64 else -1, :: -1 if mode & 128 else 1]
    lines = (values[order].T if mode & 32 else values[order]).copy()
    if mode & 16:
        lines[1::2] = lines[1::2, ::-1]
    keys = gribs.WINDOW.keys | {
        "scanningMode": mode,
        "latitudeOfFirstGridPoint": round(lat[order][0, 0] * 1e6),
        "longitudeOfFirstGridPoint": round(lon[order][0, 0] % 360 * 1e6),
    }
    (grid,) = load(field(*T2, 1, lines, keys)).grids
    np.testing.assert_allclose(grid[0], values, atol=0.01)
    np.testing.assert_allclose([grid.latitude, grid.longitude], [lat, lon], atol=1e-5)


def test_winds_are_turned_to_true_north(load):
    grids = named(load(gribs.hrrr(CYCLE, 1, values={U: 3, V: 4}, only=[U, V])))
    turn = np.sin(np.radians(38.5)) * (gribs.HRRR_WINDOW.positions[1] + 97.5)  # of a tangent cone
    np.testing.assert_allclose(grids["wind_speed"], 5)
    np.testing.assert_allclose(grids["wind_direction"][0], 216.87 + turn, atol=0.02)

    earthbound = {"resolutionAndComponentFlags": 48}
    u, v = (field((0, 2, n), (103, 10), 1, ONES * x, **earthbound) for n, x in ((2, -1), (3, 0)))
    np.testing.assert_allclose(named(load(u + v))["wind_direction"], 90)


def test_winds_on_a_rotated_pole(load):
    keys = {"grid": PROJECTIONS["rotated"], "resolutionAndComponentFlags": 56}
    u, v = (field((0, 2, n), (103, 10), 1, ONES * x, **keys) for n, x in ((2, 0), (3, -1)))
    grid = named(load(u + v))["wind_direction"][0, 1:-1]
    pole = np.full((2, *grid.shape), [[[-170]], [[70]]])
    towards, *_ = pyproj.Geod(a=1).inv(grid.longitude.values, grid.latitude.values, *pole)
    np.testing.assert_allclose((grid - towards + 180) % 360, 180, atol=0.05)


def test_two_fields_in_one_message(load):
    u, v = gribs.hrrr(CYCLE, 1, values={U: 3, V: 4}, only=[U, V]).values()
    body = u[16:-4] + v[16 + 21 + 81 :]  # the second without its identification and grid
    delivery = load(b"HEADING\r\n" + u[:8] + (16 + len(body)).to_bytes(8) + body)
    assert (delivery.account.kept, named(delivery)["wind_speed"].values.min()) == (2, 5)


@pytest.mark.parametrize(
    ("totals", "steps"),
    [
        ([(0, 0, 0), (0, 1, 1), (0, 2, 3), (0, 3, 7)], {1: 1, 2: 2, 3: 4}),
        ([(0, 3, 1), (0, 6, 3), (6, 9, 4), (6, 12, 9)], {3: 1, 6: 2, 9: 4, 12: 5}),
        ([(0, 5, 9), (4, 5, 2)], {5: 2}),
        ([(0, 1, 1), (0, 3, 4), (0, 4, 9)], {1: 1, 4: 5}),
        ([(0, 5, 4), (0, 6, 3.99)], {6: 0}),
    ],
)
def test_rain_is_each_steps_own(load, totals, steps):
    delivery = load(b"".join(rain(*total) for total in totals))
    assert delivery.grids[0][:, 0, 0].to_series().to_dict() == pytest.approx(steps)
    assert delivery.account.kept == len(steps)


def test_winds_and_rain_from_separate_files(save, tmp_path):
    winds = gribs.hrrr(CYCLE, 1, values={U: 3, V: 4}, only=[U, V]).values()
    files = [*map(save, winds), save(rain(0, 2, 5)), save(rain(0, 1, 2))]
    for lone, cure in ((files[0], "U and V together"), (files[2], "--lead")):
        with pytest.raises(TrueplumeError, match=cure):
            ingest(tmp_path / "ws", lone)
    report, workspace = ingest(tmp_path / "ws", files), Workspace(tmp_path / "ws")
    assert [(account.kept, account.set_aside) for account in report.accounts] == [(1, {})] * 4
    assert workspace.grids("wind_speed", "hrrr").read(CYCLE).values.max() == 5
    assert list(workspace.grids("precipitation").read(CYCLE)[:, 0, 0]) == [2, 3]
    assert read(files[2], Hints(lead=2)).grids[0].values.max() == 5


def test_an_ensemble_with_a_gap(load):
    places = [(1, 0), (1, 10), (1, 2), (2, 2)]
    content = (field(*T2, lead, ONES * n, template=1, perturbationNumber=n) for lead, n in places)
    (grid,) = load(b"".join(content)).grids
    assert list(grid.member) == ["0", "10", "2"]
    np.testing.assert_equal(grid.values[..., 0, 0], [[0, 10, 2], [np.nan, np.nan, 2]])


def test_species_and_analyses(load):
    content = b"".join(
        field((0, 20, 0), (103, 0), 5, ONES * 2e-8, template=40, constituentType=n, centre=85)
        for n in (40009, 0, 4)
    )
    grids = named(load(content, analysis=True))
    assert {n: g.values.max() for n, g in grids.items()} == pytest.approx({"pm25": 20, "o3": 20})
    assert (grids["o3"].cycle - CYCLE, grids["o3"].lead) == (np.timedelta64(5, "h"), 0)


REFUSED = {
    "no mass": field((0, 13, 193), (105, 1), generatingProcessIdentifier=83),
    "one UTC window": field((0, 14, 201), (105, 1), (-1, 22)),
    "a mean over 8 hours": field((0, 14, 193), (105, 1), (0, 8)),
    "spread": field(*T2, template=2, derivedForecast=2),
    "off the hour": field(*T2, 15, indicatorOfUnitOfTimeRange=0),
    "--units code_0_99_9_surface=": field((0, 99, 9), (1, 0)),
    "--variable": b"".join(field((0, 0, 0), (100, level * 10_000)) for level in range(1, 7)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_say_what_the_file_holds(load, message):
    with pytest.raises(TrueplumeError, match=f"It holds .*{message}"):
        load(REFUSED[message])


def test_a_file_cut_anywhere(load):
    first, both = (gribs.aqm(CYCLE, "pm25", hours) for hours in (1, 2))
    for end in (*range(len(first) + 1, len(first) + 20), *range(len(first) + 20, len(both), 37)):
        with pytest.raises(TrueplumeError, match="cut short"):
            load(both[:end])
    with pytest.raises(TrueplumeError, match="damaged"):
        load(first + b"\0" + first[1:] + first)


# In turn: a message's end, a section's length, the count of values, and two that crash ecCodes.
@pytest.mark.parametrize("byte", [-1, 39, 181, 195, 207])
def test_damage_changes_nothing(save, tmp_path, capfd, byte):
    content, folder = gribs.aqm(CYCLE, "o3", 1), tmp_path / "ws"
    ingest(folder, save(content))
    before = {path: path.read_bytes() for path in folder.rglob("*.nc")}
    damaged = bytearray(content)
    damaged[byte] ^= 255
    with pytest.raises(TrueplumeError, match=r"bad: .* damaged"):
        ingest(folder, [save(gribs.aqm(CYCLE, "pm25", 1)), save(bytes(damaged), "bad")])
    assert {path: path.read_bytes() for path in folder.rglob("*.nc")} == before
    assert not capfd.readouterr().err
    (tmp_path / "empty").mkdir()
    for new in ("empty", "new/ws"):
        with pytest.raises(TrueplumeError, match="damaged"):
            ingest(tmp_path / new, tmp_path / "bad")
    assert not (tmp_path / "new").exists()
    assert not list((tmp_path / "empty").iterdir())


def test_a_file_replaced_while_it_is_read(save):
    (grid,) = read(save(field(*T2), "a")).grids
    save(field(*T2, 2), "a")
    with pytest.raises(TrueplumeError, match="changed while"):
        grid.load()


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    path = tmp_path_factory.mktemp("grib") / "wide"
    path.write_bytes(gribs.aqm(CYCLE, "pm25", 1, gribs.GRID_227.window(30, -120, 150, 200)))
    return path


@given(st.floats(-118, -114), st.floats(32.5, 34), st.floats(0.001, 2))
def test_a_region_keeps_every_value_within_it(wide, west, south, size):
    (whole,), region = read(wide).grids, (west, south, west + size, south + size)
    (part,) = read(wide, Hints(region=region)).grids
    corners = pd.DataFrame({"lat": np.repeat(region[1::2], 2), "lon": np.tile(region[::2], 2)})
    assert part.size < (size * 27 + 8) ** 2
    expected = interpolate(whole, corners)
    np.testing.assert_allclose(interpolate(part, corners), expected, 1e-6, equal_nan=False)


def test_a_region_beyond_the_grid(wide):
    with pytest.raises(TrueplumeError, match="outside --region"):
        read(wide, Hints(region=(0, 40, 10, 50)))
