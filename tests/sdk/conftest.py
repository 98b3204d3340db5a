import os

import pytest

from backtrail._gate import asking
from tests.sdk import shop
from tests.sdk.stub import TOKEN, serving
from tests.sdk.tools import programs
from tests.support.servers import Site


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("BACKTRAIL_", "DBT_", "AIRFLOW", "OPENLINEAGE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BACKTRAIL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BACKTRAIL_OUTBOX", str(tmp_path / "outbox"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(asking, "FIRST_PAUSE", 0.005)


@pytest.fixture
def stub(monkeypatch):
    with serving() as gate:
        monkeypatch.setenv("BACKTRAIL_URL", gate.url)
        monkeypatch.setenv("BACKTRAIL_TOKEN", TOKEN)
        yield gate


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home")) as site:
        site.serve()
        site.job_token = site.run("token", "job", "--role", "pipeline").stdout.strip()
        yield site


@pytest.fixture
def site(server, monkeypatch):
    monkeypatch.setenv("BACKTRAIL_URL", server.url)
    monkeypatch.setenv("BACKTRAIL_TOKEN", server.job_token)
    return server


@pytest.fixture
def project(monkeypatch, tmp_path):
    """The folder of a dbt project, with real dbt on PATH."""
    monkeypatch.setenv("PATH", str(programs("dbt")), prepend=os.pathsep)
    monkeypatch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "true")
    folder = tmp_path / "shop"
    shop.write(folder)
    # What `dbt deps` does for a local package, without the time that dbt takes to start.
    (folder / "dbt_packages").mkdir()
    (folder / "dbt_packages/vendor").symlink_to(folder / "vendor")
    return folder
