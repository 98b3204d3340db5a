import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph
from tests.support.events import dataset_id, ds, event, run

pytestmark = pytest.mark.browser


def send(site, *groups):
    answer = site.api.post("/lineage/batch", json=[each for group in groups for each in group])
    assert answer.json()["failed_events"] == []
    site.settle()


def test_from_a_search_to_an_orphan_root_and_back_in_time(page, site):
    send(
        site,
        run("price1", 0, 1, "vendor_feed legacy_sheet", "priced"),
        run("price2", 10, 11, "vendor_feed", "priced"),
        run("board", 20, 21, "priced", "revenue_board"),
    )
    page.goto("/")
    page.get_by_label("Search everything").fill("revenue_bo")
    page.keyboard.press("Enter")
    page.locator("#main").get_by_role("link", name="Lineage").click()
    graph = Graph(page)
    expect(page.locator("#summary")).to_have_text("It is built from 2 datasets, and feeds 0.")
    assert graph.line("orphan root")["card"] == str(dataset_id("vendor_feed"))

    page.get_by_role("button", name="Mark as source").click()
    expect(page.get_by_text("vendor_feed is marked as a source.")).to_be_visible()
    expect(page.locator("#panel")).to_contain_text("1 root source")

    graph.click("priced")
    page.get_by_role("link", name="Centre here").click()
    page.get_by_label("As of").select_option(index=2)
    expect(page.locator("#summary")).to_have_text(
        "This version was built from 2 datasets, and went into 0."
    )
    assert graph.line("legacy_sheet")


def test_a_table_with_three_thousand_readers(page, site):
    critical = {"tags": {"tags": [{"key": "criticality", "value": "critical"}]}}
    outputs = [ds(f"reader{n:04}", **(critical if n == 2_222 else {})) for n in range(3_000)]
    send(site, [event("COMPLETE", 0, f"fan{n}", "hub", each) for n, each in enumerate(outputs)])
    page.goto(f"/datasets/{dataset_id('hub')}/graph")
    graph, listed = Graph(page), page.locator(".ranked button")
    expect(page.locator("#summary")).to_contain_text("feeds at least 3,000")
    page.get_by_role("button", name="Follow it to the end").click()
    expect(page.locator("#summary")).to_contain_text("feeds 3,000")
    expect(listed.first).to_have_text("reader2222")

    graph.click("2,994 more")
    assert graph.line("2,984 more")
    page.get_by_label("Search the list").fill("reader1777")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="reader1777").press("Enter")
    expect(page.locator("#chosen")).to_be_focused()
    page.reload()
    assert graph.line("reader1777")
    assert graph.line("2,983 more")


def test_a_team_is_made_and_claims_a_dataset_and_a_refused_form_keeps_its_text(page, site):
    send(site, run("ledger1", 0, 1, [], "ledger.entries"))
    page.goto("/teams")
    page.get_by_label("New team").fill("accounting")
    page.get_by_role("button", name="Add team").click()
    page.get_by_text("Edit these").click()
    page.get_by_label("Contacts").fill("#books")
    page.get_by_label("Runbook").fill("ftp://wiki")
    page.get_by_role("button", name="Save team").click()
    expect(page.get_by_role("alert")).to_contain_text("runbook_url: It must start with https://")
    page.get_by_label("Runbook").fill("")
    page.get_by_role("button", name="Save team").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    page.get_by_label("Named").fill("ledger.*")
    page.get_by_role("button", name="Claim", exact=True).click()
    page.get_by_role("link", name="ledger.entries").click()
    expect(page.locator("dl").first).to_contain_text("accounting by dataset #books")

    page.get_by_text("Register a fingerprint").click()
    page.get_by_label("Version", exact=True).fill("ledger1")
    page.get_by_label("SHA-256").fill("c" * 64)
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_text(f"sha256:{'c' * 64}")).to_be_visible()


def test_a_suggested_alias_is_joined_and_undone(page, site):
    send(site, run("stock1", 0, 1, [], "stock"), run("count1", 5, 6, "STOCK", "counted"))
    page.goto("/aliases")
    page.get_by_role("row", name="STOCK").get_by_role("button", name="Join").click()
    expect(page.get_by_text("They are now one dataset.")).to_be_visible()
    page.get_by_role("row", name="STOCK").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("row", name="STOCK")).to_contain_text("kept apart")
