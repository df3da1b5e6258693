"""Unpacks zip, tar, gzip, bzip2 and xz, within limits and never outside its own folder."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from trueplume.engine.readers import limits
from trueplume.engine.schema.errors import TrueplumeError

_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # of Office and OpenDocument files
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_CHUNK = 2**20


class Unpacker:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._archives = self._files = self._bytes = 0
        self._allowance = 0  # the bytes that the outermost archive may still grow by

    def unpack(self, path: Path, name: str, depth: int) -> Path | None:
        """The folder or the one file that an archive holds; None for any other file."""
        with path.open("rb") as file:
            start = file.read(512)
        opener = next((o for pattern, o in _STREAMS.items() if re.match(pattern, start)), None)
        is_zip, is_tar = (
            start.startswith((b"PK\x03\x04", b"PK\x05\x06")),
            start[257:262] == b"ustar",
        )
        if not (opener or is_zip or is_tar):
            return None
        if not depth:
            self._allowance = max(limits.GROWTH_FREE_BYTES, limits.GROWTH * path.stat().st_size)
        self._archives += 1
        folder = self._scratch / str(self._archives)
        folder.mkdir()
        try:
            if depth >= limits.NESTING:
                raise TrueplumeError(
                    f"Archives are nested over {limits.NESTING} deep. Unpack them."
                )
            if opener:
                with opener(path) as stream:
                    return self._copy(stream, folder, re.sub(r"\.(gz|bz2|xz)$", "", path.name))
            return self._zip(path, folder) if is_zip else self._tar(path, folder)
        except TrueplumeError as error:
            raise TrueplumeError(f"{name}: {error}") from error
        except (*_DAMAGE, OSError) as error:
            if getattr(error, "errno", None):  # gzip and bzip2 report damage without one
                raise
            raise TrueplumeError(
                f"{name}: The archive is cut short or damaged. Copy it again."
            ) from error

    def _zip(self, path: Path, folder: Path) -> Path | None:
        with zipfile.ZipFile(path) as archive:
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return None
            members = [member for member in archive.infolist() if not member.is_dir()]
            self._check(len(members), sum(member.file_size for member in members))
            for member in members:
                try:
                    stream = archive.open(member)
                except RuntimeError as error:
                    raise TrueplumeError(
                        "The archive has a password or an unusual compression. Unpack it yourself."
                    ) from error
                with stream:
                    self._copy(stream, folder, member.filename)
        return folder

    def _tar(self, path: Path, folder: Path) -> Path:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                if member.isfile() and (stream := archive.extractfile(member)):
                    self._copy(stream, folder, member.name)
        with path.open("rb") as file:  # tarfile takes a cut between two members for the end
            file.seek(archive.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError
        return folder

    def _copy(self, stream: IO[bytes], folder: Path, member: str) -> Path:
        inner = PureWindowsPath(member)  # which parts at both kinds of slash
        if ".." in inner.parts:
            raise TrueplumeError(f"The archive's {member!r} points outside it. Pack it again.")
        target = folder.joinpath(*inner.parts[bool(inner.anchor) :])
        target.parent.mkdir(parents=True, exist_ok=True)
        self._check(files=1)
        self._files += 1
        with target.open("wb") as file:
            while chunk := stream.read(_CHUNK):
                self._check(size=len(chunk))
                self._bytes += len(chunk)
                self._allowance -= len(chunk)
                file.write(chunk)
        return target

    def _check(self, files: int = 0, size: int = 0) -> None:
        if self._files + files > limits.FILES:
            raise TrueplumeError(limits.TOO_MANY_FILES)
        if size > self._allowance or self._bytes + size > limits.UNPACKED_BYTES:
            raise TrueplumeError(
                f"Unpacked, this passes the limit of {limits.GROWTH} times its own size, or of "
                f"{limits.UNPACKED_BYTES / 1e9:g} GB in all. If you trust it, unpack it yourself."
            )
