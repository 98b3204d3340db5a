"""A real server, and the import command, in capped memory."""

import gzip
import json
import shutil
import socket
import sqlite3
import zipfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from io import BytesIO

import httpx
import polars as pl
import pytest

from lineage_core import limits
from lineage_core.limits import GB, MB
from tests.limits.samples import EVENT, as_parquet, as_zip
from tests.support.events import run

pytestmark = pytest.mark.analysis

CAP = 1536 * MB
GATE = "/gate?namespace=db&dataset=a"
BODIES = {
    "/api/v1/incidents": limits.JSON_BODY_BYTES,
    "/api/v1/gate": limits.JSON_BODY_BYTES,
    "/api/v1/imports": limits.UPLOAD_BYTES,
    "/api/v1/lineage": limits.EVENT_BYTES,
    "/api/v1/lineage/batch": limits.EVENT_BYTES,
    "/api/v1/derivations": limits.DOCUMENT_BYTES,
    "/api/v1/derivations/check": limits.DOCUMENT_BYTES,
    "/api/v1/declared": limits.DECLARED_FILE_BYTES,
    "/api/v1/flows/upload": limits.DECLARED_FILE_BYTES,
    "/api/v1/read-logs": limits.READ_LOG_BYTES,
    "/api/v1/entities/links": limits.ENTITY_BATCH_BYTES,
    "/api/v1/backfills/load1/exceptions": limits.EXCEPTION_FILE_BYTES,
}


@pytest.fixture(scope="module")
def capped(new_site):
    with new_site() as site:
        site.program = ("sh", "-c", f'ulimit -d {CAP // 1024} && exec "$@"', "sh", *site.program)
        site.env["POLARS_MAX_THREADS"] = "2"
        yield site.serve()


@pytest.fixture
def site(capped):
    yield capped
    assert capped.api.get(GATE).json()["open"] is True


