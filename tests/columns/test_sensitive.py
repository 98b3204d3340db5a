"""Tags, where they flow, and the purge checklist."""

import csv
import io
import random
from collections import defaultdict
from uuid import UUID

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from backtrail._columns.graph import How
from graphs.analysis.columns import Hop
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name
from graphs.analysis.reach import Link
from graphs.analysis.sensitive import Place, spread_of
from graphs.analysis.versions import Node
from graphs.models import Dataset
from graphs.rows.store import StoredRecord
from graphs.selectors.sensitive import sensitive_columns
from graphs.selectors.veil import Veil
from lineage_core import limits
from tests.support.events import NS, dataset_id, ds, made, run
from tests.support.folders import one_to_one, stage


def table(name, columns, **facets):
    return ds(name, schema={"fields": [{"name": column} for column in columns.split()]}, **facets)


def doing(output, column, **step):
    for source in output["facets"]["columnLineage"]["fields"][column]["inputFields"]:
        source["transformations"] = [{"type": "DIRECT", "subtype": "TRANSFORMATION", **step}]
    return output


def hashed(output, column):
    return doing(output, column, masking=True, description="sha256")


def tag(estate, place, status=201, namespace=NS, **body):
    dataset, column = place.rsplit(".", 1)
    body |= {"namespace": namespace, "dataset": dataset, "column": column}
    return estate.call("POST", "sensitive/tags", body, status)


def copies(estate):
    """A table that may hold more has the column "?"."""
    found = {}
    for each in estate.get("sensitive")["results"]:
        found |= {f"{each['dataset']}.{c['column']}": c["basis"] for c in each["columns"]}
        if each["unknown_from"]:
            found[f"{each['dataset']}.?"] = each["unknown_from"]["dataset"]
    return found


CRM = table("crm", "id email")


def test_a_tag_flows_to_copies_and_stops_at_masking_and_at_filters(estate, signed_in):
    assert "No column is tagged" in signed_in("viewer").get("/sensitive").text
    estate.send(
        run("load1", 0, 1, CRM, made("raw", id="crm.id", mail="crm.email")),
        run("stage1", 2, 3, "raw", hashed(made("staged", id="raw.id", mail="raw.mail"), "mail")),
        run("mart1", 4, 5, "staged", made("mart", mail="staged.mail")),
        run("send1", 4, 5, "raw", doing(made("outbox", to="raw.mail"), "to")),
        run("count1", 4, 5, "raw", made("counts", where="raw.mail", id="raw.id")),
    )
    tag(estate, "crm.EMAIL", label="pii")

    assert copies(estate) == {"crm.EMAIL": "tagged", "raw.mail": "copy", "outbox.to": "copy"}
    listed = estate.get("sensitive")
    [stop] = listed["masked"]
    assert (stop["source"]["dataset"], stop["target"]["dataset"]) == ("raw", "staged")
    assert listed["summary"] == "The cells of 1 tagged column are in 3 datasets. Purged: 0 of 3."
    page = signed_in("viewer").get("/sensitive").text
    assert listed["summary"] in page
    assert "from raw.mail" in page
    badges = sensitive_columns(Dataset.objects.get(name="raw"), ["id", "Mail"])
    assert {name: held.label for name, held in badges.items()} == {"Mail": "pii"}


def test_a_copy_that_old_code_made_still_counts(estate):
    estate.send(
        run("load1", 0, 1, CRM, made("raw", email="crm.email")),
        run("dump1", 2, 3, "raw", made("dump", email="raw.email")),
        run("load2", 4, 5, CRM, hashed(made("raw", email="crm.email"), "email")),
    )
    tag(estate, "crm.email")
    assert copies(estate) == {
        "crm.email": "tagged",
        "raw.email": "old_copy",
        "dump.email": "old_copy",
    }
    assert estate.get("sensitive")["masked"] == []


def test_without_column_lineage_the_same_name_is_a_copy_and_the_table_is_in_doubt(estate):
    estate.send(
        run("a1", 0, 1, CRM, table("renamed", "id contact")),
        run("b1", 2, 3, "renamed", table("back", "id Email")),
        run("c1", 4, 5, "back", made("onward", to="back.email")),
        run("d1", 0, 1, CRM, made("partly", schema="id email note", id="crm.id")),
    )
    tag(estate, "crm.email")
    assert copies(estate) == {
        "crm.email": "tagged",
        "renamed.?": "crm",
        "back.email": "same_name",
        "back.?": "renamed",
        "onward.to": "same_name",
        "onward.?": "back",
        "partly.email": "same_name",
        "partly.?": "crm",
    }


