"""Files that are small, or look it, and would take all memory or time."""

import gzip
import json
import os
import stat
import struct
import zipfile
from io import BytesIO

import polars as pl
import pytest

from graphs.analysis.names import Name
from graphs.analysis.sql.catalog import Known
from graphs.analysis.sql.tracing import derived
from graphs.intake.exception_rows import read_exceptions
from graphs.intake.folders import Directory, Zip
from graphs.intake.isolation import Aborted, isolated
from graphs.intake.manifest import read_manifest
from graphs.intake.openlineage.files import import_events
from graphs.intake.tables import read_table
from graphs.intake.tables.spelling import Spelling
from lineage_core import limits, memory
from lineage_core.errors import BacktrailError, TooLarge
from lineage_core.limits import MB
from lineage_core.nesting import parse_body
from tests.limits.samples import as_parquet, as_zip, run_files

pytestmark = pytest.mark.analysis


def read(data, limit=limits.FILE_BYTES):
    return read_table("rows", data, needs=["id"], spelling=Spelling(), limit=limit).frame


def opened(files, **options):
    return Zip(BytesIO(as_zip({"run.json": b"{}", **files}, **options)))


def nested(depth):
    return "[" * depth + "]" * depth


def test_a_zip_is_refused_from_its_listing(monkeypatch):
    opened({"x" * limits.PATH_LENGTH: b""})
    with pytest.raises(TooLarge, match="1,024 characters in a path"):
        opened({"x" * (limits.PATH_LENGTH + 1): b""})

    honest = as_zip(dict.fromkeys(["run.json", *"abcdefgh"], b"1234567"))
    with pytest.raises(TooLarge, match="16 GB, once inflated"):
        Zip(BytesIO(honest.replace(struct.pack("<I", 7), struct.pack("<I", 2**31))))

    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(TooLarge, match="5,000 files"):
        Zip(BytesIO(honest[:-10] + struct.pack("<I", 100 * MB) + honest[-6:]))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_method_that_inflates_without_bound_is_refused(method):
    with pytest.raises(BacktrailError, match="not compressed with deflate"):
        opened({}, method=method).read("run.json")


def test_an_entry_yields_no_more_than_it_states():
    archive = as_zip({"run.json": b"0" * MB}).replace(struct.pack("<I", MB), struct.pack("<I", 9))
    with pytest.raises(BacktrailError, match="Bad CRC"):
        Zip(BytesIO(archive)).read("run.json")


def test_a_file_counts_each_time_that_it_is_read(monkeypatch):
    folder = opened({"a": b"12345"})
    monkeypatch.setattr(limits, "FOLDER_BYTES", 9)
    assert folder.read("a") == b"12345"
    with pytest.raises(TooLarge, match="in a run"):
        folder.read("a")


def test_no_path_or_link_leaves_the_folder(tmp_path):
    file, link = BytesIO(as_zip(run_files())), zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(link, "../secret")
    (tmp_path / "secret").write_text("id")
    (tmp_path / "run").mkdir()
    (tmp_path / "run/link").symlink_to("../secret")
    for folder in (Zip(file), Directory(tmp_path / "run")):
        for name in ("link", "../secret", "a/../../secret", str(tmp_path / "secret")):
            with pytest.raises(BacktrailError, match=r"symbolic link|outside the run folder"):
                folder.read(name)


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda: b"id" + b",c" * MB, "characters in a header"),
        (lambda: b"id" + b",c" * 20_000, "1,000 columns"),
        (lambda: b"id\n" + b"," * (limits.LINE_LENGTH + 1), "characters in a line"),
        (lambda: b"id\n" + b"x" * (limits.CELL_BYTES + 1), "16 MB in a cell"),
        (lambda: b'id\n"' + b"x" * (limits.CELL_BYTES + 1) + b'"', "a cell is over 16 MB"),
        (lambda: f'{{"id": {nested(limits.JSON_DEPTH)}}}'.encode(), "too deeply nested"),
    ],
)
def test_text_past_a_limit(make, refusal):
    with pytest.raises(BacktrailError, match=refusal):
        read(make())


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: b"id\n" + b"1e+999\n" * rows,
        lambda rows: json.dumps(dict.fromkeys(["id", *range(600)])).encode() + b"\n{}" * (rows - 1),
        lambda rows: as_parquet(pl.select(id=pl.repeat("x" * 1_000, rows))),
    ],
    ids=["exponents", "sparse JSON Lines", "Parquet"],
)
def test_a_table_is_measured_as_it_inflates(make):
    assert read(make(2), limit=MB).height == 2
    data = make(2_000)
    assert len(data) < MB / 20
    with pytest.raises(TooLarge, match="1 MB, once inflated"):
        read(data, limit=MB)


