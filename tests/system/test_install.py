"""`make install-check`: the demo and the SDK, installed far from the checkout.

It needs a package index.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.sdk import stub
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
        assert "BACKTRAIL_URL" in site.run("gate", "db", "a", check=False).stderr


def test_the_sdk_works_alone(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", tmp_path / "bin/python"]
    subprocess.run([*pip, "install", ROOT / "sdk"], check=True)
    [packages] = tmp_path.glob("lib/*/site-packages")
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {
        "backtrail",
        "backtrail_sdk",
    }
    assert (packages / "backtrail/py.typed").exists()

    with stub.serving() as gate:
        gate.paused = {"held"}
        env = {"BACKTRAIL_URL": gate.url, "BACKTRAIL_TOKEN": stub.TOKEN, "HOME": str(tmp_path)}
        command = [tmp_path / "bin/backtrail", "gate", "db"]
        assert [subprocess.call([*command, name], env=env) for name in ("open", "held")] == [0, 1]
