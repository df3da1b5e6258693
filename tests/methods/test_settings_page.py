import runpy
from pathlib import Path


def test_the_page_of_settings_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs/settings.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run docs/settings.py"
