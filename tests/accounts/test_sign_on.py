import base64
import hashlib
import socket
import threading
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import flask
import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.test import Client, modify_settings, override_settings

from lineage_core.accounts import people, sign_in_path, user_grant
from lineage_core.models import User
from lineage_site.sign_on import SignOn, from_environment
from tests.support.provider import running_provider

pytestmark = [pytest.mark.analysis, pytest.mark.filterwarnings("ignore:::authlib")]

ROLES = {"staff": "viewer", "data": "responder", "platform": "admin"}
DISCOVERY, TOKEN = "/.well-known/openid-configuration", "/oauth2/token"


@pytest.fixture(scope="module")
def running(django_db_setup):
    allauth = modify_settings(
        INSTALLED_APPS={"append": ["allauth.account", "allauth.socialaccount"]},
    )
    middleware = [*settings.MIDDLEWARE, "allauth.account.middleware.AccountMiddleware"]
    with running_provider() as provider:
        sign_on = SignOn(*provider.register("http://testserver").values(), ROLES)
        with override_settings(MIDDLEWARE=middleware, SIGN_ON=sign_on), allauth:
            yield provider


@pytest.fixture
def provider(running, db):
    yield running
    running.faults.clear()


def sign_on(provider, subject="s1", client=None, **claims):
    client = client or Client()
    provider.knows(subject, **claims)
    away = client.get("/sign-on?next=/jobs")
    if away.status_code != 302:
        return away
    return client.get(provider.http.post(away.url, data={"sub": subject}).headers["Location"])


def verified(email):
    return {"email": email, "email_verified": True}


def add(name, role="admin", **more):
    return user_grant(username=name, role=role, actor="tests", **more)


def test_someone_who_was_added_signs_on_for_half_a_day(provider):
    add("ops@example.com", "responder")
    client = Client()
    assert (
        sign_on(provider, client=client, groups=["platform"], **verified("Ops@Example.com")).url
        == "/jobs"
    )
    assert (User.objects.get().role, User.objects.get().signs_in_by) == ("responder", ["sign-on"])
    assert (
        timedelta(hours=11)
        < timedelta(seconds=client.session.get_expiry_age())
        <= timedelta(hours=12)
    )
    assert all(key.startswith(("_auth_user", "_session")) for key in client.session.keys())  # noqa: SIM118
    assert "You have no password here" in client.get("/account").text
    assert sign_on(provider, **verified("renamed@example.com")).url == "/jobs"


def test_a_stranger_gets_nothing(provider):
    refused = sign_on(provider, groups=["other"], **verified("stranger@example.com"))
    assert refused.status_code == 403
    assert "stranger@example.com has no access" in refused.text
    assert not User.objects.exists()


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "kit@example.com"},
        {"email": "kit@example.com", "email_verified": "false"},
        {"preferred_username": "kit@example.com", "email_verified": True},
        {"preferred_username": "kit"},
        verified("kit"),
        verified("\N{KELVIN SIGN}it@example.com"),
    ],
)
def test_no_unverified_address_or_like_name_takes_an_account(provider, claims):
    add("kit"), add("kit@example.com")
    assert sign_on(provider, **claims).status_code == 403
    assert sign_on(provider, groups=["staff"], **claims).url == "/jobs"
    made = User.objects.exclude(subject="").get()
    assert (made.role, made.username[:4]) == ("viewer", "kit+")


def test_an_address_that_passes_to_another_account_waits_for_an_admin(provider, admin):
    user, first = add("ops@example.com"), Client()
    sign_on(provider, "s1", first, **verified("ops@example.com"))
    assert "another account" in sign_on(provider, "s2", **verified("ops@example.com")).text
    admin("DELETE", f"people/{user.pk}/sign-on")
    assert first.get("/account").status_code == 302
    assert sign_on(provider, "s2", **verified("ops@example.com")).url == "/jobs"


