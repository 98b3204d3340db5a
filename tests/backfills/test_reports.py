"""The ways in, the cutover, and exception rows."""

import json
import random

import pytest

import backtrail
from graphs.intake.errors import BadFile
from graphs.models import Run
from graphs.services.events import events_refold
from lineage_core import limits
from lineage_core.errors import Conflict
from lineage_core.models import AuditEntry
from lineage_core.work import working_here
from tests.support.events import NS, at, ds, event, made, run
from tests.support.folders import source_and_total, stage

AIRFLOW = {"dagRun": {"run_id": "backfill__2026-03-01", "run_type": "backfill"}}
MAPPING = [
    {"source": "no", "target": "id", "rule": "lpad(no, 5, '0')"},
    {"source": "mail", "target": "email", "rule": ""},
    {"source": "fax", "target": "", "rule": ""},
]
BY_HAND = {
    "kind": "migration",
    "name": "to the new CRM",
    "source": {"namespace": NS, "dataset": "old"},
    "target": {"namespace": NS, "dataset": "new"},
    "finished_at": at(10),
}


def within(parent):
    return {"parent": {"run": {"runId": parent}}}


def kinds():
    return " ".join(f"{r.uid}:{r.kind[0]}" for r in Run.objects.order_by("uid"))


def upload(estate, uid, text, status=200):
    route = f"/api/v1/backfills/{uid}/exceptions?name=left.csv"
    response = estate.client.post(route, text.encode(), "text/csv")
    assert response.status_code == status, response.content
    return response.json()


def reached(estate, column):
    found = estate.get("impact", namespace=NS, dataset="old", column=column)["results"]
    return [(each["dataset"], each["column"]) for each in found]


@pytest.mark.parametrize("seed", range(2))
def test_kinds_and_reports_do_not_depend_on_the_order_of_events(estate, seed):
    told = [
        event("START", 0, "dag1", airflowDagRun=AIRFLOW),
        event("COMPLETE", 1, "task1", **within("dag1")),
        *(event("COMPLETE", 2 + n, f"model{n}", "a", "b", **within("task1")) for n in range(4)),
        event("START", 0, "move1", "old", "new", backtrail={"kind": "Migration"}),
        event("RUNNING", 1, "move1", "old", "new", backtrail={"mapping": MAPPING}),
        event("RUNNING", 2, "move1", "old", "new", backtrail={"sourceChecksum": "AB12"}),
        event("COMPLETE", 3, "move1", "old", "new", backtrail={"targetChecksum": "ab12"}),
        event("COMPLETE", 4, "loop1", **within("loop2"), backtrail={"validation": ["fine"]}),
        event("COMPLETE", 4, "loop2", **within("loop1")),
    ]
    random.Random(seed).shuffle(told)
    for each in told:
        estate.send(each)

    models = " ".join(f"model{n}:b" for n in range(4))
    assert kinds() == f"dag1:b loop1:o loop2:o {models} move1:m task1:b"
    assert estate.dataset("b")["overdue"] is None
    moved, filled = estate.get("backfills")["results"]
    assert (moved["mapping"], moved["checksums"], moved["validation"]) == (MAPPING, "equal", None)
    assert filled["summary"].endswith(
        "not ended; validation is not known; a checksum is not known."
    )
    assert (reached(estate, "no"), reached(estate, "fax")) == ([("new", "id")], [])
    assert "validation was not read" in estate.get("runs/loop1")["warnings"][0]


