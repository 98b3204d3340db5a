import gzip
import json

import pytest
from django.core.management import call_command

from graphs.intake.openlineage import fold
from graphs.models import Event, Rejection, Run
from graphs.services.events import events_refold
from lineage_core import limits
from lineage_core.addresses import without_passwords
from lineage_core.work import working_here
from tests.support.events import STREAM, ds, event, run
from tests.support.folders import stage

GOOD = event("COMPLETE", 0, "r1", "a", "b")
UUID = "0193689A-9751-7150-BBDE-96D39C5C4C8D"


def post(estate, body, route="lineage", **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    with working_here():
        return estate.client.post(f"/api/v1/{route}", data, "text/plain", headers=headers)


def test_an_event_is_stored_once_however_it_is_spelled_or_packed(estate):
    assert post(estate, GOOD).json() == {"new": True}
    again = json.dumps(dict(reversed(GOOD.items())), indent=2).encode("utf-8-sig")
    packed = post(
        estate, gzip.compress(again), **{"Content-Encoding": "gzip", "Accept": "text/csv"}
    )
    assert packed.json() == {"new": False}
    [stored] = estate.get("events")["results"]
    assert estate.get(f"events/{stored['id']}") == GOOD


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"eventTime": None}, "eventTime"),
        ({"eventTime": "yesterday"}, "eventTime"),
        ({"eventTime": "0001-01-01T00:00:00+10:00"}, "eventTime"),
        ({"eventTime": "0001-01-01T00:00:00Z"}, "eventTime"),
        ({"eventType": "SUCCESS"}, "eventType"),
        ({"run": {}}, "run.runId"),
        ({"run": {"runId": "x" * 501}}, "run.runId"),
        ({"job": None}, "job"),
        ({"job": {"namespace": "n", "name": " "}}, "job.name"),
        ({"inputs": [ds("a"), {"name": "b"}]}, "inputs[1].namespace"),
        ({"outputs": ["b"]}, "outputs[0]"),
        ({"run": None, "job": None, "dataset": {"namespace": "n"}}, "dataset.name"),
    ],
)
def test_an_unusable_event_is_refused_by_its_field_and_listed(estate, change, field):
    refusal = post(estate, GOOD | change)
    assert (refusal.status_code, refusal.json()["field"]) == (400, field)
    [listed] = estate.get("rejections")["results"]
    assert listed["reason"] == refusal.json()["message"]
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    ("body", "headers", "status", "message"),
    [
        (b"", {}, 400, "not JSON"),
        (b'{"a": \x00', {}, 400, "not JSON"),
        ([GOOD], {}, 400, "/api/v1/lineage/batch"),
        (b"[" * 100_000, {}, 400, "nested too deeply"),
        (b'{"a":' * 300 + b"1" + b"}" * 300, {}, 400, "nested too deeply"),
        (GOOD, {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (GOOD, {"Content-Encoding": "br"}, 400, "Use gzip"),
        (gzip.compress(b" " * (limits.EVENT_BYTES + 1)), {}, 413, "32 MB"),
    ],
    ids=["empty", "broken", "a list", "endless", "deep", "false gzip", "brotli", "inflates"],
)
def test_an_unusable_body_is_refused_and_listed(estate, body, headers, status, message):
    refusal = post(estate, body, **headers)
    assert (refusal.status_code, message in refusal.json()["message"]) == (status, True)
    assert message in Rejection.objects.get().reason


def test_brackets_in_text_are_no_nesting(estate):
    estate.send(
        event("FAIL", 0, "r", errorMessage={"message": '\\"[{\\' * 300}, wide={"a": [[]] * 300})
    )
    assert estate.get("runs/r")["error"].count("[") == 300


def test_a_batch_takes_the_good_and_names_the_bad(estate):
    answer = post(estate, [GOOD, 7, GOOD, GOOD | {"job": {}}], "lineage/batch").json()
    assert answer["status"] == "partial_success"
    assert answer["summary"] == {
        "received": 4,
        "successful": 2,
        "failed": 2,
        "retriable": 0,
        "non_retriable": 2,
    }
    assert [(each["index"], each["retriable"]) for each in answer["failed_events"]] == [
        (1, False),
        (3, False),
    ]
    assert estate.down("a") == "b"
    assert post(estate, [{}] * 10_001, "lineage/batch").status_code == 413


def test_only_the_newest_rejections_are_kept(estate, monkeypatch):
    monkeypatch.setattr(limits, "REJECTIONS_KEPT", 2)
    for time in "abcb":
        post(estate, {"eventTime": time})
    assert [each["excerpt"][-3] for each in estate.get("rejections")["results"]] == ["b", "c"]


def test_sloppy_events_are_taken(estate):
    error = {"message": "bad \0 byte \\u0000 \ud800", "stackTrace": None}
    start = event(
        "start", 0, UUID, ["a", None, "a"], errorMessage=error, odd=None, n={"x": float("nan")}
    )
    end = event("COMPLETE", 0, UUID.lower(), job="late name") | {"inputs": None, "outputs": ds(7)}
    estate.send(start | {"eventTime": "2026-03-02T01:00:00.123456789"})
    estate.send(end | {"eventTime": "2026-03-02t03:00:00+01:00[Europe/Paris]"})

    found = estate.get(f"runs/{UUID}")
    assert (found["state"], found["job"]) == ("complete", "late name")
    assert (found["started_at"], found["finished_at"]) == (
        "2026-03-02T01:00:00.123456Z",
        "2026-03-02T02:00:00Z",
    )
    assert found["error"] == "bad \N{SYMBOL FOR NULL} byte \\u0000 ?"
    assert found["warnings"] == ["An eventTime had no offset, and was read as UTC."]
    assert ([each["dataset"] for each in found["inputs"]], estate.down("a")) == (["a"], "7")


def test_any_run_id_and_the_longest_names_can_be_asked_for(estate):
    long = "".join(chr(0x4E00 + n) for n in range(limits.LONG_NAME_LENGTH))
    estate.send(event("FAIL", 0, "dag/Task\n1", "a", ds(long, long), job=long))
    assert estate.get("runs/dag/Task%0A1")["state"] == "failed"
    assert estate.down("a") == long


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("postgres://me:s3cret@db:5432/x", "postgres://me:***@db:5432/x"),
        ("redis://:s3cret@cache", "redis://:***@cache"),
        ("mysql://me:a@s3cret@db/x?y=a@b", "mysql://me:***@db/x?y=a@b"),
        ("mysql://me:s3/cret@db", "mysql://me:***@db"),
        (
            "jdbc:postgresql://db/x?user=me&password=s3cret&ssl=1",
            "jdbc:postgresql://db/x?user=me&password=***&ssl=1",
        ),
        ("jdbc:sqlserver://db;PWD={s3;cret};a=b", "jdbc:sqlserver://db;PWD=***;a=b"),
        ("host=db password=s3cret port=1", "host=db password=*** port=1"),
        ("Password='s3 cret'; Server=db", "Password=***; Server=db"),
        ("pg://db/x?sslpassword=s3cret", "pg://db/x?sslpassword=***"),
        pytest.param(f"https://me:{'t' * 900}@host", "https://me:***@host", id="a long token"),
        ("s3://b/has_password=true/x", "s3://b/has_password=true/x"),
        ("jdbc:oracle:thin:me/s3cret@db", "jdbc:oracle:thin:me/***@db"),
        *(
            (same, same)
            for same in [
                "abfss://c@host/p",
                "trino://a@db:8443?x=a@b",
                "kafka://a:1,b:2/t@1",
                "file://C:/a@b",
                "http://[::1]:80/@",
            ]
        ),
    ],
)
def test_passwords_in_addresses_are_blanked(given, kept):
    assert without_passwords(given) == kept


