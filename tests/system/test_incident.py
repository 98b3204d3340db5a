"""From a wrong number to a closed incident, in a browser, on an installation of its own."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph, admin_session
from tests.support.receivers import receiver
from tests.support.servers import ROOT, wait_for

pytestmark = [pytest.mark.browser, pytest.mark.postgres]


@pytest.fixture(scope="module")
def site(new_site, demo_folders):
    with new_site() as site:
        site.serve().run("import", *demo_folders)
        yield site


def nightly(site, folder, **variables):
    token = site.api.headers["Authorization"].removeprefix("Bearer ")
    command = [
        sys.executable,
        "-m",
        "tests.support.nightly",
        "lineage_site/demo/readings.csv",
        folder,
    ]
    env = site.env | {"BACKTRAIL_TOKEN": token, **variables}
    return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def session(browser, site):
    return admin_session(browser, site)


def test_from_the_click_on_east_to_a_closed_incident(page, site, tmp_path):
    def click(name, role="button"):
        page.get_by_role(role, name=name).click()

    def tab(name):
        page.get_by_role("navigation", name="Incident").get_by_role("link", name=name).click()

    with receiver() as chat:
        page.goto("/teams")
        click("billing-analytics", "link")
        page.get_by_label("Apprise URL").fill(f"json://{chat.host}/billing")
        click("Add")
        expect(page.get_by_text("The destination is added.")).to_be_visible()

        page.goto("/")
        page.locator(".inbox li", has_text="late_arrival").get_by_role("link", name="east").click()
        click("Open an incident", "link")
        click("Open and mark")
        expect(page.locator("#summary")).to_contain_text("5 datasets are suspect")
        assert Graph(page).line("BAD")
        click("meters.serve")
        expect(page.locator("#chosen .path li")).to_have_count(6)
        click("Acknowledge")
        expect(page.get_by_text("assigned to on-call")).to_be_visible()
        tab("Served values")
        expect(page.locator("details", has_text="5 values touched")).to_contain_text("east")

        click("Pause downstream", "link")
        click("Pause those ticked")
        expect(page.get_by_role("alert")).to_contain_text("Choose at least one.")
        click("Pause all 5")
        row = page.locator("#paused tr", has_text="meters.serve")
        expect(row).to_contain_text("never asks the gate")
        wait_for(lambda: chat.received, "the message to the owners")
        assert "- meters.serve: suspect; paused" in chat.received[0].json["message"]

    stopped = nightly(site, tmp_path / "stopped")
    assert (stopped.returncode, (tmp_path / "stopped").exists()) == (1, False), stopped.stderr
    expect(row).to_contain_text("seen by the job")

    tab("Replay")
    expect(page.get_by_text("6 of 6 steps left")).to_be_visible()
    replay_pass = page.get_by_text("export BACKTRAIL_PASS=").inner_text().partition("=")[2]
    assert nightly(site, tmp_path / "repaired", BACKTRAIL_PASS=replay_pass).returncode == 0
    site.run("import", tmp_path / "repaired")
    expect(page.get_by_text("Every step is done")).to_be_visible()
    page.get_by_role("link", name="Compare with the broken run").first.click()
    expect(page.locator("tr", has_text="source")).to_contain_text("40 extra")
    page.go_back()

    click("Close the incident", "link")
    expect(page.get_by_text("5 datasets are still paused")).to_be_visible()
    page.get_by_label("Fixed").check()
    page.get_by_label("What happened").fill("The vendor sent the rest.")
    click("Close anyway")
    expect(page.locator("#heading")).to_contain_text("closed: fixed")
    assert nightly(site, tmp_path / "next").returncode == 0

    report = site.api.get("/incidents/1/report").json()
    assert {"gate.pass", "step.done", "incident.resume"} < {e["action"] for e in report["timeline"]}
    assert "intact" in site.run("audit", "--containing", report["timeline"][-1]["digest"]).stdout
