"""Makes the README's picture: `make screenshot`."""

import sys
import tempfile

from tests.support.browser import Graph, chromium
from tests.support.servers import Site

with tempfile.TemporaryDirectory() as home, Site(home) as site, chromium() as browser:
    page = browser.new_page(viewport={"width": 1500, "height": 720}, timezone_id="UTC")
    page.goto(site.demo())
    page.get_by_role("link", name="late_arrival").click()
    Graph(page).click("east")
    Graph(page).line("LOSS STAGE")
    page.get_by_text("A003 / 2026-07").wait_for()
    page.mouse.move(0, 0)
    page.screenshot(path=sys.argv[1])