def test_a_run_that_has_not_told_its_lineage_yet_does_not_undo_masking(estate):
    masked = hashed(made("raw", email="crm.email"), "email")
    estate.send(run("load1", 0, 1, CRM, masked), run("load2", 2, None, CRM, "raw"))
    tag(estate, "crm.email")
    assert copies(estate) == {"crm.email": "tagged"}


def test_what_a_tagged_column_plainly_copies_is_sensitive_with_its_other_copies(estate):
    estate.send(
        run("a1", 0, 1, CRM, doing(made("raw", to="crm.email", pay="crm.id"), "pay")),
        run("b1", 0, 1, CRM, made("other", mail="crm.email", id="crm.id")),
    )
    tag(estate, "raw.to")
    tag(estate, "raw.pay")
    assert copies(estate) == {
        "raw.to": "tagged",
        "raw.pay": "tagged",
        "crm.email": "original",
        "other.mail": "copy",
    }


def test_tags_facets_add_up_and_a_withdrawn_tag_stays_withdrawn(estate):
    told = {
        "a": ("pii", "true"),
        "b": ("contains_PHI", ""),
        "c": ("classification", "Restricted"),
        "d": ("pii", "email"),
        "e": ("pii", "false"),
        "f": ("pii", False),
        "g": ("non-pii", "true"),
        "h": ("classification", "not sensitive"),
        "i": ("unit", "eur"),
    }
    tags = [{"key": key, "value": value, "field": field} for field, (key, value) in told.items()]
    tagged = ds("t", tags={"tags": [*tags, {"key": "pii", "value": "true"}]})
    estate.send(run("a1", 0, 1, [], tagged), run("a2", 2, 3, [], ds("t", tags={"tags": []})))

    found = estate.get("sensitive/tags")["results"]
    labels = {each["column"]: each["label"] for each in found}
    assert labels == {"a": "pii", "b": "contains_PHI", "c": "Restricted", "d": "pii"}
    estate.call("DELETE", f"sensitive/tags/{found[0]['id']}")
    estate.send(run("a3", 4, 5, [], tagged))
    assert list(copies(estate)) == ["t.b", "t.c", "t.d"]
    tag(estate, "t.A")
    assert "t.A" in copies(estate)


def test_a_misspelt_column_is_refused_or_else_pointed_out(estate, signed_in):
    estate.send(run("load1", 0, 1, CRM, "raw"))
    assert "Did you mean 'email'?" in tag(estate, "crm.emial", 404)["message"]
    assert "Name the column" in tag(estate, "crm. ", 400)["message"]
    tag(estate, "crm.e\0mail", 400)
    tag(estate, "crm.email")
    tag(estate, "raw.anything")  # Nothing is known of its columns.
    assert signed_in().get("/sensitive").text.count("no such column on record") == 1


def test_a_tick_is_audited_and_outdated_by_a_newer_version_or_a_new_copy(estate, api):
    def load(number):
        raw = made("raw", id="crm.id", email="crm.email")
        estate.send(run(f"load{number}", number, number, CRM, raw))

    def tick(**body):
        estate.call("POST", f"sensitive/{dataset_id('raw')}/tick", body, 204)

    def state():
        return next(e["state"] for e in estate.get("sensitive")["results"] if e["dataset"] == "raw")

    load(1)
    estate.call("POST", f"sensitive/{dataset_id('raw')}/tick", {}, 404)
    tag(estate, "crm.email")
    states = [state()]
    for act in (tick, lambda: load(2), tick, lambda: tag(estate, "crm.id")):
        act()
        states.append(state())
    tick(done=False)
    assert [*states, state()] == ["open", "done", "outdated", "done", "outdated", "open"]
    actions = [entry["action"] for entry in estate.get("audit")["results"]]
    assert [a for a in actions if a.startswith(("column", "purge"))] == [
        *["column.tag", "purge.tick", "purge.tick", "column.tag", "purge.untick"]
    ]

    tick(note="=1+1")
    text = api("viewer").get("/api/v1/sensitive.csv").getvalue().decode("utf-8-sig")
    rows = {(row["dataset"], row["column"]): row for row in csv.DictReader(io.StringIO(text))}
    assert len(rows) == 4
    ticked = rows["raw", "email"]
    assert (ticked["via"], ticked["state"], ticked["note"]) == ("crm.email", "done", "'=1+1")


