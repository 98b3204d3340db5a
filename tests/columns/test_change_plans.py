"""Can I change the unit of amount_cents?"""

import csv
import io
import json
import random
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.analysis.waves import waves
from lineage_core import limits
from lineage_site.demo.changes import plan_unit_change
from lineage_site.demo.fortnight import fortnight
from tests.support.estate import Estate
from tests.support.events import NS, dataset_id, ds, event

AMOUNT = {"namespace": NS, "dataset": "usage", "column": "amount_cents", "kind": "unit"}
ALL_THREE = {"met": True, "fixture": "tests/units.yml", "signed_off": True}


def build(name, reads="", minute=0, owner="", criticality="", **columns):
    """A column is given as "table.column", with its subtype after a space if it is no copy."""

    def source(told):
        column, _, subtype = told.partition(" ")
        table, field = column.split(".", 1)
        kind = "INDIRECT" if subtype == "FILTER" else "DIRECT"
        how = [{"type": kind, "subtype": subtype or "IDENTITY"}]
        return {"namespace": NS, "name": table, "field": field, "transformations": how}

    fields = {column: {"inputFields": [source(told)]} for column, told in columns.items()}
    facets = {"columnLineage": {"fields": fields}} if fields else {}
    facets |= {"ownership": {"owners": [{"name": owner}]}} if owner else {}
    facets |= {"tags": {"tags": [{"key": "criticality", "value": criticality}]}}
    reads = reads or " ".join(told.split(".")[0] for told in columns.values())
    return event("COMPLETE", minute, f"{name}-{minute}", reads, ds(name, **facets), job=name)


@pytest.fixture
def billing(estate):
    schema = {"fields": [{"name": name} for name in ("amount_cents", "region", "Größe")]}
    estate.send(
        event("COMPLETE", 0, "load", [], ds("usage", schema=schema)),
        build("invoices", owner="billing", total="usage.amount_cents AGGREGATION"),
        build("big", owner="care", region="usage.amount_cents FILTER"),
        build(
            "board", owner="bi", criticality="critical", a="invoices.total", b="usage.amount_cents"
        ),
        build("bank", "invoices"),
        build("regions", region="usage.region"),
        build("map", "regions"),
    )
    return estate


def preview(estate, **asked):
    return estate.get("changes/preview", **AMOUNT | asked)


def by_name(answer, field=None):
    return {each["name"]: each[field] if field else each for each in answer["results"]}


class Plan:
    def __init__(self, estate, **asked):
        self.estate = estate
        self.route = f"changes/{estate.call('POST', 'changes', AMOUNT | asked, 201)['id']}"

    def get(self):
        return self.estate.get(self.route)

    def consumers(self, field=None, **query):
        return by_name(self.estate.get(f"{self.route}/consumers", **query), field)

    def fill(self, *names, status=None, **entries):
        ids = [id_ for name, id_ in self.consumers("id").items() if name in names or not names]
        body = {"consumers": ids, **entries}
        return self.estate.call("PATCH", f"{self.route}/consumers", body, status)

    def move(self, state, status=None, **more):
        return self.estate.call("PATCH", self.route, {"state": state, **more}, status)

    def export(self, extension, status=200):
        response = self.estate.client.get(f"/api/v1/{self.route}/plan.{extension}")
        assert response.status_code == status
        return response.getvalue().decode("utf-8-sig")


def test_a_viewer_sees_every_consumer_before_anything_is_saved(billing, api):
    viewer = Estate(api("viewer"))
    answer = preview(viewer, column="AMOUNT_CENTS")
    found = by_name(answer)

    assert answer["summary"] == (
        "Not on your own. usage.amount_cents has 3 consumers and possibly 1 more, "
        "in 3 teams; nobody owns 1 of them. Critical: board."
    )
    assert [(name, c["wave"], c["owner"], c["basis"]) for name, c in found.items()] == [
        ("big", 1, "care", "observed"),
        ("invoices", 1, "billing", "observed"),
        ("board", 2, "bi", "observed"),
        ("bank", 2, None, "possible"),
    ]
    assert found["bank"]["path"] == ["usage.amount_cents", "invoices.total", "bank"]
    assert found["board"]["use"] == "It copies invoices.total and usage.amount_cents."
    assert "threshold" in found["big"]["requirement"]
    assert "rounding" in found["invoices"]["requirement"]
    assert list(by_name(preview(viewer, show="ruled_out"))) == ["regions", "map"]
    assert answer["counts"]["ruled_out"] == 2
    assert viewer.get("changes")["count"] == 0
    viewer.call("POST", "changes", AMOUNT, 403)


