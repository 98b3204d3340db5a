"""The stored list: how it ages, fails, is filtered and accepted, and what incidents show of it."""

import csv
import io
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_core import limits
from lineage_core.models import AuditEntry, Work
from lineage_core.work import start_what_is_due, working_here
from tests.coverage.test_checks import counted, tagged
from tests.support.events import NS, ds, made, run
from tests.support.incidents import Case, output
from triage.models import BlindSpot, Inspection, Touch
from triage.selectors.blind_spots import KINDS


def gaps(board):
    return [gap["code"] for gap in board.page()["gaps"]]


def subjects(page):
    return [entry["subject"] for entry in page["results"]]


def claim(estate, name, team="data"):
    body = {"team": team, "level": "dataset", "namespace": "*", "name": name}
    return estate.call("POST", "claims", body)


def age(**by):
    Inspection.objects.update(at=timezone.now() - timedelta(**by))


def test_an_empty_list_is_never_taken_for_all_clear(estate, board, signed_in, monkeypatch):
    def says(text):
        return text in browser.get("/coverage").text

    browser = signed_in("viewer")
    assert (board.page()["refreshed_at"], gaps(board)) == (None, ["never_refreshed"])
    assert says("blind spots are unknown")

    with working_here():
        start_what_is_due()
    assert (board.page()["complete"], says("There was nothing to check")) == (True, True)

    estate.send(run("load1", 0, 1, [tagged("in", type="source")], ds("out", "s3://x")))
    estate.send(run("load2", 2, 3, "in", counted("out") | {"namespace": "s3://x"}))
    claim(estate, "*")
    board.refresh()
    assert says("The last refresh found no blind spot.")

    age(hours=3)
    long_ago = timezone.now() - timedelta(minutes=1)
    waiting = Work.objects.create(task=Inspection.TASK, created_at=long_ago, due_at=long_ago)
    assert (board.page()["refreshing"], gaps(board)) == (True, ["stale", "no_worker"])
    assert says("No blind spot is listed, but the list is incomplete.")
    Work.objects.filter(pk=waiting.pk).update(status=Work.Status.FAILED)
    assert gaps(board) == ["stale", "refresh_failed"]

    estate.send(*(run(f"{b}1", 4, 5, a, made(b, v=f"{a}.v")) for a, b in ("ab", "bc", "cd")))
    estate.call("POST", "sensitive/tags", output("a") | {"column": "v"})
    monkeypatch.setattr(limits, "STEPS_PER_WALK", 1)
    board.refresh()
    assert gaps(board) == ["walk_limit"]


def test_a_check_that_fails_keeps_its_entries_and_stops_no_other(estate, board, monkeypatch):
    estate.send(run("load1", 0, 1, "raw", "orders"))
    before = board.fresh("orphan_output")
    estate.call("POST", "sources", {"namespace": NS, "name": "raw"})
    claim(estate, "*")
    with monkeypatch.context() as patch:
        patch.setitem(KINDS, "orphan_output", KINDS["orphan_output"]._replace(find=lambda _: 1 / 0))
        board.refresh()
    page = board.page(kind="orphan_output")
    assert (page["results"], page["complete"]) == ([before["raw"]], False)
    [failed] = (check for check in page["checks"] if check["failed"])
    assert (failed["kind"], gaps(board)) == ("orphan_output", ["check_failed"])
    assert failed["checked_at"] < page["refreshed_at"]
    assert board.tally("unowned_dataset") == (0, 2)
    download = estate.client.get("/api/v1/coverage.csv").getvalue().decode()
    assert "incomplete" in download.splitlines()[1]
    assert board.fresh("orphan_output") == {}


