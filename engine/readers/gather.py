"""The files behind what a user names: folders are walked, and archives unpacked."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from trueplume.engine.readers import limits
from trueplume.engine.readers.archives import Unpacker
from trueplume.engine.schema.errors import TrueplumeError

_ZARR_MARKS = ("zarr.json", ".zgroup", ".zmetadata")
_SHAPEFILE_PARTS = {".dbf", ".shx", ".prj", ".cpg", ".sbn", ".sbx", ".qix"}
_LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
# Only a name can excuse a file. One that merely fails to read may be damaged data.
_NOT_DATA = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog|citation|notes?|md5sums|sha\d+sums)(\.\w+)?"
    r"|.*\.(md|rst|pdf|html?|xml|docx?|pptx?|rtf|png|jpe?g|gif|svg|log|toml|ya?ml|py|r|sh|ipynb"
    r"|md5|sha\d+|part|partial|filepart|crdownload|tmp|temp|swp|bak)|.*~"
    r"|grid(desc|(cro|dot|bdy)[23]d).*|namelist\..*|rsl\.(out|error).*",  # CMAQ's and WRF's
    re.IGNORECASE,
)


class Input(NamedTuple):
    path: Path
    name: str  # as the user knows it, such as `july.zip/HourlyData_2024070100.dat`


def is_zarr(path: Path) -> bool:
    return any((path / mark).is_file() for mark in _ZARR_MARKS)


def may_be_data(path: Path) -> bool:
    """For a file in a folder, by its name."""
    return not (_is_litter(path) or _NOT_DATA.fullmatch(path.name))


class Gathering:
    """`inputs` in the order named, and by name within a folder. Archives go to `scratch`."""

    def __init__(self, paths: Iterable[Path], scratch: Path) -> None:
        self.skipped: list[str] = []
        self._unpacker = Unpacker(scratch)
        self.inputs: list[Input] = []
        paths = list(paths)
        named = set(paths)
        for path in paths:
            owner = _owner(path)
            if owner == path or owner not in named:
                named.add(owner)
                self._add(Input(owner, owner.name or str(owner)))

    def _add(self, named: Input) -> None:
        before = len(self.inputs)
        try:
            for found in self._within(named, depth=0):
                self.inputs.append(found)
                if len(self.inputs) > limits.FILES:
                    raise TrueplumeError(limits.TOO_MANY_FILES)
        except OSError as error:
            where = error.filename or named.path
            raise TrueplumeError(f"Cannot read {where}: {error.strerror or error}.") from error
        if len(self.inputs) == before:
            raise TrueplumeError(f"{named.name} is a folder or an archive with no data files.")

    def _within(self, entry: Input, depth: int) -> Iterator[Input]:
        if entry.path.is_dir() and not is_zarr(entry.path):
            yield from self._walk(entry, depth)
        elif entry.path.is_file() and (inner := self._unpacker.unpack(*entry, depth)):
            yield from self._within(Input(inner, entry.name), depth + 1)
        else:
            yield entry

    def _walk(self, folder: Input, depth: int) -> Iterator[Input]:
        if (folder.path / "trueplume.toml").exists():
            self.skipped.append(folder.name)
            return
        # By stem, so that a browser's second download, `x (1).csv`, comes after `x.csv`.
        for path in sorted(folder.path.iterdir(), key=lambda p: (p.name.split(".")[0], p.name)):
            entry = Input(path, f"{folder.name}/{path.name}")
            if _is_litter(path):
                continue
            # A linked folder could lead in a circle.
            if path.is_symlink() if path.is_dir() else _NOT_DATA.fullmatch(path.name):
                self.skipped.append(entry.name)
            else:
                yield from self._within(entry, depth)


def _is_litter(path: Path) -> bool:
    return bool(_LITTER.fullmatch(path.name)) or path.suffix == ".idx" or _owner(path) != path


def _owner(path: Path) -> Path:
    """The file that a shapefile's part or a GRIB index belongs to, if it is there."""
    if path.suffix.lower() in _SHAPEFILE_PARTS:
        owner = path.with_suffix(".SHP" if path.suffix.isupper() else ".shp")
    else:
        owner = path.with_suffix("") if path.suffix == ".idx" else path
    return owner if owner.exists() else path
