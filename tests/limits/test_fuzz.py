"""Every reader gives a result or a refusal, whatever it is fed.

BACKTRAIL_TEST_FUZZ sets how many inputs each gets. A hang meets the tests' time-out.
"""

import gzip
import json
import logging
import os
from contextlib import contextmanager, suppress
from itertools import count

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from graphs.intake.openlineage.files import import_events
from graphs.intake.tables import read_table
from graphs.intake.tables.spelling import Spelling
from lineage_core import limits
from lineage_core.errors import BacktrailError
from lineage_core.work import working_here
from tests.limits import samples
from tests.limits.mutations import by_bytes, by_cells, by_structure, by_words

EXAMPLES = int(os.environ.get("BACKTRAIL_TEST_FUZZ", 5))
pytestmark = [pytest.mark.analysis, pytest.mark.timeout(300 + 2 * EXAMPLES)]


def fuzz(attempt, times=1):
    """A seed cannot be made simpler, so nothing is shrunk."""

    @settings(max_examples=times * EXAMPLES, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def run(random):
        attempt(random)

    run()


@contextmanager
def showing(data):
    try:
        yield
    except BaseException as error:
        error.add_note(f"The input: {data[:20_000]!r}")
        raise


@pytest.fixture
def send(estate, caplog, monkeypatch):
    """Background work that crashes is only logged, so the log is read too."""
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", limits.COUNT)

    def post(route, data, kind="application/json"):
        caplog.clear()
        with showing(data), working_here():
            response = estate.client.generic("POST", f"/api/v1/{route}", data, kind)
        assert all(each.levelno < logging.ERROR for each in caplog.records), (caplog.text, data)
        assert response.status_code < 300 or {"code", "message"} <= set(response.json())
        assert response.status_code < 500
        return response

    assert post("lineage", json.dumps(samples.EVENT).encode()).status_code < 300
    return post


def read(data):
    with showing(data):
        return read_table("rows", data, needs=["id"], spelling=Spelling(), value="v").frame


def test_delimited_text_and_json_lines():
    def attempt(random):
        rows = by_cells(random, samples.ROWS)
        data = random.choice(
            [samples.as_json_lines(rows), *(samples.as_csv(rows, s) for s in ",;")]
        )
        cell = json.dumps(by_structure(random, {"id": 1, "v": 1.5, "more": {"a": [1]}})).encode()
        for each in (data, by_bytes(random, data), cell):
            with suppress(BacktrailError):
                read(each)

    assert read(samples.as_csv(samples.ROWS)).height == 3
    fuzz(attempt, times=3)


def test_parquet():
    frame = samples.typed_frame()
    files = [samples.as_parquet(frame, compression=c) for c in ("uncompressed", "zstd", "snappy")]

    def attempt(random):
        data = bytearray(random.choice(files))
        for _ in range(random.choice([1, 3])):  # In place, or the footer's offsets would be wrong.
            at, odd = random.randrange(len(data) - 12), random.randbytes(1)
            odd = random.choice([odd, odd, b"\xfe\xff\xff\xff\x07"])
            data[at : at + len(odd)] = odd
        with suppress(BacktrailError):
            read(bytes(data))

    assert read(files[0]).height == 3
    fuzz(attempt, times=2)


def test_run_folders(send):
    numbers = count()

    def attempt(random):
        manifest = samples.MANIFEST | {"run": f"r{next(numbers)}"}
        name, files = random.choice(list(samples.TABLES)), samples.run_files(manifest)
        for archive in (
            by_bytes(random, samples.as_zip(files)),
            samples.as_zip(samples.run_files(by_structure(random, manifest))),
            samples.as_zip(files | {name: samples.as_csv(by_cells(random, samples.TABLES[name]))}),
        )[random.randrange(3) :][:2]:
            send("imports", archive, "application/zip")

    taken = send("imports", samples.as_zip(samples.run_files()), "application/zip")
    assert taken.client.get(f"/api/v1/imports/{taken.json()['id']}").json()["status"] == "done"
    fuzz(attempt)


@pytest.mark.parametrize("route", samples.JSON_BY_ROUTE)
def test_documents_and_batches(send, route):
    sample, numbers = samples.JSON_BY_ROUTE[route], count()
    spelled = (yaml.dump if route.endswith("yaml") else json.dumps)(sample).encode()

    def attempt(random):
        changed = json.dumps(by_structure(random, sample))
        send(route, changed.replace("load1", f"load{next(numbers) // 2}").encode())
        send(
            route,
            by_bytes(random, random.choice([spelled, spelled, gzip.compress(spelled, mtime=0)])),
        )

    assert send(route, spelled).status_code < 300
    fuzz(attempt)


@pytest.mark.parametrize("route", samples.ROWS_BY_ROUTE)
def test_sheets(send, route):
    rows = samples.ROWS_BY_ROUTE[route]

    def attempt(random):
        spell = random.choice([samples.as_csv, samples.as_csv, samples.as_json_lines])
        send(route, spell(by_cells(random, rows)), "text/csv")
        send(route, by_bytes(random, spell(rows)), "text/csv")

    assert send(route, samples.as_csv(rows), "text/csv").status_code < 300
    fuzz(attempt)


def test_sql(send):
    numbers = count()

    def attempt(random):
        event = samples.with_sql(by_words(random, samples.SQL), f"query{next(numbers)}")
        assert send("lineage", json.dumps(event).encode()).status_code < 300

    fuzz(attempt)


def test_files_of_events(transactional_db, tmp_path):
    data = "\n".join(map(json.dumps, samples.JSON_BY_ROUTE["lineage/batch"])).encode()
    forms = [data, gzip.compress(data, mtime=0), data.decode().encode("utf-16")]

    def taken(data):
        (path := tmp_path / "events.jsonl").write_bytes(data)
        with showing(data), working_here():
            return import_events(path, sender="tests").taken

    def attempt(random):
        with suppress(BacktrailError):
            taken(by_bytes(random, random.choice(forms)))

    assert [taken(form) for form in forms] == [3, 3, 3]
    fuzz(attempt)