def test_entries_are_ranked_filtered_downloaded_and_accepted(estate, board, signed_in):
    outputs = {"minor": {"criticality": "low"}, "=plain<b>": {}, "export": {"type": "export"}}
    outputs |= {"vital": {"criticality": "critical"}}
    estate.send(run("load1", 0, 1, ds("raw", "crm"), [tagged(n, **t) for n, t in outputs.items()]))
    first = board.fresh("unowned_dataset")
    assert list(first) == ["vital", "export", "raw", "=plain<b>", "minor"]
    assert subjects(board.page(namespace="crm")) == ["raw", "raw"]
    assert subjects(board.page(kind="unowned_dataset", q="PLAIN")) == ["=plain<b>"]
    for bad in ({"kind": "nothing"}, {"team": "\0"}, {"accepted": "perhaps"}):
        assert estate.client.get("/api/v1/coverage", bad).status_code == 400

    text = estate.client.get("/api/v1/coverage.csv?q=plain").getvalue().decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["subject"], row["fix_url"]) == ("'=plain<b>", first["=plain<b>"]["fix_url"])
    assert "=plain&lt;b&gt;" in signed_in("responder").get("/coverage").text

    route = f"coverage/{first['minor']['id']}/acceptance"
    estate.call("POST", route, {"reason": " "}, 400)
    estate.call("POST", route, {"reason": "Goes next week"})
    claim(estate, "vital")
    kept = {name: first[name] for name in ("export", "raw", "=plain<b>")}
    assert board.fresh("unowned_dataset") == kept  # Down to when each was first seen.
    assert subjects(board.page(team="data")) == ["vital", "load"]
    [accepted] = board.page(accepted=True)["results"]
    assert (accepted["subject"], accepted["reason"]) == ("minor", "Goes next week")
    estate.call("DELETE", route)
    assert board.tally("unowned_dataset") == (4, 5)
    logged = AuditEntry.objects.filter(action__startswith="coverage.")
    assert [(e.action, e.subject) for e in logged] == [
        ("coverage.accept", "minor"),
        ("coverage.reopen", "minor"),
    ]
    claim(estate, "minor")
    board.refresh()
    estate.call("POST", route, {"reason": "Too late"}, 404)


def test_an_incident_shows_what_touches_its_blast_radius(estate, board, signed_in):
    estate.send(run("load1", 0, 1, "raw", counted("rates")), run("far1", 0, 1, "x", "y"))
    claim(estate, "ra*")
    board.refresh()
    estate.send(run("price1", 2, 3, "rates", counted("prices")))
    age(minutes=30)
    case = Case(estate, "rates")  # Opening it refreshes a list of that age.
    found = case.get("coverage")
    assert [(entry["kind"], entry["subject"]) for entry in found["results"]] == [
        ("stale_read_log", NS),
        ("unowned_dataset", "prices"),
        ("unowned_stage", "price"),
    ]
    report = estate.client.get(f"/api/v1/{case.route}/report").content
    estate.call("POST", f"coverage/{found['results'][0]['id']}/acceptance", {"reason": "No log"})
    board.refresh()
    assert subjects(case.get("coverage")) == ["prices", "price", NS]
    assert estate.client.get(f"/api/v1/{case.route}/report").content == report

    age(hours=3)
    page = signed_in("viewer").get(f"/{case.route}/coverage").text
    assert "3 blind spots touch this blast radius" in page
    assert "The last refresh was 3 h ago" in page


def test_a_list_that_predates_a_dataset_says_so_until_an_incident_refreshes_it(
    estate, board, monkeypatch
):
    board.refresh()
    estate.send(run("load1", 0, 1, "raw", "orders"))
    [gap] = board.page()["gaps"]
    assert gap["message"] == "New since the last refresh: 2 datasets."
    with monkeypatch.context() as patch:
        patch.setattr("triage.services.coverage._QUICK_UP_TO", 1)
        assert not Case(estate, "raw").get("coverage")["complete"]
    found = Case(estate, "orders").get("coverage")
    assert (found["complete"], "orders" in subjects(found)) == (True, True)


def test_queries_do_not_grow_with_the_estate(estate, board, signed_in):
    def queries(size):
        estate.send(*(run(f"j{size}x{n}x1", 0, 1, f"in{size}{n}", f"t{n}") for n in range(size)))
        with CaptureQueriesContext(connection) as made:
            board.refresh()
            assert browser.get("/coverage").status_code == 200
        return sum(query["sql"].startswith("SELECT") for query in made)

    browser = signed_in()
    queries(1)
    assert queries(2) == queries(30)


def test_refreshing_gives_what_a_first_refresh_would(estate, board):
    def stored():
        spots = BlindSpot.objects.values_list("pk", "digest", "rank", "team", "missing")
        return set(spots), sorted(Touch.objects.values_list("spot", "dataset"))

    names, minutes = st.sampled_from("abcde"), iter(range(0, 1_000, 2))

    @settings(max_examples=6)
    @given(st.sets(names, max_size=2), st.sets(names, min_size=1, max_size=2), names)
    def check(reads, writes, claimed):
        minute = next(minutes)
        estate.send(run(f"{claimed}{minute}", minute, minute + 1, sorted(reads), sorted(writes)))
        rule = claim(estate, claimed)
        board.refresh()
        patched = stored()
        BlindSpot.objects.all().delete()
        board.refresh()
        assert stored() == patched
        estate.call("DELETE", f"claims/{rule['id']}")

    check()
