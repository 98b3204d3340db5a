from datetime import date

import pytest
from playwright.sync_api import expect

from lineage_site.demo.trial import record_trial
from tests.support.browser import Graph
from tests.support.events import dataset_id, made, run

pytestmark = pytest.mark.browser


def test_from_a_wrong_cell_to_the_derivation_change(page, site, tmp_path):
    site.run("import", *record_trial(tmp_path, date(2026, 3, 3)))
    page.goto(site.trace("trial", "3", "adsl", ["S04"])["url"])
    expect(page.locator(".derivation")).to_contain_text("dm.actarm → adsl.trt01a")
    page.get_by_role("link", name="See the diff").click()
    page.get_by_role("link", name="Derivation history").click()
    expect(page.locator(".revisions p > .tag:first-child")).to_have_text(
        ["derivation change", "data refresh", "first"]
    )

    page.get_by_role("link", name="Version 1").last.click()
    page.get_by_role("link", name="saffl").click()
    graph = Graph(page)
    assert graph.line("exstdtc")["card"] == str(dataset_id("ex", "clinical"))
    graph.click("exstdtc")
    expect(page.locator("#summary")).to_contain_text("went into 2")


def test_an_incident_is_narrowed_in_its_panel(page, site):
    events = [
        *run("fx1", 0, 1, "fx_feed", made("fx", rate="fx_feed.rate", day="fx_feed.day")),
        *run("fees1", 2, 3, "fx", made("fx_fees", cents="fx.rate")),
        *run("days1", 2, 3, "fx", made("fx_days", day="fx.day")),
    ]
    site.api.post("/lineage/batch", json=events)
    site.settle()
    opened = site.api.post("/incidents", json={"title": "FX", "namespace": "db", "dataset": "fx"})
    page.goto(opened.json()["url"])
    page.get_by_text("Narrow to some columns").click()
    page.get_by_role("checkbox", name="rate").check()
    page.locator(".narrowing").get_by_label("Reason").fill("The days are right")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#ruled-out")).to_contain_text("fx_days")
    assert Graph(page).line("only cents")["card"] == str(dataset_id("fx_fees"))
    closing = {"outcome": "expected", "reason": "A test", "confirm": True}
    site.api.post(f"/incidents/{opened.json()['id']}/close", json=closing).raise_for_status()
