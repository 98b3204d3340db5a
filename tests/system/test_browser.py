import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD, Graph
from tests.support.folders import all_into, source_and_total, stage, write_folder, zipped

pytestmark = pytest.mark.browser


def open_run(page, pipeline, run):
    page.goto("/")
    page.get_by_role("link", name=pipeline, exact=True).click()
    page.get_by_role("link", name=run, exact=True).click()
    return Graph(page)


def load_twins(site, folder, pipeline, healthy, broken):
    earlier = {"run": "good", "healthy": True, "finished_at": "2025-01-01T00:00:00Z"}
    for name, stages, fields in (("a", healthy, earlier), ("b", broken, {})):
        archive = zipped(write_folder(folder / name, stages, pipeline=pipeline, **fields))
        assert site.finished("/imports", site.upload(archive))["error"] is None


def test_sign_in_click_east_and_read_the_loss_stage_and_the_owner(page):
    page.context.clear_cookies()
    page.goto("/")
    page.get_by_label("Username").fill("on-call")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="late_arrival").click()
    graph = Graph(page)
    assert graph.line("east")["text"] == "east\n837.18  \N{MINUS SIGN}5.0%"

    graph.click("east")

    expect(page.locator("#loss-stage")).to_have_text("Loss stage: source")
    expect(page.locator("#summary")).to_contain_text("nearest: ingestion, 1 step down")
    expect(page.locator("#extent")).to_have_text("Looked at 125 rows, of 9,260 in the run.")
    expect(page.get_by_text("the question is for the supplier")).to_be_visible()
    assert graph.line("LOSS STAGE")["card"] == "source"
    assert graph.card("consumption")[1:4] == [
        "68 of 2,120 rows",
        "18 differ",
        "no owner",
    ]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 9 rows as CSV").click()
    assert download.value.path().read_text().count("2026-07,missing") == 9


def test_a_group_opens_into_ghosts_which_can_be_traced_and_every_view_has_its_link(page):
    graph = open_run(page, "meters", "late_arrival")
    graph.click("east")
    graph.click("▸ 18 missing", "consumption")
    assert graph.line("A003 / 2026-08")["border"] == "dashed"

    page.reload()
    graph.click("A003 / 2026-08")
    expect(page.locator("#summary")).to_contain_text("A003 / 2026-08 is missing")

    page.go_back()
    expect(page.locator("#summary")).to_contain_text("east is 837.18")
    page.get_by_role("button", name="Whole run").click()
    assert graph.line("west")["card"] == "serve"


def test_a_click_shows_progress_until_the_trace_is_done(page):
    page.route("**/api/v1/traces/*", lambda route: None)  # Held until the route is removed.
    with page.expect_request("**/api/v1/traces/*"):
        open_run(page, "meters", "late_arrival").click("west")
    expect(page.locator("#panel").get_by_role("progressbar")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#summary")).to_contain_text("west is 811.18")


def test_with_no_baseline_a_click_shows_plain_ancestors(page):
    graph = open_run(page, "meters", "healthy")
    graph.click("central")
    assert graph.line("588 of 2,400 rows", "source")
    expect(page.locator("#summary")).to_contain_text("no earlier healthy run")


def test_a_trace_by_keyboard_pages_its_rows_with_changed_columns_marked(page):
    open_run(page, "meters", "schema_changed")
    page.get_by_role("button", name="east").press("Enter")
    finding = page.locator(".finding").first
    expect(finding.locator("mark")).to_have_count(2 * 20)
    finding.get_by_role("link", name="Next").press("Enter")
    expect(finding).to_contain_text("21\N{EN DASH}34 of 34")


def test_another_baseline_can_be_chosen_and_compared_with(page):
    open_run(page, "meters", "late_arrival")
    page.get_by_label("Baseline").select_option("schema_changed")
    expect(page.get_by_text("is not marked healthy")).to_be_visible()
    Graph(page).click("east")
    expect(page.locator("#summary")).to_contain_text("east is 837.18, down 40.93")

    page.get_by_role("link", name="Compare stages").click()
    page.get_by_role("link", name="160 changed").click()
    page.get_by_role("button", name="A041 / 2026-07").click()
    expect(page.locator("#summary")).to_contain_text("A041 / 2026-07 is changed")


def test_many_served_values_are_folded_and_searchable(page, site, tmp_path):
    values = {f"shop{number:03}": 100 for number in range(300)}
    runs = ([stage("sales", v, value="v", served=True)] for v in (values, values | {"shop250": 1}))
    load_twins(site, tmp_path, "folded", *runs)
    graph = open_run(page, "folded", "r")
    graph.click("290 more")
    assert graph.card("sales")[4].startswith("shop250")

    expect(page.get_by_label("Search by key")).to_be_focused()
    page.keyboard.type("shop177\n")
    graph.click("shop177")
    expect(page.locator("#summary")).to_contain_text("shop177 is 100, as in the baseline")


def test_a_folder_is_uploaded_and_marked_healthy_and_a_bad_zip_is_refused(page, tmp_path):
    folder = write_folder(tmp_path / "night", source_and_total({"a": 1}), pipeline="uploaded")
    page.goto("/imports")
    page.locator("#folder").set_input_files(folder)
    expect(page.get_by_role("link", name="uploaded / r")).to_be_visible()

    (folder / "1.0.csv").write_text("out_id,in_id\nall,ghost\n")
    (tmp_path / "bad.zip").write_bytes(zipped(folder))
    (tmp_path / "no.zip").write_text("plain text")
    page.locator("#zips").set_input_files([tmp_path / "no.zip", tmp_path / "bad.zip"])
    expect(page.get_by_role("alert")).to_contain_text("no.zip was not imported")
    expect(page.get_by_text("1.0.csv, line 2: src has no row with the key 'ghost'")).to_be_visible()

    page.get_by_role("link", name="uploaded / r").click()
    page.get_by_role("button", name="Mark healthy").click()
    page.get_by_role("button", name="Withdraw healthy").click()
    expect(page.get_by_text("no longer serves as the baseline")).to_be_visible()


def test_names_and_cells_that_look_like_markup_stay_text(page, site, tmp_path):
    odd = """<img src=x>"'&/#?{0}"""

    def run(value):
        total = stage("total", {odd: value}, inputs={odd: all_into(odd, [odd])}, value="v")
        return [stage(odd, [{"id": odd, odd: f"{odd}{value}"}], owner=odd), total]

    load_twins(site, tmp_path, odd, run(1), run(2))
    open_run(page, odd, "r").click(f"{odd}\n2")
    expect(page.locator("#summary")).to_contain_text(f"changed at {odd} ({odd}). Owner: {odd}.")
    expect(page.locator("mark")).to_have_text(f"{odd}2")
    expect(page.locator("main img")).to_have_count(0)


def test_a_page_that_loses_its_server_says_so_and_can_try_again(page):
    graph = open_run(page, "meters", "late_arrival")
    graph.line("east")
    page.context.set_offline(True)
    graph.click("east")
    expect(page.get_by_role("alert").first).to_contain_text("Backtrail cannot be reached")
    page.context.set_offline(False)
    page.locator("#panel").get_by_role("button", name="Try again").click()
    expect(page.locator("#loss-stage")).to_be_visible()
