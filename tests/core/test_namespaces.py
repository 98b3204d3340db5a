"""Tokens and people that are limited to namespaces. test_hidden_cells crawls for an outsider."""

import json
from pathlib import Path

import pytest
from django.test import Client

import lineage_site.demo
from graphs.models import Alias, Assertion, ColumnTag, Dataset, Entity, Import, Run
from lineage_core.accounts import token_create, user_grant
from lineage_core.errors import BacktrailError
from lineage_core.namespaces import Limit, cleaned
from lineage_core.work import run_here, working_here
from tests.support.estate import Estate
from tests.support.events import dataset_id, ds, event, run, symlink, version
from tests.support.folders import all_into, stage, zipped
from tests.support.incidents import Case, output

MINE, THEIRS = ["db", "jobs", "prod"], "vault"
DOCUMENT = Path(lineage_site.demo.__file__).with_name("safety_summary.json")


def limited(role, namespaces=MINE):
    secret = token_create(name=f"limited {role}", role=role, namespaces=namespaces, actor="tests")
    return Estate(Client(headers={"Authorization": f"Bearer {secret}"}))


def person(role):
    client = Client()
    client.force_login(user_grant(username=role, role=role, namespaces=MINE, actor="tests"))
    return Estate(client)


def refused(who, method, route, body=None):
    answer = who.call(method, route, body, 403)
    assert answer["code"] == "outside_namespaces"
    return answer["message"]


def of_their_job(told):
    return told | {"job": {"namespace": THEIRS, "name": "load"}}


def upload(who, folder):
    return who.client.post("/api/v1/imports", zipped(folder), "application/zip")


@pytest.fixture
def both(estate):
    """Their job writes `secrets`, of which ours makes `report`."""
    secrets = ds("secrets", THEIRS, **version("1"))
    estate.send(of_their_job(event("COMPLETE", 1, "load1", writes=secrets)))
    estate.send(run("make1", 2, 3, secrets, ds("report", **version("1"))))
    return estate


@pytest.fixture
def crossing(lab):
    """Our total loses a row that never arrived in their namespace."""

    def stages(*ids):
        rows = [{"id": f"canary-{n}", "day": "1931-03-02", "v": 7} for n in ids]
        source = stage("src", rows, namespace=THEIRS, period="day", value="v")
        links = {"src": all_into("all", [row["id"] for row in rows])}
        return [source, stage("total", {"all": 7 * len(rows)}, inputs=links, value="v")]

    lab.record(stages(1, 2, 3), healthy=True)
    return lab.record(stages(1, 2))


def test_a_name_matches_exactly_or_by_prefix_and_the_database_agrees(estate):
    limit = Limit(("postgres://db1*", "a_%"))
    inside = {"postgres://db1", "postgres://db1:5432", "a_%"}
    names = inside | {"POSTGRES://db1", "postgres://db", "a_%b", "abc", "A_%"}
    estate.send(event("COMPLETE", 1, "r1", writes=[ds("t", name) for name in names]))
    assert {name for name in names if name in limit} == inside
    assert {each.namespace for each in Dataset.objects.filter(limit.on())} == inside


def test_a_typed_list_is_cleaned_and_a_slip_never_means_no_limit():
    assert cleaned(" b \r\n\na*\nb") == ["a*", "b"]
    for slip in (["*"], ["a*b"], [" "], ["a\0"]):
        with pytest.raises(BacktrailError):
            cleaned(slip)


