import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor

import markdown
import pytest
from django.db import connection

from lineage_core.audit import BrokenChain, audit, audit_verify
from lineage_core.errors import Conflict
from lineage_core.models import AuditEntry
from tests.support.events import NS, ds, run
from tests.support.incidents import Case, is_open

DAY = 1_440


def report(case, suffix=""):
    return case.estate.client.get(f"/api/v1/{case.route}/report{suffix}").content


def tamper(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement.format(AuditEntry._meta.db_table))


def test_the_chain_follows_its_published_recipe(estate, rates):
    rates.post("comments", text="Zażółć 😀")
    digest = ""
    for e in estate.get("audit")["results"]:
        told = [
            e[field] for field in ("actor", "action", "subject", "incident", "reason", "details")
        ]
        text = json.dumps(
            [digest, e["number"], e["at"], *told], sort_keys=True, separators=(",", ":")
        )
        digest = hashlib.sha256(text.encode()).hexdigest()
        assert e["digest"] == digest
    assert audit_verify().digest == digest


@pytest.mark.parametrize(
    ("statement", "says"),
    [
        ("UPDATE {} SET actor = 'other' WHERE number = 2", "Entry 2 .* altered"),
        ("UPDATE {} SET incident = NULL", "altered"),
        ("DELETE FROM {} WHERE number = 2", "Entry 2 .* missing"),
        ("DELETE FROM {} WHERE number > 2", "cut short"),
    ],
)
def test_tampering_is_found(rates, statement, says):
    kept = json.loads(report(rates))["timeline"][-1]["digest"]
    audit_verify(containing=kept)
    tamper(statement)
    with pytest.raises(BrokenChain, match=says):
        audit_verify(containing=kept)


def test_the_log_refuses_change_and_stays_one_chain_under_many_writers(transactional_db):
    def write(number):
        audit(actor="tests", action="note", subject=number)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    last = audit_verify()
    assert last.number == 30
    for change in (last.delete, AuditEntry.objects.all().delete, AuditEntry.objects.update):
        with pytest.raises(Conflict):
            change()


def test_the_report_holds_the_whole_story_and_the_same_bytes_until_it_changes(estate, rates):
    estate.call("POST", "sources", {"namespace": NS, "name": "feed"})
    estate.call(
        "POST",
        "artifacts",
        {"namespace": NS, "dataset": "board", "version": "show2", "sha256": "a" * 64},
    )
    rates.post("pause")
    is_open(estate, "board")
    first, text = report(rates), report(rates, ".md")
    estate.send(run("elsewhere1", 50, 51, "x", "y"))
    is_open(estate, "board")
    assert (report(rates), report(rates, ".md")) == (first, text)

    found = json.loads(first)
    assert [cause["text"] for cause in found["cause"]] == ["rates@load2"]
    assert found["root_sources"] == [{"namespace": NS, "dataset": "feed", "version": None}]
    assert (found["orphan_roots"], found["acyclic"], found["complete"]) == ([], True, True)
    assert {each["dataset"]: each["fingerprint"] for each in found["affected_outputs"]} == {
        "board": f"sha256:{'a' * 64}",
        "priced": None,
        "rates": None,
    }
    assert [e["action"] for e in found["timeline"]] == [
        "incident.open",
        "mark.add",
        "incident.pause",
    ]
    rates.post("comments", text="More")
    assert report(rates) != first


def test_the_report_admits_orphan_roots_and_cycles(estate):
    estate.send(run("w1", 0, 1, "lost", "a"), run("both1", 2, 3, "a b c", "b c"))
    found = json.loads(report(Case(estate, "a@w1")))
    assert ([root["dataset"] for root in found["orphan_roots"]], found["acyclic"]) == (
        ["lost"],
        False,
    )


def test_text_stays_text_in_the_postmortem(estate):
    odd = "<img src=x> | [a](http://b) *c* _d_ `e`\n# f"
    estate.send(run("w1", 0, 1, [], ds(odd)))
    case = Case(estate, f"{odd}@w1", title=odd, note=odd)
    page = markdown.markdown(report(case, ".md").decode(), extensions=["tables"])
    assert re.findall(r"<img|<a |<em>.*|<code>e<", page) == []
    assert (page.count("<h1>"), page.count("<td>db</td>")) == (1, 3)


def test_one_timeline_has_what_changed_upstream_around_the_onset(estate):
    def load(day, code="a", rows=100, column="rate"):
        facts = {
            "outputStatistics": {"rowCount": rows + day},
            "schema": {"fields": [{"name": column}]},
        }
        where = {"sourceCodeLocation": {"version": code}}
        return run(
            f"load{day}", day * DAY, day * DAY + 5, "feed", ds("rates", **facts), job_facets=where
        )

    estate.send(*(run(f"fetch{day}", day * DAY - 9, day * DAY - 8, [], "feed") for day in range(7)))
    estate.send(
        run("fetch9", 9 * DAY - 9, 9 * DAY - 8, ends="FAIL", errorMessage={"message": "503"})
    )
    estate.send(load(0, "old"), *map(load, range(1, 9)), load(9, "b", 10, "price"))
    estate.send(run("far1", 9 * DAY, 9 * DAY, [], "unrelated", ends="FAIL"))
    changes = Case(estate, "rates@load9").get("changes")["results"]
    assert [(c["dataset"], c["kind"], c["text"]) for c in changes] == [
        ("feed", "absent", "Not written for 3 days; usually it is every 24 h."),
        ("feed", "failed", "Its run failed: 503"),
        ("rates", "code", "Its code went from a to b."),
        ("rates", "schema", "Columns added: price. Columns removed: rate."),
        ("rates", "volume", "It wrote 19 rows, against a usual 104."),
    ]


def test_the_inbox_has_what_failed_and_what_is_overdue(estate):
    estate.send(*(run(f"w{n}", n * 60, n * 60 + 1, [], "t") for n in range(5)))
    estate.send(run("once1", 0, 1, [], "u"), run("broken1", 0, 1, ends="FAIL"))
    assert [each["dataset"] for each in estate.get("inbox/overdue")["results"]] == ["t"]
    assert estate.get("inbox/failing")["count"] == 1
    estate.send(run("w9", 9e6, 9e6, [], "t"))
    assert estate.get("inbox/overdue")["count"] == 0
