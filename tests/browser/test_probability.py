from playwright.sync_api import expect

from trueplume import engine

RAIN = "?source=ensemble&variable=precipitation&method=bma"


def test_a_typed_threshold_changes_the_chances_and_stays_in_the_link(visit, site):
    visitor = visit(f"{site}{RAIN}&tab=probability")
    assert "Corrected by bma" in visitor.text(".atlas")
    before = visitor.layers("image")
    with visitor.changing() as page:
        page.get_by_label("Threshold (mm)").fill("0.3")
        page.get_by_label("Threshold (mm)").press("Enter")
    assert "chance above 0.3 mm" in visitor.text(".density")
    assert visitor.layers("image") != before
    assert visit(visitor.page.url).text(".density") == visitor.text(".density")

    visitor.press("Quantile")
    expect(page.locator(".legend")).to_contain_text("90% quantile")


def test_gop_shows_its_variogram_and_other_fields_for_other_members(visit, site):
    visitor = visit(f"{site}?source=ensemble&variable=temperature&tab=probability&method=gop")
    assert "nugget" in visitor.text(".fit")
    visitor.press("One member")
    first = visitor.layers("image")[1]
    visitor.pick("Member", "2")
    assert visitor.layers("image")[1] != first


def test_the_probabilistic_scores_are_those_of_verify(visit, site, small_example):
    visitor = visit(f"{site}{RAIN}&tab=verification&section=crps&compare=raw")
    expected = engine.verify(small_example, "precipitation", ["raw", "bma"], source="ensemble")
    cells = visitor.page.locator(".scores tbody td:nth-child(2)").all_inner_texts()
    assert [text.split()[0] for text in cells] == [f"{crps:.2f}" for crps in expected["crps"]]
    for section, title in {"Spread": "PIT histogram", "Chances": "Reliability diagram"}.items():
        visitor.press(section)
        assert title in visitor.text(".section")
        assert visitor.text(".message") == ""
