"""`make install-check`: the demo, installed far from the checkout. It needs a package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import Graph
from tests.support.servers import ROOT, Site

pytestmark = pytest.mark.install


def without_node(tmp_path):
    """An environment like that of a machine with only Python and git."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("git", "sh", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    return {**os.environ, "PATH": str(programs)}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_once_installed(browser, tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip = [tmp_path / "venv/bin/python", "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        [package], env = tmp_path.glob("*.whl"), None
    else:
        package, env = f"git+{ROOT.as_uri()}", without_node(tmp_path)
    pins = ROOT / "requirements/base.txt"
    subprocess.run([*pip, "install", "--constraint", pins, package], check=True, env=env)

    with Site(tmp_path, program=[Path(tmp_path, "venv/bin/backtrail")]) as site:
        page, requests = browser.new_page(), []
        page.on("requestfinished", requests.append)
        page.on("requestfailed", requests.append)
        page.goto(site.demo())
        page.get_by_role("link", name="late_arrival").click()
        Graph(page).click("east")
        expect(page.locator("#loss-stage")).to_have_text("Loss stage: source", timeout=30_000)
        assert all(
            r.url.startswith("http://127.0.0.1:") and r.response().status < 400 for r in requests
        )
