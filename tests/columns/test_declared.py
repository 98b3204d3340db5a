"""Mappings, contracts and metrics: kept, looked up, walked, and set beside what runs do."""

import io

from django.core.management import call_command
from django.db import connection
from django.template import RequestContext, Template
from django.test.utils import CaptureQueriesContext

from graphs.models import Dataset, Declaration
from graphs.selectors.columns import ColumnLineage
from graphs.selectors.lineage import Direction
from lineage_core.models import AuditEntry
from tests.support.events import NS, dataset_id, ds, event, run, symlink, version


def mapping(source, target, **more):
    """Each end is `table` or `table.field`."""
    told = {}
    for end, text in (("source", source), ("target", target)):
        entity, _, field = text.partition(".")
        told |= {f"{end}_system": NS, f"{end}_entity": entity, f"{end}_field": field}
    return told | more


def contract(entity, version="1", fields="", **consumers):
    listed = [{"system": NS, "entity": name, **told} for name, told in consumers.items()]
    return {
        "system": NS,
        "entity": entity,
        "version": version,
        "fields": fields,
        "consumers": listed,
    }


def metric(entity, *sources, **more):
    ends = (source.split(".") for source in sources)
    listed = [{"system": NS, "entity": table, "field": field} for table, field in ends]
    return {"system": NS, "entity": entity, "version": "1", "sources": listed, **more}


def facet(joined_on="", **columns):
    def inputs(text, **step):
        ends = (source.split(".") for source in text.split())
        return [
            {"namespace": NS, "name": table, "field": field, "transformations": [step]}
            for table, field in ends
        ]

    fields = {name: {"inputFields": inputs(text, type="DIRECT")} for name, text in columns.items()}
    joins = inputs(joined_on, type="INDIRECT", subtype="JOIN")
    return {"columnLineage": {"fields": fields, "dataset": joins}}


def built(table, reads, minute=0, **columns):
    return run(f"{table}1", minute, minute + 1, reads, ds(table, **(columns and facet(**columns))))


def feeds(start, direction=Direction.DOWN):
    """The columns that it is known to feed, and the tables that it may."""
    table, column = start.split(".")
    dataset = Dataset.objects.get(pk=dataset_id(table))
    found = ColumnLineage.of_column(dataset, column, direction)
    return sorted(map(str, found.columns)), sorted(map(str, found.unknown))


def findings(estate, **query):
    def end(line, side):
        return ".".join(filter(None, [line[f"{side}_entity"], line[f"{side}_field"]]))

    lines = estate.get("declared/comparison", **query)["results"]
    return {f"{end(line, 'source')}>{end(line, 'target')}": line["verdict"] for line in lines}


def test_a_kind_is_inferred_unless_it_is_declared_or_set(estate):
    inferred = {
        ("kafka://broker", "orders"): "event",
        ("s3://lake", "raw/orders"): "file",
        ("s3://lake", "churn.onnx"): "model",
        ("https://rates.example.com", "v1"): "api",
        ("looker://bi", "Sales"): "dashboard",
        (NS, "a"): "table",
    }
    reads = [ds(name, namespace) for namespace, name in inferred]
    tables = [
        ds("path", "s3://lake", **symlink("hive")),
        ds("iceberg", "s3://lake", datasetType={"datasetType": "TABLE"}),
    ]
    estate.send(run("load1", 0, 1, reads, tables))
    assert {key: estate.dataset(*key[::-1])["kind"] for key in inferred} == inferred
    assert {estate.dataset(name, "s3://lake")["kind"] for name in ("path", "iceberg")} == {"table"}

    estate.call("POST", "mappings", mapping("a", "b", source_kind="External System"))
    assert estate.dataset("a")["kind"] == "external_system"
    assert estate.call("PATCH", f"datasets/{dataset_id('a')}", {"kind": "api"})["kind"] == "api"


def test_a_mapping_is_made_edited_and_removed_with_each_step_audited(estate):
    made = estate.call("POST", "mappings", mapping("a.x", "tpyo.y", version="1.10"), 201)
    estate.call("POST", "mappings", mapping("a.X", "tpyo.Y", version="1.10"), 409)
    assert estate.down("a") == "tpyo?"

    route = f"mappings/{made['id']}"
    edited = estate.call("PATCH", route, made | {"target_entity": "b"})
    assert edited == estate.get(route) == made | {"target_entity": "b"}
    assert estate.down("a") == "b?"
    assert [each["dataset"] for each in estate.get("datasets")["results"]] == ["a", "b"]

    estate.call("PATCH", route, {"active": False})
    assert estate.down("a") == ""
    estate.call("DELETE", f"contracts/{made['id']}", status=404)
    estate.call("DELETE", route)
    entries = AuditEntry.objects.filter(action__startswith="mapping")
    assert [entry.action for entry in entries] == ["mapping.save"] * 3 + ["mapping.remove"]
    assert entries[1].details["before"]["target_entity"] == "tpyo"


