import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_migration_is_recorded_decided_and_asked_about(page, site):
    page.goto("/backfills")
    page.get_by_role("link", name="Record one").click()
    page.get_by_label("Kind").select_option("migration")
    for label, text in {
        "Name": "first wave",
        "Source namespace": "mysql://shop",
        "Source dataset": "clients",
        "Target namespace": "postgres://shop",
        "Target dataset": "people",
        "Source’s watermark": "500",  # noqa: RUF001
        "Source checksum": "12",
        "Target checksum": "13",
        "Source column": "no",
        "Target column": "id",
    }.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Record").click()
    expect(page.locator(".summary")).to_contain_text("the checksums differ")

    file = {"name": "left.csv", "mimeType": "text/csv", "buffer": b"no;reason\n7;has no name"}
    page.get_by_label("Load a file").set_input_files(file)
    expect(page.get_by_role("cell", name="has no name")).to_be_visible()
    page.get_by_role("button", name="Go ahead").click()
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")
    page.get_by_label("Reason").fill("One row explains it.")
    page.get_by_role("button", name="Go ahead").click()
    expect(page.locator(".summary")).to_contain_text("go ahead although the checksums differ")

    page.get_by_label("Or an offset or id").fill("501")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".summary")).to_contain_text("did not cover 501")