@pytest.mark.unchecked
def test_intermediate_rows_are_hidden_whatever_their_columns_are_called(lab, estate):
    def rows(**cells):
        return [{"id": "1", **cells}]

    link = one_to_one("1")
    derivation = [
        {"column": "id", "inputs": [{"stage": "src", "column": "id"}]},
        {"column": "email", "masking": True, "inputs": [{"stage": "src", "column": "email"}]},
    ]
    recorded = lab.record(
        [
            stage("src", rows(email="a@b", city="Oslo")),
            stage("cte", rows(city="a@b"), inputs={"src": link}, part_of="out"),
            stage("out", rows(email="9f2c"), inputs={"cte": link}, derivation=derivation),
        ]
    )
    tag(estate, "p.src.email", namespace="prod")
    assert copies(estate) == {"p.src.email": "tagged"}
    stages = StoredRecord().stages_of(recorded.uid)
    hidden = {each.name: Veil().columns(each) for each in stages}
    assert hidden == {"src": {"email"}, "cte": {"id", "city"}, "out": set()}


def test_a_walk_that_is_cut_short_hides_everything_and_says_so(estate, monkeypatch):
    estate.send(
        run("a1", 0, 1, CRM, made("raw", email="crm.email")),
        run("b1", 2, 3, "raw", made("far", email="raw.email")),
    )
    tag(estate, "crm.email")
    monkeypatch.setattr(limits, "STEPS_PER_WALK", 1)
    listed = estate.get("sensitive")
    assert (listed["complete"], "more than could be followed" in listed["summary"]) == (False, True)
    assert Veil().among(Name(NS, "far"), ["email", "id"]) == {"email", "id"}


def test_queries_do_not_grow_with_the_copies_or_the_runs(estate):
    def spent(ask):
        with CaptureQueriesContext(connection) as queries:
            ask()
        return len(queries)

    def grow(numbers):
        estate.send(
            *(run(f"j{n}", n, n, CRM, made(f"t{n % 9}", email="crm.email")) for n in numbers)
        )
        return spent(lambda: estate.get("sensitive"))

    grow([0])
    assert spent(lambda: Veil().among(Name(NS, "crm"), ["email"])) == 1
    tag(estate, "crm.email")
    assert spent(lambda: Veil(lifted=True).among(Name(NS, "crm"), ["email"])) == 0
    assert grow([1]) == grow(range(2, 30))


@pytest.mark.parametrize("seed", range(30))
def test_every_column_that_holds_the_cells_is_listed_or_in_doubt(seed):
    """Random tables really copy and mask a cell, and some keep their lineage to themselves."""
    chance, tables = random.Random(seed), [UUID(int=n) for n in range(8)]
    columns, holding, told = {t: set("abc") for t in tables}, {Place(tables[0], "a")}, []
    tells_all = seed % 2
    for number, target in enumerate(tables[1:], 1):
        tells = tells_all or chance.random() < 0.6
        for source in chance.sample(tables[:number], min(number, 2)):
            edges = []
            for column in "abc":
                how = How(
                    (chance.choice(["transformation", "filter"]),), masks=chance.random() < 0.2
                )
                edges.append(ColumnEdge(Name("", str(source)), chance.choice("abc"), column, how))
                if how.is_direct and not how.masks and (source, edges[-1][1]) in holding:
                    holding.add(Place(target, column))
            told.append((source, target, Derivation.of(edges, "abc") if tells else None))

    def hops(nodes, upstream):
        for source, target, derivation in told:
            near, far = (Node(t, t) for t in ((target, source) if upstream else (source, target)))
            if near in nodes:
                yield Hop(Link(near, far), derivation, [Name("", str(source))])

    spread = spread_of({Place(tables[0], "a"): "pii"}, hops, defaultdict(set, columns))
    listed = {Place(t, held.column) for t, found in spread.holdings.items() for held in found}
    assert {place.table for place in holding - listed} <= spread.doubts.keys()
    if tells_all:
        assert (listed, spread.doubts) == (holding, {})
