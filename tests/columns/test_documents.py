"""Documents going in, and being checked against the record."""

import json
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.intake.openlineage.receive import receive
from graphs.models import Event, Version
from lineage_core import limits
from lineage_core.models import AuditEntry
from tests.sdk.documents import adsl, document, saved
from tests.support.events import NS, at, dataset_id, ds, run, symlink, version
from tests.support.folders import source_and_total


def post(estate, content, status=None, route="derivations", **query):
    return estate.call("POST", f"{route}?{urlencode({'namespace': NS} | query)}", content, status)


def check(estate, content, **query):
    return post(estate, content, route="derivations/check", **query)


def labels(estate, name, namespace=NS):
    found = estate.get(f"datasets/{dataset_id(name, namespace)}/derivations")["results"]
    return [each["derivation"] for each in reversed(found)]


def sources(estate, start, column, **query):
    found = estate.walk("upstream", start, column=column, **query)["results"]
    return [f"{each['dataset']}.{each['column']}" for each in found]


def command(*words):
    call_command(*map(str, words))


def test_three_documents_in_turn_are_three_versions(estate):
    for content in (adsl(), adsl(), adsl("ARM")):
        [told] = post(estate, content, 201)["versions"]
    assert (told["dataset"], told["outcome"], told["edges"]) == ("adsl", "recorded", 4)
    assert labels(estate, "adsl") == ["first", "unchanged", "changed"]
    assert sources(estate, f"adsl@{told['version']}", "SAFFL") == ["ex.EXSTDTC"]
    assert AuditEntry.objects.filter(action="derivation.import").count() == 3

    command("rebuild")
    assert labels(estate, "adsl") == ["first", "unchanged", "changed"]


def test_a_named_version_is_recorded_once_and_a_conflict_changes_nothing(estate):
    secret = document("a.x b.x transformation get('postgres://me:hunter2@db/x')")
    post(estate, secret, 201, version="7")
    assert post(estate, secret, 200, version="7")["versions"][0]["outcome"] == "known"
    assert b"hunter2" not in Event.objects.get().text
    assert check(estate, secret)["verdict"] == "safe"

    refusal = post(estate, document("a.x c.x", "a.y b.x"), 409, version="7")
    assert refusal["message"].startswith("b@7 in db already has another derivation.")
    assert (Version.objects.count(), Event.objects.count()) == (1, 1)


def test_a_kind_in_any_letter_case_is_one_kind(estate):
    post(estate, document("a.x b.x Filter"), 201, version="7")
    post(estate, document("a.x b.x FILTER"), 200, version="7")
    assert check(estate, document("a.x b.x Filter"))["changes"] == []


def test_the_caller_names_the_output_and_the_time(estate):
    content = document("a.x output.x", output={"types": {"x": "INTEGER"}, "labels": {"x": "An x"}})
    content["metadata"] = {"models": {"output": {"sql": "SELECT x", "namespace": "duckdb:lake"}}}
    [told] = post(estate, content, namespace="", table="b", written_at=at(5))["versions"]
    assert (told["namespace"], told["dataset"]) == ("duckdb:lake", "b")
    found = estate.get(f"versions/{told['id']}")
    assert found["written_at"] == found["version"] == "2026-03-02T00:05:00Z"
    assert found["schema"] == [{"name": "x", "type": "INTEGER", "description": "An x"}]
    post(estate, content, 200, namespace="", table="b", written_at=at(5))


@pytest.mark.parametrize("called", ["v1", "load1"])
def test_a_version_from_events_takes_a_derivation_and_keeps_the_rest(estate, called):
    schema = {"schema": {"fields": [{"name": "x"}, {"name": "loaded"}]}}
    written = ds("b", **version("v1"), **schema, columnLineage={"fields": {}})
    receive(run("load1", 1, 2, "a", written), sender="tests")  # And not yet folded.
    [told] = post(estate, document("a.x b.x"), version=called)["versions"]
    [found] = estate.versions("b")
    assert (told["outcome"], found["run_id"], found["version"]) == ("attached", "load1", "v1")
    assert found["written_at"] == "2026-03-02T00:02:00Z"
    assert estate.get(f"versions/{told['id']}")["derivation"]["undescribed"] == ["loaded"]
    post(estate, document("a.x b.x"), 200, version=called)


@pytest.mark.unchecked
def test_a_stages_version_takes_a_derivation_and_keeps_its_rows(estate, lab):
    lab.record(source_and_total({"a": 1}), namespace=NS, run="r")
    content = document("p.src.v p.total.v aggregation sum(v)")
    assert post(estate, content, version="r")["versions"][0]["outcome"] == "attached"
    assert [found["rows"] for found in estate.versions("p.total")] == [1]
    assert estate.up("p.total@r") == "p.src@r"
    assert sources(estate, "p.total@r", "v") == ["p.src.v"]
    post(estate, content, 200, version="r")


def test_a_document_does_not_hide_a_pipelines_write_from_later_readers(estate):
    estate.send(run("load1", 1, 2, "a", "b"), run("report1", 8, 9, "b", "c"))
    post(estate, document("a.x b.x"), version="told", written_at=at(5))
    assert estate.down("b@load1") == "c@report1"


def test_a_name_that_two_runs_used_is_refused(estate):
    estate.send(*(run(f"load{n}", n, n, "a", ds("b", **version("v"))) for n in (1, 2)))
    assert "Give the run's id" in post(estate, document("a.x b.x"), 409, version="v")["message"]


