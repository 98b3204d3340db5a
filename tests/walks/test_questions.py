"""What an on-call is asked, answered from the demo's home page without its suggestions."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph
from tests.walks.walker import walking

pytestmark = pytest.mark.browser


@pytest.fixture
def walker(browser, session):
    with walking(browser, "/", **session) as walker:
        yield walker


def test_east_looks_low(walker):
    page = walker.page
    walker.click("link", "east", page.locator(".inbox li", has_text="meters"))

    expect(page.locator("#loss-stage")).to_have_text("Loss stage: source")
    expect(page.locator("#summary")).to_have_text(
        "east is 837.18, down 44.18: 9 rows for 2026-07 never arrived at source. "
        "No owner there; nearest: ingestion, 1 step down."
    )
    expect(page.locator(".finding tbody tr")).to_have_count(9)
    expect(page.locator(".finding tbody tr").first).to_contain_text("A003 / 2026-07")
    assert Graph(page).line("LOSS STAGE")["card"] == "source"
    assert walker.clicks == {"mouse": 1}


def test_yesterdays_revenue_is_down_and_so_was_last_sundays(walker):
    page = walker.page
    walker.press(page.locator(".inbox li", has_text="of revenue").get_by_role("link"))

    fault = r"below the usual .*with channel = app .* never arrived at received. Owner: ingestion."
    expect(page.locator("#summary")).to_have_text(re.compile(fault))
    assert walker.clicks == {"mouse": 1}

    earlier = page.locator("#value-chart g[data-trace]").all()[-7:]
    walker.press(max(earlier, key=lambda day: day.locator("circle").bounding_box()["y"]))
    expect(page.locator(".verdict")).to_have_text("as usual")
    assert walker.clicks == {"mouse": 2}


def test_can_i_change_the_unit_of_amount_cents(walker):
    page = walker.page
    walker.click("link", "Changes", exact=True)
    page.get_by_role("combobox", name="Change").select_option("unit")
    walker.write(page.get_by_label("Column, dataset, event or metric"), "amount_cents")
    walker.click("button", "Find it")
    walker.click("link", "finance.priced_usage.amount_cents")

    expect(page.locator("h1")).to_contain_text("Change the unit of finance.priced_usage.amount")
    expect(page.locator("#summary")).to_contain_text("Not on your own.")
    expect(page.locator("#summary")).to_contain_text("/inbound/direct_debits.xml")
    expect(page.get_by_role("heading", name="Wave 1")).to_be_visible()
    expect(page.get_by_role("link", name="treasury").first).to_be_visible()
    assert walker.clicks == {"mouse": 3}
