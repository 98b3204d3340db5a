import os
from unittest.mock import patch

import pytest

from tests.docs.manual import block
from tests.docs.resident import resident
from tests.docs.terminal import Terminal
from tests.support.servers import Site


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """One for all the pages, with a pipeline's token beside the admin's."""
    with Site(tmp_path_factory.mktemp("home")) as site:
        folder = tmp_path_factory.mktemp("resident")
        site.resident = site.enter_context(resident(site, folder))
        first = Terminal(site, folder, "", site.resident)
        site.token = first.run("backtrail token tests --role admin").strip()
        site.job_token = first.run("backtrail token jobs --role pipeline").strip()
        yield site.serve()


@pytest.fixture
def blocks(request):
    page, words = request.param
    return [block(page, each).text for each in words]


@pytest.fixture
def terminal(site, tmp_path):
    """Set up as the overview says."""
    terminal = Terminal(site, tmp_path, site.job_token, site.resident)
    terminal.run(block("connecting/overview.md", "BACKTRAIL_TOKEN").text)
    return terminal


@pytest.fixture
def admin(terminal, site):
    terminal.env["BACKTRAIL_TOKEN"] = site.token
    return terminal


@pytest.fixture
def python(terminal, monkeypatch):
    """Runs a block here, as if from that terminal. It takes and returns the block's names."""
    monkeypatch.chdir(terminal.folder)

    def run(text, **names):
        with patch.dict(os.environ, terminal.env, clear=True):
            exec(text, names)
        return names

    return run