def test_what_makes_no_sense_is_refused_by_name(estate):
    for route, body, said in [
        ("mappings", mapping("a.x", "b"), "both ends"),
        ("mappings", mapping("a.x", "a.X"), "are the same"),
        ("mappings", mapping("a", "b", version=1.10), "quotes"),
        ("mappings", mapping("a", "b", activ=False), "Did you mean 'active'?"),
        ("mappings", mapping("a", "b", criticality="huge"), "low, medium"),
        ("mappings", mapping("a", "b", documentation_url="javascript:1"), "https://"),
        ("mappings", mapping("a\0", "b\ud800"), "Surrogate"),
        ("mappings", {"\ud800": 1}, "no field"),
        ("mappings", [], "Expected a dictionary"),
        ("contracts", contract("e", fields="x", c={"fields": ["y"]}), "'c' reads 'y'"),
        ("contracts", contract("e", e={}), "twice"),
        ("metrics", metric("m"), "sources"),
    ]:
        assert said in estate.call("POST", route, body, 400)["message"]


def test_they_are_looked_up_by_field_or_by_event_and_version(estate):
    estate.send(run("load1", 0, 1, [], ds("path", **symlink("a"))))
    estate.call("POST", "mappings", mapping("path.Amount", "b.total"))
    estate.call("POST", "mappings", mapping("a.id", "b.id"))
    estate.call("POST", "mappings", mapping("a", "copy"))
    for number, fields in (("1.1", "amount"), ("1.10", "cents")):
        estate.call("POST", "contracts", contract("paid", number, fields))

    def found(route, key, **query):
        return sorted(each[key] for each in estate.get(route, **query)["results"])

    assert found("mappings", "target_field", field="AMOUNT") == ["total"]
    assert found("mappings", "target_entity", entity="a", field="amount") == ["b", "copy"]
    assert found("mappings", "target_entity", system="other", entity="a") == []
    assert found("contracts", "fields", entity="paid", version="1.10") == [["cents"]]
    assert found("contracts", "version", field="amount") == ["1.1"]


def test_a_mapping_rules_nothing_out_and_blurs_nothing_that_runs_describe(estate):
    estate.send(event(None, 0, None, "a", "b", job="static"), built("c", "a", x="a.x", y="a.y"))
    for target in "bcd":
        estate.call("POST", "mappings", mapping("a.x", f"{target}.mapped"))
    assert feeds("a.x") == (["b.mapped", "c.mapped", "c.x", "d.mapped"], ["b", "d"])
    assert feeds("a.y") == (["c.y"], ["b", "d"])
    assert feeds("c.y", Direction.UP) == (["a.y"], [])
    assert feeds("d.other", Direction.UP) == ([], ["a"])


def test_a_field_reaches_only_the_consumers_and_metrics_that_read_it(estate):
    estate.send(built("report", "ledger", total="ledger.named_otherwise"))
    consumers = {"ledger": {"fields": "cents"}, "mailer": {"fields": "email"}, "archive": {}}
    estate.call("POST", "contracts", contract("paid", "1", "cents, email", **consumers))
    estate.call("POST", "metrics", metric("revenue", "paid.cents"))
    assert feeds("paid.cents") == (["ledger", "report", "revenue"], ["archive"])
    assert feeds("paid.email") == (["mailer"], ["archive"])

    estate.call("POST", "contracts", contract("paid", "2", mailer={}))
    assert feeds("paid.cents")[1] == ["archive", "mailer"]


def test_a_declared_owner_and_criticality_count_where_nothing_else_gives_them(estate):
    estate.send(built("table", "paid"))
    told = {"owner": "care", "criticality": "low"}
    made = estate.call("POST", "contracts", contract("paid", cache=told, table=told))

    def standing(name):
        return [estate.dataset(name)[topic] for topic in told]

    assert (standing("cache"), standing("table")) == (["care", "low"], ["care", "medium"])
    assert set(Declaration.objects.values_list("criticality", flat=True)) == {"low"}
    estate.call("POST", "teams", {"name": "platform"})
    estate.call("POST", "claims", {"team": "platform", "level": "namespace", "namespace": NS})
    assert standing("cache") == ["platform", "low"]
    estate.call("DELETE", f"contracts/{made['id']}")
    assert standing("cache") == ["platform", "medium"]