def begun(site, path, *headers, token=None):
    """A connection on which a POST's headers have been sent, and none of its body."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(site.url).port), timeout=30)
    lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", *headers]
    lines.append(f"Authorization: Bearer {token or site.token}")
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection


def answer(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()


def folder(rows, name="r", stages=1):
    listed = [{"name": f"s{n}", "key": ["id"], "rows": "rows"} for n in range(stages)]
    named = {"format": 1, "namespace": "prod", "pipeline": name, "run": name}
    manifest = {**named, "finished_at": "2026-01-01T00:00:00Z", "stages": listed}
    return {"run.json": json.dumps(manifest).encode(), "rows": rows}


def outcome(site, archive):
    """Its status, or why it was refused."""
    response = site.upload(archive)
    if response.status_code != 202:
        return response.json()["message"]
    state = site.finished("/imports", response)
    return state["error"]["message"] if state["error"] else state["status"]


def test_a_long_body_is_refused_from_its_headers(site):
    site.api.post("/lineage", json=EVENT)  # A backfill, to send exception rows to.
    site.settle()
    for path, limit in BODIES.items():
        status, said = answer(begun(site, path, f"Content-Length: {limit + 1}"))
        assert (path, status, json.loads(said)["code"]) == (path, 413, "too_large")
        assert f"{limit // MB:,} MB" in said
    assert answer(begun(site, "/sign-in", f"Content-Length: {MB + 1}"))[0] == 413
    assert answer(begun(site, "/api/v1/imports", f"Content-Length: {100 * GB}"))[0] == 413
    with begun(site, "/api/v1/lineage", f"Content-Length: {GB}", "Expect: 100-continue") as asking:
        assert asking.recv(12) == b"HTTP/1.1 413"
    assert "32 MB" in site.api.get("/rejections").json()["results"][0]["reason"]


def test_a_stranger_cannot_fill_the_disk(site):
    connection = begun(site, "/api/v1/imports", f"Content-Length: {GB}", token="guessed")
    connection.sendall(bytes(MB))
    assert answer(connection)[0] == 401


def test_a_client_that_sends_it_all_still_hears_why(site):
    for body in (bytes(20 * MB), (bytes(MB) for _ in range(20))):  # The second goes in chunks.
        with closing(HTTPConnection("127.0.0.1", httpx.URL(site.url).port, timeout=30)) as client:
            client.request("POST", "/api/v1/incidents", body)
            assert json.load(client.getresponse())["code"] == "too_large"


def test_a_body_may_reach_its_limit_in_chunks_or_inflated(site):
    event = json.dumps(run("long1", 0, 1, "a", "b")[1]).encode().ljust(limits.EVENT_BYTES)
    for body in (iter([event]), gzip.compress(event, 1)):
        assert site.api.post("/lineage", content=body).is_success
    bomb = gzip.compress(bytes(MB)) * 5_000
    assert site.api.post("/lineage", content=bomb).status_code == 413


def test_malformed_requests_are_answered_in_our_form(site):
    status, said = answer(begun(site, "/api/v1/gate?" + "x" * limits.HEADER_BYTES))
    assert (status, json.loads(said)["code"]) == (431, "too_large")
    status, said = answer(begun(site, "/api/v1/gate", "Content-Length: many"))
    assert (status, json.loads(said)["code"]) == (400, "invalid")


def test_idle_connections_do_not_lock_the_gate_out(site):
    with ExitStack() as stack:
        idle = [
            stack.enter_context(begun(site, "/api/v1/gate", "Content-Length: 9"))
            for _ in range(limits.CONNECTIONS + 20)
        ]
        assert site.api.get(GATE, headers={"Connection": "close"}).status_code == 200
        assert idle[0].recv(1) == b""


def test_slow_requests_do_not_hold_the_gate_up(site):
    site.settle()
    body = json.dumps(run("slow1", 0, 1, "a", "b")[1]).encode()
    with closing(sqlite3.connect(site.home / "backtrail.sqlite3")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        stuck = [begun(site, "/api/v1/lineage", f"Content-Length: {len(body)}") for _ in range(12)]
        for connection in stuck:
            connection.sendall(body)
        for _ in range(5):
            assert site.api.get(GATE, timeout=20).status_code == 200
    assert all(answer(connection)[0] < 300 for connection in stuck)


@pytest.mark.slow
def test_json_just_past_its_limits_and_just_within(site):
    for count, status in ((limits.JSON_CONTAINERS, 413), (limits.JSON_CONTAINERS - 20, 200)):
        event = run("wide1", 0, 1, "a", "b", plan={"nodes": [{}] * count})[1]
        assert site.api.post("/lineage", json=event).status_code == status
    site.settle()


def wide(columns):
    return b"id" + b"".join(b",c%d" % n for n in range(1, columns)) + b"\n1" + b",1" * (columns - 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "limit", "refusal"),
    [
        (lambda n: folder(b"id\n" + b"k" * n), limits.KEY_BYTES, "4,096 bytes"),
        (lambda n: folder(b"id,v\n1," + b"v" * n), limits.CELL_BYTES, "16 MB in a cell"),
        (lambda n: folder(wide(n)), limits.COLUMNS_PER_STAGE, "1,000 columns"),
        (lambda n: folder(b"id\n1", stages=n), limits.STAGES_PER_RUN, "1000"),
        (
            lambda n: folder(b"id\n1") | dict.fromkeys(map(str, range(n - 2)), b""),
            limits.FILES_PER_FOLDER,
            "5,000 files",
        ),
    ],
    ids=["key", "cell", "columns", "stages", "files"],
)
def test_a_run_just_past_a_limit_and_just_within(site, make, limit, refusal, request):
    assert refusal in outcome(site, as_zip(make(limit + 1)))
    within = make(limit)
    within["run.json"] = within["run.json"].replace(b'"r"', f'"{request.node.name}"'.encode())
    assert outcome(site, as_zip(within)) == "done"


@pytest.mark.slow
def test_bombs_are_refused_and_the_server_lives(site):
    def zeros(size):
        file = BytesIO(as_zip({"run.json": folder(b"")["run.json"]}))
        with (
            zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("rows", "w", force_zip64=True) as entry,
        ):
            for _ in range(size // MB):
                entry.write(b"0" * MB)
        return file.getvalue()

    def parquet(cell, rows):
        return as_zip(folder(as_parquet(pl.select(id=pl.repeat(cell, rows)))))

    assert "limit of 2,048 MB" in outcome(site, zeros(limits.FILE_BYTES + MB))
    assert "may use 1,536 MB" in outcome(site, zeros(GB))
    assert "50,000,000 rows" in outcome(site, parquet(True, limits.ROWS_PER_FILE + 1))
    assert "may use 1,536 MB" in outcome(site, parquet(True, limits.ROWS_PER_FILE))
    assert "2,048 MB, once inflated" in outcome(site, parquet("x" * MB, 3_000))
    assert "inflates past the limit" in outcome(site, parquet(b"x" * MB, 3_000))


@pytest.mark.slow
def test_the_command_refuses_what_its_memory_cannot_hold_and_takes_the_rest(site, tmp_path):
    def imported(rows):
        number = pl.int_range(rows)
        cells = {f"c{n}": "customer-" + (number.hash(n) % 10**8).cast(pl.String) for n in range(7)}
        pl.select(id=number, **cells).write_csv(tmp_path / "rows")
        return site.run("import", tmp_path, check=False)

    (tmp_path / "run.json").write_bytes(folder(b"", "sized")["run.json"])
    with (tmp_path / "rows").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    assert "over the limit of 2,048 MB" in site.run("import", tmp_path, check=False).stderr
    assert "may use 1,536 MB" in imported(800_000).stderr
    assert "740,000 rows" in imported(740_000).stdout
    shutil.rmtree(tmp_path)
