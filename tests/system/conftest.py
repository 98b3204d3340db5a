import shutil
from contextlib import contextmanager
from datetime import date

import pytest
from playwright.sync_api import expect

from lineage_site.demo.load import write_meter_runs
from tests.support import servers
from tests.support.browser import admin_session, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def blank(new_database, tmp_path_factory):
    """An installation with only its tables and a token, for the others to be copied from."""
    site = servers.Site(tmp_path_factory.mktemp("blank"))
    site.env |= {"DATABASE_URL": new_database()} if new_database else {}
    site.make_token()
    return site


@pytest.fixture(scope="session")
def new_site(new_database, blank, tmp_path_factory):
    """Embedded on SQLite; or on PostgreSQL and Redis, with the worker in a process of its own."""

    @contextmanager
    def make(*, set_up=True):
        with servers.Site(tmp_path_factory.mktemp("home")) as site:
            if set_up:
                shutil.copytree(blank.home, site.home, dirs_exist_ok=True)
                site.token = blank.token
            if new_database:
                database = new_database(blank.env["DATABASE_URL"]) if set_up else new_database()
                redis_url = site.enter_context(servers.redis())
                site.env |= {"DATABASE_URL": database, "REDIS_URL": redis_url}
            yield site

    return make


@pytest.fixture(scope="session")
def demo_folders(tmp_path_factory):
    return write_meter_runs(tmp_path_factory.mktemp("demo"), date(2026, 12, 22))


@pytest.fixture(scope="package")
def site(new_site, demo_folders):
    """A running installation that holds the demo's runs."""
    with new_site() as site:
        site.serve().run("import", *demo_folders)
        yield site


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def session(browser, site):
    return admin_session(browser, site)


@pytest.fixture
def page(browser, site, session):
    """Fails its test if a script fails, breaks the page's policy, or reaches for another host."""
    viewport = {"width": 1440, "height": 900}
    context = browser.new_context(base_url=site.url, storage_state=session, viewport=viewport)
    page, problems = context.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda m: "Failed to load resource" in m.text or problems.append(m.text))
    page.on("request", lambda r: r.url.startswith(site.url) or problems.append(r.url))
    yield page
    context.close()
    assert problems == []
