"""What holds on every page of the demo."""

import json
import struct

import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph
from tests.support.demo import furnish
from tests.support.servers import ROOT, Site, Unavailable
from tests.walks.walker import walking

pytestmark = pytest.mark.browser

_AXE = ROOT / "node_modules/axe-core/axe.min.js"
_SETTLED = """() => !document.querySelector(".working")
  && !document.getElementById("graph-hint")?.textContent.startsWith("Loading")"""
_SERIOUS = """async (only) => {
  const options = { resultTypes: ["violations"], runOnly: only ?? undefined };
  const { violations } = await axe.run(options);
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
_ADDRESSES = """
import json
from tests.support.addresses import addresses, of_the_demo
print(json.dumps([path for _, path in addresses(of_the_demo())]))
"""


@pytest.fixture
def walker(browser, session):
    with walking(browser, "/", timezone_id="Asia/Tokyo", locale="en-US", **session) as walker:
        yield walker


def test_axe_finds_nothing_serious_in_light_or_dark(browser, own_demo):
    if not _AXE.exists():
        raise Unavailable("No axe-core: npm ci")
    site = own_demo.enter_context(Site(own_demo.home / "demo")).serve()
    furnish(site)
    every = json.loads(site.run("shell", "--no-imports", "-c", _ADDRESSES).stdout)
    pages = [path for path in every if not path.startswith(("/api/", "/fragments/", "/metrics"))]
    pages = [*(set(pages) - {"/healthz"}), "/search?q=1", "/docs/api?group=traces", "/nowhere"]
    assert len(pages) > 60
    found = {}
    with walking(browser, site.run("user", "demo", "--role", "admin").stdout.strip()) as walker:
        page = walker.page
        page.add_init_script(path=_AXE)
        for path in (*sorted(pages), "/sign-in", "/sign-in/spent"):
            if path == "/sign-in":
                page.context.clear_cookies()
            page.emulate_media(color_scheme="light")
            page.goto(site.url + path)
            page.wait_for_function(_SETTLED)
            found[path] = page.evaluate(_SERIOUS)
            page.emulate_media(color_scheme="dark")  # Only colours differ.
            found[path] += page.evaluate(_SERIOUS, ["color-contrast", "link-in-text-block"])
        page.evaluate("document.body.append(document.createElement('button'))")
        assert page.evaluate(_SERIOUS)[0].startswith("button-name")
    assert {path: faults for path, faults in found.items() if faults} == {}


def test_each_suggestion_of_the_demo_leads_somewhere(walker):
    links = [link.get_attribute("href") for link in walker.page.locator(".tour a").all()]
    assert [walker.page.request.get(link).status for link in links] == [200] * 6


@pytest.mark.parametrize("keys", ["/", "Control+k"])
def test_a_shortcut_leads_to_the_search(walker, keys):
    page = walker.page
    expect(page.locator("body.ready")).to_be_attached()
    page.keyboard.press(keys)
    page.keyboard.type("A003 / 2026-06\n")
    walker.click("link", "Where did it go?")
    expect(page.locator("main")).to_contain_text("east")


def test_times_are_in_the_readers_zone_until_they_ask_for_utc(walker):
    page = walker.page
    page.goto("/incidents/1")
    expect(page.locator("#summary")).to_contain_text("15:10 GMT+9")
    expect(page.locator("#panel time").first).to_contain_text("GMT+9")
    walker.click("button", "UTC")
    expect(page.locator("#summary")).to_contain_text("06:10 UTC")
    page.reload()
    expect(page.locator("#panel time").first).to_contain_text("UTC")


def test_a_link_restores_a_view_and_its_graph_exports(walker):
    page = walker.page
    page.goto("/incidents/1")
    walker.click("button", "finance.invoices", exact=True)
    expect(page.locator("#chosen h2")).to_have_text("finance.invoices")
    page.goto(page.url)
    expect(page.locator("#chosen h2")).to_have_text("finance.invoices")

    assert Graph(page).line("BAD")
    with page.expect_download() as download:
        walker.click("button", "Export as PNG")
    picture = download.value.path().read_bytes()
    assert download.value.suggested_filename.startswith("1-The-06-10-currency-rates")
    assert picture.startswith(b"\x89PNG")
    assert min(struct.unpack(">II", picture[16:24])) > 1_000
