"""Canaries in sensitive columns, and a viewer and an outsider who open every route there is."""

import re
from collections import Counter, defaultdict
from itertools import product
from types import SimpleNamespace

import pytest
from django.urls import get_resolver

from graphs.models import Import, Team, Version
from lineage_core.models import User
from lineage_core.work import working_here
from tests.support.folders import stage, zipped
from tests.support.incidents import Case
from tests.support.receivers import receiver
from tests.support.routes import routes
from triage.models import Comparison, RowGroup

# A request's id may hold any digits.
CANARY, PERIOD = re.compile(r"(?i)canary|\b7,?654,?\d{3}\b"), re.compile("1931-03")
DAYS = [f"1931-03-{day:02}" for day in range(2, 18)]
SENSITIVE = "patient clinic fee"
# These answer only about things that the fixture lacks, and that hold no cells.
NOT_REACHED = re.compile(
    "sign-in/|sign-on|people/|events/|changes/|declared/|contracts/|mappings/|metrics/|flows/|entities|covers"
)


def visits(lost=""):
    """On the last day, the rows of one clinic are `lost`."""
    rows = [
        {
            "patient": f"canary-patient-{n}",
            "day": day,
            "clinic": f"canary-clinic-{n % 3}",
            "ward": "north",
            "fee": 7_654_000 + n,
        }
        for day in DAYS
        for n in range(18)
    ]
    rows = [row for row in rows if (row["day"], row["clinic"]) != (DAYS[-1], lost)]

    def counted(by, value, base):
        links = [((row[by], row["day"]), (row["patient"], row["day"])) for row in rows]
        counts = Counter(key for key, _ in links)
        made = [{by: name, "day": day, value: base + n} for (name, day), n in counts.items()]
        told = {"period": "day", "value": value, "served": True}
        return stage(f"by_{by}", made, f"{by} day", {"visits": links}, **told)

    source = stage("visits", rows, "patient day", period="day", value="fee", owner="care")
    return [source, counted("clinic", "fee", 7_654_000), counted("ward", "seen", 0)]


def tag(estate, columns):
    for column in columns.split():
        named = {"namespace": "prod", "dataset": "p.visits", "column": column}
        estate.call("POST", "sensitive/tags", named)


def ask(client, run, stage, key, **more):
    body = {"pipeline": "p", "run": run.name, "stage": stage, "key": key, **more}
    with working_here():
        return client.post("/api/v1/traces", body, "application/json")


def text_of(response):
    return response.getvalue().decode() + str(response.headers)


@pytest.fixture
def clinic(lab, estate):
    """An incident that opened and paused by itself, and was worked on, before any tag was set."""
    twin = lab.record(visits(), healthy=True)
    estate.call("PATCH", f"jobs/{twin.job_id}/policy", {"on_finding": "pause"})
    broken = lab.record(visits(lost="canary-clinic-1"))
    last = DAYS[-1]
    traces = [
        ask(estate.client, broken, *question, against=against).json()["id"]
        for question in [("by_clinic", ["canary-clinic-1", last]), ("by_ward", ["north", last])]
        for against in ("twin", "history")
    ]
    estate.call("PATCH", f"jobs/{twin.job_id}/policy", {"references": DAYS[:5]})
    estate.call("POST", "comparisons", {"pipeline": "p", "run": broken.name}, 202)
    said = estate.get(f"traces/{traces[0]}")["summary"]
    case = Case(estate, title="canary-clinic-1 is wrong", trace=traces[0], note=said)
    Case(estate, trace=traces[3])
    case.post("comments", text="Ask about canary-patient-4.")
    estate.call("PATCH", case.route, {"title": "No rows of canary-clinic-1"})
    case.post("messages", note=said)
    return SimpleNamespace(twin=twin, run=broken, traces=traces, case=case)


