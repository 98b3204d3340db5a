"""`make install-check`: the demo and the SDK, installed far from the checkout.

It needs a package index.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.sdk import stub
from tests.sdk.documents import adsl, saved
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


def test_the_demo_works_once_installed_from_git_without_node(browser, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip = [tmp_path / "venv/bin/python", "-m", "pip", "--quiet"]
    install = [*pip, "install", "--no-compile", "--constraint", ROOT / "requirements/base.txt"]
    subprocess.run([*install, f"git+{ROOT.as_uri()}"], check=True, env=without_node(tmp_path))

    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    [packages], [wheel] = tmp_path.glob("venv/lib/*/site-packages"), tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as built:
        pages = {name for name in built.namelist() if "/static/" in name or "/templates/" in name}
    installed = {path.relative_to(packages).as_posix() for path in packages.rglob("*.*")}
    assert "lineage_site/static/vendor/cytoscape.js" in pages <= installed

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

    old, new = saved(tmp_path / "old.json", adsl()), saved(tmp_path / "new.json", adsl("ARM"))
    command = [tmp_path / "bin/backtrail", "check", old]
    assert [subprocess.call([*command, path], env={}) for path in (old, new, "none")] == [0, 1, 2]
