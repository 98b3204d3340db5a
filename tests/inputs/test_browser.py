"""Graphs are drawn, and panels filled, by scripts. Names stay text there too."""

from urllib.parse import urlencode

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.inputs.installation import COLUMN, ENTITY
from tests.inputs.texts import MARKER, labels_in, name
from tests.support.browser import Graph, chromium

pytestmark = pytest.mark.browser


def test_each_graph_and_its_panel(installation, live_server, fence):
    fence.ports.add(live_server.thread.port)
    site, problems = installation, []
    session = site.browser().cookies[settings.SESSION_COOKIE_NAME]
    graphs = [
        (f"/datasets/{site.clean.pk}/graph?{urlencode({'column': COLUMN})}", "board"),
        (f"/{site.incident}", "board"),
        (f"/entities?{urlencode(ENTITY)}", "entity2"),
        (f"/traces/{site.trace}", "source"),
    ]
    with chromium() as browser:
        # Without the policy, which would hide a mistake by stopping what it let in.
        context = browser.new_context(base_url=live_server.url, bypass_csp=True)
        context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda r: r.url.startswith(live_server.url) or problems.append(r.url))
        for address, label in graphs:
            page.goto(address)
            graph = Graph(page)
            graph.click(name(label))
            expect(page.locator("#panel")).to_contain_text(name(label), timeout=30_000)
            drawn, garbled = labels_in(line["text"] for line in graph.lines())
            assert (label in drawn, garbled) == (True, set()), address
            assert labels_in([page.locator("body").text_content()])[1] == set(), address
            assert page.locator(f"x-{MARKER}").count() == 0, address
    assert problems == []
