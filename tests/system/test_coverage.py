import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_blind_spot_is_fixed_from_its_link(page, site):
    dashboard = {"namespace": "looker://blind", "name": "Churn & more"}
    site.api.post("/lineage", json={"eventTime": "2026-03-02T00:00:00Z", "dataset": dashboard})
    site.api.post("/teams", json={"name": "insight"})
    site.settle()
    listed, spots = "/coverage?namespace=looker://blind", page.locator(".spots > li")
    page.goto(listed)
    page.get_by_role("button", name="Refresh now").click()
    expect(spots).to_have_count(2)

    page.get_by_role("link", name="Claim it").click()
    page.locator("#claim").get_by_label("Team").select_option("insight")
    page.get_by_role("button", name="Claim").click()
    expect(page.locator("#done")).to_have_text("The claim is made.")
    page.goto(listed)
    page.get_by_role("button", name="Refresh now").click()
    expect(spots).to_have_count(1)

    page.get_by_text("Accept it as it is").click()
    page.get_by_label("Why?").fill("It shows a survey")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("0 blind spots match")).to_be_visible()
