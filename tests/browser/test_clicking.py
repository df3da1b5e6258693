"""Forms on tabs that join a page which is open already, as they do for most visitors."""

import shutil

from playwright.sync_api import expect
from visiting import serving


def test_each_tab_answers_its_first_message_when_it_is_reached_by_a_click(
    small_example, tmp_path, visit
):
    with serving(shutil.copytree(small_example.path, tmp_path / "ws")) as url:
        # Without a plot, nothing else has gone to the server since the tab joined.
        visitor = visit(f"{url}?method=kfan&tab=data")
        page = visitor.page

        def button(name):
            return page.get_by_role("button", name=name, exact=True)

        visitor.press("Outlook")
        with page.expect_download() as saved:
            button("CSV").click()
        assert saved.value.path().read_text("utf-8").startswith("area,date,category")

        visitor = visit(f"{url}?method=kfan")
        page = visitor.page
        visitor.press("Data")
        table = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"x,y\n1,2\n"}
        page.get_by_label("Monitor's file").set_input_files(table)
        button("Add to the workspace").click()
        expect(page.get_by_text("a.csv: No header")).to_be_visible()

        visitor.press("Case")
        button("Edit").click()
        page.get_by_label("Notes").fill("<i>Two days late</i>")
        button("Save").click()
        expect(page.locator("blockquote")).to_have_text("<i>Two days late</i>")

        with visitor.changing():
            page.get_by_role("button", name="What did we know").click()
        assert "as_of" in visitor.choices
        visitor.press("Back to now")
        assert "as_of" not in visitor.choices

        visitor.press("Colour-vision palette")
        assert visitor.choices["palette"] == "assist"
