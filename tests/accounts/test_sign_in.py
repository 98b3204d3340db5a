from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone

from lineage_core import limits
from lineage_core.accounts import sign_in_path, user_grant
from lineage_core.accounts.attempts import WINDOW
from lineage_core.models import User
from lineage_core.models.accounts import SignInAttempt

PASSWORD = "a long enough phrase"


@pytest.fixture
def ops(transactional_db):
    user = user_grant(username="ops", role="viewer", actor="tests")
    user.set_password(PASSWORD)
    user.save()
    return user


def attempt(password, name="ops", client=None, address="127.0.0.1", **more):
    fields = {"username": name, "password": password, **more}
    return (client or Client()).post("/sign-in", fields, REMOTE_ADDR=address)


def test_a_printed_link_signs_in_at_one_visit_until_a_password_is_set(ops):
    link, client, new = sign_in_path(ops), Client(), "another long phrase"
    assert Client().get(link).url == client.get(link).url == "/"
    client.post("/account", {"new_password1": new, "new_password2": new})

    assert Client().get(link).url == "/sign-in"
    assert attempt(new, name=" OPS").url == "/"
    client.post("/account", {"new_password1": new + "!", "new_password2": new + "!"})
    assert User.objects.get().check_password(new)


def test_a_sent_link_survives_a_scanner_and_works_once(ops):
    link, scanner = sign_in_path(ops, direct=False), Client()
    assert "Sign in as ops" in scanner.get(link).text
    assert scanner.get("/account").status_code == 302
    assert [Client().post(link).url for _ in range(2)] == ["/account", "/sign-in"]


def test_a_link_ends_when_replaced_altered_or_old(ops):
    replaced, link = sign_in_path(ops), sign_in_path(ops)
    assert Client().get(replaced).url == Client().get(link + "x").url == "/sign-in"
    User.objects.update(link_expires_at=F("link_expires_at") - timedelta(days=1))
    assert Client().get(link).url == "/sign-in"


def test_strangers_use_up_a_name_but_lock_out_neither_its_browser_nor_its_link(ops):
    own = Client()
    attempt(PASSWORD, client=own)
    own.post("/sign-out")
    for number in range(limits.FAILURES_PER_NAME):
        assert attempt("wrong", name="Ops", address=f"127.0.0.{number}").status_code == 400
    refused = attempt(PASSWORD)
    assert refused.status_code == 429
    assert "Try again in 15 minutes" in refused.text
    assert 0 < int(refused["Retry-After"]) <= WINDOW.total_seconds()

    assert attempt(PASSWORD, client=own).url == "/"
    assert Client().get(sign_in_path(ops)).url == "/"
    SignInAttempt.objects.update(at=F("at") - WINDOW)
    assert attempt(PASSWORD).url == "/"
    assert not SignInAttempt.objects.exists()


def test_an_address_is_limited_across_names_and_a_known_browser_for_its_own_name(ops, monkeypatch):
    monkeypatch.setattr(limits, "FAILURES_PER_ADDRESS", 3)
    monkeypatch.setattr(limits, "FAILURES_PER_NAME", 2)
    own = Client()
    attempt(PASSWORD, client=own)
    tried = [attempt("x", name=name, client=own).status_code for name in ("a", "b\0", "", "d")]
    assert tried == [400, 400, 400, 429]
    assert attempt(PASSWORD, address="127.0.0.2").url == "/"
    assert [attempt("x", client=own).status_code for _ in range(3)] == [400, 400, 429]


def test_guesses_at_once_do_not_get_past_the_limit(ops, monkeypatch):
    def guess(_):
        try:
            return attempt("wrong").status_code
        finally:
            connection.close()

    monkeypatch.setattr(limits, "FAILURES_PER_NAME", 2)
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(guess, range(6))) == [400] * 2 + [429] * 4


@pytest.mark.analysis
def test_signing_in_leads_nowhere_else(ops):
    elsewhere = ["//x.invalid", "https://x.invalid", "/\\x.invalid", "///x", "/\t/x", "people"]
    assert {attempt(PASSWORD, next=each).url for each in elsewhere} == {"/"}
    assert attempt(PASSWORD, next="/jobs?q=a").url == "/jobs?q=a"


def test_signing_in_clears_expired_sessions(ops):
    attempt(PASSWORD)
    Session.objects.update(expire_date=timezone.now())
    attempt(PASSWORD)
    assert Session.objects.get().expire_date > timezone.now()
