import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph
from tests.support.folders import write_folder, zipped
from tests.support.tills import DAYS, LAST, after, lose, sales_of, tills

pytestmark = pytest.mark.browser


def test_from_the_inbox_to_the_charts_other_references_and_one_row(site, page, tmp_path):
    stages = tills(paid=lose(till="app"))
    folder = write_folder(tmp_path / "run", stages, pipeline="tills", finished_at=after(LAST))
    assert site.finished("/imports", site.upload(zipped(folder)))["error"] is None
    page.goto("/")

    page.locator(".inbox li", has_text="till = app").get_by_role("link", name=LAST).click()

    expect(page.locator("#loss-stage")).to_have_text("Loss stage: paid")
    expect(page.locator(".evidence")).to_contain_text("Accounting inside the run")
    assert Graph(page).line("till: app")["card"] == "paid"
    expect(page.locator("#value-chart g")).to_have_count(len(DAYS))
    expect(page.locator(".bars .now title")).to_contain_text(LAST)

    page.locator("#value-chart g").nth(-2).click()
    expect(page.locator("#summary")).to_contain_text("That is normal for the same weekday")
    page.get_by_text("pin others").click()
    page.get_by_label(f"Pin {DAYS[-3]}").check()
    page.get_by_role("button", name="Trace against the ticked periods").click()
    expect(page.locator("#summary")).to_contain_text("normal for the pinned periods")

    lost = next(row["id"] for row in sales_of(LAST) if row["till"] == "app")
    page.get_by_role("link", name="Where did a row go?").click()
    page.get_by_label("The key of a row").fill(lost)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=2)).to_contain_text("of sales was dropped at paid")

    page.get_by_role("link", name="tills / r").click()
    page.get_by_role("link", name="tills", exact=True).click()
    page.get_by_label("When a served value is off").select_option("open")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#done")).to_have_text("Saved.")
    expect(page.get_by_label("When a served value is off")).to_have_value("open")
    page.goto("/")
    page.locator(".inbox li", has_text="till = app").get_by_role("button", name="Dismiss").click()
    expect(page.locator("#done")).to_contain_text("Dismissed")
