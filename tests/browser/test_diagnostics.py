import numpy as np
import rhythms
from playwright.sync_api import expect
from visiting import serving

_OBSERVED_POWER = """() => {
    const data = [...Bokeh.documents[0].all_models].map((m) => m.data).find((d) => d?.power)
    return Array.from(data.power[0].slice(0, data.power[0].shape[1]), (value) => isNaN(value))
}"""


def test_from_the_table_of_stations_to_one_stations_rhythms(visit, tmp_path):
    with serving(rhythms.workspace(tmp_path).path) as url:
        visitor = visit(f"{url}?tab=diagnostics&section=outlook&method=kalman&station=S01")
        first = visitor.page.locator("tr[data-station]").first
        expect(first).to_contain_text("Seattle")
        visitor.press("Raw irregularity")
        expect(first).to_contain_text("Tokyo")

        visitor.press("Seattle")
        visitor.press("Rhythms")
        assert "Observed at Seattle" in visitor.text(".heading")
        blank = np.array(visitor.page.evaluate(_OBSERVED_POWER))
        days = np.flatnonzero(blank) * rhythms.DAYS // len(blank)
        assert (days[0], days[-1] + 1) == (rhythms.GAP.start // 24, rhythms.GAP.stop // 24)

        again = visit(visitor.page.url)
        assert again.text(".heading") == visitor.text(".heading")
