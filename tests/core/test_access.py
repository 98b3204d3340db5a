import re
import uuid

import pytest
from django.test import Client
from django.urls import get_resolver

from lineage_core import accounts
from lineage_core.models import Token, User
from tests.support.routes import routes

READ, SEND, RESPOND = "viewer responder admin", "pipeline admin", "responder admin"
ALL, RECORD = "viewer pipeline responder admin", "pipeline responder admin"
OPEN = {"healthz", "sign-in", "sign-in/<signed>", "sign-out", "api/v1/schema"}
MAY = {
    "GET ": READ,
    "GET search": READ,
    "GET datasets": READ,
    "GET datasets/<uuid:pk>": READ,
    "GET datasets/<uuid:pk>/graph": READ,
    "GET versions/<uuid:uid>": READ,
    "GET versions/<uuid:uid>/diff": READ,
    "GET datasets/<uuid:pk>/derivations": READ,
    "GET sources": READ,
    "GET aliases": READ,
    "GET jobs": READ,
    "GET jobs/<uuid:pk>": READ,
    "GET runs": READ,
    "GET runs/<text:uid>/details": READ,
    "GET teams": READ,
    "GET teams/<int:pk>": READ,
    "GET fragments/datasets/<uuid:pk>/graph": READ,
    "GET events": ALL,
    "GET runs/<str:uid>": READ,
    "GET runs/<str:uid>/compare": READ,
    "POST runs/<str:uid>/healthy": RESPOND,
    "GET traces/<uuid:pk>": READ,
    "GET imports": ALL,
    "GET account": ALL,
    "POST account": ALL,
    "GET tokens": "admin",
    "POST tokens": "admin",
    "POST tokens/<int:pk>/revoke": "admin",
    "GET fragments/imports": ALL,
    "GET fragments/runs/<str:uid>": READ,
    "GET fragments/traces/<uuid:pk>": READ,
    "GET fragments/groups/<uuid:pk>": READ,
    "GET fragments/comparisons/<uuid:pk>": READ,
    "GET api/v1/status": ALL,
    "POST api/v1/imports": SEND,
    "GET api/v1/imports/<uuid:pk>": ALL,
    "GET api/v1/pipelines": READ,
    "POST api/v1/lineage": SEND,
    "POST api/v1/lineage/batch": SEND,
    "GET api/v1/events": ALL,
    "GET api/v1/rejections": ALL,
    "POST api/v1/artifacts": RECORD,
    "POST api/v1/links": RECORD,
    "GET api/v1/events/<slug:digest>": READ,
    "GET api/v1/search": READ,
    "GET api/v1/datasets": READ,
    "GET api/v1/datasets/<uuid:pk>": READ,
    "GET api/v1/datasets/<uuid:pk>/versions": READ,
    "GET api/v1/versions/<uuid:uid>": READ,
    "GET api/v1/versions/<uuid:uid>/diff": READ,
    "GET api/v1/datasets/<uuid:pk>/derivations": READ,
    "GET api/v1/impact": READ,
    "GET api/v1/upstream": READ,
    "GET api/v1/downstream": READ,
    "GET api/v1/orphan-roots": READ,
    "GET api/v1/sources": READ,
    "GET api/v1/aliases": READ,
    "GET api/v1/aliases/suggested": READ,
    "GET api/v1/jobs": READ,
    "GET api/v1/jobs/<uuid:pk>": READ,
    "GET api/v1/runs": READ,
    "GET api/v1/runs/<text:uid>": READ,
    "GET api/v1/teams": READ,
    "GET api/v1/teams/<int:pk>": READ,
    "GET api/v1/teams/<int:pk>/datasets": READ,
    "POST api/v1/sources": RESPOND,
    "POST api/v1/aliases": RESPOND,
    "POST api/v1/teams": RESPOND,
    "POST api/v1/claims": RESPOND,
    "PATCH api/v1/runs/<text:uid>": RESPOND,
    "PATCH api/v1/datasets/<uuid:pk>": RESPOND,
    "PATCH api/v1/teams/<int:pk>": RESPOND,
    "DELETE api/v1/sources/<int:pk>": RESPOND,
    "DELETE api/v1/claims/<int:pk>": RESPOND,
    "GET api/v1/runs/<str:uid>/rows": READ,
    "POST api/v1/traces": READ,
    "GET api/v1/traces/<uuid:pk>": READ,
    "POST api/v1/comparisons": READ,
    "GET api/v1/comparisons/<uuid:pk>": READ,
    "GET api/v1/groups/<uuid:pk>/rows": READ,
    "GET api/v1/groups/<uuid:pk>/rows.csv": READ,
    "GET incidents": READ,
    "GET incidents/<int:pk>": READ,
    "GET incidents/<int:pk>/served": READ,
    "GET incidents/<int:pk>/pauses": READ,
    "GET incidents/<int:pk>/owners": READ,
    "GET incidents/<int:pk>/replay": READ,
    "GET incidents/<int:pk>/changes": READ,
    "GET incidents/<int:pk>/activity": READ,
    "GET incidents/<int:pk>/close": READ,
    "GET comparisons/<int:pk>/<int:other>": READ,
    "GET fragments/off": READ,
    "GET runs/<str:uid>/journeys": READ,
    "GET api/v1/runs/<str:uid>/journeys": READ,
    "GET api/v1/jobs/<uuid:pk>/policy": READ,
    "PATCH api/v1/jobs/<uuid:pk>/policy": RESPOND,
    "POST api/v1/inbox/off/<int:pk>/dismiss": RESPOND,
    "GET fragments/incidents/<int:pk>/graph": READ,
    "GET fragments/incidents/<int:pk>/watch": READ,
    "GET incidents/new": RESPOND,
    "GET webhooks": "admin",
    "GET audit": "admin",
    "GET api/v1/incidents": READ,
    "GET api/v1/incidents/<int:pk>": READ,
    "GET api/v1/incidents/<int:pk>/suspects": READ,
    "GET api/v1/incidents/<int:pk>/impact": READ,
    "GET api/v1/incidents/<int:pk>/served": READ,
    "GET api/v1/incidents/<int:pk>/changes": READ,
    "GET api/v1/incidents/<int:pk>/activity": READ,
    "GET api/v1/incidents/<int:pk>/report": READ,
    "GET api/v1/incidents/<int:pk>/report.md": READ,
    "GET api/v1/incidents/<int:pk>/pause": READ,
    "GET api/v1/incidents/<int:pk>/messages": READ,
    "GET api/v1/incidents/<int:pk>/replay": READ,
    "GET api/v1/pauses": READ,
    "GET api/v1/inbox/failing": READ,
    "GET api/v1/inbox/overdue": READ,
    "GET api/v1/inbox/off": READ,
    "GET api/v1/jobs/<uuid:pk>/command": READ,
    "GET api/v1/teams/<int:pk>/destinations": READ,
    "GET api/v1/teams/<int:pk>/messages": READ,
    "POST api/v1/incidents": RESPOND,
    "POST api/v1/incidents/<int:pk>/acknowledge": RESPOND,
    "POST api/v1/incidents/<int:pk>/comments": RESPOND,
    "POST api/v1/incidents/<int:pk>/mark": RESPOND,
    "POST api/v1/incidents/<int:pk>/clear": RESPOND,
    "POST api/v1/incidents/<int:pk>/narrow": RESPOND,
    "POST api/v1/incidents/<int:pk>/close": RESPOND,
    "POST api/v1/incidents/<int:pk>/reopen": RESPOND,
    "POST api/v1/incidents/<int:pk>/pause": RESPOND,
    "POST api/v1/incidents/<int:pk>/resume": RESPOND,
    "POST api/v1/incidents/<int:pk>/messages": RESPOND,
    "POST api/v1/incidents/<int:pk>/replay/<uuid:step>": RESPOND,
    "PATCH api/v1/incidents/<int:pk>": RESPOND,
    "PUT api/v1/jobs/<uuid:pk>/command": RESPOND,
    "GET api/v1/gate": ALL,
    "GET api/v1/suspicion": ALL,
    "POST api/v1/gate": RECORD,
    "POST api/v1/alerts": RECORD,
    "GET api/v1/audit": "admin",
    "GET api/v1/webhooks": "admin",
    "POST api/v1/webhooks": "admin",
    "DELETE api/v1/webhooks/<int:pk>": "admin",
    "GET api/v1/webhooks/<int:pk>/calls": "admin",
    "POST api/v1/teams/<int:pk>/destinations": "admin",
    "POST api/v1/teams/<int:pk>/messages": "admin",
    "DELETE api/v1/destinations/<int:pk>": "admin",
    "GET documents": ALL,
    "GET fragments/derived": ALL,
    "POST api/v1/derivations": RECORD,
    "POST api/v1/derivations/check": ALL,
    "GET api/v1/versions/<uuid:uid>/document": READ,
    "GET api/v1/versions/<uuid:uid>/events": READ,
    "GET declared": READ,
    "GET declared/comparison": READ,
    "GET declared/new": RESPOND,
    "GET declared/<int:pk>": READ,
    "POST api/v1/declared": RECORD,
    "GET api/v1/declared/comparison": READ,
    "GET api/v1/mappings": READ,
    "POST api/v1/mappings": RESPOND,
    "GET api/v1/mappings/<int:pk>": READ,
    "PATCH api/v1/mappings/<int:pk>": RESPOND,
    "DELETE api/v1/mappings/<int:pk>": RESPOND,
    "GET api/v1/mappings/download": READ,
    "GET api/v1/contracts": READ,
    "POST api/v1/contracts": RESPOND,
    "GET api/v1/contracts/<int:pk>": READ,
    "PATCH api/v1/contracts/<int:pk>": RESPOND,
    "DELETE api/v1/contracts/<int:pk>": RESPOND,
    "GET api/v1/contracts/download": READ,
    "GET api/v1/metrics": READ,
    "POST api/v1/metrics": RESPOND,
    "GET api/v1/metrics/<int:pk>": READ,
    "PATCH api/v1/metrics/<int:pk>": RESPOND,
    "DELETE api/v1/metrics/<int:pk>": RESPOND,
    "GET api/v1/metrics/download": READ,
    "GET sensitive": READ,
    "GET api/v1/sensitive": READ,
    "GET api/v1/sensitive.csv": READ,
    "GET api/v1/sensitive/tags": READ,
    "POST api/v1/sensitive/tags": RESPOND,
    "DELETE api/v1/sensitive/tags/<uuid:pk>": RESPOND,
    "POST api/v1/sensitive/<uuid:pk>/tick": RESPOND,
    "GET changes": READ,
    "GET changes/new": READ,
    "GET changes/<int:pk>": READ,
    "GET api/v1/changes": READ,
    "POST api/v1/changes": RESPOND,
    "GET api/v1/changes/preview": READ,
    "GET api/v1/changes/<int:pk>": READ,
    "PATCH api/v1/changes/<int:pk>": RESPOND,
    "GET api/v1/changes/<int:pk>/consumers": READ,
    "PATCH api/v1/changes/<int:pk>/consumers": RESPOND,
    "GET api/v1/changes/<int:pk>/plan.<slug:extension>": READ,
    "GET flows": READ,
    "GET flows/new": RESPOND,
    "GET flows/<int:pk>": READ,
    "GET read-logs": READ,
    "GET api/v1/flows": READ,
    "POST api/v1/flows": RECORD,
    "GET api/v1/flows/<int:pk>": READ,
    "PATCH api/v1/flows/<int:pk>": RESPOND,
    "DELETE api/v1/flows/<int:pk>": RESPOND,
    "POST api/v1/flows/<int:pk>/review": RESPOND,
    "GET api/v1/flows/download": READ,
    "POST api/v1/flows/upload": RECORD,
    "GET api/v1/read-logs": READ,
    "POST api/v1/read-logs": RECORD,
    "GET api/v1/readers": READ,
    "POST api/v1/readers/<uuid:pk>/register": RESPOND,
    "POST api/v1/readers/<uuid:pk>/dismiss": RESPOND,
    "GET entities": READ,
    "GET fragments/entities/graph": READ,
    "GET api/v1/entities": READ,
    "POST api/v1/entities/links": RECORD,
    "POST api/v1/entities/events": RECORD,
    "POST api/v1/entities/projections": RECORD,
    "GET api/v1/entities/<str:type>/<text:id>/upstream": READ,
    "GET api/v1/entities/<str:type>/<text:id>/downstream": READ,
    "GET api/v1/entities/<str:type>/<text:id>/links": READ,
    "GET api/v1/entities/<str:type>/<text:id>/events": READ,
    "GET api/v1/entities/<str:type>/<text:id>/projections": READ,
    "GET backfills": READ,
    "GET backfills/new": RESPOND,
    "GET runs/<text:uid>/backfill": READ,
    "GET covers": READ,
    "GET api/v1/backfills": READ,
    "POST api/v1/backfills": RECORD,
    "GET api/v1/backfills/<text:uid>": READ,
    "PATCH api/v1/backfills/<text:uid>": RECORD,
    "POST api/v1/backfills/<text:uid>/cutover": RESPOND,
    "GET api/v1/backfills/<text:uid>/exceptions": READ,
    "POST api/v1/backfills/<text:uid>/exceptions": RECORD,
    "GET api/v1/backfills/<text:uid>/exceptions.csv": READ,
    "GET api/v1/covers": READ,
    "GET coverage": READ,
    "GET fragments/coverage/watch": READ,
    "GET incidents/<int:pk>/coverage": READ,
    "GET api/v1/coverage": READ,
    "GET api/v1/coverage/download": READ,
    "GET api/v1/incidents/<int:pk>/coverage": READ,
    "POST api/v1/coverage/refresh": RESPOND,
    "POST api/v1/coverage/<uuid:pk>/acceptance": RESPOND,
    "DELETE api/v1/coverage/<uuid:pk>/acceptance": RESPOND,
    "GET storage": READ,
    "GET storage/retention": "admin",
    "GET storage/<uuid:pk>": "admin",
    "GET api/v1/storage": READ,
    "GET api/v1/retention": "admin",
    "POST api/v1/retention": "admin",
    "PUT api/v1/jobs/<uuid:pk>/retention": "admin",
    "GET erasures": "admin",
    "GET erasures/<uuid:pk>": "admin",
    "GET fragments/erasures/<uuid:pk>": "admin",
    "GET api/v1/erasures": "admin",
    "POST api/v1/erasures": "admin",
    "GET api/v1/erasures/<uuid:pk>": "admin",
    "DELETE api/v1/erasures/<uuid:pk>": "admin",
    "POST api/v1/erasures/<uuid:pk>/confirm": "admin",
    "GET api/v1/erasures/<uuid:pk>/versions": "admin",
}


def call(client, entry):
    method, route = entry.split(" ")
    path = re.sub(r"<.*?>", str(uuid.uuid4()), re.sub(r"<int:.*?>", "0", route))
    return client.generic(method, f"/{path}")


def test_every_route_is_listed_here():
    assert set(routes(get_resolver())) == OPEN | {entry.split(" ")[1] for entry in MAY}


def test_a_stranger_gets_nothing(transactional_db):
    for entry in MAY:
        response = call(Client(), entry)
        if " api/" in entry:
            assert (response.status_code, response.json()["code"]) == (401, "not_authenticated")
        else:
            assert response.url.startswith("/sign-in?next="), entry


@pytest.mark.parametrize("role", ALL.split())
def test_a_role_gets_what_it_may_and_no_more(api, signed_in, role):
    session, token = signed_in(role), api(role)
    for entry, allowed in MAY.items():
        for client in (session, token) if " api/" in entry else (session,):
            status = call(client, entry).status_code
            assert (status == 403) == (role not in allowed.split()), entry
            assert status not in (401, 405), entry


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
    assert call(client, "POST api/v1/traces").status_code == 403
    assert call(client, "POST runs/<str:uid>/healthy").status_code == 403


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
