"""Sending, to a real server behind a door that a test can shut."""

import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

import backtrail
from backtrail._cli import main
from backtrail._send import sender
from tests.sdk.stub import DOWN, reply


class Door(BaseHTTPRequestHandler):
    """Gives the server's `script` of replies, and then passes requests on."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked.append(self.command)
        if self.server.script:
            return self.server.script.pop(0)(self)
        passed = self.server.client.request(
            self.command, self.path, headers=self.headers.items(), content=body
        )
        return reply(passed.status_code, passed.content)(self)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def door(site, monkeypatch):
    monkeypatch.setattr(sender, "PAUSES", (0, 0))
    with (
        HTTPServer(("127.0.0.1", 0), Door) as door,
        httpx.Client(base_url=site.url, trust_env=False) as client,
    ):
        door.script, door.asked, door.client = [], [], client
        monkeypatch.setenv("BACKTRAIL_URL", f"http://127.0.0.1:{door.server_port}")
        threading.Thread(target=door.serve_forever, args=[0.005]).start()
        yield door
        door.shutdown()


@pytest.fixture
def job(request):
    def job(name, value=1, **options):
        with backtrail.record(request.node.name, run=name, **{"wait": 120} | options) as run:
            run.stage("s", [{"id": 1, "v": value}], key="id", value="v")
        return run.outcome

    return job


@pytest.fixture
def stored(site, request):
    return lambda run: site.trace(request.node.name, run, "s", ["1"])["value"]


def waiting(tmp_path):
    return list((tmp_path / "outbox").glob("*/*.*"))


def test_a_run_is_sent_in_spite_of_a_hiccup(door, job, stored, tmp_path):
    door.script = [DOWN, lambda handler: None]
    assert job("a", 7) == "imported"
    assert (stored("a"), waiting(tmp_path)) == (7, [])


def test_exception_rows_are_sent_with_their_run(site, door):
    with backtrail.record("moved", run="a", kind="migration", wait=120) as run:
        run.stage("s", [{"id": 1}], key="id")
        run.report(exceptions=[{"id": 2, "reason": "Taken"}])
    [moved] = site.api.get("/backfills").json()["results"]
    assert (run.outcome, moved["exception_count"]) == ("imported", 1)


def test_a_run_is_kept_if_the_server_asks_for_longer_than_it_may_wait(door, job, caplog):
    door.script = [reply(429, {"message": "Over the limit."}, **{"Retry-After": 600})]
    assert (job("a"), door.asked) == ("kept", ["POST"])
    assert "429: Over the limit" in caplog.text


@pytest.mark.parametrize(
    "script",
    [[DOWN] * 3, [reply(401)], [reply(202, {"welcome": "guest"})], [reply(302, Location="/in")]],
    ids=["down", "token", "portal", "redirect"],
)
def test_a_run_that_cannot_be_sent_goes_with_the_next(door, job, stored, tmp_path, caplog, script):
    door.script = list(script)
    assert job("a", 7) == "kept"
    assert "backtrail send" in caplog.text
    assert job("b") == "imported"
    assert (stored("a"), waiting(tmp_path)) == (7, [])


def test_the_command_sends_what_waits_and_what_it_is_given(door, job, stored, tmp_path, capsys):
    door.script = [DOWN] * 6
    assert (job("a", 7), job("b", 8, out=tmp_path / "b")) == ("kept", "written")
    (tmp_path / "b/notes.txt").write_text("private")
    assert main(["send", str(tmp_path / "b")]) == 1
    assert all("notes.txt" not in zipfile.ZipFile(file).namelist() for file in waiting(tmp_path))
    assert main(["send"]) == 0
    said = capsys.readouterr()
    assert (said.out, "100%" in said.err) == ("2 kept\n2 imported\n", True)
    assert (stored("a"), stored("b")) == (7, 8)


def test_a_run_that_the_server_has_taken_is_not_uploaded_again(door, job, tmp_path):
    assert job("a", wait=0) in ("accepted", "imported")
    assert main(["send"]) == 0
    assert (door.asked.count("POST"), waiting(tmp_path)) == (1, [])


def test_an_upload_that_the_server_forgot_is_sent_again(door, job, stored):
    door.script = [reply(202, {"id": "00000000-0000-0000-0000-000000000000", "status": "queued"})]
    assert job("a", 7, wait=0) == "accepted"
    assert main(["send"]) == 0
    assert stored("a") == 7


def test_a_refused_run_is_set_aside_and_blocks_no_other(site, job, tmp_path, caplog):
    assert [job("a", 1), job("a", 2), job("b")] == ["imported", "refused", "imported"]
    assert "already recorded" in caplog.text
    [reason] = (tmp_path / "outbox").glob("*/refused/*.txt")
    assert "already recorded" in reason.read_text()
    assert zipfile.is_zipfile(reason.with_suffix(".zip"))


def test_with_no_outbox_a_run_is_still_sent_or_else_reported(door, job, tmp_path, caplog):
    (tmp_path / "outbox").write_text("in the way")
    assert job("a") == "imported"
    door.script = [DOWN] * 3
    assert job("b") == "failed"
    assert "BACKTRAIL_OUTBOX" in caplog.text


def test_a_folder_cannot_send_a_file_from_outside_it(site, tmp_path, capsys):
    (tmp_path / "run").mkdir()
    (tmp_path / "other.csv").write_text("id\n1\n")
    manifest = {"pipeline": "p", "run": "r", "stages": [{"rows": "../other.csv"}]}
    (tmp_path / "run/run.json").write_text(json.dumps(manifest))
    assert main(["send", str(tmp_path / "run")]) == 2
    assert "../other.csv" in capsys.readouterr().err
    assert waiting(tmp_path) == []
