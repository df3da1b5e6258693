import wildfire
from playwright.sync_api import expect
from visiting import serving

from trueplume import engine

NAME, NOTES = 'Fire <img src=x onerror="alert(1)">', "Called Moderate.\n<b>Got</b> Unhealthy."
_HEAT_MAP = """() => {
    const data = [...Bokeh.documents[0].all_models].map((m) => m.data)
        .findLast((d) => d?.image && d.value)
    return Array.from(data.value[0]).filter((value) => value > 100).length
}"""
_FIRES = """() => [...Bokeh.documents[0].all_models]
    .find((m) => m.name == "fires").data_source.data.x.length"""


def test_a_review_from_the_episode_to_keeping_it_out(visit, tmp_path):
    workspace = wildfire.workspace(tmp_path)
    with serving(workspace.path) as url:
        visitor = visit(f"{url}?tab=case&method=kalman&moment=2023-08-12T08:00Z")
        page = visitor.page
        assert page.evaluate(_HEAT_MAP) == 3 * wildfire.LASTS and page.evaluate(_FIRES) == 1
        with visitor.changing():
            page.get_by_role("button", name="Fires").click()
        assert page.evaluate(_FIRES) == 0

        page.get_by_role("button", name="Save as a case").click()
        page.get_by_label("Name", exact=True).fill(NAME)
        page.get_by_label("Notes").fill(NOTES)
        page.get_by_label("Last day").fill("2023-08-01")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("runs forward")
        page.get_by_label("Last day").fill("2023-08-15")
        visitor.press("Save")
        expect(page.locator("nav h2")).to_have_text(NAME)
        assert page.locator("blockquote").inner_text() == engine.cases(workspace)[0].notes == NOTES

        with visitor.changing():
            page.keyboard.press("ArrowRight")
        with visitor.changing():
            page.get_by_role("button", name="What did we know on").click()
        expect(page.locator(".as-of")).to_contain_text("As of Sat 12 Aug 2023, 02:00 PDT")
        assert page.evaluate(_HEAT_MAP) == 25 + 13 + 1
        again = visit(page.url)
        again.press("Forecast")
        assert again.choices["cycle"] == "2023-08-12T08:00Z"
        visitor.press("Back to now")

        visitor.press("Timing or amount")
        expect(page.locator(".errors.overall tbody tr").first).to_contain_text("31 h late")
        visitor.press("Did correction help")
        expect(page.locator(".verdicts .label").first).to_contain_text(
            "4 hits✕1 miss!1 false alarm"
        )
        visitor.press("Next week")
        page.get_by_role("button", name="Keep these days out of training").click()
        expect(page.locator("nav")).to_contain_text("Kept out of training")
        assert engine.cases(workspace)[0].kept_out
        page.get_by_role("button", name="Let them back in").click()
        expect(page.locator("nav")).not_to_contain_text("Kept out of training")

        page.get_by_role("button", name="Edit").click()
        page.get_by_role("button", name="Delete").click()
        visitor.press("Delete it and its notes for good")
        assert engine.cases(workspace) == []