def test_a_role_follows_the_groups(provider):
    def role_with(*groups):
        sign_on(provider, client=client, groups=groups)
        return User.objects.get(subject="s1").role

    add("root")
    client = Client()
    assert [role_with("staff", "platform"), role_with("staff")] == ["admin", "viewer"]
    user = people.user_change(user=User.objects.get(subject="s1"), namespaces=["a"], actor="tests")
    assert role_with("platform") == "responder"
    assert "no longer in a group" in sign_on(provider, groups=[]).text
    assert client.get("/account").status_code == 302

    people.user_change(user=user, role="viewer", actor="tests")
    assert role_with("data") == "viewer"
    people.user_set_active(user=user, active=False, actor="tests")
    assert "is deactivated" in sign_on(provider, groups=["data"]).text


def test_the_state_is_one_browsers_and_works_once_and_the_code_is_proved(provider):
    client = Client()
    provider.knows("s1", groups=["staff"])
    away = client.get("/sign-on?next=//x.invalid&scope=more&auth_params=prompt%3Dnone").url
    back = provider.http.post(away, data={"sub": "s1"}).headers["Location"]
    assert Client().get(back).status_code == 400
    assert client.get(back).url == "/"
    assert client.get(back).status_code == 400

    asked = dict(parse_qsl(urlsplit(away).query))
    proof = hashlib.sha256(provider.forms[TOKEN]["code_verifier"].encode()).digest()
    assert asked["code_challenge"] == base64.urlsafe_b64encode(proof).decode().rstrip("=")
    assert set(asked["scope"].split()) == {"openid", "profile", "email"}
    assert "prompt" not in asked


def test_a_refusal_at_the_provider_is_said(provider):
    client = Client()
    back = provider.http.post(client.get("/sign-on").url, data={"action": "deny"})
    assert "did not sign you in (access_denied)" in client.get(back.headers["Location"]).text


@pytest.mark.parametrize(
    ("path", "fault", "said"),
    [
        (DISCOVERY, lambda: ("", 503), "answered with status 503"),
        (DISCOVERY, lambda: "<html>", "not OpenID Connect"),
        (DISCOVERY, lambda: [], "not OpenID Connect"),
        (TOKEN, lambda: (dict(flask.request.form), 401), "would not confirm"),
        (TOKEN, lambda: {"access_token": "x"}, "answered with status 40"),
        ("/userinfo", lambda: {"sub": "other", "groups": ["platform"]}, "not OpenID Connect"),
    ],
)
def test_a_failing_provider_gives_a_clear_page_and_no_secret(provider, caplog, path, fault, said):
    provider.faults[path] = fault
    failed = sign_on(provider, groups=["staff"])
    assert failed.status_code == 502
    assert said in failed.text
    assert 'type="password"' in failed.text
    assert "Sign-on failed" in caplog.text
    assert settings.SIGN_ON.secret not in failed.text + caplog.text + repr(settings.SIGN_ON)
    assert not User.objects.exists()


def test_links_work_while_the_provider_hangs_or_is_down(provider, settings):
    over = threading.Event()
    settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 0.1
    provider.faults[DISCOVERY] = lambda: str(over.wait(30))
    assert "is answering too slowly" in sign_on(provider).text
    over.set()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        issuer = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        settings.SIGN_ON = replace(settings.SIGN_ON, issuer=issuer)
        assert "cannot be reached" in sign_on(provider).text
        assert Client().get(sign_in_path(add("ops"))).url == "/"


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("CLIENT_SECRET", "", "also needs BACKTRAIL_OIDC_CLIENT_SECRET"),
        ("ISSUER", "http://id.invalid", "must be an https"),
        ("ROLES", "data=owner", "is not GROUP=viewer"),
        ("ROLES", "admin", "is not GROUP=viewer"),
    ],
)
def test_a_bad_setting_is_refused(monkeypatch, name, value, said):
    good = {"ISSUER": "https://id.invalid/", "CLIENT_ID": "a", "CLIENT_SECRET": "b"}
    for each, given in {**good, "ROLES": "cn=data=responder, all=viewer"}.items():
        monkeypatch.setenv(f"BACKTRAIL_OIDC_{each}", given)
    assert from_environment().roles == {"cn=data": "responder", "all": "viewer"}
    monkeypatch.setenv(f"BACKTRAIL_OIDC_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=said):
        from_environment()