def test_the_kind_of_change_decides_who_goes_first(billing):
    down, up = (
        {"big": 1, "invoices": 1, "board": 2, "bank": 2},
        {"big": 1, "board": 1, "bank": 1, "invoices": 2},
    )
    orders = {"rename": down, "unit": down, "meaning": down, "drop": up, "type": up}
    for kind, order in orders.items():
        assert by_name(preview(billing, kind=kind), "wave") == order
    assert len(preview(billing, column="")["results"]) == 6


def test_a_cycle_is_one_wave_and_a_job_with_no_output_is_a_consumer(billing):
    billing.send(
        build("invoices", minute=5, total="usage.amount_cents", back="board.a"),
        event("COMPLETE", 6, "warm-cache1", "board"),
        event("COMPLETE", 6, "other-cache1", "regions"),
    )
    found = by_name(preview(billing))

    assert {name: (each["wave"], each["in_cycle"]) for name, each in found.items()} == {
        "big": (1, False),
        "board": (1, True),
        "invoices": (1, True),
        "bank": (2, False),
        "warm-cache": (2, False),
    }
    assert (found["warm-cache"]["kind"], found["warm-cache"]["basis"]) == ("job", "possible")


def test_waves_follow_every_flow_and_hold_exactly_the_cycles_together():
    for seed in range(200):
        chance, items = random.Random(seed), list(range(8))
        flows = {(chance.randrange(8), chance.randrange(8)) for _ in range(seed % 16)}
        leads = flows | {(item, item) for item in items}
        for via in items:
            leads |= {(a, d) for a, b in leads for c, d in leads if b == c == via}
        placed = {item: (wave, group) for wave, group in waves(items, flows) for item in group}
        for item, (wave, group) in placed.items():
            assert set(group) == {b for a, b in leads if a == item and (b, a) in leads}
            before = (placed[a][0] for a, b in flows if b in group and a not in group)
            assert wave == max(before, default=0) + 1
        assert sorted(placed) == items


def test_an_event_has_the_consumers_of_its_contract_and_the_metrics_built_on_it(estate, signed_in):
    paid = {"system": "kafka://b", "entity": "paid"}
    cache = {"system": "redis://c", "entity": "cache", "kind": "api", "owner": "portal"}
    consumers = [
        cache | {"fields": ["amount_cents"], "criticality": "low"},
        {"system": "bi", "entity": "any", "criticality": "critical"},
        {"system": "bi", "entity": "counts", "fields": ["id"]},
    ]
    terms = {"version": "1", "fields": ["id", "amount_cents", "unread"], "consumers": consumers}
    estate.call("POST", "contracts", paid | terms)
    sources = [paid | {"field": "amount_cents"}]
    estate.call("POST", "metrics", {"entity": "revenue", "version": "1", "sources": sources})
    answer = preview(estate, namespace="kafka://b", dataset="paid")

    assert [[c[f] for f in ("name", "basis", "criticality")] for c in answer["results"]] == [
        ["any", "possible", "critical"],
        ["revenue", "declared", "medium"],
        ["cache", "declared", "low"],
    ]
    assert (by_name(answer, "kind")["revenue"], by_name(answer, "owner")["cache"]) == (
        "metric",
        "portal",
    )
    assert answer["counts"]["ruled_out"] == 1
    unread = preview(estate, namespace="kafka://b", dataset="paid", column="unread")
    assert (unread["gaps"], list(by_name(unread))) == ([], ["any"])
    assert "paid.<b>unread</b>" in signed_in().get("/changes/new?q=unread").text