def test_no_password_is_kept_anywhere(estate):
    uri = 'postgres://me:s3"cret@db'
    facets = {"errorMessage": {"message": f"no\n{uri}"}, "spark": {"spark.jdbc.password": "cret"}}
    facets["executionParameters"] = {"parameters": [{"key": "db_password", "value": "cret"}]}
    facets["odd"] = {"config": json.dumps({"password": "cret"})}
    estate.send(event("FAIL", 0, "r", "a", ds("b", "postgres://me:s3cret@db"), **facets))
    post(estate, {"dataSource": uri})
    post(estate, b'{"uri": "postgres://me:s3cret@db"')

    assert "cret" not in str([Event.objects.get().text, *Rejection.objects.values()])
    assert estate.get("runs/r")["error"] == "no\npostgres://me:***@db"
    assert estate.up("b", namespace="postgres://me:s3cret@db") == "a"


def test_an_event_that_cannot_be_folded_is_set_aside_and_holds_up_no_other(
    estate, lab, monkeypatch
):
    def observe(told, real=fold.observe):
        assert told.events[0].run_id != "poison"
        return real(told)

    monkeypatch.setattr(fold, "observe", observe)
    taken = lab.record([stage("s", {"a": 1})]).uid
    post(
        estate, [event("FAIL", 0, each) for each in ("r1", "poison", taken, "r2")], "lineage/batch"
    )

    assert set(Run.objects.filter(state="failed").values_list("uid", flat=True)) == {"r1", "r2"}
    [parked] = estate.get("work")["results"]
    assert estate.get("status")["parked"] == 1
    estate.call("DELETE", f"work/{parked['id']}")
    reasons = sorted(each["reason"][:16] for each in estate.get("rejections")["results"])
    assert reasons == ["Backtrail failed", "run.runId: it is"]


def test_the_command_fails_if_an_event_cannot_be_folded(lab, tmp_path):
    taken = lab.record([stage("s", {"a": 1})]).uid
    (file := tmp_path / "events.jsonl").write_text(json.dumps(event("FAIL", 0, taken)))
    with pytest.raises(SystemExit, match="Could not use 1 event"):
        call_command("import", str(file))


def test_a_run_stays_whole_halfway_through_a_rebuild(estate):
    estate.send(event("START", 0, "r1"), event("COMPLETE", 1, "r1", "a", "b"))
    with working_here():
        events_refold(actor="tests")
        fold.fold_batch([Event.objects.get(kind="START").pk])
        assert (Run.objects.get().state, estate.down("a")) == ("complete", "b")


def test_a_stream_is_not_folded_from_its_start_at_every_heartbeat(estate):
    estate.send(run("s", 0, None, "a", "b", job_facets=STREAM))
    estate.send(event("RUNNING", 1, "s", "once", job_facets=STREAM))
    for minute in range(2, 8):
        estate.send(event("RUNNING", minute, "s", "a", "b", job_facets=STREAM))
    assert Event.objects.filter(state="folded").count() == 3
    assert estate.up("b@s") == "a once"
