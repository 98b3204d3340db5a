from contextlib import contextmanager
from datetime import date

import pytest

from lineage_site.demo.load import write_meter_runs
from tests.support import servers
from tests.support.browser import chromium


@pytest.fixture(scope="session")
def new_site(new_database, tmp_path_factory):
    """Embedded on SQLite; or on PostgreSQL and Redis, with the worker in a process of its own."""

    @contextmanager
    def make():
        with servers.Site(tmp_path_factory.mktemp("home")) as site:
            if new_database:
                redis_url = site.enter_context(servers.redis())
                site.env |= {"DATABASE_URL": new_database(), "REDIS_URL": redis_url}
            yield site

    return make


@pytest.fixture(scope="session")
def demo_folders(tmp_path_factory):
    return write_meter_runs(tmp_path_factory.mktemp("demo"), date(2026, 12, 22))


@pytest.fixture(scope="session")
def site(new_site, demo_folders):
    """A running installation that holds the demo's runs."""
    with new_site() as site:
        site.serve().run("import", *demo_folders)
        yield site


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
