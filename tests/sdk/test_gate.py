import json
import math
import time

import pytest

from backtrail import BacktrailError, Pause, gate
from backtrail._gate.answers import Name
from backtrail._gate.asking import ask
from backtrail._gate.options import Options
from tests.sdk.stub import DOWN, HOLD, PASS, TOKEN, reply, serving
from tests.support.servers import free_port

OPEN = {"namespace": "db", "dataset": "a", "open": True, "known": True, "pauses": []}


def results(*answers):
    return reply(200, {"results": answers})


def silence(handler):
    handler.rfile.read(1)  # Returns when the client hangs up.


def trickle(handler):
    reply(200, **{"Content-Length": 1_000})(handler)
    for _ in range(1_000):
        handler.wfile.write(b" ")
        time.sleep(0.02)


def test_an_open_dataset_may_be_published_quietly(stub, caplog):
    answer = gate("db", "a")
    assert answer
    assert (answer.open, answer.known, answer.pauses, answer.problem) == (True, True, (), None)
    assert stub.requests == [{"datasets": [{"namespace": "db", "dataset": "a"}]}]
    assert caplog.text == ""


def test_a_paused_dataset_says_who_and_why(stub, caplog):
    stub.paused = {"a"}
    answer = gate("db", "a")
    assert not answer
    assert answer.pauses == (Pause(**HOLD, let_through=None),)
    assert all(str(value) in caplog.text for value in HOLD.values())


def test_an_unknown_dataset_is_open_with_a_warning(stub, caplog):
    stub.unknown = {"a"}
    assert gate("db", "a")
    assert "does not know this dataset" in caplog.text


def test_a_name_may_come_back_with_its_password_blanked(stub):
    stub.script, stub.always = [results(OPEN | {"namespace": "pg://u:***@h"})] * 2, DOWN
    assert gate("pg://u:secret@h", "a").namespace == "pg://u:***@h"
    with pytest.raises(BacktrailError, match="another dataset"):
        gate("pg://u:secret@other", "a")
    assert gate("pg://u:secret@h", "a", no_answer="last")


NOT_THE_GATE = {
    "a sign-in page": (reply(200, b"<html>Sign in</html>"), "not Backtrail's"),
    "an empty body": (reply(200), "not Backtrail's"),
    "no content": (reply(204), "204"),
    "another status": (reply(202, {"results": [OPEN]}), "202"),
    "endless nesting": (reply(200, b"[" * 100_000), "not Backtrail's"),
    "other JSON": (reply(200, {"open": True}), "`results`"),
    "a list": (reply(200, [OPEN]), "`results`"),
    "no result": (results(), "0 results for 1"),
    "two results": (results(OPEN, OPEN), "2 results for 1"),
    "a null result": (results(None), "malformed"),
    "another dataset": (results(OPEN | {"dataset": "b"}), "another dataset"),
    "open as text": (results(OPEN | {"open": "false"}), "`open`"),
    "open as a number": (results(OPEN | {"open": 1}), "`open`"),
    "open though held": (results(OPEN | {"pauses": [HOLD]}), "held dataset open"),
    "a malformed hold": (results(OPEN | {"pauses": [7]}), "`incident`"),
    "a bad request": (reply(400, {"message": "Name too long."}), "400.*Name too long"),
    "a wrong token": (reply(401, {"results": [OPEN]}), "401.*BACKTRAIL_TOKEN"),
    "a low role": (reply(403), "403.*role pipeline"),
    "a wrong path": (reply(404, b"<html>"), "404.*BACKTRAIL_URL"),
}


@pytest.mark.parametrize(("sent", "cause"), NOT_THE_GATE.values(), ids=NOT_THE_GATE)
def test_a_wrong_reply_is_an_error_whatever_no_answer_means(stub, sent, cause):
    assert gate("db", "a")
    stub.always = sent
    for choice in ("wait", "stop", "go", "last"):
        with pytest.raises(BacktrailError, match=cause):
            gate("db", "a", no_answer=choice, wait=60)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(stub, status):
    with serving() as other:
        stub.always = reply(status, Location=f"{other.url}/api/v1/gate")
        with pytest.raises(BacktrailError, match=f"redirects .* to {other.url}"):
            gate("db", "a", no_answer="go")
        assert other.requests == []


def test_the_token_is_never_shown(stub):
    stub.script = [reply(400, {"message": f"Bad header: {TOKEN}"}), reply(302, Location=TOKEN)]
    mistakes = [{}, {}, {"token": f"{TOKEN}\nx"}, {"url": stub.url.replace("//", f"//:{TOKEN}@")}]
    for mistake in mistakes:
        with pytest.raises(BacktrailError) as caught:
            gate("db", "a", **mistake)
        assert TOKEN not in str(caught.value)


OUTAGES = {
    "503": DOWN,
    "429": reply(429),
    "a hang-up": lambda handler: None,
    "not HTTP": lambda handler: handler.wfile.write(b"\x1b[2Jhello\r\n"),
    "half a body": reply(200, b'{"results": [', **{"Content-Length": 500}),
    "silence": silence,
    "a trickle": trickle,
}


@pytest.mark.parametrize("sent", OUTAGES.values(), ids=OUTAGES)
def test_no_answer_means_do_not_publish(stub, sent):
    stub.always = sent
    started = time.monotonic()
    answer = gate("db", "a", timeout=0.1)
    assert (bool(answer), answer.open) == (False, None)
    assert stub.url in answer.problem
    assert answer.problem.isprintable()
    assert time.monotonic() - started < 5


def test_a_job_may_choose_to_go_on(caplog):
    answer = gate("db", "a", no_answer="go", url=f"http://127.0.0.1:{free_port()}", token=TOKEN)
    assert (bool(answer), answer.open) == (True, None)
    assert "refused" in caplog.text
    assert "Going on" in caplog.text


