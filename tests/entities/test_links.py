import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.models import Entity, EntityLink
from graphs.selectors import entity_walks
from graphs.selectors.entities import orphan_entities
from graphs.services import entities as services
from lineage_core import limits
from tests.entities.conftest import chain, event, link
from tests.support.events import run


def test_both_walks_give_the_nearest_first_whatever_an_id_holds(records):
    odd = ["a/../b//upstream", " 注文 №1?#%2F\n", "😀" * limits.ENTITY_ID_LENGTH]
    names = ["quote:42", *(f"invoice line:{key}" for key in odd)]
    numbered = [{**link("_:_", names[2]), "source": {"type": "quote", "id": n}} for n in (42, 42.0)]
    assert records.post([*chain(*names), *numbered])["new"] == 4
    down = records.walk("quote:42", "downstream")
    assert list(down.items()) == [(names[1], 1), (names[2], 1), (names[3], 2)]
    assert records.walk(names[3], "upstream") == {names[2]: 1, names[1]: 2, "quote:42": 2}
    assert records.walk(names[1], "downstream") == {names[2]: 1, names[3]: 2}
    near = records.get("quote:42", "downstream", depth=1)
    assert (near["count"], near["complete"]) == (2, False)
    assert records.client.get("/api/v1/entities/order/42/upstream").status_code == 404
    assert records.client.get("/api/v1/entities/order/%00/upstream").status_code == 400


def test_a_repeat_changes_nothing_and_other_details_are_another_step(records):
    first = link("order:1", "charge:1", rule_version=3, at="2026-03-01T00:00:00Z")
    again = first | {"rule_version": "3", "at": None, "run_id": "", "rule_verison": 4}
    assert records.post([first, again]) == {
        "received": 2,
        "new": 1,
        "ignored_fields": ["rule_verison"],
    }
    assert records.post([again, first | {"target_version": 2}])["new"] == 1
    steps = records.get("charge:1", "links")["results"]
    assert [(step["target_version"], step["at"]) for step in steps] == [
        ("2", "2026-03-01T00:00:00Z"),
        (None, "2026-03-01T00:00:00Z"),
    ]
    assert records.get("order:1", "downstream")["count"] == 1


def test_a_step_names_its_run_and_checks_its_input_against_the_version_that_it_read(records):
    records.estate.send(run("billing", 0, 1, "orders", "charges"))
    records.post(
        [
            link("quote:1", "order:1", target_version=1, output_hash="aa"),
            link("quote:1", "order:1", target_version=2, output_hash="bb"),
            link("order:1", "charge:same", source_version=1, input_hash="AA", run_id="billing"),
            link("order:1", "charge:other", source_version=2, input_hash="aa", run_id="unheard"),
            link("order:1", "charge:any", input_hash="bb"),
            link("order:1", "charge:later", source_version=3, input_hash="cc"),
        ]
    )
    steps = {step["target"]["id"]: step for step in records.get("order:1", "links")["results"]}
    matches = {key: step["hash_matches"] for key, step in steps.items()}
    assert matches == {"same": True, "other": False, "any": True, "later": None, "1": None}
    assert steps["same"]["run_url"].endswith("/runs/billing/details")
    assert (steps["other"]["run_id"], steps["other"]["run_url"]) == ("unheard", None)


def test_a_bad_item_is_named_and_its_whole_batch_is_refused(records):
    good = link("a:1", "b:1")
    for bad, where in [
        (None, "[1]"),
        (good | {"source": "a"}, "[1].source"),
        (good | {"relationship": ""}, "[1].relationship"),
        (good | {"at": "2026-03-01T00:00"}, "[1].at"),
        (good | {"rule_version": [1]}, "[1].rule_version"),
        (link("a/b:1", "b:2"), "[1].source.type"),
        *(
            (good | {"target": {"type": "b", "id": key}}, "[1].target.id")
            for key in (" ", "\0", "\ud800", "x" * 501, True, None, 1e30, float("nan"), 10**600)
        ),
    ]:
        assert list(records.post([good, bad], status=400)["fields"]) == [where]
    assert "JSON list" in records.post(good, status=400)["message"]
    records.post([0] * (limits.ENTITY_BATCH_ITEMS + 1), status=413)
    for body in (b"[" * 100_000, b"\xff", b""):
        answer = records.client.post("/api/v1/entities/links", body, "application/json")
        assert answer.status_code == 400
    assert not Entity.objects.exists()


