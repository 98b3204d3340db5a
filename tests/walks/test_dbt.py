"""A new dbt project meets an empty install, by the commands that the manual prints."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.docs.manual import block
from tests.docs.terminal import Terminal
from tests.sdk.tools import programs
from tests.support.browser import Graph
from tests.support.servers import Site
from tests.walks.walker import walking

pytestmark = [pytest.mark.browser, pytest.mark.dbt]


def test_a_new_project_is_connected_and_broken_and_the_break_is_found(browser, tmp_path):
    dbt = programs("dbt")
    project = shutil.copytree(Path(__file__).with_name("apiary"), tmp_path / "apiary")
    with Site(tmp_path / "home") as site:
        site.token = site.run("token", "dbt", "--role", "pipeline").stdout.strip()
        link = site.serve().run("user", "on-call", "--role", "admin").stdout.strip()
        terminal = Terminal(site, project, site.token)
        ours, others = terminal.env["PATH"].split(os.pathsep, 1)
        terminal.env["PATH"] = os.pathsep.join([ours, str(dbt), others])

        with walking(browser, link) as walker:
            page = walker.page
            expect(page.get_by_text("No run has been recorded yet")).to_be_visible()

            terminal.run(block("connecting/dbt.md", "--run good").text)
            model = project / "models/sound_harvests.sql"
            model.write_text(model.read_text().replace("coalesce(moisture, 0)", "moisture"))
            terminal.run(block("connecting/dbt.md", "--run broken").text)

            page.reload()
            entry = page.locator(".inbox li")
            expect(entry).to_contain_text("3 rows were dropped at sound_harvests")
            walker.click("link", "Moorside", entry)

            expect(page.locator("#loss-stage")).to_have_text("Loss stage: sound_harvests")
            expect(page.locator("#summary")).to_have_text(
                re.compile(r"Moorside .*: 3 rows were dropped at sound_harvests\. Owner: quality\.")
            )
            finding = page.locator(".finding")
            expect(finding.locator("tbody tr")).to_contain_text(["111", "112", "113"])
            expect(finding.locator("tbody tr")).to_have_count(3)
            expect(finding).to_contain_text("now filter: harvests.moisture <= 20")
            assert Graph(page).line("LOSS STAGE")["card"] == "sound_harvests"
            assert walker.clicks == {"mouse": 1}