def test_parquet_that_would_abort_the_process_is_refused():
    bomb = as_parquet(pl.select(reason=pl.repeat(b"x" * MB, 3_000)), use_pyarrow=False)
    assert len(bomb) < MB
    with pytest.raises(BacktrailError, match="inflates past the limit"):
        read_exceptions("rows", bomb)
    assert read_exceptions("rows", as_parquet(pl.DataFrame({"reason": ["a"]}))).rows == [("a",)]


def test_a_child_that_is_stopped_from_outside_blames_no_file():
    with pytest.raises(Aborted):
        isolated(os._exit, 1)
    with pytest.raises(RuntimeError, match="status -9"):
        isolated(os.kill, isolated(os.getpid), 9)


def test_what_would_not_fit_in_memory_is_not_read(monkeypatch):
    monkeypatch.setattr(memory, "allowed", lambda: memory.AT_REST + 100 * MB)
    with pytest.raises(TooLarge, match="this process may use 600 MB"):
        read(b"id\n" + b"1\n" * 1_000_000)
    assert read(b"id\n" + b"1\n" * 1_000).height == 1_000


def test_json_is_bounded_in_depth_and_breadth(monkeypatch):
    assert parse_body(nested(limits.JSON_DEPTH).encode())
    assert parse_body(json.dumps(['\\"' + "[" * 1_000]).encode("utf-16"))
    with pytest.raises(BacktrailError, match="200 levels"):
        parse_body(nested(limits.JSON_DEPTH + 1).encode())
    with pytest.raises(BacktrailError, match="too deeply nested"):
        read_manifest(opened({"run.json": f'{{"x": {nested(limits.JSON_DEPTH)}}}'}))
    monkeypatch.setattr(limits, "JSON_CONTAINERS", 3)
    assert parse_body(b'[{}, [], "{{"]')
    with pytest.raises(TooLarge, match="3 objects and lists"):
        parse_body(b"[{}, [], {}]")


def test_a_file_of_events_stops_at_its_limits(transactional_db, tmp_path, monkeypatch):
    (path := tmp_path / "events.jsonl").write_text("1\n" * 100_000)
    problems = import_events(path, sender="tests").problems
    assert len(problems) == limits.REJECTIONS_KEPT + 1
    assert "the rest is unread" in problems[-1].message
    monkeypatch.setattr(limits, "EVENT_FILE_BYTES", MB)
    path.write_bytes(gzip.compress(b" " * MB) * 1_000)
    with pytest.raises(TooLarge, match="1 MB"):
        import_events(path, sender="tests")


@pytest.mark.parametrize(("call", "end"), [("struct(", ")"), ("array[", "]"), ("date(", ")")])
def test_sql_that_would_parse_for_years_gives_no_lineage(call, end, monkeypatch):
    def followed(depth):
        tables = [(Known(Name("db", name), (), ("c",), is_whole=True),) for name in "ab"]
        return derived(f"select {call * depth}c{end * depth} as c from a", ("postgres",), *tables)

    monkeypatch.setattr(limits, "SQL_STEPS", 200_000)
    assert followed(1)
    assert not followed(30)
