import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_contract_is_loaded_edited_and_removed(page, site):
    def upload(text):
        file = {"name": "contracts.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("Load YAML or CSV").set_input_files(file)

    header = "System;Event;Version;Fields;Consumer system;Consumer\n"
    page.goto("/declared")
    upload(f"{header}kafka://shop;paid;;cents;apps;mailer")
    expect(page.get_by_role("alert")).to_contain_text("contracts.csv, line 2: version")
    upload(f"{header}kafka://shop;paid;1.10;cents, email;apps;mailer")
    expect(page.locator("#done")).to_contain_text("1 added")

    page.get_by_role("link", name="Open paid, version 1.10").click()
    page.get_by_text("Edit or remove").click()
    page.get_by_role("button", name="Take out").click()
    page.get_by_role("button", name="Add a consumer").click()
    row = page.locator("#rows > *").last
    for label, text in {"System": "apps", "Entity": "ledger", "Fields": "cents"}.items():
        row.get_by_label(label).first.fill(text)
    row.get_by_label("Criticality").select_option("high")
    page.get_by_role("button", name="Save contract").click()
    expect(page.locator("#done")).to_have_text("The contract is saved.")
    asked = {"namespace": "kafka://shop", "dataset": "paid", "column": "cents"}
    [reached] = site.api.get("/impact", params=asked).json()["results"]
    assert (reached["dataset"], reached["criticality"]) == ("ledger", "high")

    page.get_by_text("Edit or remove").click()
    page.get_by_role("button", name="Remove contract").click()
    expect(page.get_by_text("Nothing is declared.")).to_be_visible()
