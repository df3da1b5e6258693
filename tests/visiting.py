"""Ways to visit the page: with a real server and browser, or with neither."""

import asyncio
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from bokeh.document import Document

from trueplume.dashboard.app import Page
from trueplume.dashboard.views.cards import Text

# Chromium would call its maker's hosts by itself.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
PATIENCE = 120_000  # ms: the first page of a fresh install compiles the kernels
_MAPS = """[...Bokeh.documents[0].all_models].filter(
    (m) => m.type == "Figure" && m.tags.length == 4 && Bokeh.index.find_one(m))"""


def drawn(workspace, **choices):
    """A page, drawn without a browser."""
    page = Page(workspace, choices)
    page.view.get_root(Document())
    asyncio.run(page.refresh())
    assert "This view failed" not in said(page, "message")
    return page


def said(page, kind):
    """The HTML of the page's texts of one kind."""
    return " ".join(
        text.html for text in page.view.select(Text) if kind in text.css_classes
    ).strip()


@contextmanager
def serving(*arguments):
    command = [Path(sys.executable).with_name("trueplume"), "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for word in server.stdout.readline().split() if "://" in word)
        finally:
            server.terminate()


class Visitor:
    def __init__(self, page, url):
        self.page, self.faults = page, []
        host = urlsplit(url).netloc

        def check(request):
            if request.url.startswith(("http", "ws")) and urlsplit(request.url).netloc != host:
                self.faults.append(f"asked for {request.url}")

        page.set_default_timeout(PATIENCE)
        page.on("request", check)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.goto(url)
        self.settle()

    def settle(self, left=None):
        """Wait until the page has drawn its address, which must first differ from `left`."""
        self.page.wait_for_function(
            "(left) => location.href != left && document.body.ariaBusy == 'false'", arg=left
        )
        assert "This view failed" not in self.text(".message")

    @contextmanager
    def changing(self):
        before = self.page.url
        yield self.page
        self.settle(before)

    @property
    def choices(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def text(self, selector):
        parts = self.page.locator(selector).locator("div.text, output").filter(visible=True)
        return "\n".join(parts.all_inner_texts())

    def pick(self, label, option):
        with self.changing() as page:
            page.get_by_label(label, exact=True).select_option(label=option)

    def press(self, name):
        with self.changing() as page:
            page.get_by_role("button", name=name, exact=True).click()

    def layers(self, column):
        """That column of each map's layer that has it, as the browser holds it."""
        return self.page.evaluate(
            f"""(column) => {_MAPS}
                .map((map) => map.renderers.map((r) => r.data_source.data[column]).find((d) => d))
                .filter((data) => data)
                .map((data) => Array.from(column == "image" ? data[0] : data))""",
            column,
        )

    def where(self, name):
        """The place on the screen of a station on the first map."""
        return self.page.evaluate(
            f"""(name) => {{
                const map = {_MAPS}[0], view = Bokeh.index.find_one(map)
                const data = map.renderers.map((r) => r.data_source.data).find((d) => d.tip0)
                const i = data.tip0.indexOf(name), box = view.el.getBoundingClientRect()
                const {{x_scale, y_scale}} = view.frame
                return [box.x + x_scale.compute(data.x[i]), box.y + y_scale.compute(data.y[i])]
            }}""",
            name,
        )
