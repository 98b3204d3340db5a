"""Makes the manual's pictures, by doing what its first page says: `make screenshot`."""

import os
import sys
import tempfile
from pathlib import Path

from tests.support.browser import Graph, chromium
from tests.support.servers import Site

# As on a machine where the command is installed, so that the replay plan calls it by name.
os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"

with tempfile.TemporaryDirectory() as home, Site(home) as site, chromium() as browser:
    page = browser.new_page(viewport={"width": 1400, "height": 860}, timezone_id="UTC")
    main = page.get_by_role("navigation", name="Main")
    tabs = page.get_by_role("navigation", name="Incident")

    def picture(name, showing):
        page.get_by_text(showing).first.wait_for()
        page.mouse.move(0, 0)
        page.screenshot(path=Path(sys.argv[1], f"{name}.png"))

    page.goto(site.demo())
    picture("inbox", "This is the demo")

    page.locator(".inbox li", has_text="meters").get_by_role("link", name="east").click()
    Graph(page).line("LOSS STAGE")
    picture("trace", "A003 / 2026-07")

    main.get_by_role("link").first.click()
    page.get_by_role("link", name="#1 The 06:10 currency rates are wrong").click()
    Graph(page).line("BAD")
    picture("incident", "Pause downstream")

    page.get_by_role("link", name="Pause downstream").click()
    picture("pause", "Pause all")

    page.get_by_role("button", name="Pause all").click()
    page.get_by_role("heading", name="datasets paused").wait_for()
    tabs.get_by_role("link", name="Replay").click()
    picture("replay", "Copy the next")