def test_they_join_an_open_incident_and_outlast_later_events_and_a_rebuild(estate):
    estate.send(run("load1", 0, 1, [], ds("a", **version("v1"))))
    bad = {"title": "Bad", "namespace": NS, "dataset": "a", "version": "v1"}
    suspects = f"incidents/{estate.call('POST', 'incidents', bad)['id']}/suspects"
    estate.call("POST", "mappings", mapping("a.x", "b.x", owner="care"))
    assert [each["dataset"] for each in estate.get(suspects)["results"]] == ["a", "b"]

    estate.send({"eventTime": "2026-03-02T01:00:00Z", "dataset": ds("b", **facet(y="other.y"))})
    call_command("rebuild", stdout=io.StringIO())
    assert estate.up("b") == "a? other?"
    assert (feeds("a.x")[0], estate.dataset("b")["owner"]) == (["b.x"], "care")


def test_declared_and_observed_lineage_are_compared_both_ways(estate):
    estate.send(
        built("stage", "crm", id="crm.id", mail="crm.email"),
        built(
            "mart",
            "stage extra",
            2,
            id="stage.id",
            mail="stage.mail",
            note="stage.id",
            joined_on="stage.key",
        ),
        built("blind", "mart", 4),
    )
    expected = {
        "crm.EMAIL>mart.mail": "agrees",
        "stage.id>mart.id": "agrees",
        "crm.id>mart.mail": "not_observed",
        "stage.key>mart.id": "not_observed",
        "old>mart": "not_observed",
        "mart.id>nowhere.id": "not_observed",
        "mart.id>blind.id": "cannot_be_checked",
        "crm.id>blind.id": "cannot_be_checked",
        "stage>blind": "agrees",
    }
    for flow in expected:
        estate.call("POST", "mappings", mapping(*flow.split(">")))
    estate.call("POST", "mappings", mapping("extra", "mart", active=False))
    undeclared = {"extra>mart": "not_declared", "stage.id>mart.note": "not_declared"}
    assert findings(estate) == expected | undeclared
    assert findings(estate, verdict="not_declared") == undeclared
    assert findings(estate, entity="extra") == {"extra>mart": "not_declared"}


def test_a_contract_is_compared_with_its_readers_and_a_metric_with_the_schema(estate, signed_in):
    schema = {"fields": [{"name": name} for name in ("cents", "email")]}
    estate.send(
        run("publish1", 0, 1, [], ds("paid", schema=schema)),
        built("ledger", "paid rates", 2, total="paid.cents rates.rate", to="paid.email"),
        built("stowaway", "paid", 2),
    )
    cents = {"fields": "cents"}
    made = estate.call("POST", "contracts", contract("paid", ledger=cents, mailer=cents))
    estate.call("POST", "metrics", metric("revenue", "paid.dollars"))
    assert findings(estate) == {
        "paid.cents>ledger": "agrees",
        "paid.email>ledger.to": "not_declared",
        "paid>stowaway": "not_declared",
        "paid.cents>mailer": "cannot_be_checked",
        "paid.dollars>revenue": "not_observed",
    }
    assert "disagree in 2 places" in signed_in().get(made["url"]).text


def test_pages_keep_text_as_text_and_ask_no_more_as_they_grow(estate, signed_in, rf):
    client = signed_in("responder")
    assert "Nothing is declared." in client.get("/declared").text
    assert "no declared flow" in client.get("/declared/comparison").text

    def declare(name):
        estate.send(built(name, "a", x="a.x", y="a.y"))
        return [
            estate.call("POST", "mappings", mapping("a.x", f"{name}.x", rule="<script>")),
            estate.call("POST", "contracts", contract(name, fields="<script>", reader={})),
            estate.call("POST", "metrics", metric(f"sum of {name}", f"{name}.<script>")),
        ]

    def queries():
        with CaptureQueriesContext(connection) as asked:
            for url in ["/declared", "/declared/comparison", *(each["url"] for each in first)]:
                page = client.get(url).text
                assert "&lt;script&gt;" in page
                assert "<script>" not in page
            dataset = Dataset.objects.get(pk=dataset_id("a"))
            tag = Template("{% load declared %}{% declared_lineage dataset %}")
            context = RequestContext(rf.get("/"), {"dataset": dataset})
            assert "observed, not declared" in tag.render(context)
        return len(asked)

    first = declare("b")
    few = queries()
    for name in "cde":
        declare(name)
    assert queries() == few
    assert "Save mapping" in client.get(first[0]["url"]).text
    assert "Save mapping" not in signed_in("viewer").get(first[0]["url"]).text
    assert (
        "1 contract and 1 metric name b at version 1."
        in client.get("/declared", {"entity": "b", "version": "1"}).text
    )
