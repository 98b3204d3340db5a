import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import Unavailable, wait_for

PASSWORD = "three in the morning"
_CYTOSCAPE = "document.getElementById('canvas')?._cyreg?.cy"


@contextmanager
def chromium():
    names = [
        os.environ.get("BACKTRAIL_TEST_CHROMIUM", ""),
        "chromium-headless-shell",  # Takes half the time of the whole browser.
        "chromium",
        "chromium-browser",
        "google-chrome",
    ]
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise Unavailable("No Chromium: apt install chromium, or playwright install chromium")
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


def admin_session(browser, site):
    """An admin who came by link and set a password."""
    page = browser.new_page()
    page.goto(site.run("user", "on-call", "--role", "admin").stdout.strip())
    page.get_by_role("link", name="on-call").click()
    for field in page.get_by_label("New password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Set password").click()
    expect(page.get_by_text("Your password is set.")).to_be_visible()
    return page.context.storage_state()


class Graph:
    """What the canvas shows, and the mouse on it."""

    def __init__(self, page):
        self._page = page

    def lines(self):
        return self._page.evaluate(
            f"""() => {_CYTOSCAPE}?.nodes(".line").map((node) => ({{
                card: node.data("card").replace("own:", ""), text: node.data("whole"),
                classes: node.classes(), border: node.style("border-style"),
                ...node.renderedPosition(),
            }})) ?? []"""
        )

    def line(self, start, card=None):
        def find():
            lines = (line for line in self.lines() if card in (None, line["card"]))
            return next((line for line in lines if line["text"].startswith(start)), None)

        return wait_for(find, lambda: f"{start!r} among {self.lines()}", seconds=30)

    def card(self, name):
        return [line["text"] for line in self.lines() if line["card"] == name]

    def click(self, start, card=None):
        line, box = self.line(start, card), self._page.locator("#canvas").bounding_box()
        self._page.mouse.click(box["x"] + line["x"], box["y"] + line["y"])
