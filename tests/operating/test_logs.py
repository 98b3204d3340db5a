import io
import json
import logging
import subprocess

import httpx
import pytest
from django.db import IntegrityError, OperationalError
from django.test import Client

from lineage_core import logs
from lineage_core.accounts import sign_in_path, user_grant
from tests.support.events import run
from tests.support.servers import Site, free_port

pytestmark = pytest.mark.analysis

SECRET = "hunter" + "2"  # A traceback quotes the source.
FORGERY = "x\n2026-01-01 info a: b\r\x1b[2K\u2028\x85{}"


class Log(io.StringIO):
    def lines(self, **wanted):
        found = map(json.loads, self.getvalue().splitlines())
        return [line for line in found if wanted.items() <= line.items()]


@pytest.fixture
def log(caplog):
    for name in ("lineage_site", "lineage_core"):
        caplog.set_level(logging.INFO, name)
    handler = logging.StreamHandler(Log())
    handler.setFormatter(logs.Json())
    handler.stream.handler = handler
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


def raised(error, cause=None):
    try:
        raise error from cause
    except Exception as caught:
        return caught


def test_a_request_is_one_line_with_the_id_of_its_answer(api, log):
    response = api("viewer").get("/api/v1/incidents/7", {"key": SECRET})
    [line] = log.lines()
    assert line.pop("time").endswith("+00:00")
    assert line.pop("ms") > 0
    assert line == {
        "level": "info",
        "logger": "lineage_site.requests",
        "message": "request",
        "request_id": response["X-Request-ID"],
        "method": "GET",
        "route": "/api/v1/incidents/<int:pk>",
        "status": 404,
        "actor": "token viewer",
        "client": "127.0.0.1",
    }


def test_signing_in_logs_who_and_not_how(transactional_db, log):
    link = sign_in_path(user_grant(username="ada", role="admin", actor="tests"))
    browser = Client()
    browser.post("/sign-in", {"username": SECRET, "password": SECRET})
    browser.get(link)
    browser.get("/account")
    browser.get(f"{link}/mistyped")
    lines = log.lines(message="request")
    assert [line["actor"] for line in lines][:3] == [None, "ada", "ada"]
    assert SECRET not in log.getvalue()
    assert link.rpartition("/")[2] not in log.getvalue()


def test_probes_and_files_are_not_logged_while_they_succeed(api, log):
    for path in ("/healthz", "/metrics", "/static/vendor/cytoscape.LICENSE", "/static/none"):
        api().get(path).close()
    assert [(line["route"], line["status"]) for line in log.lines()] == [("static", 404)]


def test_a_crash_names_its_request_and_quotes_no_path_or_cell(transactional_db, log, monkeypatch):
    def crash(signed):
        raise KeyError(SECRET)

    monkeypatch.setattr("lineage_core.accounts.links.user_for_link", crash)
    response = Client(raise_request_exception=False).get(f"/sign-in/{SECRET}")
    failure, request = log.lines(level="error", request_id=response["X-Request-ID"])
    assert f"<code>{response['X-Request-ID']}</code>" in response.text
    assert request["status"] == 500
    assert failure["traceback"].endswith("raise KeyError(SECRET)\nKeyError")
    assert SECRET not in log.getvalue()


def test_a_piece_of_work_is_one_line(estate, log):
    estate.send(run("load", 0, 1, "feed", "rates"))
    [line] = log.lines(message="work", task="graphs.tasks.fold_events")
    assert (line["outcome"], line["attempt"]) == ("done", 1)
    assert line["ms"] > 0


@pytest.mark.parametrize(
    ("error", "kept"),
    [
        (raised(ValueError(SECRET), raised(IntegrityError(SECRET))), "utils.IntegrityError\n"),
        (OperationalError(f"deadlock detected\nDETAIL: {SECRET}"), ": deadlock detected"),
        (OSError(28, "No space left on device", SECRET), "OSError: No space left on device"),
        (OperationalError(f"no route to postgresql://me:{SECRET}@db/x"), "//me:***@db/x"),
    ],
    ids=["a chain", "the database", "the disk", "a password"],
)
def test_an_exception_is_quoted_only_where_it_tells_of_the_machine(log, error, kept):
    logging.getLogger("graphs.any").error("Failed", exc_info=error)
    assert kept in log.lines()[0]["traceback"]
    assert SECRET not in log.getvalue()


def test_at_debug_an_exception_is_quoted_whole(log, settings):
    settings.LOG_LEVEL = "DEBUG"
    logging.getLogger("graphs.any").error("Failed", exc_info=ValueError(SECRET))
    assert log.lines()[0]["traceback"] == f"ValueError: {SECRET}"


def test_libraries_lines_lose_their_paths_and_arguments(log):
    logging.getLogger("waitress").error(f"Exception while serving /sign-in/{SECRET}")
    logging.getLogger("celery.app.trace").error("Raised %r", SECRET, extra={"data": SECRET})
    logging.getLogger("kombu").warning("Lost redis://:%s@queue/0", SECRET)
    assert [line["logger"] for line in log.lines()] == ["waitress", "celery.app.trace", "kombu"]
    assert SECRET not in log.getvalue()


@pytest.mark.parametrize("formatter", [logs.Json(), logs.Text()], ids=["json", "text"])
def test_no_text_can_forge_a_line(log, formatter):
    log.handler.setFormatter(formatter)
    error = OSError(1, FORGERY)
    logging.getLogger("graphs.any").error(FORGERY, extra={"actor": FORGERY}, exc_info=error)
    first, *traceback = log.getvalue().splitlines()
    assert all(line.isprintable() for line in (first, *traceback))
    assert all(line.startswith("    ") for line in traceback)


def test_behind_a_proxy_the_server_sees_https_and_the_client(tmp_path):
    port, site = free_port(), Site(tmp_path, BACKTRAIL_URL="https://backtrail.example")
    command, path = [*site.program, "serve", "--port", str(port)], tmp_path / "log"
    with path.open("w") as file, site:
        web = subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE, stderr=file)
        site.enter_context(web)
        site.callback(web.terminate)
        assert web.stdout.readline() == b"Backtrail is at https://backtrail.example\n"
        # The proxy adds the address that it saw to whatever the client claimed.
        headers = {"Host": "backtrail.example", "X-Forwarded-For": "192.0.2.1, 192.0.2.2"}
        answer = httpx.get(f"http://127.0.0.1:{port}/sign-in", headers=headers, trust_env=False)
    assert answer.status_code == 200
    assert "Strict-Transport-Security" in answer.headers  # Django sends it over https alone.
    [line] = Log(path.read_text()).lines(request_id=answer.headers["X-Request-ID"])
    assert line["client"] == "192.0.2.2"