def test_what_people_say_outlasts_later_events_and_a_rebuild(estate):
    estate.send(run("dag1", 0, None), run("task1", 1, 2, **within("dag1")))
    estate.call("PATCH", "backfills/dag1", {"validation": "passed"}, 409)
    estate.call("PATCH", "backfills/dag1", {"kind": "migration", "validation": "passed"})
    estate.call("POST", "backfills/dag1/cutover", {"decision": "hold"})
    upload(estate, "dag1", "id,reason\n7,bad")

    late = event("COMPLETE", 5, "dag1", airflowDagRun=AIRFLOW, backtrail={"validation": "failed"})
    estate.send(late, run("task2", 3, 4, airflow=AIRFLOW, **within("dag1")))
    with working_here():
        events_refold(actor="tests")

    found = estate.get("backfills/dag1")
    assert kinds() == "dag1:m task1:m task2:m"
    assert (found["validation"], found["exception_count"]) == ("passed", 1)
    assert found["objections"] == ["its pipeline reported a failed validation"]
    assert found["cutover"]["decision"] == "hold"
    assert estate.call("PATCH", "backfills/dag1", {"validation": ""})["validation"] == "failed"
    estate.call("PATCH", "backfills/dag1", {"kind": "ordinary"})
    assert (kinds(), estate.get("backfills")["count"]) == ("dag1:o task1:o task2:o", 0)


def test_going_ahead_against_the_evidence_needs_a_reason_and_shows(estate, signed_in):
    told = {"mapping": MAPPING, "source_checksum": "1", "target_checksum": "2", "since": ""}
    uid = estate.call("POST", "backfills", BY_HAND | told, 201)["id"]
    assert (estate.up("new"), reached(estate, "mail")) == ("old", [("new", "email")])

    refusal = estate.call("POST", f"backfills/{uid}/cutover", {"decision": "go"}, 400)
    assert refusal["message"] == "Give a reason to go ahead although the checksums differ."
    found = estate.call("POST", f"backfills/{uid}/cutover", {"decision": "go", "reason": "Fax"})
    assert found["summary"].endswith("admin decided to go ahead although the checksums differ.")
    entry = AuditEntry.objects.get(action="backfill.cutover")
    assert (entry.reason, entry.details["objections"]) == ("Fax", ["the checksums differ"])

    later = {"validation": "failed", "mapping": [{"source": "mail", "target": "contact"}]}
    found = estate.call("PATCH", f"backfills/{uid}", later)
    assert found["summary"].endswith("go ahead before it was known that validation failed.")
    assert ("new", "contact") in reached(estate, "mail")
    viewer = signed_in("viewer")
    for page in ("/backfills", found["url"]):
        assert "go, despite objections" in viewer.get(page).text


def test_bad_input_is_refused_by_name(estate, monkeypatch):
    for field, value in {
        "kind": "ordinary",
        "name": "a\0",
        "target": {"namespace": NS},
        "source": ["old"],
        "finished_at": "9999-01-01T00:00Z",
        "started_at": at(11),
        "until": at(1),
        "mapping": [{"rule": "x"}],
        "validation": True,
        "exception_count": 10**30,
    }.items():
        assert field in estate.call("POST", "backfills", BY_HAND | {field: value}, 400)["message"]
    uid = estate.call("POST", "backfills", BY_HAND, 201)["id"]
    estate.call("POST", "backfills", BY_HAND, 409)
    estate.call("PATCH", f"backfills/{uid}", {"kind": ""}, 400)
    estate.call("PATCH", "backfills/nothing", {"kind": "backfill"}, 404)

    upload(estate, uid, "id,reason\n1,a")
    assert "left.csv, column 'reason'" in upload(estate, uid, "id,why\n1,a", 400)["message"]
    monkeypatch.setattr(limits, "EXCEPTION_ROWS", 1)
    upload(estate, uid, "id,reason\n1,a\n2,b", 413)
    assert estate.get(f"backfills/{uid}")["exception_count"] == 1


