import os
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from graphs.signals import run_recorded
from lineage_core import rates
from lineage_core.accounts import token_create, user_grant
from lineage_site.server import collect_less_often
from tests.support import servers
from tests.support.estate import Estate
from tests.support.lab import Lab
from triage.receivers import check_what_it_serves

# What locks, races or stores bytes. The rest waits for `slow-check`.
ON_BOTH_DATABASES = (
    *("backups/", "core/test_bulk", "core/test_work", "erasure/test_erasure", "promises/"),
    *("record/test_uploads", "retention/test_patches", "retention/test_races"),
    *("incidents/test_marks", "incidents/test_pauses", "system/test_openlineage"),
)

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:'imghdr' is deprecated")  # Apprise uses it.
    # Django refills these tables after each test, at some cost, and Backtrail uses neither.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(ON_BOTH_DATABASES):
            item.add_marker("both")


def pytest_collection_finish():
    collect_less_often()


def pytest_report_header():
    return "database: " + ("PostgreSQL, with Redis" if settings.ON_POSTGRES else "SQLite")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A missing program skips the tests that need it. In CI, any skip is a failure."""
    report = yield
    if call.excinfo and call.excinfo.errisinstance(servers.Unavailable):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, str(call.excinfo.value))
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def new_database():
    """On PostgreSQL, a function that makes an empty database; on SQLite, None."""
    with ExitStack() as stack:
        server = servers.postgres(settings.POSTGRES_PORT)
        yield stack.enter_context(server) if settings.ON_POSTGRES else None


@pytest.fixture(scope="session")
def django_db_modify_db_settings(new_database):
    """pytest-django waits for this fixture, and so for the server, before it makes its database."""

    def deletions(style, tables, **options):
        return ["; ".join(f'DELETE FROM "{table}"' for table in tables)]

    with pytest.MonkeyPatch.context() as patch:
        if new_database:  # TRUNCATE makes new files for every table, after every test.
            patch.setattr(connection.ops, "sql_flush", deletions)
        yield


@pytest.fixture(autouse=True)
def _fresh_rates():
    """Requests are counted in the process, so those of many tests would add up to a 429."""
    rates.minutes.clear()


@pytest.fixture
def lab(transactional_db, tmp_path, request):
    if request.node.get_closest_marker("unchecked"):
        run_recorded.disconnect(check_what_it_serves)
    yield Lab(tmp_path)
    run_recorded.connect(check_what_it_serves)


@pytest.fixture
def api(transactional_db):
    """A client with a token of the role given."""

    def client(role="admin"):
        secret = token_create(name=role, role=role, actor="tests")
        return Client(headers={"Authorization": f"Bearer {secret}"})

    return client


@pytest.fixture
def estate(api):
    return Estate(api())


@pytest.fixture
def signed_in(transactional_db):
    """A client with a session of the role given."""

    def client(role="admin", **options):
        browser = Client(**options)
        browser.force_login(user_grant(username=role, role=role, actor="tests"))
        return browser

    return client
