import holoviews as hv
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from trueplume.dashboard.briefing.charts import Chart
from trueplume.dashboard.briefing.maps import Ground, Maps, Panel
from trueplume.dashboard.briefing.sheet import Box, Sheet, wrapped
from trueplume.dashboard.plots import palette
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.plots.look import LOOKS, chart

LOOK, BOX = LOOKS["light"], Box(0, 0, 1920, 1080)


def colour_at(sheet, axes, x, y):
    canvas = FigureCanvasAgg(sheet.figure)
    canvas.draw()
    column, row = axes.transData.transform((x, y))
    return tuple(np.asarray(canvas.buffer_rgba())[int(1080 - row), int(column), :3] / 255)


@given(st.text("ab WM.$\n", max_size=200), st.integers(60, 900))
def test_wrapping_loses_no_letter_and_stays_in_its_room(text, room):
    lines, sheet = wrapped(text, 30, room), Sheet(LOOK)
    assert "".join("".join(lines).split()) == "".join(text.split())
    sheet.text(0, 0, max(lines, key=len, default=""), 30)
    assert sheet.figure.artists[0].get_window_extent().width <= room + 4


def test_a_chart_keeps_the_screens_values_and_colours():
    times = np.array(["2024-07-04T00", "2024-07-06T00"], "datetime64[s]")
    curve = hv.Curve((times, [10, 30]), label="Raw").opts(color=LOOK.raw, line_width=6)
    sheet = Sheet(LOOK)
    Chart.of(chart([curve], LOOK, xlim=tuple(times), ylim=(0, 40)))(sheet, BOX)
    (axes,) = sheet.figure.axes
    fifth_of_july = 19_909  # days since 1970
    assert colour_at(sheet, axes, fifth_of_july, 20) == pytest.approx(to_rgb(LOOK.raw))
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["Raw"]


def test_a_maps_cells_lie_in_their_place_and_missing_is_not_coloured():
    base = Canvas.around(np.array([30.0, 32]), np.array([-40.0, -38]))  # at sea
    canvas = Canvas(base.crs, base.extent, np.arange(4).reshape(2, 2))
    colours, none = palette.banded(np.array([1.0, 2]), "viridis"), np.zeros(0)
    ground = Ground(canvas, canvas.extent, np.zeros((0, 2)), none > 0, 1)
    field, sheet = np.array([[0.5, 1.5], [2.5, np.nan]]), Sheet(LOOK)
    Maps(ground, [Panel("", "", field, none, none)], colours, "")(sheet, BOX)
    (west, east), (south, north) = canvas.centres(2, 2)
    cells = [(west, south), (east, south), (west, north), (east, north)]
    for cell, colour in zip(cells, [*colours.colours, LOOK.sea], strict=True):
        assert colour_at(sheet, sheet.figure.axes[0], *cell) == pytest.approx(to_rgb(colour))
