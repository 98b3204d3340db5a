"""From a column's name to a finished plan, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.columns.test_change_plans import build

pytestmark = pytest.mark.browser


def test_can_i_change_the_unit_of_amount_cents(page, site):
    def send(*events):
        assert site.api.post("/lineage/batch", json=events).is_success
        site.settle()

    def work_through(name):
        card = page.get_by_role("article", name=name)
        card.get_by_role("button", name="Mark as met").click()
        expect(card).to_contain_text("Met, says on-call")
        card.get_by_text("Name a fixture").click()
        card.get_by_label("Test fixture").fill("tests/<units>.yml")
        card.get_by_role("button", name="Save fixture").click()
        expect(card).to_contain_text("Named by on-call")
        card.get_by_role("button", name="Sign off").click()
        expect(card).to_contain_text("✓ done")

    send(build("invoices", owner="billing", total="usage.amount_cents AGGREGATION"))
    page.goto("/changes")
    page.get_by_label("Change", exact=False).first.select_option("unit")
    page.get_by_label("Column, dataset, event or metric").fill("amount_cents")
    page.get_by_role("button", name="Find it").click()
    page.get_by_role("link", name="usage.amount_cents").click()
    expect(page.get_by_role("article")).to_contain_text("It aggregates usage.amount_cents.")
    page.get_by_role("button", name="Save as a plan").click()
    work_through("invoices")
    expect(page.locator("#summary")).to_contain_text("Ready. ")

    send(build("bank", "invoices"))
    page.reload()
    expect(page.locator("#summary")).to_contain_text("Not ready. ")
    expect(page.get_by_role("article", name="bank").get_by_text("new", exact=True)).to_be_visible()
    work_through("bank")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#summary")).to_contain_text("Finished. ")
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    text = download.value.path().read_text()
    assert text.startswith("# Plan 1: Change the unit of usage.amount_cents")
    assert text.count("- [x] ") == 6
