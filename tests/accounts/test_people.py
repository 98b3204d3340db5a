import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection
from django.test import Client

from lineage_core.accounts import people, token_create, user_grant
from lineage_core.errors import Conflict
from lineage_core.models import AuditEntry, Token, User
from triage.wording.activity import entry_text


def is_in(client):
    return client.get("/account").status_code == 200


def test_a_person_is_added_changed_and_deactivated_on_the_record(admin, signed_in):
    added = admin("POST", "people", name="Ops", role="viewer", namespaces="prod\r\ndev\n")
    assert (added.status_code, added["Cache-Control"]) == (201, "no-store")
    person, link, browser = f"people/{added.json()['id']}", added.json()["link"], Client()
    assert link.rpartition("/")[2] not in str(
        [*User.objects.values(), *AuditEntry.objects.values()]
    )
    browser.post(link)
    assert admin("PATCH", person, role="responder").json()["namespaces"] == ["dev", "prod"]
    unused = admin("POST", f"{person}/link").json()["link"]
    [listed] = admin("GET", "people").json()["results"]
    assert (listed["name"], listed["signs_in_by"]) == ("ops", ["link"])
    assert listed["last_sign_in_at"]
    assert "link" not in listed
    assert is_in(browser)

    admin("PATCH", person, active=False)
    assert not is_in(browser)
    assert admin("POST", f"{person}/link").status_code == 409
    admin("PATCH", person, active=True)
    assert not is_in(browser)
    assert Client().post(unused).url == "/sign-in"
    assert [entry_text(entry) for entry in AuditEntry.objects.filter(subject="ops")] == [
        "added ops as viewer in dev and prod",
        "made a sign-in link for ops",
        "made ops responder in dev and prod",
        "made a sign-in link for ops",
        "deactivated ops",
        "reactivated ops",
    ]
    assert "dev\nprod\n</textarea>" in signed_in().get(f"/{person}").text


@pytest.mark.parametrize(("first", "second"), [("ops", "OPS"), ("Équipe", "éQUIPE")])
def test_names_that_differ_in_case_are_one_person(admin, first, second):
    admin("POST", "people", name=first, role="viewer")
    assert admin("POST", "people", name=second, role="admin").status_code == 409
    user_grant(username=second, role="responder", actor="tests")
    assert User.objects.get().role == "responder"


@pytest.mark.parametrize("name", ["", "a b", "a\0", "x" * 151, "<b>"])
def test_a_bad_name_is_refused(admin, name):
    assert admin("POST", "people", name=name, role="viewer").status_code == 400
    assert not User.objects.exists()


@pytest.mark.parametrize("change", [{"role": "viewer"}, {"active": False}])
def test_the_last_active_admin_stays(admin, change):
    first, second = (user_grant(username=name, role="admin", actor="tests") for name in "ab")
    assert admin("PATCH", f"people/{first.pk}", **change).status_code == 200
    refused = admin("PATCH", f"people/{second.pk}", **change)
    assert refused.status_code == 409
    assert "last active admin" in refused.json()["message"]


def test_two_admins_cannot_both_leave_at_once(transactional_db, monkeypatch):
    admins = [user_grant(username=name, role="admin", actor="tests") for name in "ab"]
    both_checked, check = threading.Barrier(2), people._refuse_if_last_admin

    def check_and_wait(user):
        check(user)
        with suppress(threading.BrokenBarrierError):
            both_checked.wait(0.5)

    def leave(user):
        with suppress(Conflict):
            people.user_set_active(user=user, active=False, actor="tests")
        connection.close()

    monkeypatch.setattr(people, "_refuse_if_last_admin", check_and_wait)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(leave, admins))
    assert User.objects.filter(is_active=True).count() == 1


def test_an_admin_cannot_be_limited(admin):
    limited = user_grant(username="ops", role="viewer", namespaces=["prod"], actor="tests")
    token_create(name="ci", role="viewer", namespaces=["prod"], actor="tests")
    for refused in (
        admin("POST", "people", name="new", role="admin", namespaces=["prod"]),
        admin("POST", "tokens", name="new", role="admin", namespaces=["prod"]),
        admin("PATCH", f"people/{limited.pk}", role="admin"),
    ):
        assert "An admin cannot be limited to prod" in refused.json()["message"]
    for model in (User, Token):
        with pytest.raises(IntegrityError):
            model.objects.update(role="admin")
    assert admin("PATCH", f"people/{limited.pk}", role="admin", namespaces=[]).status_code == 200


@pytest.mark.analysis
def test_the_command_neither_lifts_a_limit_nor_reactivates(transactional_db, capsys):
    call_command("user", "ops", "--role=viewer", "--namespace=prod", "--namespace=dev")
    call_command("user", "ops", "--role=responder")
    printed = capsys.readouterr()
    assert printed.err == "ops stays limited to dev and prod.\n"
    assert [Client().get(link).url for link in printed.out.split()] == ["/sign-in", "/"]

    people.user_set_active(user=User.objects.get(), active=False, actor="tests")
    with pytest.raises(SystemExit, match="ops is deactivated"):
        call_command("user", "ops", "--role=responder")