def test_an_event_cannot_write_alias_or_take_over_what_lies_outside(both):
    sender, theirs = limited("pipeline"), ds("secrets", THEIRS)
    entries = {"lineage": {"entries": [theirs]}}
    both.send(event("START", 4, "shared1", writes=theirs))
    waiting = json.dumps(of_their_job(event("START", 4, "waits1")))
    both.client.post("/api/v1/lineage", waiting, "application/json")
    attempts = [
        ("run.runId", event("FAIL", 5, "waits1")),
        ("run.runId", event("FAIL", 5, "load1")),
        ("run.runId", event("FAIL", 5, "shared1")),
        ("The job", of_their_job(event("START", 5, "a1"))),
        ("The dataset", {"eventTime": "2026-03-02T01:00:00Z", "dataset": theirs}),
        ("An output", event("START", 5, "a1", writes=theirs)),
        ("An output", event("START", 5, "a1", job_facets=entries)),
        ("A symlink", event("START", 5, "a1", writes=ds("x", **symlink("secrets", THEIRS)))),
        ("A symlink", event("START", 5, "a1", reads=ds("x", **symlink("secrets", THEIRS)))),
    ]
    batch = [told for _, told in attempts] + [event("START", 5, "fine1", writes="x")]
    failed = sender.call("POST", "lineage/batch", batch)["failed_events"]

    assert len(failed) == sender.get("rejections")["count"] == len(attempts)
    assert all(f["reason"].startswith(why) for f, (why, _) in zip(failed, attempts, strict=True))
    assert refused(sender, "POST", "lineage", batch[1]).startswith("run.runId")
    assert [each["run_id"] for each in sender.get("events")["results"]] == ["fine1"]
    assert limited("viewer").get("rejections")["count"] == 0


def test_an_event_reads_from_anywhere_and_says_nothing_of_what_lies_outside(both):
    said = {
        "ownership": {"owners": [{"name": "team:thieves"}]},
        "tags": {"tags": [{"key": "pii", "field": "c"}]},
        "dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": True}]},
        **symlink("other", THEIRS),
        **version("1"),
    }
    sender = limited("pipeline")
    sender.call("POST", "lineage", event("COMPLETE", 5, "a1", ds("secrets", THEIRS, **said), "x"))

    read = {each["dataset"]: each["version"] for each in both.get("runs/a1")["inputs"]}
    assert read == {"secrets": "1", "other": "1"}
    assert Dataset.objects.get(name="secrets").stated_owner == ""
    assert not any(model.objects.exists() for model in (Alias, Assertion, ColumnTag))
    [notice] = sender.get("rejections")["results"]
    assert "without the dataQualityAssertions, ownership, symlinks and tags" in notice["reason"]


@pytest.mark.unchecked
def test_a_run_folder_neither_writes_outside_nor_links_to_rows_there(lab, estate):
    lab.record([stage("src", {"canary": 1})], namespace=THEIRS, run="1")
    estate.send(event("COMPLETE", 1, "r1", writes=ds("p.src", "prod")))
    sender = limited("pipeline")

    def reading(links):
        return lab.folder([stage("out", {"a": 1}, inputs={("p.src", "1"): links})])

    for folder in (
        lab.folder([stage("out", {"a": 1}, namespace="prod")], namespace=THEIRS),
        lab.folder([stage("out", {"a": 1}, namespace=THEIRS)]),
    ):
        assert upload(sender, folder).json()["code"] == "outside_namespaces"
    early = upload(sender, reading([("a", "canary")])).json()["id"]
    alias = {"dataset": output("p.src", "prod"), "same_as": output("p.src", THEIRS)}
    estate.client.post("/api/v1/aliases", alias, "application/json")
    for who in (sender, person("pipeline")):
        assert upload(who, reading([("a", "guess")])).json()["code"] == "outside_namespaces"
    with working_here():
        unlinked = upload(sender, reading(None)).json()["id"]
    run_here(Import.objects.get(pk=early).work)

    assert sender.get(f"imports/{unlinked}")["status"] == "done"
    assert sender.get(f"imports/{early}")["error"]["code"] == "outside_namespaces"
    refused(limited("viewer"), "GET", f"imports/{Import.objects.earliest('work').pk}")


