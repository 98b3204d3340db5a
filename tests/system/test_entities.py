import pytest
from playwright.sync_api import expect

import backtrail
from tests.support.browser import Graph

pytestmark = pytest.mark.browser


def test_from_a_pasted_id_to_a_step_and_back_by_its_address(page, site, monkeypatch, tmp_path):
    monkeypatch.setenv("BACKTRAIL_OUTBOX", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    order, token = ("order", "EU/1042"), site.api.headers["Authorization"].split()[1]
    with backtrail.Entities(url=site.url, token=token, wait=60) as entities:
        entities.link(("quote", "Q-7"), order, "accepted as", rule_version="2026.11")
        for n in range(12):
            entities.link(order, ("charge", f"C-{n}"), "charged as")
        entities.event("e1", "Placed", aggregate=order, aggregate_version=1)
        entities.event("e2", "Amended", aggregate=order, aggregate_version=2)
        entities.applied(
            "summary", "e1", aggregate=order, aggregate_version=1, projection_version=1
        )
    assert entities.outcome == "imported"

    page.goto("/entities")
    page.get_by_label("Id", exact=True).fill("EU/1042")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_have_text(
        "order EU/1042 comes from quote Q-7, and leads to 12 entities; "
        "summary has missed Amended (version 2 of order EU/1042)."
    )
    graph = Graph(page)
    graph.click("✗ summary is behind")
    expect(page.locator("#chosen")).to_contain_text("version 2026.11")
    graph.click("6 more")
    graph.line("C-11")
    page.reload()
    graph.line("C-11")
    expect(page.locator("#chosen h2")).to_have_text("order EU/1042")