def test_waiting_outlasts_a_pause_and_an_outage(stub):
    paused = results(OPEN | {"open": False, "pauses": [HOLD]})
    stub.script = [DOWN, paused, DOWN, paused]
    assert gate("db", "a", wait=math.inf).open
    assert len(stub.requests) == 5


def test_waiting_heeds_a_busy_server(stub, monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    stub.script = [reply(429, **{"Retry-After": after}) for after in (30, "soon")]
    assert gate("db", "a", wait=60).open
    assert pauses[0] == 30 > pauses[1]


def test_waiting_ends(stub):
    stub.paused = {"a"}
    started = time.monotonic()
    assert not gate("db", "a", wait=0.2)
    assert 0.2 <= time.monotonic() - started < 5


def test_stop_does_not_wait_out_an_outage(stub):
    stub.script = [DOWN]
    assert not gate("db", "a", wait=60, no_answer="stop")


def test_an_outage_does_not_release_a_job_that_saw_the_pause(stub):
    stub.paused, stub.script, stub.always = {"a"}, [None], DOWN
    answer = gate("db", "a", wait=0.5, no_answer="go")
    assert (bool(answer), answer.open) == (False, False)
    assert "503" in answer.problem


def test_the_last_answer_is_kept_for_each_server_and_dataset(stub, caplog):
    assert gate("db", "a")
    assert gate("db", "b")
    stub.paused = {"b"}
    assert not gate("db", "b")
    stub.always = DOWN
    last = [gate("db", name, no_answer="last") for name in "abc"]
    assert [(bool(a), a.open) for a in last] == [(True, True), (False, False), (False, None)]
    assert last[1].pauses[0].reason == HOLD["reason"]
    assert "Using the last answer, of 20" in caplog.text
    assert not gate("db", "a")
    assert not gate("other", "a", no_answer="last")
    assert not gate("db", "a", no_answer="last", url=f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("way", [{"passes": PASS}, {"override": "Month end"}, {"log_only": True}])
def test_a_way_through_is_not_kept_as_the_last_answer(stub, way):
    stub.paused = {"a"}
    assert gate("db", "a", **way)
    stub.always = DOWN
    answer = gate("db", "a", no_answer="last")
    assert (bool(answer), answer.open) == (False, False)


@pytest.mark.parametrize("content", ["", "[]", json.dumps(OPEN), json.dumps(OPEN | {"at": 1})])
def test_a_damaged_cache_is_no_answer(stub, tmp_path, content):
    assert gate("db", "a")
    [kept] = tmp_path.glob("cache/gate/*")
    kept.write_text(content)
    stub.always = DOWN
    assert not gate("db", "a", no_answer="last")


def test_an_unwritable_cache_does_not_stop_a_job(stub, tmp_path, caplog):
    (tmp_path / "cache").touch()
    assert gate("db", "a", no_answer="last")
    assert "could not be kept" in caplog.text


def test_passes_come_from_the_argument_or_the_environment(stub, monkeypatch, caplog):
    stub.paused = {"a"}
    monkeypatch.setenv("BACKTRAIL_PASS", f"old, older {PASS}")
    assert gate("db", "a").pauses[0].let_through == "pass"
    assert not gate("db", "a", passes=["old"])
    assert [r["passes"] for r in stub.requests] == [["old", "older", PASS], ["old"]]
    assert caplog.text.count("The pass did not open the gate") == 1


def test_an_override_needs_the_server(stub, caplog):
    stub.always = DOWN
    assert not gate("db", "a", override="Month end")
    assert "only once the server has recorded it" in caplog.text


def test_log_only_never_stops_or_delays_a_job(stub, monkeypatch, caplog):
    monkeypatch.setenv("BACKTRAIL_GATE_LOG_ONLY", "1")
    stub.paused, stub.script = {"a"}, [None, DOWN, reply(401)]
    answers = [gate("db", "a", wait=math.inf) for _ in range(3)]
    assert [(bool(a), a.open) for a in answers] == [(True, False), (True, None), (True, None)]
    assert [request["log_only"] for request in stub.requests] == [True] * 3
    assert caplog.text.count("would have stopped") == 3
    assert "Check BACKTRAIL_TOKEN" in caplog.text
    assert not gate("db", "a", log_only=False)


@pytest.mark.parametrize(
    "mistake",
    [
        {"dataset": " "},
        {"namespace": None},
        {"wait": -1},
        {"wait": math.nan},
        {"wait": True},
        {"timeout": 0},
        {"no_answer": "yes"},
        {"override": " "},
        {"log_only": "false"},
        {"url": ""},
        {"url": "127.0.0.1:8000"},
        {"url": "ftp://127.0.0.1"},
        {"url": "http://127.0.0.1:port"},
        {"token": ""},
    ],
    ids=str,
)
def test_a_mistake_is_refused_before_asking(stub, mistake):
    with pytest.raises(BacktrailError):
        gate(**{"namespace": "db", "dataset": "a", "no_answer": "go"} | mistake)
    assert stub.requests == []


@pytest.mark.parametrize(
    ("count", "padding"), [(1_001, ""), (150, "é" * 2_000)], ids=["many", "long"]
)
def test_names_are_asked_within_the_servers_limits(stub, count, padding):
    names = [Name("db", f"{n}{padding}") for n in range(count)]
    stub.paused = {names[-1].dataset}
    options = Options(
        wait=0, no_answer="stop", timeout=30, passes=(), override=None, log_only=False
    )
    assert [bool(answer) for answer in ask(names, options)] == [True] * (count - 1) + [False]
    assert max(len(request["datasets"]) for request in stub.requests) <= 1_000
    assert max(stub.sizes) < 1_000_000
