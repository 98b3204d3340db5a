import sqlite3
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.provider import running_provider
from tests.support.servers import free_port

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore:::authlib")]


def schema(site):
    with closing(sqlite3.connect(site.home / "backtrail.sqlite3")) as database:
        return set(database.execute("SELECT sql FROM sqlite_master"))


def test_an_admin_signs_on_and_lets_in_a_person_and_a_program(new_site, blank, browser):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with running_provider() as provider, new_site() as site, browser.new_context() as context:
        provider.knows("lead", email="lead@example.com", email_verified=True, groups=["platform"])
        site.env |= provider.register(url) | {"BACKTRAIL_OIDC_ROLES": "platform=admin"}
        site.start("serve", "--port", str(port), ready="is at")
        # The provider's page would fetch a style sheet from elsewhere.
        context.route(lambda to: not to.startswith((url, provider.url)), lambda r: r.abort())
        page = context.new_page()
        page.goto(f"{url}/tokens")
        page.get_by_role("link", name="Continue with localhost").click()
        page.get_by_placeholder("sub").fill("lead")
        page.get_by_role("button", name="Authorize").click()

        page.get_by_label("Name", exact=True).fill("airflow")
        page.get_by_label("Expires").fill("2999-01-01T00:00")
        page.get_by_role("button", name="Create token").click()
        headers = {"Authorization": f"Bearer {page.locator('#secret').inner_text()}"}
        assert httpx.get(f"{url}/api/v1/status", headers=headers, trust_env=False).is_success
        page.reload()
        expect(page.get_by_role("row", name="airflow")).to_contain_text("lead@example.com")
        expect(page.locator("#secret")).to_have_count(0)

        page.get_by_role("link", name="People").click()
        page.get_by_label("E-mail or name").fill("auditor")
        page.get_by_label("Namespaces").fill("prod\ndev")
        page.get_by_role("button", name="Add person").click()
        link = page.locator("#secret").inner_text()
        page.get_by_role("main").get_by_role("link", name="lead@example.com").click()
        page.get_by_role("button", name="Deactivate").click()
        expect(page.get_by_role("alert")).to_contain_text("is the last active admin")
        page.goto(link)
        page.get_by_role("button", name="Sign in as auditor").click()
        expect(page.get_by_text("You may read the rows of dev and prod.")).to_be_visible()
        assert schema(site) == schema(blank)


def test_behind_a_tls_proxy_nothing_is_redirected(new_site):
    port = free_port()
    with new_site() as site:
        site.env["BACKTRAIL_URL"] = "https://backtrail.invalid"
        site.start("serve", "--port", str(port), ready="is at")
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as plain:
            token = {"Authorization": f"Bearer {site.token}"}
            assert plain.get("/healthz").status_code == 200
            assert plain.get("/metrics", headers=token).status_code == 200
            proxied = plain.get("/sign-in", headers={"Host": "backtrail.invalid"})
        assert proxied.status_code == 200
        assert "Secure" in proxied.headers["Set-Cookie"]
        assert "max-age" in proxied.headers["Strict-Transport-Security"]
