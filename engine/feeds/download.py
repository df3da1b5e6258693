"""Whole files or none, over HTTP.

Beside a file that is being fetched lies a `.tag` with its version and length, so that a later try
can go on where this one stopped.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version as version_of
from pathlib import Path
from typing import Any, BinaryIO, Literal

import httpx
import tenacity
from anyio.from_thread import BlockingPortal, start_blocking_portal

from trueplume.engine.feeds import grib
from trueplume.engine.feeds.public import MB, Item
from trueplume.engine.feeds.settings import Settings

AT_ONCE = 4
LEAST_BYTES = 2**16  # what must arrive within the patience, or the server counts as stalled
FAILURES_IN_A_ROW = 4  # after which a server is left alone until the next update
OVERSIZE, SMALL_FILE = 5, 50 * MB  # a file may be this many times its usual size, or this small


@dataclass(frozen=True)
class Outcome:
    """A `refused` file is at fault itself; after `failed`, the same file is worth another try."""

    kind: Literal["whole", "unchanged", "absent", "refused", "failed", "put off"]
    version: str = ""  # its ETag, or else when it was last modified
    why: str = ""


class _Settled(Exception):
    """Trying again now would change nothing."""

    def __init__(self, *outcome: Any) -> None:
        self.outcome = Outcome(*outcome)


class _Broken(Exception):
    """Trying again may help."""


class Downloader:
    def __init__(self, settings: Settings, allowance: float, portal: BlockingPortal) -> None:
        self.received, self._allowance = 0, allowance
        self._settings, self._portal = settings, portal
        self._failures: dict[str, int] = {}
        agent = f"Trueplume/{version_of('trueplume')}"
        self.client = httpx.AsyncClient(
            headers={"Accept-Encoding": "identity", "User-Agent": agent},
            timeout=None,  # `_get` has a deadline that also catches a trickle
            follow_redirects=True,
        )

    def fetch(
        self, address: str, items: Sequence[Item], known: Mapping[str, str], folder: Path
    ) -> list[Outcome]:
        """Fetch items into a folder, unless they still have the version that is `known`."""

        async def one(item: Item, turn: asyncio.Semaphore) -> Outcome:
            async with turn:
                if self._failures.get(address, 0) >= FAILURES_IN_A_ROW:
                    return Outcome("put off")
                path = folder / item.name
                outcome = await self._retried(address, item, known.get(item.name, ""), path)
                failed = outcome.kind == "failed"
                self._failures[address] = (self._failures.get(address, 0) + 1) * failed
                if outcome.kind in ("absent", "refused", "unchanged"):
                    discard(path)
                return outcome

        async def every() -> list[Outcome]:
            turn = asyncio.Semaphore(AT_ONCE)
            return await asyncio.gather(*(one(item, turn) for item in items))

        folder.mkdir(parents=True, exist_ok=True)
        return self._portal.call(every)

    async def _retried(self, address: str, item: Item, known: str, path: Path) -> Outcome:
        patience, url = self._settings.patience_seconds, f"{address}/{item.path}"
        passing = (httpx.HTTPError, TimeoutError, _Broken)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(passing),
            stop=tenacity.stop_after_attempt(int(self._settings.attempts)),
            wait=tenacity.wait_exponential(multiplier=patience / 15, max=patience),
            reraise=True,
        )
        try:
            version: str = await retrying(self._fetch, url, item, known, path)
        except _Settled as settled:
            return settled.outcome
        except TimeoutError:
            return Outcome("failed", why=f"the server stalled for {patience:g} s")
        except passing as error:
            return Outcome("failed", why=str(error) or type(error).__name__)
        if item.messages and (count := grib.whole_messages(path)) < item.messages:
            held = f"has {count} of {item.messages} GRIB messages" if count else "is no whole GRIB"
            return Outcome("refused", version, f"it {held}")
        return Outcome("whole", version)

    async def _fetch(self, url: str, item: Item, known: str, path: Path) -> str:
        tag, have = _read_tag(path), path.stat().st_size if path.exists() else 0
        if have and have == tag.get("length"):  # fetched whole by an update that was cut short
            return tag["version"]
        if self.received >= self._allowance:
            raise _Settled("put off")
        most = max(OVERSIZE * item.size, SMALL_FILE)
        if item.fields:
            version = await self._fields(url, item.fields, known, path, most)
        else:
            resumes = have and have < tag.get("length", 0) and tag["version"]
            rest = {"Range": f"bytes={have}-", "If-Range": tag["version"]} if resumes else {}
            version = await self._file(url, rest or _unless(known), path, most)
        _write_tag(path, version, path.stat().st_size)
        return version

    async def _file(self, url: str, headers: Mapping[str, str], path: Path, most: int) -> str:
        async with self._get(url, headers) as (response, deadline):
            version = _version(response)
            if response.status_code == 206:
                tag = _read_tag(path)
                rest = (path.stat().st_size, tag["length"] - 1) if tag else None
                if (version, _span(response)) != (tag.get("version"), rest):
                    discard(path)
                    raise _Broken("the server sent another part than was asked for")
            else:
                discard(path)
                _write_tag(path, version, int(response.headers.get("Content-Length", 0)))
            with path.open("ab") as file:
                await self._save(response, deadline, file, most)
        return version

    async def _fields(
        self, url: str, fields: Sequence[str], known: str, path: Path, most: int
    ) -> str:
        discard(path)
        async with self._get(f"{url}.idx", _unless(known)) as (response, deadline):
            version = _version(response)
            with path.open("wb") as file:
                await self._save(response, deadline, file, MB)
        spans = grib.spans(path.read_text("ascii", "replace"), fields)
        with path.open("wb") as file:
            for first, last in spans:
                asked = {"Range": f"bytes={first}-{last or ''}"}
                async with self._get(url, asked) as (response, deadline):
                    if response.status_code != 206:
                        raise _Settled("failed", "", "the server does not send byte ranges")
                    sent = _span(response)
                    if sent != (first, last or sent[1]):
                        raise _Broken("the file is shorter than its index says")
                    await self._save(response, deadline, file, most)
        return version

    @asynccontextmanager
    async def _get(
        self, url: str, headers: Mapping[str, str]
    ) -> AsyncIterator[tuple[httpx.Response, asyncio.Timeout]]:
        async with (
            asyncio.timeout(self._settings.patience_seconds) as deadline,
            self.client.stream("GET", url, headers=headers) as response,
        ):
            status = response.status_code
            why = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}"
            if status == 304:
                await response.aread()  # so that the connection serves again
                raise _Settled("unchanged")
            if status in (403, 404, 410):  # a bucket that hides its listing says 403
                raise _Settled("absent", "", why)
            if status in (408, 429) or status >= 500:
                raise _Broken(why)
            if status not in (200, 206):
                raise _Settled("failed", "", why)
            if not {"content-length", "transfer-encoding"} & response.headers.keys():
                raise _Settled("failed", "", "the server gives no length, so a cut would not show")
            yield response, deadline

    async def _save(
        self, response: httpx.Response, deadline: asyncio.Timeout, file: BinaryIO, most: int
    ) -> None:
        """httpx raises if the body ends before its stated length or its last chunk."""
        oversize = _Settled("refused", _version(response), f"it is larger than {most // MB} MB")
        if file.tell() + int(response.headers.get("Content-Length", 0)) > most:
            raise oversize
        mark = file.tell()
        async for chunk in response.aiter_raw():
            self.received += file.write(chunk)
            file.flush()
            if file.tell() > most:
                raise oversize
            if file.tell() - mark >= LEAST_BYTES:
                mark, now = file.tell(), asyncio.get_running_loop().time()
                deadline.reschedule(now + self._settings.patience_seconds)


@contextmanager
def downloading(settings: Settings, allowance: float) -> Iterator[Downloader]:
    """No further file is begun once `allowance` bytes have come."""
    with start_blocking_portal() as portal:  # its own thread, as a notebook's has a loop already
        downloader = Downloader(settings, allowance, portal)
        with portal.wrap_async_context_manager(downloader.client):
            yield downloader


def discard(path: Path) -> None:
    _tag(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _tag(path: Path) -> Path:
    return path.with_name(f"{path.name}.tag")


def _read_tag(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(_tag(path).read_bytes())
    return {}


def _write_tag(path: Path, version: str, length: int) -> None:
    _tag(path).write_text(json.dumps({"version": version, "length": length}))


def _version(response: httpx.Response) -> str:
    return response.headers.get("ETag") or response.headers.get("Last-Modified", "")


def _unless(version: str) -> dict[str, str]:
    header = "If-Modified-Since" if version.endswith("GMT") else "If-None-Match"
    return {header: version} if version else {}


def _span(response: httpx.Response) -> tuple[int, int]:
    found = re.match(r"bytes (\d+)-(\d+)/", response.headers.get("Content-Range", ""))
    return (int(found[1]), int(found[2])) if found else (-1, -1)
