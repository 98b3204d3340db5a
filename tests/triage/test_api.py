import csv
import io
import json

import pytest

from lineage_core import limits
from lineage_core.work import working_here
from tests.support.folders import one_to_one, source_and_total, stage

ABC = {"a": 10, "b": 20, "c": 30}
QUESTION = {"pipeline": "p", "run": "r1", "stage": "total", "key": ["all"]}


@pytest.fixture
def client(api):
    return api("viewer")


def ask(client, route, question):
    with working_here():
        response = client.post(f"/api/v1/{route}", question, content_type="application/json")
    assert response.status_code == 202, response.json()
    return client.get(f"/api/v1/{route}/{response.json()['id']}").json()


def download(client, group):
    response = client.get(f"/api/v1/groups/{group}/rows.csv", headers={"Accept": "text/csv"})
    text = b"".join(response.streaming_content).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


def test_a_trace_is_queued_then_answered_and_its_link_leads_to_it(lab, client, signed_in):
    lab.record(source_and_total(ABC), healthy=True)
    run = lab.record(source_and_total({"a": 10}))
    with working_here():
        queued = client.post("/api/v1/traces", QUESTION, content_type="application/json").json()
    assert (queued["status"], "verdict" in queued) == ("queued", False)

    done = client.get(f"/api/v1/traces/{queued['id']}").json()
    assert (done["status"], done["against"], done["baseline"]) == ("done", "twin", "r0")
    page = signed_in("viewer").get(done["url"])
    assert page.url == f"/runs/{run.uid}?baseline=r0&trace={done['id']}"


def test_any_run_can_be_chosen_as_the_baseline(lab, client):
    lab.record(source_and_total(ABC), healthy=True)
    for _ in range(2):
        lab.record(source_and_total({"a": 10}))
    assert ask(client, "traces", QUESTION | {"baseline": "r2"})["verdict"] == "same"


@pytest.mark.parametrize("key", [["7.0", "TRUE", None], [7, True, ""]])
def test_a_key_is_found_however_it_is_spelled(lab, client, key):
    lab.record([stage("total", [{"n": 7, "b": "true", "e": ""}], key="n b e")], run="r1")
    assert ask(client, "traces", QUESTION | {"key": key})["key"] == ["7", "true", ""]


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"pipeline": "pp"}, 404, "There is no pipeline 'pp'. Did you mean 'p'?"),
        ({"pipeline": ""}, 400, "pipeline: This field may not be blank."),
        ({"namespace": "dev"}, 404, "There is no pipeline 'p' in the namespace 'dev'."),
        ({"run": "x"}, 404, "p has no run 'x'."),
        ({"baseline": "x"}, 404, "p has no run 'x'."),
        ({"stage": "totl"}, 404, "p / r1 has no stage 'totl'. Did you mean 'total'?"),
        ({"key": ["none"]}, 404, "total has no row 'none' in this run."),
        ({"key": ["a", "b"]}, 400, "A key of total has one part for each of: id. This one has 2."),
        ({"key": "all"}, 400, 'key: Expected a list of items but got type "str".'),
        ({"key": [["all"]]}, 400, "key[0]: Not a valid string."),
        ({"run": "\ud800"}, 400, "run: Surrogate characters are not allowed: U+D800."),
        ({"against": "luck"}, 400, 'against: "luck" is not a valid choice.'),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(lab, client, change, status, message):
    lab.record(source_and_total(ABC), run="r1")
    body = json.dumps(QUESTION | change)
    response = client.post("/api/v1/traces", body, content_type="application/json")
    assert (response.status_code, response.json()["message"]) == (status, message)


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[]", 400), ("null", 400), ("[" * 100_000, 400), (" " * (limits.MB + 1), 413)],
    ids=["cut short", "a list", "null", "deep", "large"],
)
def test_a_bad_body_is_refused(client, body, status):
    response = client.post("/api/v1/traces", body, content_type="application/json")
    assert (response.status_code, {"code", "message"} <= set(response.json())) == (status, True)


def test_all_rows_of_a_finding_can_be_paged_and_downloaded(lab, client):
    many = {f"k{number:03}": number for number in range(130)}
    [finding] = lab.twin(source_and_total(many | ABC), source_and_total(ABC))["findings"]

    first = client.get(f"/api/v1/groups/{finding['group']}/rows").json()
    last = client.get(first["next"]).json()
    assert (first["count"], last["next"]) == (130, None)
    assert [row["key"] for row in first["results"] + last["results"]] == [[key] for key in many]
    assert download(client, finding["group"]) == [
        ["id", "status", "v (baseline)", "v (now)"],
        *([key, "missing", str(value), ""] for key, value in many.items()),
    ]


