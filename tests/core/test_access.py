"""Every method of every route, against everyone who might call it."""

import re
import uuid
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from lineage_core.accounts import token_create
from lineage_core.models import Token
from tests.support.routes import views

READ, SEND, RESPOND = "viewer responder admin", "pipeline admin", "responder admin"
ALL, RECORD = "viewer pipeline responder admin", "pipeline responder admin"
OPEN = {"healthz", "api/v1/schema"}
OPEN |= {"sign-in", "sign-in/<signed>", "sign-on", "sign-on/callback", "sign-out"}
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
    "GET docs/api": ALL,
    "POST account": ALL,
    "GET tokens": "admin",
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
    "POST api/v1/edges": RECORD,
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
    "GET api/v1/mappings.csv": READ,
    "GET api/v1/contracts": READ,
    "POST api/v1/contracts": RESPOND,
    "GET api/v1/contracts/<int:pk>": READ,
    "PATCH api/v1/contracts/<int:pk>": RESPOND,
    "DELETE api/v1/contracts/<int:pk>": RESPOND,
    "GET api/v1/contracts.csv": READ,
    "GET api/v1/metrics": READ,
    "POST api/v1/metrics": RESPOND,
    "GET api/v1/metrics/<int:pk>": READ,
    "PATCH api/v1/metrics/<int:pk>": RESPOND,
    "DELETE api/v1/metrics/<int:pk>": RESPOND,
    "GET api/v1/metrics.csv": READ,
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
    "GET api/v1/flows.csv": READ,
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
    "GET api/v1/coverage.csv": READ,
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
    "GET work": "admin",
    "POST work": "admin",
    "GET api/v1/work": "admin",
    "DELETE api/v1/work/<int:pk>": "admin",
    "POST api/v1/work/<int:pk>/retry": "admin",
    "GET metrics": ALL,
    "GET people": "admin",
    "GET people/<int:pk>": "admin",
    "GET api/v1/people": "admin",
    "POST api/v1/people": "admin",
    "GET api/v1/people/<int:pk>": "admin",
    "PATCH api/v1/people/<int:pk>": "admin",
    "POST api/v1/people/<int:pk>/link": "admin",
    "DELETE api/v1/people/<int:pk>/sign-on": "admin",
    "GET api/v1/tokens": "admin",
    "POST api/v1/tokens": "admin",
    "DELETE api/v1/tokens/<int:pk>": "admin",
}
# tests/core/test_namespaces.py tries each of these inside a limit and outside it.
CONFINED = {
    f"{method} api/v1/{route}"
    for method, routes in {
        "GET": """
            status gate suspicion pauses events rejections imports/<uuid:pk> flows
            backfills backfills/<text:uid> backfills/<text:uid>/exceptions
            datasets datasets/<uuid:pk> datasets/<uuid:pk>/versions versions/<uuid:uid>
            pipelines jobs jobs/<uuid:pk> runs runs/<text:uid> runs/<str:uid>/rows
            runs/<str:uid>/journeys traces/<uuid:pk> comparisons/<uuid:pk>
            groups/<uuid:pk>/rows groups/<uuid:pk>/rows.csv incidents incidents/<int:pk>
        """,
        "POST": """
            lineage lineage/batch imports derivations derivations/check artifacts edges alerts
            backfills backfills/<text:uid>/exceptions flows gate traces comparisons
            entities/links entities/events entities/projections incidents
            incidents/<int:pk>/comments incidents/<int:pk>/pause incidents/<int:pk>/resume
        """,
        "PATCH": "backfills/<text:uid>",
    }.items()
    for route in routes.split()
} | {"GET metrics"}
API = [entry for entry in MAY if " api/" in entry or entry == "GET metrics"]


def call(client, entry):
    method, route = entry.split(" ")
    path = re.sub(r"<.*?>", str(uuid.uuid4()), re.sub(r"<int:.*?>", "0", route))
    return client.generic(method, f"/{path}")


def bearing(role, **terms):
    secret = token_create(name=role, role=role, actor="tests", **terms)
    return Client(headers={"Authorization": f"Bearer {secret}"})


def methods_of(route, view):
    """A page that names no methods takes them all, and so matches no list."""
    if hasattr(view, "cls"):
        return view.initkwargs.get("roles", view.cls.roles)
    return call(Client(), f"TRACE {route}").get("Allow", "ANY").split(", ")


def test_every_method_of_every_route_is_listed_here(transactional_db):
    found = dict(views(get_resolver()))
    guarded = {f"{m} {r}" for r in found.keys() - OPEN for m in methods_of(r, found[r])}
    assert guarded == MAY.keys()
    assert found.keys() >= OPEN
    assert MAY.keys() >= CONFINED


def test_a_stranger_gets_nothing(transactional_db):
    stranger = Client()
    for entry in MAY:
        response = call(stranger, entry)
        if entry in API:
            assert (response.status_code, response.json()["code"]) == (401, "not_authenticated")
        else:
            assert response.url.startswith("/sign-in?next="), entry


@pytest.mark.analysis
@pytest.mark.parametrize("ended", ["expires_at", "revoked_at"])
def test_a_token_that_has_ended_gets_nothing(transactional_db, ended):
    client = bearing("admin")
    assert call(client, "GET api/v1/status").status_code == 200
    Token.objects.update(**{ended: timezone.now() - timedelta(seconds=1)})
    assert {entry for entry in API if call(client, entry).status_code != 401} == set()


@pytest.mark.parametrize("role", ALL.split())
def test_a_role_gets_what_it_may_and_no_more(api, signed_in, role):
    session, token = signed_in(role), api(role)
    for entry, allowed in MAY.items():
        for client in (session, token) if entry in API else (session,):
            status = call(client, entry).status_code
            assert (status == 403) == (role not in allowed.split()), entry
            assert status not in (401, 405, 429), entry


@pytest.mark.analysis
@pytest.mark.parametrize("role", ["viewer", "pipeline", "responder"])
def test_a_limited_token_gets_only_the_routes_that_confine_it(transactional_db, role):
    client = bearing(role, namespaces=["backtrail://entities"])
    for entry in API:
        allowed, response = role in MAY[entry].split(), call(client, entry)
        assert (response.status_code != 403) == (allowed and entry in CONFINED), entry
        if allowed and entry not in CONFINED:
            assert response.json()["code"] == "outside_namespaces", entry


def test_an_unknown_api_route_answers_in_json_and_never_redirects(api):
    response = api().get("/api/v1/status/")
    assert (response.status_code, response.json()["code"]) == (404, "not_found")
