import re

from django.test import Client

from lineage_core import accounts
from lineage_core.models import Token, User


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(signed_in):
    admin = signed_in()
    page = admin.post("/tokens", {"name": "airflow", "role": "pipeline"}).content.decode()
    [secret] = re.findall(r'id="secret">(.+?)<', page)
    program = Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in admin.get("/tokens").content.decode() + str(list(Token.objects.values()))
    assert program.get("/api/v1/status").status_code == 200

    admin.post(f"/tokens/{Token.objects.get().pk}/revoke")
    assert program.get("/api/v1/status").status_code == 401


def test_a_session_cannot_write_without_its_csrf_token(signed_in):
    client = signed_in(enforce_csrf_checks=True)
    assert client.post("/api/v1/traces").status_code == 403
    assert client.post("/runs/any/healthy").status_code == 403


def test_a_link_signs_in_until_a_password_is_set(transactional_db):
    link = accounts.sign_in_path(accounts.user_grant(username="ops", role="viewer", actor="tests"))
    client, password = Client(), "a long enough phrase"
    assert client.get(link).url == "/"
    client.post("/account", {"new_password1": password, "new_password2": password})

    assert Client().get(link).url == "/sign-in"
    assert Client().post("/sign-in", {"username": "ops", "password": password}).url == "/"
    client.post("/account", {"new_password1": password + "!", "new_password2": password + "!"})
    assert User.objects.get().check_password(password)


def test_a_link_expires_and_cannot_be_altered(transactional_db, monkeypatch):
    link = accounts.sign_in_path(accounts.user_grant(username="ops", role="viewer", actor="tests"))
    assert Client().get(link + "x").url == "/sign-in"
    monkeypatch.setattr(accounts, "LINK_LIFETIME", -accounts.LINK_LIFETIME)
    assert Client().get(link).url == "/sign-in"


def test_an_unknown_api_route_answers_in_json_and_never_redirects(api):
    response = api().get("/api/v1/status/")
    assert (response.status_code, response.json()["code"]) == (404, "not_found")