def test_a_token_records_inside_from_anywhere_and_nothing_outside(both):
    sender, source = limited("pipeline"), output("secrets@1", THEIRS)

    def requests(namespace, name):
        target, whole = output(name, namespace), output(f"{name}@1", namespace)
        elsewhere = output("export", THEIRS)
        yield "artifacts", output("model@1", namespace) | {"sha256": "a" * 64, "inputs": [source]}
        yield "edges", {"source": source, "target": whole}
        yield "flows", {"source": elsewhere, "target": target, "owner": "ops"}
        yield "backfills", {"kind": "backfill", "name": "b", "source": elsewhere, "target": target}
        yield "alerts", {"title": "Late", **target}
        yield "gate", {"datasets": [output("report"), target | {"read_only": True}]}
        yield f"derivations?namespace={namespace}", json.loads(DOCUMENT.read_text())
        yield f"derivations/check?namespace={namespace}", json.loads(DOCUMENT.read_text())

    for route, body in requests(THEIRS, "secrets"):
        refused(sender, "POST", route, body)
    for route, body in requests("db", "report"):
        sender.call("POST", route, body)
    for route in ("gate", "suspicion"):
        refused(sender, "GET", f"{route}?namespace={THEIRS}&dataset=secrets")
    assert sender.get("gate", **output("report"))["open"] is True
    sender.call("POST", "alerts", {"title": "Late", "dataset": "secrets"}, 404)
    refused(sender, "PATCH", "backfills/load1", {"kind": "backfill"})
    refused(sender, "POST", "backfills/load1/exceptions?name=e.csv")
    assert sender.call("PATCH", "backfills/make1", {"kind": "backfill"})["kind"] == "backfill"


def test_a_token_reads_only_inside_and_its_lists_say_that_they_are_partial(both):
    reader = limited("viewer")
    for name, namespace, run_id in (("secrets", THEIRS, "load1"), ("report", "db", "make1")):
        both.call("PATCH", f"backfills/{run_id}", {"kind": "backfill"})
        flow = {"source": output("sheet"), "target": output(name, namespace), "owner": "ops"}
        both.call("POST", "flows", flow)
        dataset = f"datasets/{dataset_id(name, namespace)}"
        routes = [dataset, f"{dataset}/versions", f"runs/{run_id}", f"backfills/{run_id}"]
        routes += [f"backfills/{run_id}/exceptions", f"jobs/{Run.objects.get(uid=run_id).job_id}"]
        routes += [f"versions/{both.versions(name, namespace)[0]['id']}"]
        for route in routes:
            reader.call("GET", route, status=403 if namespace == THEIRS else 200)
    for route in ("datasets", "jobs", "runs", "backfills", "flows"):
        whole, shown = both.get(route), reader.get(route)
        assert (shown["count"], shown["limited_to"]) == (whole["count"] - 1, MINE), route
        assert "limited_to" not in whole


def test_a_token_pauses_and_resumes_only_its_own_datasets(both):
    responder, outsider = limited("responder"), limited("responder", ["elsewhere"])
    for subject in (output("secrets", THEIRS), {"run_id": "load1"}):
        refused(responder, "POST", "incidents", {"title": "Wrong", **subject})
    case = Case(both, "secrets@1", namespace=THEIRS)
    case.post("pause", datasets=[output("secrets", THEIRS)])

    own = {"reason": "Wait", "datasets": [output("report")]}
    for action in (f"{case.route}/pause", f"{case.route}/resume"):
        refused(responder, "POST", action, {"reason": "All"})
        refused(responder, "POST", action, own | {"datasets": [output("secrets", THEIRS)]})
    refused(responder, "POST", f"{case.route}/pause", own | {"notify": True})
    responder.call("POST", f"{case.route}/pause", own)
    assert [each["dataset"] for each in responder.get("pauses")["results"]] == ["report"]
    responder.call("POST", f"{case.route}/resume", own)
    assert [each["dataset"] for each in both.get("pauses")["results"]] == ["secrets"]
    assert (responder.get("incidents")["count"], outsider.get("incidents")["count"]) == (1, 0)
    refused(outsider, "GET", case.route)
    refused(outsider, "POST", f"{case.route}/comments", {"text": "Hello"})
    assert Case(responder, run_id="make1").get()["id"]


