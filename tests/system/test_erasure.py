import pytest
from playwright.sync_api import expect

from tests.support.folders import stage, write_folder

pytestmark = pytest.mark.browser


def test_a_request_is_previewed_and_carried_out(page, site, tmp_path):
    members = [{"id": n, "nickname": name} for n, name in enumerate(["Ann", "Bob"])]
    site.run("import", write_folder(tmp_path / "r", [stage("members", members)], pipeline="club"))
    page.goto("/erasures")
    for label, text in {"Reference": "PRIV-7", "Column": "nickname", "Values": "Ann, bob"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#summary")).to_contain_text("This would erase the cells of 1 row")
    expect(page.get_by_text("No row holds")).to_contain_text("bob")

    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator("#summary")).to_contain_text("Erased the cells")
    page.get_by_role("link", name="club.members").click()
    expect(page.locator("#erased")).to_be_visible()
