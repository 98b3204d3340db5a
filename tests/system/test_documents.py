import pytest
from playwright.sync_api import expect

from tests.sdk.documents import adsl, saved

pytestmark = pytest.mark.browser


def test_a_document_is_imported_and_checked(page, tmp_path):
    def send(button, content):
        path = saved(tmp_path / f"{len([*tmp_path.iterdir()])}.json", content, "utf-16")
        page.get_by_label("Document").set_input_files(path)
        page.get_by_role("button", name=button).click()

    page.goto("/documents")
    page.get_by_label("Namespace").fill("uploaded")
    page.get_by_text("Name the version").click()
    page.get_by_label("Version").fill("first")
    outcome = page.locator("#outcome")

    send("Import", adsl("ARM") | {"format_version": 2})
    expect(outcome).to_contain_text("It has format_version 2")
    send("Import", adsl())
    expect(outcome).to_have_text("Recorded adsl@first in uploaded: 4 column edges")
    send("Check", adsl("<i>ARM"))
    expect(outcome).to_contain_text("breaking removed dm.ACTARM -> adsl.TRT01A")
    expect(outcome).to_contain_text("added dm.<i>ARM -> adsl.TRT01A")
    expect(page.locator("#derived")).to_contain_text("adsl @ first")
