import csv
import io
import re
import shlex
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import wildfire
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from PIL import Image
from support import command_line, make_data

from trueplume import engine
from trueplume.dashboard.briefing import brief, command_for, plot_here, press_of
from trueplume.dashboard.briefing.files import Press
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import cases, issued
from trueplume.engine.pipeline.sources import AIRNOW_TERMS
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import silent
from trueplume.engine.workspace import Workspace

# The model has 62.5 µg/m³ at Alder from the 12th to the 15th, a day after the real 125.
CYCLE = {"cycle": "2023-08-12T08:00Z", "method": "raw", "station": "A"}
TYPED = r'Costs $5 or $\frac{6 <script>alert("x")</script> {braces}'
DAYS = {"variable": "pm25", "start": "2023-08-11", "end": "2023-08-15"}


@pytest.fixture(scope="module")
def smoky(tmp_path_factory):
    workspace = wildfire.workspace(tmp_path_factory.mktemp("smoky"))
    cases.save_case(workspace, "Ridge fire", notes="Called it late.", **DAYS)
    call = {"action_day": True, "note": f"={TYPED}", "author": "desk", "method": "raw"}
    issued.issue(workspace, "Seattle", "2023-08-13", "Hazardous", cycle=CYCLE["cycle"], **call)
    return Workspace(workspace.path)


def press(workspace, note="", **choices):
    return press_of(Selection(workspace, choices), note, plot_here, silent)


def written_on(deck):
    """All the text of each slide, by its title."""
    return {
        slide.title: "\n".join(text.get_text() for text in slide.drawn().figure.findobj(Text))
        for slide in reversed(deck.slides)
    }


@pytest.fixture(scope="module")
def briefed(smoky):
    return press(smoky, TYPED, **CYCLE)


def test_the_table_holds_what_can_be_worked_out_by_hand(briefed):
    # 62.5 lies between 55.5 and 125.4: 151 + 49 * 7 / 69.9 = 156.
    table = written_on(briefed.deck)["Air quality outlook"]
    assert "156\nUnhealthy\nPM2.5 62.5 µg/m³" in table
    assert table.index("Seattle") < table.index("Hills")
    rows = list(csv.DictReader(io.StringIO(briefed.made(".csv")[0].decode())))
    (row,) = (r for r in rows if (r["area"], r["date"]) == ("Seattle", "2023-08-13"))
    assert (row["aqi"], float(row["value"]), row["issued"]) == ("156", 62.5, "Hazardous")
    assert row["note"] == f"'={TYPED}"


def test_each_slide_stands_alone(briefed):
    slides = written_on(briefed.deck)
    del slides["Issued forecast"]
    assert len(slides) == 5
    for text in slides.values():
        for fact in ("PM2.5", "µg/m³", "Cycle Sat 12 Aug 2023, 08:00 UTC", "US AQI, 2024 edition"):
            assert fact in text
        assert "Raw model, not corrected" in text
        assert re.search("hourly mean|24-hour mean", text)
        assert re.search("Times in PDT|local standard time", text)
        assert "SIMULATED" not in text
    assert "Hourly values in the colours of the daily AQI" in slides["PM2.5: raw and corrected"]
    assert "▲ Fire" in slides["PM2.5, day by day"]
    assert [reason.split(":")[0] for reason in briefed.deck.omitted] == ["The map of chances"]


def test_the_forecasters_words_stay_text_and_apart(briefed):
    slides = written_on(briefed.deck)
    own = slides.pop("Issued forecast")
    assert own.count(TYPED) == 2
    assert "FROM THE FORECASTER" in own
    assert "ACTION DAY" in own
    assert not any("Costs" in text for text in slides.values())
    page = briefed.made(".html")[0].decode()  # which draws them, so a formula would raise
    assert page.count("&lt;script&gt;") == 2
    assert "<script" not in page
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', page)} == {"data:"}


def test_every_file_is_in_the_zip(smoky):
    ((name, content),) = press(smoky, period="daily", **CYCLE).files("b", ".zip").items()
    archive = zipfile.ZipFile(io.BytesIO(content))
    slides = [f"b-{number}.png" for number in range(1, 7)]
    assert (name, archive.namelist()) == ("b.zip", [*slides, "b.pdf", "b.html", "b.csv", "b.gif"])
    assert {Image.open(archive.open(each)).size for each in slides} == {(1920, 1080)}
    assert len(re.findall(rb"/Type /Page\b", archive.read("b.pdf"))) == len(slides)
    assert Image.open(archive.open("b.gif")).n_frames == 3  # in the east it reaches a third day


@pytest.mark.parametrize(("palette", "unhealthy"), [("", "#FF0000"), ("assist", "#F02200")])
def test_the_palette_reaches_tables_and_maps(smoky, palette, unhealthy):
    other = np.array(to_rgb({"#FF0000": "#F02200"}.get(unhealthy, "#FF0000"))) * 255
    deck = press(smoky, palette=palette, **CYCLE).deck
    for png in Press(replace(deck, slides=deck.slides[1:3])).made(".png"):
        pixels = np.asarray(Image.open(io.BytesIO(png)))
        assert (pixels == np.array(to_rgb(unhealthy)) * 255).all(-1).sum() > 1000
        assert (pixels == other).all(-1).sum() < 100