def test_a_cycle_is_refused_and_named_however_long_it_is(records, monkeypatch):
    assert "a 1 -> a 1." in records.post(chain("a:1", "a:1"), status=409)["message"]
    refusal = records.post(chain("a:1", "a:2", "a:3", "a:1"), status=409)
    assert refusal["code"] == "cycle"
    assert refusal["message"] == "That would close a cycle: a 3 -> a 1 -> a 2 -> a 3."
    assert not Entity.objects.exists()

    length = limits.STEPS_PER_WALK + 100
    records.post(chain(*(f"a:{n}" for n in range(length + 1))))
    with CaptureQueriesContext(connection) as queries:
        whole = records.get("a:0", "downstream")
    assert (whole["count"], whole["complete"]) == (length, True)
    assert len(queries) < 20
    monkeypatch.setattr(limits, "LINKS_PER_WALK", 50)
    cut = records.get("a:0", "downstream")
    assert (cut["count"], cut["complete"]) == (50, False)
    refusal = records.post(chain(f"a:{length}", "b:1", "a:0"), status=409)
    assert refusal["length"] == length + 2
    assert "cycle: b 1 -> a 0 -> a 1 ->" in refusal["message"]
    assert len(refusal["message"]) < 300


def test_links_to_new_targets_need_no_walk(records):
    records.post(chain("a:1", "a:2"))
    with CaptureQueriesContext(connection) as queries:
        records.post([link("a:2", f"b:{n}") for n in range(50)])
    assert not any("RECURSIVE" in query["sql"] for query in queries)
    assert len(queries) < 12


def test_of_two_requests_that_race_to_close_a_cycle_one_is_refused(records, monkeypatch):
    records.post([link("a:1", "a:2"), link("a:3", "a:4")])
    check, both_have_checked = services._refuse_cycles, threading.Barrier(2)

    def dawdle(*links):
        check(*links)
        with pytest.raises(threading.BrokenBarrierError):
            both_have_checked.wait(0.3)

    def post(each):
        try:
            return records.client.post("/api/v1/entities/links", [each], "application/json")
        finally:
            connection.close()

    monkeypatch.setattr(services, "_refuse_cycles", dawdle)
    with ThreadPoolExecutor() as pool:
        answers = pool.map(post, [link("a:2", "a:3"), link("a:4", "a:1")])
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert EntityLink.objects.count() == 3


def test_random_batches_are_refused_and_walked_as_a_plain_search_says(records, monkeypatch):
    monkeypatch.setattr(entity_walks, "_AHEAD", 3)
    draw, stored = random.Random(8), set()

    def depths(start, pairs):
        found, level, depth = {}, {start}, 0
        while level := {far for near, far in pairs if near in level} - found.keys():
            depth += 1
            found |= dict.fromkeys(level, depth)
        return found

    refused = 0
    for _ in range(70):
        batch = {tuple(f"n:{n}" for n in draw.sample(range(24), 2)) for _ in range(2)}
        closes = any(source in depths(source, stored | batch) for source, _ in batch)
        records.post([link(*pair) for pair in sorted(batch)], status=409 if closes else 200)
        stored, refused = stored if closes else stored | batch, refused + closes
    assert 10 < refused < 60
    for name in {name for pair in stored for name in pair}:
        assert records.walk(name, "downstream") == depths(name, stored)
        assert records.walk(name, "upstream") == depths(name, {pair[::-1] for pair in stored})


def test_pages_of_a_walk_do_not_shift_when_links_arrive(records):
    records.post(chain("a:1", "a:2", "a:3", "a:4"))
    first = records.get("a:1", "downstream", limit=2)
    records.post([link("a:1", "a:4"), link("a:1", "a:5")])
    second = records.client.get(first["next"]).json()
    assert [each["id"] for each in first["results"] + second["results"]] == ["2", "3", "4"]
    assert (second["count"], records.get("a:1", "downstream")["count"]) == (3, 4)


def test_an_orphan_lacks_the_source_that_its_type_usually_has(records):
    for n in range(3):
        records.post(chain(f"quote:{n}", f"charge:{n}", f"line:{n}", "invoice:1"))
    records.post([link("line:stray", "invoice:1"), link("quote:0", "quote:copy")])
    records.post([event("e1", 1), event("e2", 2, causation_id="e1")], "events")
    assert list(map(str, orphan_entities())) == ["line stray"]
    records.post([link("charge:0", "line:stray")])
    assert not orphan_entities()
