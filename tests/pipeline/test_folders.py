import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from agency_files import LOS_ANGELES, add, held, hourly_row, site_row, stamps_of

from trueplume.engine import TrueplumeError, Workspace, ingest
from trueplume.engine.readers import limits

ROW = hourly_row(7).encode()
HERE = (LOS_ANGELES, "2024-04-17T18")


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def filled(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


PACKED = {
    "gzip": gzip.compress(ROW),
    "bzip2": bz2.compress(ROW),
    "xz": lzma.compress(ROW),
    "zip": zipped({"a/b.dat": ROW, "__MACOSX/a/._b.dat": b"\0", "a/README": b"Hello"}),
    "tar with a root": tarred({"/data/b.dat": ROW}),
    "nested": zipped({"a.tgz": gzip.compress(tarred({"./b.dat.gz": gzip.compress(ROW)}))}),
}


@pytest.mark.parametrize("kind", PACKED)
def test_archives_are_known_by_their_content(tmp_path, kind):
    add(tmp_path, PACKED[kind])
    assert held(tmp_path) == {HERE: 7}


def wrapped(times):
    return gzip.compress(wrapped(times - 1)) if times else ROW


REFUSED = [
    ("file1: .*cut short", PACKED["gzip"][:-9]),
    ("file1: .*cut short", PACKED["bzip2"][:-9]),
    ("file1: .*cut short", PACKED["zip"][:-30]),
    ("file1: .*cut short", tarred({"b.dat": ROW * 99})[:2000]),
    ("file1: .*cut short", tarred({"a.dat": ROW, "b.dat": ROW})[:1024]),
    ("file1: .*points outside", zipped({"../b.dat": ROW})),
    ("file1: .*nested", wrapped(limits.NESTING + 1)),
    ("file1 is .* with no data", zipped({"README.md": b"Hello"})),
    ("file1/in/b.csv: ", zipped({"a.dat": ROW, "in/b.csv": b"nothing,to,see"})),
    ("file1: .*own size", zipped({"a.dat": ROW * 100_000})),
    ("file1: .*own size", bz2.compress(ROW * 20_000)),
    ("over .* files", tarred({f"{number}.dat": ROW for number in range(10)})),
]


@pytest.mark.parametrize(("message", "content"), REFUSED, ids=range(len(REFUSED)))
def test_a_bad_archive_changes_nothing(tmp_path, monkeypatch, message, content):
    monkeypatch.setattr(limits, "GROWTH_FREE_BYTES", 100_000)
    monkeypatch.setattr(limits, "FILES", 9)
    add(tmp_path, hourly_row(1))
    before = stamps_of(tmp_path / "w")
    with pytest.raises(TrueplumeError, match=message):
        add(tmp_path, hourly_row(2), content)
    assert stamps_of(tmp_path / "w") == before


def test_a_folder_with_litter_papers_a_loop_and_the_workspace_itself(tmp_path):
    files = {"a/b/x.dat": hourly_row(1), "a/b/x (1).dat": hourly_row(2), "z/sites": site_row()}
    files |= dict.fromkeys([".DS_Store", "a/x.grib2.idx", "~$x.xlsx", "README.txt"], "Hello")
    (filled(tmp_path, files) / "loop").symlink_to(tmp_path)
    ingest(tmp_path / "w", tmp_path)
    report, name = str(ingest(tmp_path / "w", tmp_path)), tmp_path.name
    assert f"Skipped, as no data: {name}/README.txt, {name}/loop, {name}/w.\n" in report
    assert "already held" in report
    assert held(tmp_path) == {HERE: 2}
    assert Workspace(tmp_path / "w").stations().loc[LOS_ANGELES, "lat"] == 34.07


def test_a_file_that_is_named_or_may_be_data_is_not_skipped(tmp_path):
    folder = filled(tmp_path / "in", {"README.txt": "Hello", "a.dat": hourly_row(1), "b.dat": ""})
    with pytest.raises(TrueplumeError, match=r"README\.txt: "):
        ingest(tmp_path / "w", folder / "README.txt")
    with pytest.raises(TrueplumeError, match=r"in/b\.dat: The file is empty"):
        ingest(tmp_path / "w", folder)
    with pytest.raises(TrueplumeError, match="Cannot read"):
        ingest(tmp_path / "w", folder / "absent")


def test_many_files_give_a_short_account(tmp_path):
    files = {f"{h}.dat": hourly_row(h, when=f"04/17/24|{h}:00") + "cut|short\n" for h in range(24)}
    table = "station,time,o3 [ppb]\na,2024-07-01T{:02}:00Z,1\n"
    files |= {f"{hour}.csv": table.format(hour) for hour in range(24)}
    report = str(ingest(tmp_path / "w", filled(tmp_path / "in", files)))
    assert "in/0.csv and 23 more: observations, 24 rows read, 24 kept" in report
    assert "and 23 more: AirNow HourlyData, 48 rows read, 24 kept\n  24 set aside" in report
    assert len(report.splitlines()) < 12