def test_threads_draw_the_same_slides(briefed):
    deck = replace(briefed.deck, slides=briefed.deck.slides[3:5])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: Press(deck).made(".png"), range(2))
    assert first == second == Press(deck).made(".png")


def test_a_case_gives_the_timing_errors(smoky):
    made = press(smoky, tab="case", case="Ridge fire", method="raw")
    slides = written_on(made.deck)
    assert "Called it late." in slides["Forecaster's note"]
    assert "3 of 4\nstations reached 35.5 µg/m³" in slides["Ridge fire"]
    assert "Hits, misses and false alarms" in slides
    rows = {r["station"]: r for r in csv.DictReader(io.StringIO(made.deck.table))}
    assert float(rows["A"]["height"]) == pytest.approx(125)
    assert float(rows["A"]["raw_height_error"]) == pytest.approx(-62.5)
    assert rows["D"]["passed"] == "False"


def test_a_case_with_observations_alone_and_airnows_credit(tmp_path):
    workspace = wildfire.workspace(tmp_path / "w", model=False)
    cases.save_case(workspace, "Seen", **DAYS)
    with (workspace.path / "trueplume.toml").open("a") as file:
        file.write("\nsimulated = true\n[feeds.airnow]\n")
    deck = press(Workspace(workspace.path), tab="case", case="Seen", period="daily").deck
    slides = written_on(deck)
    assert (len(slides), deck.omitted) == (3, [])
    assert all(AIRNOW_TERMS in text and "SIMULATED DATA" in text for text in slides.values())
    assert len(list(deck.frames(silent))) == 5 + 2 * 3


@pytest.mark.parametrize(
    ("variable", "shape", "choices", "chance"),
    [
        ("temperature", {"members": 5}, {"units": "degF", "threshold": "60"}, "above 60 °F"),
        ("pm25", {"step": "day", "leads": (24,), "cycle_hours": (0,)}, {}, "above 35.5 µg/m³"),
    ],
)
def test_ensembles_and_days_without_grids(tmp_path, variable, shape, choices, chance):
    workspace = make_data(variable, predictors=(), gaps=0, **shape).workspace(tmp_path)
    method = "mbm" if "members" in shape else "analog"
    deck = press(workspace, method=method, **choices).deck
    slides = written_on(deck)
    assert deck.omitted == []
    assert any(title.endswith(f": chance {chance}") for title in slides)
    assert all(f"Corrected by {method}" in text for text in slides.values())
    assert len(list(deck.frames(silent))) > 5


def test_the_pages_command_makes_the_pages_table(smoky, tmp_path, capsys, monkeypatch):
    choices = {"method": "running-mean", "set.days": "3", "area": "Hills", "zone": "UTC"}
    words = shlex.split(command_for(Selection(smoky, choices)))[1:]
    words[1:4] = [smoky.path, "--out", "table.csv"]
    monkeypatch.chdir(tmp_path)
    assert "--set=days=3" in words
    said = command_line(capsys)(*words)
    assert said.out == "Wrote table.csv\n"
    assert "Stale: the newest cycle" in said.err
    assert (tmp_path / "table.csv").read_text() == press(smoky, **choices).deck.table


def test_a_shorter_briefing_leaves_no_slide_of_the_last_one(smoky, tmp_path):
    options = {"cycle": "2023-08-03", "method": "raw"}
    longer = brief(smoky, tmp_path / "b.png", note="A note.", **options)
    Image.new("RGB", (1, 1)).save(theirs := tmp_path / f"b-{len(longer) + 1}.png")
    assert brief(smoky, tmp_path / "b.png", **options) == longer[:-1]
    assert sorted(tmp_path.iterdir()) == [*longer[:-1], theirs]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "b.pptx"}, "End it in .png"),
        ({"variable": "o3"}, "o3"),
        ({"cycle": "2020-01-01"}, "They run from 2023-07-28T08:00Z"),
        ({"time": "2023-07-01"}, "does not reach"),
        ({"method": "magic"}, "magic"),
        ({"area": "Mars"}, "no area 'Mars'"),
        ({"station": "Elm"}, "no station 'Elm'"),
        ({"units": "ppb"}, "no unit"),
        ({"zone": "Asia/Tokyo"}, "America/Los_Angeles"),
        ({"palette": "pink"}, "assist"),
        ({"case": "Ridge"}, "Ridge fire"),
        ({"case": "Ridge fire", "cycle": "2023-08-12"}, "its own days"),
        ({"above": 1, "below": 2}, "one number"),
        ({"note": "x" * 4001}, "4,000"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(smoky, tmp_path, options, message):
    with pytest.raises(TrueplumeError, match=re.escape(message)):
        brief(smoky, **options | {"out": tmp_path / options.get("out", "b.png")})
    assert not list(tmp_path.iterdir())


def test_a_method_that_had_to_be_trained_names_the_cure(tmp_path):
    workspace = wildfire.workspace(tmp_path / "ws")

    def advice():
        written = brief(workspace.path, tmp_path / "a.csv", **CYCLE | {"method": "blend"})
        return [remark for remark in written.remarks if "trueplume correct" in remark]

    assert "--variable pm25 --method blend" in advice()[0]
    engine.correct(workspace.path, "pm25", "blend")
    assert not advice()