def addresses(clinic):
    """Each route with those of its addresses that differ in what they may show."""
    groups = RowGroup.objects.filter(name__regex="missing|touched|never").order_by("pk")
    versions = Version.objects.filter(run__parent=clinic.run, run__name="visits")
    known = {
        "runs": [clinic.run.uid],
        "traces": clinic.traces,
        "groups": [*{group.name.split()[0]: group.pk for group in groups}.values()],
        "comparisons": [Comparison.objects.get().pk, clinic.run.pk],
        "incidents": [clinic.case.id],
        "datasets": [versions.get().dataset_id],
        "versions": [versions.get().uid],
        "jobs": [clinic.run.job_id],
        "teams": [Team.objects.get(name="care").pk],
        "imports": [upload.pk for upload in Import.objects.all()],
    }
    stages = [f"stage={name}" for name in ("visits", "by_clinic", "by_ward")]
    queries = {
        "journeys": ["key=north&q=north"],
        "<str:uid>/rows": stages,
        "fragments/runs/<str:uid>": stages,
        "search": ["q=clinic"],
        "incidents/new": [f"trace={trace}" for trace in clinic.traces],
    }
    found = defaultdict(list)
    for route in set(routes(get_resolver())) - {"api/v1/schema"}:  # Slow, and reads no data.
        choices = [
            [each for each in known.get(of, ()) if isinstance(each, int) == (kind == "int")]
            or [clinic.twin.pk if kind == "int" else clinic.run.uid]
            for of, kind in re.findall(r"([\w-]*)/?<(\w+)", route)
        ]
        asked = (each for end, each in queries.items() if route.endswith(end))
        for *ids, query in product(*choices, next(asked, ["namespace=prod&dataset=p.by_ward"])):
            found[route].append(f"/{re.sub('<.*?>', '{}', route).format(*ids)}?{query}")
    return found


def crawl(client, pages, canary=CANARY):
    """The routes that show a canary, and those that never got past their arguments."""
    leaking, unreached = set(), set()
    for route, each in pages.items():
        responses = [client.get(address) for address in each]
        if any(canary.search(text_of(response)) for response in responses):
            leaking.add(route)
        if all(response.status_code in (400, 404) for response in responses):
            unreached.add(route)
    return leaking, {route for route in unreached if not NOT_REACHED.search(route)}


@pytest.mark.analysis
def test_an_incident_on_a_trace_with_no_findings_hides_its_key(lab, estate, api):
    run = lab.record(visits(), healthy=True)
    trace = ask(estate.client, run, "by_clinic", ["canary-clinic-1", DAYS[-1]]).json()["id"]
    case = Case(estate, title="canary-clinic-1 is wrong", trace=trace)
    tag(estate, SENSITIVE)
    assert api("viewer").get(f"/api/v1/{case.route}").json()["title"] == "[hidden] is wrong"


@pytest.mark.analysis
def test_a_search_does_not_confirm_a_hidden_cell(clinic, estate, api):
    tag(estate, "clinic")
    found = [api(role).get("/api/v1/search?q=canary-clinic-1") for role in ("admin", "viewer")]
    whole, veiled = (each.json()["counts"] for each in found)
    assert (whole["incidents"], whole["row_keys"]) == (1, 1)
    assert not any(veiled.values())


@pytest.mark.analysis
def test_no_route_shows_a_sensitive_cell_or_one_outside_a_limit(clinic, lab, estate, signed_in):
    garbled = [stage("visits", [{"patient": "x", "fee": "canary-fee"}], "patient", value="fee")]
    dangling = [*garbled, stage("out", {"a": 1}, inputs={"visits": [("a", "canary-patient-99")]})]
    for stages in (garbled, dangling):
        with working_here():
            upload = zipped(lab.folder(stages, pipeline="uploaded"))
            estate.client.post("/api/v1/imports", upload, "application/zip")
    pages, viewer = addresses(clinic), signed_in("viewer")
    tag(estate, SENSITIVE)

    assert crawl(viewer, pages) == (set(), set())
    assert crawl(signed_in("pipeline"), pages)[0] == set()
    showing = {
        "",
        "api/v1/gate",
        "api/v1/groups/<uuid:pk>/rows.csv",
        "api/v1/imports/<uuid:pk>",
        "api/v1/inbox/off",
        "api/v1/incidents/<int:pk>/activity",
        "api/v1/incidents/<int:pk>/messages",
        "api/v1/incidents/<int:pk>/report.md",
        "api/v1/runs",
        "api/v1/runs/<str:uid>/rows",
        "api/v1/traces/<uuid:pk>",
        "fragments/groups/<uuid:pk>",
        "fragments/runs/<str:uid>",
        "fragments/traces/<uuid:pk>",
        "incidents/<int:pk>/pauses",
    }
    assert crawl(signed_in("responder"), {r: pages[r] for r in showing})[0] == showing
    outsider = signed_in("responder")
    User.objects.filter(role="responder").update(namespaces=["elsewhere"])
    assert (
        crawl(outsider, pages, re.compile(f"{CANARY.pattern}|{PERIOD.pattern}|north /"))[0] == set()
    )
    tag(estate, "day")
    assert crawl(viewer, {route: pages[route] for route in showing}, PERIOD)[0] == set()
    clinic.case.post("resume")
    offer = outsider.get(f"/incidents/{clinic.case.id}/pauses").text
    assert ("Why pause" in offer, CANARY.search(offer), PERIOD.search(offer)) == (True, None, None)


