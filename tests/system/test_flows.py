import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_reader_in_a_log_becomes_a_flow(page, site):
    page.goto("/read-logs")
    page.get_by_label("Namespace").fill("mysql://tills")
    page.get_by_label("Reader column").fill("login")
    log = b"login,table,time\nshop_floor,takings,2026-03-02"
    file = {"name": "reads.csv", "mimeType": "text/csv", "buffer": log}
    page.get_by_label("Choose a log").set_input_files(file)
    expect(page.locator("#done")).to_contain_text("1 read in mysql://tills")

    page.get_by_role("link", name="Unmatched").click()
    page.get_by_role("button", name="Register shop_floor reading takings").click()
    expect(page.locator("#done")).to_contain_text("A manual flow is registered for shop_floor")
    page.goto("/read-logs?state=known&q=shop_floor")
    page.get_by_role("link", name="Open its flow").click()
    page.get_by_text("Edit or remove").click()
    page.get_by_label("Target dataset").fill("Takings.xlsx")
    page.get_by_role("button", name="Save flow").click()
    expect(page.locator("#done")).to_have_text("The flow is saved.")
    asked = {"namespace": "mysql://tills", "dataset": "takings"}
    [reached] = site.api.get("/impact", params=asked).json()["results"]
    assert (reached["dataset"], reached["owner"]) == ("Takings.xlsx", "shop_floor")

    page.get_by_text("Edit or remove").click()
    page.get_by_role("button", name="Remove flow").click()
    expect(page.locator("#done")).to_contain_text("The flow is removed")
