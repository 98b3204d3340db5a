"""Exporting a version and importing it into an empty installation gives the same graph."""

import json
import random
import re
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.template.loader import render_to_string
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from graphs.intake.openlineage.files import import_events
from graphs.intake.openlineage.fold import fold_waiting
from graphs.intake.openlineage.receive import receive
from graphs.models import Dataset, Version
from graphs.selectors.derivations import derivation_of
from graphs.selectors.lineage import Direction, Lineage
from lineage_core import limits
from tests.support.events import NS, columns, dbt, ds, run, symlink, version
from tests.support.folders import source_and_total
from tests.support.servers import SHARED

OPENLINEAGE = SHARED / "openlineage"
TABLES = [(NS, "a"), (NS, "b"), (NS, "c.d"), ("other", "a"), ("other", "é @1")]
STEPS = [
    {"type": "DIRECT"},
    {"type": "DIRECT", "subtype": "IDENTITY"},
    {"type": "DIRECT", "subtype": "LOOKUP", "description": "f(x)", "rule": "r 2"},
    {"type": "DIRECT", "subtype": "TRANSFORMATION", "description": "md5(x)", "masking": True},
    {"type": "INDIRECT", "subtype": "FILTER", "description": "x > 0"},
    {"type": "INDIRECT", "subtype": "JOIN"},
    {"type": "INDIRECT"},
]


def history(dice):
    """With appends, failures, reused names, tables that feed themselves, and gaps of each kind."""

    def source(read):
        namespace, name = dice.choice(read)
        steps = dice.sample(STEPS, dice.randrange(3))
        field = dice.choice(["x", "y", "s.t", "x", "y", ""])
        return {"namespace": namespace, "name": name, "field": field, "transformations": steps}

    def written(table, read, number):
        fields = {
            column: {"inputFields": [source(read) for _ in range(dice.randrange(3)) if read]}
            for column in dice.sample(["x", "y", "s.t"], 2)
        }
        facets = [
            {"columnLineage": {"fields": fields}},
            {"schema": {"fields": [{"name": name, "type": "int"} for name in ("X", "s", "z")]}},
            version(f"v{number % 5}"),
            dbt(dice.choice(["incremental", "table"])),
        ]
        told = {name: f for each in facets if dice.random() < 0.75 for name, f in each.items()}
        return ds(table[1], table[0], **told)

    for number in range(10):
        read = dice.sample(TABLES, dice.randrange(4) if number < 9 else 3)
        writes = [written(table, read, number) for table in dice.sample(TABLES, dice.randint(1, 2))]
        ends = dice.choice(["COMPLETE"] * 5 + ["FAIL"])
        reads = [ds(name, namespace) for namespace, name in read]
        yield from run(f"load{number}", 2 * number, 2 * number + 1, reads, writes, ends)


def graph(start):
    """Versions go by their dataset and time, since a name that was reused is not kept."""
    reached = Lineage.of_versions([start], Direction.UP).reached
    names = {dataset.pk: dataset.full_name for dataset in Dataset.objects.all()}
    derived = {}
    for each in Version.objects.filter(uid__in=[node.id for node in reached.depth]):
        names[each.uid] = each.dataset.full_name, each.written_at, each.status
        derived[names[each.uid]] = getattr(derivation_of(each), "content", None)
    links = {(names[link.near.id], names[link.far.id]) for link in reached.links}
    return derived, links


@contextmanager
def forgotten():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def take(events):
    assert receive(events, sender="tests").refused == {}
    fold_waiting()


def newest():
    return Version.objects.order_by("-written_at", "dataset__namespace", "dataset__name").first()


def exports(estate, start):
    return [estate.get(f"versions/{start.uid}/{form}") for form in ("document", "events")]


def assert_both_forms_give_the_same(estate, fill):
    with forgotten():
        fill()
        start = newest()
        before, (document, events) = graph(start), exports(estate, start)
        estate.call("POST", "derivations", document, 200)
    for again in (lambda: estate.call("POST", "derivations", document), lambda: take(events)):
        with forgotten():
            again()
            copy = Version.objects.get(dataset=start.dataset_id, written_at=start.written_at)
            derived, links = graph(copy)
            assert (derived, links - before[1], before[1] - links) == (before[0], set(), set())
            assert exports(estate, copy)[0] == document
    return events


