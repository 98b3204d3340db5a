from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.folders import source_and_total, write_folder

pytestmark = pytest.mark.browser


def test_days_are_tried_saved_and_applied_and_the_run_then_says_so(page, site, tmp_path):
    def folder(days):
        ended = (datetime.now(UTC) - timedelta(days)).isoformat()
        told = {"pipeline": "ageing", "run": f"r{days}", "finished_at": ended}
        return write_folder(tmp_path / str(days), source_and_total({"a": days}), **told)

    site.run("import", *map(folder, (90, 80, 70)))
    page.goto("/storage")
    page.get_by_role("link", name="ageing").click()
    page.get_by_label("Days to keep rows").fill("30")
    page.get_by_role("button", name="Try these days").click()
    expect(page.locator("#summary")).to_contain_text("remove the rows of 1 run")
    page.get_by_role("button", name="Save: rows 30 days, history for ever").click()
    page.get_by_role("link", name="the dry run of every pipeline").click()
    details = page.get_by_role("link", name="ageing / r90").get_attribute("href")
    page.get_by_role("button", name="Remove this now").click()
    expect(page.locator("#done")).to_have_text("Retention has been started.")
    site.settle()

    page.goto(details)
    expect(page.locator("#rows-expired")).to_be_visible()
    expect(page.get_by_role("link", name="See its rows")).to_have_count(0)
    page.goto(details.removesuffix("/details"))
    expect(page.locator("#graph-hint")).to_contain_text("Rows have expired")
    asked = {"pipeline": "ageing", "run": "r90", "stage": "total", "key": ["all"]}
    page.goto(site.api.post("/traces", json=asked).json()["url"])
    expect(page.locator("#summary")).to_contain_text("the rows of ageing / r90 expired on")
    expect(page.locator("#graph-hint")).to_contain_text("no rows to show")