def test_viewers_get_no_sensitive_cell_of_an_exception(estate, api, signed_in):
    facet = {"kind": "migration", "mapping": MAPPING}
    estate.send(run("move1", 0, 1, "old", ds("new", **_schema("id email")), backtrail=facet))
    estate.send(run("other1", 0, 1, "x", made("y", c="x.c"), backtrail={"kind": "backfill"}))
    estate.send(run("blind1", 0, 1, backtrail={"kind": "backfill"}))
    for uid in ("move1", "other1", "blind1"):
        upload(estate, uid, "Left behind\n\nNo;Mail;Reason\n=7;a@b.c;a@b.c is taken\n")
    tag = {"namespace": NS, "dataset": "new", "column": "email", "label": "pii"}
    estate.call("POST", "sensitive/tags", tag)
    viewer = api("viewer")

    def cells(client, uid):
        [row] = client.get(f"/api/v1/backfills/{uid}/exceptions").json()["results"]
        return list(row["cells"].values())

    whole = ["=7", "a@b.c", "a@b.c is taken"]
    assert cells(estate.client, "move1") == cells(viewer, "other1") == whole
    assert cells(viewer, "move1") == ["=7", "[hidden]", "[hidden]"]
    assert cells(viewer, "blind1") == ["[hidden]"] * 3
    download = viewer.get("/api/v1/backfills/move1/exceptions.csv").getvalue().decode("utf-8-sig")
    assert download == "no,mail,reason\r\n'=7,[hidden],[hidden]\r\n"
    page = signed_in("viewer").get("/runs/move1/backfill").text
    assert "=7" in page
    assert "a@b.c" not in page


def _schema(columns):
    return {"schema": {"fields": [{"name": column} for column in columns.split()]}}


@pytest.mark.unchecked
def test_a_run_folder_tells_of_itself_or_takes_its_openlineage_runs_kind(lab, estate):
    stages = source_and_total({"a": 1})
    with pytest.raises(BadFile, match='validation: It needs a "kind"'):
        lab.record(stages, validation="passed")
    folder = lab.folder(stages, kind="migration", exceptions="left.csv", exception_count=9)
    (folder / "left.csv").write_text("id,day,reason\nb,01/02/2026,no such day")
    moved = lab.load(folder)

    found = estate.get(f"backfills/{moved.children.first().uid}")
    assert (found["id"], found["kind"], found["exception_count"]) == (moved.uid, "migration", 9)
    [row] = estate.get(f"backfills/{moved.uid}/exceptions")["results"]
    assert row["cells"] == {"id": "b", "day": "01/02/2026", "reason": "no such day"}
    assert lab.load(folder) == moved
    (folder / "left.csv").write_text("id,reason\nc,other")
    with pytest.raises(Conflict):
        lab.load(folder)

    early = lab.record([stage("src", {"a": 1}, run_id="task1")])
    estate.send(run("task1", 0, 1, airflow=AIRFLOW))
    late = lab.record([stage("other", {"a": 1}, run_id="task1")])
    assert [estate.get(f"runs/{each.uid}")["kind"] for each in (early, late)] == ["backfill"] * 2


@pytest.mark.unchecked
def test_the_sdk_reports_and_keeps_private_cells_at_home(lab, estate, tmp_path):
    def recorded(name, exceptions, **privacy):
        out = tmp_path / name
        with backtrail.record("crm", run=name, kind="migration", out=out, **privacy) as recording:
            recording.stage("people", [{"id": 1, "email": "x@b.c", "age": 3}], key="id")
            recording.report(mapping=MAPPING, source_checksum=5, target_checksum=5)
            recording.report(valid=False, note="Two\nlines", exceptions=exceptions)
        uid = lab.load(out).uid
        rows = estate.get(f"backfills/{uid}/exceptions")["results"]
        return estate.get(f"backfills/{uid}"), [row["cells"] for row in rows]

    left = [{"id": 2, "email": "a@b.c", "age": 4, "raw": "a@b.c,4", "reason": "a@b.c is taken"}]
    found, rows = recorded("plain", left)
    assert found["summary"].startswith("Migration crm / plain: validation failed; the check")
    assert (found["mapping"], rows[0]["reason"]) == (MAPPING, "a@b.c is taken")
    _, [row] = recorded("private", left, hashed="email", omit="age", hash_key="k" * 16)
    assert list(row) == ["id", "email", "reason"]
    assert "a@b.c" not in json.dumps(row)
    assert recorded("clean", [])[0]["exception_count"] == 0
    found, rows = recorded("long", [{"id": n, "reason": "x" * 900_000} for n in range(3)])
    assert (found["exception_count"], len(rows)) == (3, 2)
    with pytest.raises(backtrail.BacktrailError, match="kind is one of"):
        backtrail.record("crm", kind="replay", out=tmp_path / "no")
