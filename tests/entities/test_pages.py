from datetime import date
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphs.selectors import entity_walks
from lineage_site.demo.entities import record_orders
from tests.entities.conftest import chain, event, link, report
from tests.support.events import run


@pytest.fixture
def reader(signed_in):
    return signed_in("viewer")


def view(reader, **query):
    answer = reader.get("/fragments/entities/graph", query)
    assert answer.status_code == 200
    return answer.json()


def test_a_pasted_id_finds_its_entity_or_offers_what_it_may_mean(records, reader):
    assert "No service has posted a link yet" in reader.get("/entities").text
    records.post([link("quote:7", "order:7", correlation_id="story"), link("order:7", "x:<b>ab")])
    for pasted, address in [
        (' "<B>AB" ', "type=x&id=%3Cb%3Eab"),
        ("Order 7", "type=order&id=7"),
        ("story", "correlation=story"),
    ]:
        assert reader.get("/entities", {"id": pasted}).url == f"/entities?{address}"
        assert address in unescape(reader.get("/search", {"q": pasted}).text)
        assert reader.get(f"/entities?{address}").status_code == 200
    assert "may mean any of these" in reader.get("/entities", {"id": "7"}).text
    assert "may exist all the same" in reader.get("/entities", {"id": "8"}).text
    assert reader.get("/entities", {"type": "order", "id": "8"}).status_code == 404
    panel = view(reader, correlation="story")["panel"]
    assert "Correlation story (1 entity) comes from quote 7, and leads to x &lt;b&gt;ab." in panel
    assert "<b>ab" not in panel
    assert "whether one has missed an event is not known" in panel


def test_the_demo_shows_a_missed_event_a_changed_hash_and_an_orphan(records, reader):
    records.estate.send(run("nightly", 0, 1, "usage", "invoices", job="invoices"))
    for _ in range(2):
        record_orders(date(2026, 3, 2))
    panel = view(reader, type="invoice", id="INV-2077")["panel"]
    assert "delivery_list has missed AddressChanged (version 3 of order 1042)" in panel
    assert "hashes disagree at 1 step" in panel
    assert "Nothing is recorded upstream of invoice_line INV-2077/3," in panel
    assert "/runs/nightly/details" in panel
    assert "delivery_list has missed" in view(reader, type="event", id="ev-1042-3")["panel"]
    healthy = view(reader, type="order", id="1041")["panel"]
    assert "no projection has missed a recorded event." in healthy
    assert "notice warning" not in healthy


def test_a_hub_is_folded_with_its_exact_total_and_gives_no_all_clear(records, reader, monkeypatch):
    monkeypatch.setattr(entity_walks, "_ON_A_PAGE", 120)
    records.post([event("e1", 1, aggregate="product:p")], "events")
    records.post([report("e1", 1, aggregate="product:p")], "projections")
    costs = []
    for orders in (range(70), range(70, 400)):
        records.post([x for n in orders for x in chain("product:p", f"order:{n}", f"charge:{n}")])
        with CaptureQueriesContext(connection) as queries:
            shown = view(reader, type="product", id="p")
        costs.append(len(queries))
    assert costs[1] <= costs[0]
    hub, *others = shown["nodes"]
    assert hub["downstream"]["folded"] + sum(node["kind"] == "order" for node in others) == 400
    assert "product p leads directly to 400 entities" in shown["panel"]
    assert "leads to at least 400 entities." in shown["panel"]
    assert len(view(reader, type="product", id="p", down=hub["id"])["nodes"]) > len(shown["nodes"])
    assert records.get("product:p", "downstream")["count"] == 800


def test_a_large_correlation_admits_what_is_not_drawn_and_draws_its_trouble(records, reader):
    batch = [link(f"order:{n}", f"charge:{n}", correlation_id="night") for n in range(30)]
    batch[-1]["input_hash"] = "b"
    records.post([*batch, link("quote:1", "order:29", output_hash="a")])
    shown = view(reader, correlation="night")
    assert shown["full"]
    assert [node["key"] for node in shown["nodes"] if node["differs"]] == ["29"]
    assert sum(edge["differs"] for edge in shown["edges"]) == 1