def test_a_download_holds_no_formula(lab, client):
    runs = ([stage("total", [{"id": "=1+1", "@col": v}])] for v in ("-5", " -2+3"))
    [finding] = lab.twin(*runs, key=["=1+1"])["findings"]
    assert download(client, finding["group"]) == [
        ["id", "status", "'@col (baseline)", "'@col (now)"],
        ["'=1+1", "changed", "-5", "' -2+3"],
    ]


def test_a_stage_lists_the_furthest_off_first_and_can_be_searched(lab, client):
    before = {"same": 1, "little": 100, "much": 10, "Gone": 5, "zero": 0}
    lab.record([stage("s", before, value="v")], healthy=True)
    run = lab.record([stage("s", {"same": 1, "little": 90, "much": 15, "zero": 2}, value="v")])

    def listed(**query):
        rows = client.get(f"/api/v1/runs/{run.uid}/rows", {"stage": "s", **query}).json()["results"]
        return [(row["key"][0], row["change"] or row["status"]) for row in rows]

    assert listed() == [
        ("Gone", "missing"),
        ("zero", "+2"),
        ("much", "+50.0%"),
        ("little", "\N{MINUS SIGN}10.0%"),
        ("same", "same"),
    ]
    assert listed(q="gON") == [("Gone", "missing")]
    assert listed(q="m e") == [("same", "same")]
    assert listed(q=".*") == []


def test_a_comparison_shows_each_stage_and_rows_that_only_changed_parents(lab, client):
    def run(src, links, *more, **fields):
        out = stage("out", {"a": 1, "b": 1}, inputs={"src": links}, **fields)
        return [stage("src", src), out, *more]

    lab.record(run(ABC, one_to_one("ab"), stage("old", ABC), code_version="1"), healthy=True)
    renamed = [{"id": "a", "v": 10}, {"id": "b", "w": 20}, {"id": "d"}]
    lab.record(run(renamed, [("a", "a"), ("b", "a")], code_version="2"))
    question = {"pipeline": "p", "run": "r1"}
    answer = ask(client, "comparisons", question)

    src, out, old = answer["stages"]
    assert [[(g["status"], g["count"]) for g in s["groups"]] for s in (src, out, old)] == [
        [("missing", 1), ("extra", 1), ("changed", 1)],
        [("relinked", 1)],
        [("missing", 3)],
    ]
    assert (src["columns_changed"], src["columns_added"]) == (["v", "w"], ["w"])
    assert (out["code_change"]["now"], old["rows"], old["baseline_rows"]) == ("2", None, 3)
    assert [line[0] for line in download(client, out["groups"][0]["id"])] == ["id", "b"]
    assert ask(client, "comparisons", question)["id"] == answer["id"]


def test_a_comparison_says_what_it_could_not_compare(lab, client):
    for links, key in ((one_to_one(ABC), "id"), (None, "id v")):
        stages = [stage("src", ABC), stage("out", ABC, inputs={"src": links}), stage("k", ABC, key)]
        lab.record(stages, healthy=True)
    stages = {
        s["stage"]: s for s in ask(client, "comparisons", {"pipeline": "p", "run": "r1"})["stages"]
    }
    assert (stages["out"]["links_unknown"], stages["k"]["key_changed"]) == (["src"], True)


def test_pipelines_and_runs_are_listed_and_a_run_can_be_marked_healthy(lab, api):
    client = api("responder")
    interval = {"start": "2026-01-01T00:00:00Z", "end": "2026-01-02T00:00:00Z"}
    runs = [lab.record(source_and_total(ABC), interval=interval) for _ in range(2)]
    [pipeline] = client.get("/api/v1/pipelines").json()["results"]
    assert (pipeline["pipeline"], pipeline["runs"]) == ("p", 2)

    client.patch(f"/api/v1/runs/{runs[0].uid}", {"healthy": True}, content_type="application/json")
    listed = client.get("/api/v1/runs", {"job_id": pipeline["id"]}).json()["results"]
    assert [(run["run"], run["healthy"]) for run in listed] == [("r1", False), ("r0", True)]
    detail = client.get(f"/api/v1/runs/{runs[0].uid}").json()
    assert (detail["interval"], detail["stages"][1]["inputs"][0]["links"]) == (interval, 3)