def test_the_command_stitches_tables_in_any_order_and_names_the_bad(estate, tmp_path, capsys):
    saved(tmp_path / "1.json", document("adsl.SAFFL report.n"), "utf-16")
    saved(tmp_path / "2.json", adsl())
    (tmp_path / "3.json").write_text('{"format_version": 3}')
    with pytest.raises(SystemExit, match=r"^Refused \S+3.json: It has format_version 3"):
        command("import", tmp_path, "--namespace", NS, "--version", "7")
    assert capsys.readouterr().out.splitlines() == [
        "Recorded report@7 in db: 1 column edge",
        "Recorded adsl@7 in db: 4 column edges",
    ]
    assert sources(estate, "report@7", "n") == ["adsl.SAFFL", "ex.EXSTDTC"]

    changed = saved(tmp_path / "4.json", adsl("ARM"))
    command("import", tmp_path / "2.json", tmp_path / "2.json", changed, "--namespace", "other")
    assert labels(estate, "adsl", "other") == ["first", "unchanged", "changed"]


@pytest.mark.parametrize(
    ("content", "query", "said"),
    [
        ({"nodes": [{"id": "a", "type": "source"}], "edges": []}, {}, "describes no table"),
        (document("a.\0 b.x"), {}, "NUL"),
        (document(f"{'a' * 3000}.x b.x"), {}, "2,048 characters"),
        (document("a.x b.x", b={"written_at": "2026-01-01"}), {}, "written_at of 'b'"),
        (document("a.x b.x", b={"written_at": "0001-01-01T00:00+09:00"}), {}, "not a time"),
        (document("a.x b.x", b={"status": "good"}), {}, "status of 'b'"),
        (document("a.x b.x", "a.x c.x", c={"dataset": "b"}), {}, "Two nodes"),
        (adsl(), {"written_at": "1900-01-01T00:00Z"}, "before 1970"),
        (adsl(), {"table": "other"}, "no node 'output'"),
        (adsl(), {"namespace": "\0"}, "namespace"),
    ],
)
def test_bad_input_is_refused_with_its_cause(estate, content, query, said):
    assert said in post(estate, content, 400, **query)["message"]
    assert not Event.objects.exists()


def test_limits_are_refused_and_not_dropped(estate, monkeypatch):
    monkeypatch.setattr(limits, "EDGES_PER_DERIVATION", 3)
    assert "limit of 3 edges" in post(estate, adsl(), 413)["message"]
    monkeypatch.setattr(
        "graphs.api.documents.TakesDocument.body_limit", len(json.dumps(adsl())) - 1
    )
    assert "body may hold" in post(estate, adsl(), 413)["message"]


def test_a_check_knows_aliases_and_new_tables(estate):
    post(estate, document("a.x b.x"))
    estate.send(run("names1", 1, 1, [ds("a", **symlink("a2")), ds("b", **symlink("b2"))]))
    assert check(estate, document("a2.x b2.x"))["changes"] == []
    assert "but b is" in check(estate, document("a.x B.y"))["unchecked"][0]
    found = check(estate, document("a.x c.x"))
    assert (found["verdict"], found["notes"]) == ("safe", ["c in db is new to the server."])
    found = check(estate, document("z.x b.x"))
    assert [each["subject"] for each in found["changes"] if each["breaking"]] == ["a.x -> b.x"]


def test_columns_recorded_in_lower_case_match_in_any_and_the_check_says_so(estate):
    post(estate, document("a.x b.y", "a.X c.Y"))
    found = check(estate, document("a.X b.Y"))
    assert (found["changes"], "in any case" in found["notes"][0]) == ([], True)
    assert check(estate, document("a.X c.y"))["verdict"] == "breaking"


def test_what_the_server_cannot_compare_is_never_safe(estate):
    def doubt(content, **query):
        found = check(estate, content, **query)
        assert found["verdict"] == "unknown"
        return " ".join(found["unchecked"])

    post(estate, document("a.x b.x", "a.x c.x", c={"undescribed": ["y"]}), written_at=at(0))
    estate.send(run("load1", 1, 2, "a", "b"))
    assert "b in db has no derivation on the server" in doubt(document("a.x b.x"))
    assert "c.y has no derivation on the server" in doubt(document("a.x c.x", "a.y c.y"))
    assert "Check the namespace" in doubt(document("a.x b.x"), namespace="typo")
    assert "real name" in doubt(document("a.x output.x"))


def test_queries_do_not_grow_with_the_tables(estate):
    def queries(prefix, size):
        content = document(*(f"{prefix}.x {prefix}{n}.x" for n in range(size)))
        content["edges"] += document(*(f"{prefix}{n}.x {prefix}_all.x" for n in range(size)))[
            "edges"
        ]
        with CaptureQueriesContext(connection) as made:
            last = post(estate, content)["versions"][-1]
            check(estate, content)
            assert len(estate.get(f"versions/{last['id']}/events")) == size + 1
        return len(made)

    queries("warm", 1)
    assert queries("a", 2) == queries("b", 12)


def test_the_page_lists_what_has_a_derivation(estate, signed_in):
    viewer = signed_in("viewer")
    assert "Importing takes the role" in viewer.get("/documents").text
    assert "No version has column lineage yet" in viewer.get("/fragments/derived").text
    estate.send(run("load1", 1, 2, "", "dm"))
    post(estate, adsl())
    assert "1 of 2 written datasets has column lineage" in viewer.get("/fragments/derived").text
