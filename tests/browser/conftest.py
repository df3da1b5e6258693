import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from visiting import OFFLINE, PATIENCE, Visitor, serving

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test can start an event loop."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[OFFLINE])


@pytest.fixture(scope="session")
def site(small_example):
    with serving(small_example.path) as url:
        yield url


@pytest.fixture
def visit(browser):
    """Open a URL. Afterwards no page may have had an error, or asked another host for anything."""
    visitors = []
    with ExitStack() as stack:

        def open_(url, **size):
            context = stack.enter_context(
                browser.new_context(viewport={"width": 1366, "height": 768, **size})
            )
            visitors.append(Visitor(context.new_page(), url))
            return visitors[-1]

        yield open_
    assert [fault for visitor in visitors for fault in visitor.faults] == []
