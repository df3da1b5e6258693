"""A briefing's files, by the ending of their names."""

from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.resources import files
from io import BytesIO
from itertools import groupby
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from trueplume.dashboard.briefing.deck import Deck
from trueplume.dashboard.briefing.sheet import DPI, Sheet
from trueplume.dashboard.briefing.slide import FORECASTER
from trueplume.dashboard.plots.tables import joined
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress, part, silent

ENDINGS = (".png", ".pdf", ".html", ".csv", ".gif", ".zip")
FRAME_DPI = 96  # 1280 by 720
MAKER = "Trueplume"
Files = dict[str, bytes]


class Press:
    """Each file is made once, when it is first asked for. One thread may use it at a time."""

    def __init__(self, deck: Deck) -> None:
        self.deck, self._made = deck, dict[str, list[bytes]]()

    def files(self, stem: str, ending: str, progress: Progress = silent) -> Files:
        """Several are numbered from 1."""
        if ending.lower() == ".zip":
            return {stem + ending: zipped(self._everything(stem, progress))}
        made = self.made(ending.lower(), progress)
        numbers = [f"-{i + 1}" * (len(made) > 1) for i in range(len(made))]
        return {f"{stem}{number}{ending}": data for number, data in zip(numbers, made, strict=True)}

    def made(self, ending: str, progress: Progress = silent) -> list[bytes]:
        makers: dict[str, Callable[[Progress], list[bytes]]] = {
            ".png": self._slides,
            ".pdf": self._pdf,
            ".html": self._html,
            ".csv": self._csv,
            ".gif": self._animation,
        }
        if ending not in self._made:
            self._made[ending] = makers[ending](progress)
        return self._made[ending]

    def previews(self, progress: Progress) -> list[bytes]:
        """Small, for a poor connection."""
        slides = (Image.open(BytesIO(each)) for each in self.made(".png", progress))
        return [_saved(slide.reduce(2), "WEBP", quality=70, method=1) for slide in slides]

    def _everything(self, stem: str, progress: Progress) -> Files:
        content: Files = {}
        for position, ending in enumerate(ENDINGS[:-1]):
            with suppress(TrueplumeError):  # there is no table, or nothing to animate
                content |= self.files(stem, ending, part(progress, position, len(ENDINGS) - 1))
        return content

    @cached_property
    def _sheets(self) -> list[Sheet]:
        slides = self.deck.slides
        return [slide.drawn(f"{i + 1} / {len(slides)}") for i, slide in enumerate(slides)]

    def _slides(self, progress: Progress) -> list[bytes]:
        images = []
        for slide, sheet in zip(self.deck.slides, self._sheets, strict=True):
            about = PngInfo()
            about.add_text("Software", MAKER)
            about.add_text("Description", slide.description)
            images.append(_saved(_image(sheet), "PNG", dpi=(DPI, DPI), pnginfo=about))
            progress(len(images) / len(self._sheets))
        return images

    def _pdf(self, progress: Progress) -> list[bytes]:
        out, about = BytesIO(), {"Title": self.deck.title, "Creator": MAKER}
        with PdfPages(out, metadata=about | {"Subject": self.deck.subtitle}) as pages:
            for position, sheet in enumerate(self._sheets):
                progress(position / len(self._sheets))
                pages.savefig(sheet.figure)
        return [out.getvalue()]

    def _html(self, progress: Progress) -> list[bytes]:
        """The forecaster's words are text, and the guidance is the slides."""
        deck, sections, appendix = self.deck, Markup(), Markup()
        shown = zip(deck.slides, self.made(".png", progress), strict=True)
        for (kind, title), group in groupby(shown, lambda each: (each[0].kind, each[0].title)):
            slides, images = zip(*group, strict=True)
            text = Markup().join(slide.html for slide in slides)
            if kind == FORECASTER:
                own = Markup('<section class="own"><h2>{}<mark>{}</mark></h2>{}</section>')
                sections += own.format(title, kind, text)
                continue
            pictures = zip(
                (_encoded(_lighter(each)) for each in images),
                (s.description for s in slides),
                strict=True,
            )
            sections += joined('<img src="data:image/png;base64,{}" alt="{}">', pictures)
            in_full = Markup("<section><h2>{}, in full</h2>{}</section>")
            appendix += in_full.format(title, text) * bool(text)
        link = Markup('<a download="{}.csv" href="data:text/csv;base64,{}">The table as CSV</a>')
        page = Markup((files("trueplume.assets") / "web" / "briefing.html").read_text("utf-8"))
        html = page.format(
            style=Markup((files("trueplume.assets") / "web" / "handout.css").read_text("utf-8")),
            deck=deck,
            simulated=Markup("<mark>Simulated data</mark>") * deck.slides[0].simulated,
            table=link.format(deck.name, _encoded(self._csv()[0])) if deck.table else "",
            sections=sections + appendix,
            credit=deck.slides[0].credit,
        )
        return [html.encode()]

    def _csv(self, progress: Progress = silent) -> list[bytes]:
        if not self.deck.table:
            raise TrueplumeError(f"This briefing has no table. {' '.join(self.deck.omitted[:1])}")
        return [self.deck.table.encode()]

    def _animation(self, progress: Progress) -> list[bytes]:
        slides, frames = list(self.deck.frames(part(progress, 0, 8))), []
        if len(slides) < 2:
            raise TrueplumeError("There is only one map, so there is nothing to animate.")
        for slide in slides:
            frames.append(_image(slide.drawn(), FRAME_DPI))
            progress((1 + 7 * len(frames) / len(slides)) / 8)
        # One table of colours, so that the legend does not flicker.
        table = frames[len(frames) // 2].quantize(255)
        first, *rest = (frame.quantize(palette=table, dither=Image.Dither.NONE) for frame in frames)
        step = min(900, max(200, 10_000 // len(frames)))
        pauses = [step] * len(rest) + [1500]
        return [_saved(first, "GIF", save_all=True, append_images=rest, duration=pauses, loop=0)]


def is_slide(path: Path) -> bool:
    with suppress(OSError), Image.open(path) as image:
        return image.info.get("Software") == MAKER
    return False


def zipped(content: Files) -> bytes:
    out = BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return out.getvalue()


def _image(sheet: Sheet, dpi: int = DPI) -> Image.Image:
    sheet.figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(sheet.figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _lighter(png: bytes) -> bytes:
    """A third of the size, for a page that is sent by mail."""
    return _saved(Image.open(BytesIO(png)).quantize(256, Image.Quantize.FASTOCTREE), "PNG")


def _saved(image: Image.Image, kind: str, **options: object) -> bytes:
    out = BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def _encoded(data: bytes) -> str:
    return b64encode(data).decode()