@pytest.mark.parametrize("seed", range(4))
def test_any_history_comes_back_the_same(estate, seed):
    assert_both_forms_give_the_same(estate, lambda: take(history(random.Random(seed))))


def test_unnamed_columns_and_a_sources_untyped_ones_come_back(estate):
    def fill():
        source = ds("a", schema={"fields": [{"name": "id"}, {"name": "unread"}]})
        sql = {"sql": {"query": "create table b as select *, id + 1 as k from a"}}
        take([*run("fill1", 0, 0, [], source), *run("load1", 1, 2, "a", "b", job_facets=sql)])
        assert derivation_of(newest()).undescribed == ["*"]

    assert_both_forms_give_the_same(estate, fill)


def test_a_version_with_no_derivation_says_so(estate):
    estate.send(run("load1", 1, 2, "a", "b"))
    document, [_, event] = exports(estate, newest())
    target, source = document["nodes"]
    assert (target["underived"], target["inputs"], source["id"]) == (True, ["a"], "a")
    assert "columnLineage" not in event["outputs"][0]["facets"]


def test_the_links_of_a_versions_page_give_both_forms(estate, signed_in):
    estate.send(run("load1", 1, 2, "a", "b"))
    links = re.findall(
        'href="(.*?)"', render_to_string("graphs/_exports.html", {"version": newest()})
    )
    viewer = signed_in("viewer")
    assert [viewer.get(link).json() for link in links] == exports(estate, newest())


def test_an_alias_leaves_under_its_writers_name(estate):
    estate.send(run("a1", 1, 2, "", ds("a", **symlink("path"))))
    estate.send(run("b1", 3, 4, "path", ds("b", **columns("path"))))
    document, _ = exports(estate, newest())
    assert [node["id"] for node in document["nodes"]] == ["b", "a"]
    assert document["edges"][0]["source"] == "a"


@pytest.mark.unchecked
def test_a_stages_copy_gives_way_to_what_it_copied(estate, lab):
    estate.send(run("load1", -(10**6), -(10**6), "", "a"))
    lab.record(source_and_total({"k": 1}, dataset="a"), namespace=NS)
    _, events = exports(estate, Version.objects.get(dataset__name="p.total"))
    assert [event["outputs"][0]["name"] for event in events] == ["a", "p.total"]
    assert events[1]["inputs"][0]["facets"]["version"]["datasetVersion"] == "load1"


def test_an_export_that_was_cut_short_says_where(estate, monkeypatch):
    estate.send(*(run(f"load{n}", n, n, f"t{n}", f"t{n + 1}") for n in range(3)))
    monkeypatch.setattr(limits, "STEPS_PER_WALK", 1)
    document, events = exports(estate, newest())
    assert [node["id"] for node in document["nodes"] if node.get("partial")] == ["t2"]
    assert "extractionError" in events[0]["run"]["facets"]


@pytest.mark.cases
@pytest.mark.skipif(not OPENLINEAGE.exists(), reason="No spec: set BACKTRAIL_TEST_SHARED")
def test_real_lineage_comes_back_the_same_and_its_events_fit_the_spec(estate, monkeypatch):
    schemas = [json.loads(path.read_text()) for path in (OPENLINEAGE / "spec").rglob("*.json")]
    registry = Registry().with_resources((s["$id"], Resource.from_contents(s)) for s in schemas)

    def validate(part, address):
        formats = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator({"$ref": address}, registry=registry, format_checker=formats).validate(
            part
        )

    def jaffle():
        import_events(OPENLINEAGE / "events/dbt-jaffle-artifacts-ok.jsonl", sender="tests")
        fold_waiting()

    events = assert_both_forms_give_the_same(estate, jaffle)
    take(history(random.Random(0)))
    monkeypatch.setattr(limits, "STEPS_PER_WALK", 2)
    events += exports(estate, newest())[1]
    seen = set()
    for event in events:
        validate(event, event["schemaURL"].partition("#")[0])
        for part in (event["run"], event["job"], *event["inputs"], *event["outputs"]):
            for name, facet in part.get("facets", {}).items():
                validate(facet, facet["_schemaURL"])
                seen.add(name)
    assert seen == {"columnLineage", "extractionError", "lineage", "schema", "sql", "version"}