def test_a_column_that_nothing_knows_is_no_all_clear(billing):
    plan = Plan(billing, column="amount_cent")
    assert list(plan.consumers("basis").values()) == ["possible"] * 6
    filled = plan.fill(**ALL_THREE)
    assert filled["summary"].startswith("Not ready. Nothing records usage.amount_cent.")
    assert "The nearest names: amount_cents, " in filled["gaps"][0]["message"]


def test_a_plan_is_ready_once_all_three_entries_of_every_consumer_are_done(billing):
    plan = Plan(billing)
    for missing, undo in (("met", False), ("fixture", ""), ("signed_off", False)):
        assert plan.fill(**ALL_THREE)["ready"]
        assert not plan.fill("bank", **ALL_THREE | {missing: undo})["ready"]
        assert list(plan.consumers(show="to_do")) == ["bank"]
    assert "Checklists done: 3 of 4." in plan.move("finished", 409)["message"]
    assert plan.consumers("signed_by", owner="bi") == {"board": "token admin"}

    last = billing.get("audit")["results"][-1]
    assert (last["action"], last["details"]["of"]) == ("change.withdraw", ["bank"])


def test_a_sign_off_holds_only_for_what_was_signed(billing):
    plan = Plan(billing)
    plan.fill(**ALL_THREE)
    plan.fill("bank", requirement=plan.consumers("requirement")["bank"], **ALL_THREE)
    plan.fill("big", requirement="The threshold becomes 10.")
    plan.fill("board", fixture="another.yml")
    billing.send(build("invoices", minute=5, total="usage.amount_cents", fee="usage.amount_cents"))

    assert plan.consumers("signed_off") == {
        "big": False,
        "invoices": False,
        "board": False,
        "bank": True,
    }
    assert [name for name, by in plan.consumers("met_by").items() if not by] == ["big"]
    assert plan.fill(met=True, signed_off=True)["ready"]


def test_a_saved_plan_follows_the_graph_until_it_is_closed(billing):
    plan = Plan(billing)
    plan.fill(**ALL_THREE)
    billing.send(build("tax", due="invoices.total"), build("big", minute=5, region="usage.region"))

    assert plan.get()["summary"].endswith(
        "3 of 4; 1 of the rest appeared after the plan was saved."
    )
    assert not plan.get()["ready"]
    assert list(plan.consumers(show="new")) == ["tax"]
    assert plan.consumers("signed_by", show="gone") == {"big": "token admin"}

    assert plan.fill("tax", **ALL_THREE)["ready"]
    assert plan.move("finished")["summary"].startswith("Finished. ")
    exported = plan.export("json")
    billing.send(build("late", due="invoices.total"))
    assert plan.export("json") == exported
    assert "Reopen" in plan.fill(met=False, status=409)["message"]
    plan.move("dropped", 409)
    assert not plan.move("open")["ready"]


def test_an_incomplete_record_is_never_ready(billing, monkeypatch):
    plan = Plan(billing)
    plan.fill(**ALL_THREE)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "STEPS_PER_WALK", 1)
        assert ([gap["code"] for gap in plan.get()["gaps"]], plan.get()["ready"]) == (
            ["walk_limit"],
            False,
        )
    failed = {"totalTasks": 2, "failedTasks": 1, "errors": []}
    billing.send(event("COMPLETE", 3, "sql1", [], "elsewhere", extractionError=failed))

    assert [gap["code"] for gap in plan.get()["gaps"]] == ["partly_known"]
    assert "Inputs went unreported by sql" in plan.export("csv")
    finished = plan.move("finished", reason="That job reads another database.")
    assert finished["summary"].startswith("Finished, though it was not ready.")


