"""A large incident's pages come from a stored outline. Here any incident counts as large."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from lineage_core.models import Work
from lineage_core.work import run_here
from tests.support.events import NS, dataset_id, run
from tests.support.incidents import named
from triage.models import OutlineCopy
from triage.services import outlines

CATCHING_UP = "Totals and lists are catching up"


@pytest.fixture
def store(monkeypatch):
    """Does what readers have asked of a worker."""

    def work():
        [asked] = Work.objects.pending().filter(task=OutlineCopy.TASK)
        run_here(asked)

    monkeypatch.setattr(outlines, "LARGE", 1)
    return work


def answers(client, case):
    tabs = ("", "/pauses", "/owners", "/coverage", "/close")
    graph = f"/fragments/incidents/{case.id}/graph"
    paths = [f"/incidents/{case.id}{tab}" for tab in tabs]
    paths += [
        graph,
        f"{graph}?q=CARE",
        *(f"{graph}?selected={dataset_id(d)}" for d in ["board", "audit"]),
    ]
    paths += [f"/api/v1/{case.route}{part}" for part in ("", "/impact", "/pause", "/suspects")]
    passing = r'(?s)^.*<main|data-stamp="\w+"|[\d.]+ s ago'
    return {path: re.sub(passing, "", client.get(path).text) for path in paths}


def test_a_stored_outline_gives_the_same_answers(rates, estate, signed_in, store):
    estate.call("POST", "teams", {"name": "care"})
    estate.call(
        "POST", "claims", {"team": "care", "level": "dataset", "namespace": NS, "name": "b*"}
    )
    estate.send(run("other", 20, 21, [], "apart"))
    estate.call("POST", "coverage/refresh", status=202)
    rates.post("pause", datasets=named("board", "apart"))
    client = signed_in("responder")

    afresh = answers(client, rates)
    store()

    for path, text in answers(client, rates).items():
        assert text == afresh[path], path
    assert not Work.objects.pending().exists()


def test_a_page_says_when_it_is_behind_and_the_api_never_is(rates, estate, signed_in, store):
    client, page = signed_in(), f"/incidents/{rates.id}"
    watch = f"/fragments/incidents/{rates.id}/watch"
    client.get(page)
    store()
    estate.send(run("check2", 16, 17, "priced", "audit"))

    text, before = client.get(page).text, client.get(watch).json()
    assert "2 datasets are suspect" in text
    assert CATCHING_UP in text
    assert "3 datasets are suspect" in rates.get()["summary"]
    OutlineCopy.objects.update(made_at=F("made_at") - timedelta(hours=1))
    assert "3 datasets are suspect" in client.get(page).text

    store()
    after = client.get(watch).json()
    assert (before["busy"], after["busy"]) == (True, False)
    assert before["stamp"] != after["stamp"]
    estate.call("PATCH", f"datasets/{dataset_id('priced')}", {"criticality": "critical"})
    assert next(iter(rates.impact)) == "priced"


def test_a_stored_outline_takes_no_walk(rates, estate, signed_in, store):
    client = signed_in()

    def queries():
        client.get(f"/incidents/{rates.id}")
        store()
        client.get(f"/incidents/{rates.id}")
        with CaptureQueriesContext(connection) as made:
            assert CATCHING_UP not in client.get(f"/incidents/{rates.id}").text
        return len(made)

    shallow = queries()
    estate.send(*(run(f"r{n}", 0, 1, f"t{n - 1}" if n else "audit", f"t{n}") for n in range(5)))
    assert queries() == shallow


def test_a_stored_outline_learns_what_jobs_do_at_the_gate(rates, estate, store):
    def after_asking(*datasets, **how):
        rates.get()
        store()
        estate.call("POST", "gate", {"datasets": named(*datasets), **how})
        return rates.get()["summary"].rpartition(" paused")[2]

    rates.post("pause")
    assert after_asking("audit", "priced") == "; 1 may publish anyway."
    assert after_asking("priced", log_only=True) == "; 2 may publish anyway."
    assert after_asking("board", log_only=True) == "; 2 may publish anyway."
    assert after_asking("priced") == "; 1 may publish anyway."