@pytest.mark.unchecked
def test_a_viewer_traces_by_a_harmless_key_and_cannot_probe_a_sensitive_one(lab, estate, api):
    lab.record(visits(), healthy=True)
    broken = lab.record(visits(lost="canary-clinic-1"))
    tag(estate, SENSITIVE)
    viewer, rows = api("viewer"), f"/api/v1/runs/{broken.uid}"

    asked = ask(viewer, broken, "by_ward", ["north", DAYS[-1]], against="history").json()
    answer = viewer.get(f"/api/v1/traces/{asked['id']}").json()
    assert answer["summary"].startswith(f"north / {DAYS[-1]} is 12, 33% below the usual 18: 6 rows")
    assert (answer["hidden"], len(answer["history"]["points"])) == (
        ["clinic", "fee", "patient"],
        16,
    )
    assert answer["findings"][0]["segment"] == {"clinic": "[hidden]"}
    assert answer["findings"][0]["keys"][0] == ["[hidden]", DAYS[-1]]
    row = viewer.get(f"{rows}/rows?stage=visits").json()["results"][0]
    assert (row["trace"], row["baseline_value"], row["baseline"][0]["ward"]) == (
        None,
        None,
        "north",
    )

    def probes(guess):
        answers = [
            ask(viewer, broken, "visits", [guess, DAYS[0]]),
            viewer.get(f"{rows}/rows", {"stage": "visits", "q": guess}),
            viewer.get(f"{rows}/journeys", {"stage": "visits", "key": guess}),
            viewer.get("/api/v1/search", {"q": guess}),
            viewer.get(f"{rows}/journeys", {"key": guess}),
            viewer.get(f"{rows}/journeys", {"key": [guess, DAYS[0]]}),
        ]
        return [(answer.status_code, answer.json()) for answer in answers]

    right = probes("canary-patient-1")
    assert right == probes("nobody")
    assert [status for status, _ in right] == [403, 403, 403, 200, 200, 200]
    assert right[-1][1]["unsearched"] == ["visits", "by_clinic"]


@pytest.mark.unchecked
def test_a_journey_hides_the_cells_that_it_meets_on_its_way(lab, estate, api, signed_in):
    source = stage("visits", [{"id": "v1", "patient": "canary"}])
    people = stage("people", [{"patient": "canary"}], "patient", {"visits": [("canary", "v1")]})
    run = lab.record([source, people])
    tag(estate, "patient")
    for role, shown in (("viewer", "[hidden]"), ("responder", "canary")):
        page = signed_in(role).get(f"/runs/{run.uid}/journeys?q=v1").text
        answer = api(role).get(f"/api/v1/runs/{run.uid}/journeys?key=v1").text
        for text in (page, answer):
            assert f"feeds {shown} of people" in text
            assert ("canary" in text) == (role == "responder")


@pytest.mark.unchecked
def test_a_sum_of_sensitive_values_is_hidden_in_a_finding(lab, estate):
    told = {"value": "fee", "controls": [{"total": 7_654_900}]}
    run = lab.record([stage("visits", [{"id": "a", "fee": 7_654_321}], **told)])
    assert "adds up to 7,654,321" in lab.trace(run, "visits", ["a"])["summary"]
    tag(estate, "fee")
    answer = lab.trace(run, "visits", ["a"])
    assert "fee at visits does not add up to the declared total" in answer["summary"]
    assert not CANARY.search(str(answer))


@pytest.mark.unchecked
def test_no_message_or_webhook_carries_a_cell_whoever_sends_it(lab, estate):
    lab.record(visits(), healthy=True)
    trace = lab.trace(
        lab.record(visits(lost="canary-clinic-1")), "by_clinic", ["canary-clinic-1", DAYS[-1]]
    )
    case, said = Case(estate, title=trace["summary"], trace=trace["id"]), trace["summary"]
    tag(estate, f"{SENSITIVE} day")
    with receiver() as server:
        estate.call("POST", "webhooks", {"url": f"http://{server.host}/hook"})
        team = Team.objects.get(name="care")
        estate.call("POST", f"teams/{team.pk}/destinations", {"url": f"json://{server.host}/chat"})
        case.post("pause", notify=True, reason="canary-patient-4 of canary-clinic-1 is gone")
        case.post("close", outcome="fixed", confirm=True, reason=said)

    assert {each.path for each in server.received} == {"/hook", "/chat"}
    sent = " ".join(each.body.decode() for each in server.received)
    assert CANARY.findall(sent) + PERIOD.findall(sent) == []
    assert "[hidden] of [hidden] is gone" in sent