@pytest.mark.unchecked
def test_a_trace_that_crosses_the_limit_keeps_its_cause_and_loses_the_cells(crossing, estate):
    asked = {"pipeline": "p", "run": crossing.name, "stage": "total", "key": ["all"]}
    token, responder = limited("responder"), person("responder")
    route = f"traces/{token.call('POST', 'traces', asked, 202)['id']}"
    for who in (token, responder):
        answer = who.get(route)
        assert answer["summary"].startswith("all is 14, down 7: 1 row for [hidden] never arrived")
        assert (answer["findings"][0]["keys"], answer["outside"]) == ([["[hidden]"]], [THEIRS])
        refused(who, "POST", "traces", asked | {"stage": "src", "key": ["canary-1"]})
        assert who.get(f"runs/{crossing.uid}/rows", stage="total")["results"][0]["value"] == 14
        assert who.get(f"runs/{crossing.uid}/journeys", key="canary-1")["unsearched"] == ["src"]
    assert estate.get(route)["findings"][0]["keys"] == [["canary-3"]]

    rows = f"groups/{answer['findings'][0]['group']}/rows"
    for hidden in (rows, f"{rows}.csv", f"runs/{crossing.uid}/rows?stage=src"):
        refused(token, "GET", hidden)
    assert set(responder.get(rows)["results"][0]["baseline"][0].values()) == {"[hidden]"}
    assert "Cells in vault are hidden" in responder.client.get(f"/fragments/{route}").text

    compared = {"pipeline": "p", "run": crossing.name}
    comparison = f"comparisons/{token.call('POST', 'comparisons', compared, 202)['id']}"
    owner = limited("viewer", [THEIRS])
    for theirs in (route, comparison, f"runs/{crossing.uid}/journeys?key=all"):
        refused(owner, "GET", theirs)
    refused(owner, "POST", "comparisons", compared | {"namespace": "prod"})
    owner.call("POST", "traces", asked, 404)
    assert (token.get("pipelines")["count"], owner.get("pipelines")["count"]) == (1, 0)


@pytest.mark.unchecked
def test_a_limited_responder_has_no_way_round(crossing, lab, estate):
    responder, trace = person("responder"), lab.trace(crossing)
    form = responder.client.get("/incidents/new", {"trace": trace["id"]}).text
    assert "1 row for [hidden] never arrived" in form
    case = Case(responder, trace=trace["id"])
    for guess in ("canary-3", "canary-9"):
        case.post("comments", text=guess)
    said = {each["reason"] for each in case.get("activity")["results"]}
    assert said - {""} == {"[hidden: may quote rows in vault]"}

    theirs = output("p.src", THEIRS)
    tag = estate.call("POST", "sensitive/tags", theirs | {"column": "v"})
    refused(responder, "DELETE", f"sensitive/tags/{tag['id']}")
    alias = {"dataset": theirs, "same_as": output("p.total", "prod")}
    refused(responder, "POST", "aliases", alias)
    refused(responder, "PATCH", f"jobs/{crossing.job_id}/policy", {"references": ["1931-03-02"]})
    estate.call("POST", "aliases", alias)
    assert "canary" not in str(responder.get(f"runs/{crossing.uid}/rows", stage="src"))


@pytest.mark.unchecked
def test_intermediate_rows_and_exceptions_lie_where_their_cells_come_from(lab, both):
    part = stage("cte", {"canary": 1}, part_of="out")
    whole = stage("out", {"a": 1}, inputs={"cte": [("a", "canary")]}, namespace=THEIRS)
    rows = f"runs/{lab.record([part, whole]).uid}/rows?stage=cte"
    both.call("PATCH", "backfills/make1", {"kind": "backfill"})
    exceptions = "backfills/make1/exceptions"
    both.client.post(f"/api/v1/{exceptions}?name=e.csv", "id,reason\ncanary,late\n", "text/csv")
    responder = person("responder")
    for route in (rows, exceptions):
        assert "canary" in str(both.call("GET", route))
        assert "canary" not in str(responder.call("GET", route))


def test_records_lie_in_a_namespace_of_their_own(estate):
    ends = {"source": {"type": "quote", "id": "canary"}, "target": {"type": "order", "id": "o"}}
    links, responder = [ends | {"relationship": "became"}], person("responder")
    refused(limited("pipeline"), "POST", "entities/links", links)
    limited("responder", ["backtrail://entities"]).call("POST", "entities/links", links)

    number = Entity.objects.get(key="canary").pk
    for route in ("entities?id=canary", "entities/order/o/upstream"):
        refused(responder, "GET", route)
    for page in ("/entities", f"/entities?number={number}", "/fragments/entities/graph"):
        assert responder.client.get(page).status_code == 403
    assert "1 entity" not in responder.client.get("/search?q=canary").text