def test_exports_hold_the_whole_plan_and_keep_text_as_text(billing):
    plan = Plan(billing, note="<b>euros</b> | [x](y)")
    plan.fill("bank", fixture='=HYPERLINK("x")\n# no heading', signed_off=True)

    whole = json.loads(plan.export("json"))
    assert [len(whole[part]) for part in ("consumers", "gone", "ruled_out")] == [4, 0, 2]
    rows = list(csv.DictReader(io.StringIO(plan.export("csv"))))
    assert [row["name"] for row in rows] == ["big", "invoices", "board", "bank"]
    assert rows[-1]["fixture"] == '\'=HYPERLINK("x")\n# no heading'
    text = plan.export("md")
    assert r"- Note: &lt;b&gt;euros&lt;/b&gt; \| \[x\](y)" in text
    assert (text.count("- [x] "), text.count("- [ ] "), text.count("\n## Wave ")) == (2, 10, 2)
    assert "\n# no heading" not in text
    assert "json, md or csv" in plan.export("xls", 404)


def test_bad_input_is_refused_and_changes_nothing(billing, monkeypatch):
    for wrong in ({"kind": "paint"}, {"column": "a\0"}, {"note": "\ud800"}):
        assert [*wrong] == [*billing.call("POST", "changes", AMOUNT | wrong, 400)["fields"]]
    billing.call("POST", "changes", AMOUNT | {"dataset": "nothing"}, 404)
    plan = Plan(billing)
    plan.fill(status=400)
    one_is_not = [str(dataset_id(name)) for name in ("bank", "regions")]
    billing.call("PATCH", f"{plan.route}/consumers", {"consumers": one_is_not, "met": True}, 404)
    assert not any(plan.consumers("met_by").values())
    monkeypatch.setattr(limits, "CONSUMERS_PER_PLAN", 3)
    assert "has 4 consumers" in billing.call("POST", "changes", AMOUNT, 413)["message"]
    assert billing.get("changes")["count"] == 1


def test_a_column_is_found_by_its_name_alone(billing, signed_in):
    viewer = signed_in("viewer")

    def search(q):
        found = viewer.get("/changes/new", {"q": q}).context["found"]
        return [f"{profile}.{column}" for profile, column in (*found.columns, *found.datasets)]

    assert search("`Amount_Cents`") == search("amuont_cents") == ["usage.amount_cents"]
    assert search("region") == ["big.region", "regions.region", "usage.region", "regions."]
    assert search("usage.region") == search("usage region") == ["usage.region"]
    assert search("größe") == ["usage.Größe"]
    assert search("zzz") == search("%") == []
    for wrong in ({"q": "\0"}, {"dataset": "7"}, {"kind": "paint"}):
        assert viewer.get("/changes/new", wrong).status_code == 400


def test_queries_do_not_grow_with_the_consumers(billing, signed_in):
    plan, responder = Plan(billing), signed_in("responder")
    pages = [
        "changes",
        plan.route,
        f"changes/new?dataset={dataset_id('usage')}&column=amount_cents",
    ]
    pages += ["changes/new?q=total", f"api/v1/{plan.route}/consumers"]
    pages += [f"api/v1/{plan.route}/plan.md"]

    def counts(*names):
        billing.send(
            [build(name, owner=name, total="usage.amount_cents") for name in names],
            [event("COMPLETE", 1, f"cache-{name}", name, job=f"cache-{name}") for name in names],
        )
        Plan(billing)
        for page in pages:
            with CaptureQueriesContext(connection) as queries:
                assert responder.get(f"/{page}").status_code == 200
            yield len(queries)

    assert list(counts("t")) == list(counts(*(f"t{n}" for n in range(30))))


def test_the_demo_has_a_half_done_plan(estate):
    estate.send(
        [e for e in fortnight(date(2026, 3, 15)) if e["eventTime"].startswith("2026-03-15")]
    )
    plan_unit_change()
    plan_unit_change()
    [listed] = estate.get("changes")["results"]
    found = by_name(estate.get(f"changes/{listed['id']}/consumers"))
    assert {name for name, each in found.items() if each["done"]} == {
        "finance.invoices",
        "finance.revenue_by_region",
    }
    assert found["/inbound/direct_debits.xml"]["basis"] == "possible"
