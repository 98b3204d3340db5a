import re
import uuid

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.urls import get_resolver

from lineage_site.protection import keep_private, strong
from tests.support.routes import views
from tests.support.servers import Site

pytestmark = pytest.mark.analysis

WRITES = ("POST", "PUT", "PATCH", "DELETE")


def test_no_route_takes_a_sessions_write_without_its_csrf_token(signed_in):
    client = signed_in(enforce_csrf_checks=True)
    for route, _ in views(get_resolver()):
        path = re.sub(r"<.*?>", str(uuid.uuid4()), re.sub(r"<int:.*?>", "0", route))
        for method in WRITES if route.startswith("api/") else WRITES[:1]:
            refused = client.generic(method, f"/{path}")
            if (route, refused.status_code) != ("api/v1/schema", 405):
                assert refused.status_code == 403, route
                assert "Nothing was changed. Reload the page" in refused.text, route


def test_every_kind_of_answer_has_the_policy(signed_in):
    client = signed_in()
    for path in ("/people", "/api/v1/status", "/none", "/healthz", "/static/icon.svg"):
        for each in (client, Client()):
            policy = each.head(path)["Content-Security-Policy"]
            assert policy.startswith("default-src 'self';"), path
            assert "unsafe" not in policy


@pytest.mark.parametrize(
    "key", ["", "changeme", "ab" * 40, f"django-insecure-{uuid.uuid4()}"], ids=len
)
def test_a_weak_key_is_refused(key):
    with pytest.raises(ImproperlyConfigured, match="random characters"):
        strong(key)


def test_only_our_own_files_are_made_private(tmp_path):
    def mode(name):
        return (tmp_path / name).stat().st_mode & 0o777

    tmp_path.chmod(0o755)
    keep_private(tmp_path)
    assert mode("") == 0o700
    for name in ("secret_key", "backtrail.sqlite3", "notes", ""):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o755)
    keep_private(tmp_path)
    assert [*map(mode, ("secret_key", "backtrail.sqlite3", "notes", ""))] == [0o700] * 2 + [
        0o755
    ] * 2


def test_the_deploy_check_is_clean_with_https_and_debug_is_refused(tmp_path):
    site = Site(tmp_path, BACKTRAIL_URL="https://backtrail.invalid")
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    site.env["BACKTRAIL_DEBUG"] = "true"
    assert "not served to others" in site.run("serve", "--port", "0", check=False).stderr
