import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.servers import Site

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def loaded(tmp_path_factory):
    """The home of a demo that nobody has touched."""
    with Site(tmp_path_factory.mktemp("loaded")) as site:
        site.demo()
    return site.home


@pytest.fixture(scope="package")
def demo(loaded, tmp_path_factory):
    """For tests that change nothing."""
    with Site(shutil.copytree(loaded, tmp_path_factory.mktemp("shared") / "home")) as site:
        site.link = site.demo()
        yield site


@pytest.fixture(scope="package")
def session(browser, demo):
    """The address of that demo, and the cookies of its admin."""
    with browser.new_page() as page:
        page.goto(demo.link)
        return {"base_url": page.url, "storage_state": page.context.storage_state()}


@pytest.fixture
def own_demo(loaded, tmp_path):
    with Site(shutil.copytree(loaded, tmp_path / "home")) as site:
        yield site
