import re
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from lineage_core.models import Token, Work, Worker
from lineage_core.tallies import attempt_tally
from lineage_site import metrics
from tests.operating.support import Samples
from tests.support.events import run
from tests.support.incidents import Case, is_open, named
from tests.support.servers import ROOT

FOLD, TRACE = "graphs.tasks.fold_events", "triage.tasks.trace"


def scrape(client, **options):
    response = client.get("/metrics", **options)
    assert response.status_code == 200
    return Samples(response.text)


@contextmanager
def database_down(after=0):
    """Yields the statements that were tried. All but the first `after` fail."""
    tried = []

    def refuse(execute, sql, *arguments):
        tried.append(sql)
        if len(tried) > after:
            raise OperationalError("connection failed: Connection refused")
        return execute(sql, *arguments)

    with connection.execute_wrapper(refuse):
        yield tried


def test_any_token_may_scrape_a_process_by_its_own_address(api):
    own = {"headers": {"Host": "web-2:8000"}}
    assert scrape(api("pipeline"), **own).one("backtrail_database_up") == 1
    assert Client().get("/metrics", **own).status_code == 401
    assert Client().get("/healthz", **own).status_code == 200
    assert api().get("/api/v1/status", **own).status_code == 400


def test_a_token_that_can_read_nothing_may_scrape(api):
    client = api("viewer")
    Token.objects.update(namespaces=["nothing"])
    assert scrape(client).one("backtrail_database_up") == 1


def test_requests_are_counted_by_pattern_and_no_label_holds_their_text(api):
    client = api()
    before = scrape(client)
    for path in ("/api/v1/incidents/98765?q=planted", "/sign-in/planted", "/planted"):
        client.get(path)
    client.generic("PLANTED", "/static/planted")
    after = scrape(client)

    def more(name, **labels):
        return after.total(name, **labels) - before.total(name, **labels)

    incident = {"route": "/api/v1/incidents/<int:pk>"}
    assert more("backtrail_requests_total", method="GET", status="404", **incident) == 1
    assert more("backtrail_request_seconds_count", **incident) == 1
    assert more("backtrail_request_seconds_sum", **incident) > 0
    assert more("backtrail_requests_total", route="other") == 1
    assert more("backtrail_requests_total", method="other", route="static") == 1
    assert not re.search("planted|98765", str([each.labels for each in after]), re.IGNORECASE)


def test_events_incidents_pauses_and_the_gate(estate):
    before = scrape(estate.client)
    estate.send(run("load", 0, 1, "feed", "rates"), run("price", 2, 3, "rates", "priced"))
    case = Case(estate, "rates@load")
    case.post("pause")
    assert [is_open(estate, name) for name in ("rates", "priced", "priced", "?")] == [1, 0, 0, 1]
    estate.call("POST", "gate", {"datasets": named("priced"), "override": "It cannot wait"})
    unfolded = [*run("late", 4, 5, "feed", "other"), {}, {"eventType": 1}, 7]
    estate.client.post("/api/v1/lineage/batch", unfolded, "application/json")
    after = scrape(estate.client)

    was, now = (each.by("backtrail_gate_answers_total", "answer") for each in (before, after))
    more = {answer: now[answer] - was[answer] for answer in now}
    assert more == {"open": 1, "paused": 2, "unknown": 1, "let_through": 1}
    refused = "backtrail_events_refused_total"
    assert after.one(refused) - before.one(refused) == 3
    names = ("events_waiting", "events_failed", "incidents_open", "pauses")
    assert [after.one(f"backtrail_{name}") for name in names] == [2, 0, 1, 1]
    assert after.one("backtrail_work_attempts_total", task=FOLD, outcome="done") == 1

    case.post("resume")
    assert scrape(estate.client).one("backtrail_pauses") == 0


def test_the_backlog_is_given_by_task_and_only_live_workers_count(api):
    now, hour = timezone.now(), timedelta(hours=1)
    for state in (
        {"due_at": now - hour},
        {"status": "running", "leased_until": now - hour},  # Its worker died.
        {"status": "running", "leased_until": now + hour, "due_at": now - 2 * hour},
        {"due_at": now + hour},
        {"status": "failed", "parked_at": now},
        {"status": "done", "due_at": now - 3 * hour},
    ):
        Work.objects.create(task=TRACE, **state)
    Worker.objects.bulk_create([Worker(seen_at=now + hour), Worker(seen_at=now - hour)])

    found = scrape(api())
    for state, count in {"waiting": 2, "running": 1, "parked": 1}.items():
        assert found.one(f"backtrail_work_{state}", task=TRACE) == count
        assert found.one(f"backtrail_work_{state}", task=FOLD) == 0
    assert 3_600 <= found.one("backtrail_work_oldest_seconds", task=TRACE) < 7_200
    assert found.one("backtrail_workers") == 1


def test_attempts_are_totalled_in_the_database_and_outlive_their_rows(api):
    work = Work.objects.create(task=TRACE)
    for outcome, seconds in [("done", 0.0625), ("done", 0.0625), ("done", 2), ("crashed", 9_000)]:
        attempt_tally(work, outcome=outcome, seconds=seconds)
    work.delete()

    found = scrape(api())
    assert found.by("backtrail_work_attempts_total", "outcome") == {"crashed": 1, "done": 3}
    assert [*found.by("backtrail_work_seconds_bucket", "le").values()] == [2, 2, 3, 3, 3, 3, 3, 4]
    assert found.one("backtrail_work_seconds_count") == 4
    assert found.one("backtrail_work_seconds_sum") == 9_002.125


@pytest.mark.parametrize("after", [0, 3], ids=["before the scrape", "half way"])
def test_without_the_database_a_scrape_says_so_and_gives_no_zeros(api, after):
    client = api()
    scrape(client)
    with database_down(after) as tried:
        found = scrape(client)
    assert len(tried) == after + 1
    assert found.one("backtrail_database_up") == 0
    assert found.named("backtrail_requests_total")
    assert not [each for each in found if re.search("work|pauses|incidents|waiting", each.name)]


def test_an_outage_lets_in_no_token_that_was_not_good_before(api):
    revoked, expired, unseen = api("viewer"), api("responder"), api("pipeline")
    scrape(expired), scrape(revoked)
    for token in metrics._scrapers.values():
        token.expires_at = timezone.now() if token.role == "responder" else None
    Token.objects.filter(role="viewer").update(revoked_at=timezone.now())
    assert revoked.get("/metrics").status_code == 401
    with database_down():
        for client in (revoked, expired, unseen):
            assert client.get("/metrics").status_code == 503


def test_the_docs_name_each_metric_and_no_other(api):
    attempt_tally(Work.objects.create(task=TRACE), outcome="done", seconds=1)
    served = re.findall(r"# TYPE (backtrail_\w+)", api().get("/metrics").text)
    page = (ROOT / "docs/operations/monitoring.md").read_text()
    assert set(re.findall(r"\b(backtrail_\w+?)(?:_bucket)?\b", page)) == set(served)
