"""The 06:10 rates were wrong: pause, tell the owners, replay and close."""

import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from tests.walks.walker import walking

pytestmark = pytest.mark.browser

# The commands share one process, which saves starting Django for each.
_EACH = """
import sys
from django.core.management import call_command
for line in sys.stdin:
    call_command(*line.split())
"""


def run_in_a_terminal(site, script):
    commands = (shlex.split(line.removesuffix("&&"))[1:] for line in script.splitlines())
    subprocess.run(
        [*site.program, "shell", "--no-imports", "-c", _EACH],
        input="\n".join(map(" ".join, commands)),
        env=site.env | {"BACKTRAIL_HOME": str(site.home / "demo")},
        text=True,
        check=True,
    )


@pytest.mark.parametrize(
    ("device", "by"), [("mouse", "mouse"), ("phone", "touch"), ("keyboard", "keyboard")]
)
def test_the_rates_were_wrong(browser, own_demo, device, by):
    with walking(browser, own_demo.demo(), device) as walker:
        page = walker.page
        tabs = page.get_by_role("navigation", name="Incident")
        walker.click("link", "#1 The 06:10 currency rates are wrong")
        walker.click("link", "Pause downstream")
        walker.click("button", "Pause all")

        expect(page.get_by_role("heading", name="15 datasets paused")).to_be_visible()
        assert walker.clicks == {by: 3}
        assert not is_open(page, "finance.invoices")
        walker.click("link", "Owners", tabs)
        expect(page.get_by_text("Reached the demo's terminal.")).to_have_count(4)

        walker.click("link", "Replay", tabs)
        left = 16
        while left:
            expect(page.locator("#tab h2")).to_contain_text(f"{left} of")
            step = page.locator(".steps > li:not(.done)").first
            if step.locator(".command").count():
                walker.click("button", "Copy the next")
                script = page.evaluate("navigator.clipboard.readText()")
                run_in_a_terminal(own_demo, script)
                left -= len(script.splitlines())
            else:
                walker.press(step.get_by_text("Tick by hand"))
                walker.write(step.get_by_label("Reason"), "Redone from the new figures.")
                walker.click("button", "Tick", step, exact=True)
                left -= 1

        walker.click("link", "Close the incident")
        walker.press(page.get_by_label("Fixed"), "Space")
        walker.write(page.get_by_label("What happened"), "The bank sent the rates again.")
        walker.click("button", "Close")
        expect(page.locator("#heading")).to_contain_text("closed: fixed")
        assert is_open(page, "finance.invoices")
        assert walker.clicks == {by: 24}  # Half of them tick six steps by hand.


def is_open(page, dataset):
    asked = f"/api/v1/gate?namespace=snowflake://waterworks&dataset={dataset}"
    return page.evaluate("(url) => fetch(url).then((answer) => answer.json())", asked)["open"]
