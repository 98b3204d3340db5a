"""The record moves on while an answer is worked out, or while a walk is being stored."""

import json

import pytest

from graphs.services.lock import record_lock
from lineage_core.models import Work
from lineage_core.progress import unwatched
from lineage_core.work import run_here, working_here
from tests.support.events import NS, run
from tests.support.folders import stage, zipped
from tests.support.incidents import is_open, output
from triage.models import Marking
from triage.selectors import impact
from triage.services import marking
from triage.services.following import marks_outdate_all

CHECK = run("check2", 20, 21, "priced", "audit")


@pytest.fixture
def before(monkeypatch):
    """Has something happen just before the next call of a function."""

    def arrange(owner, name, happen):
        real = getattr(owner, name)

        def once(*args, **named):
            monkeypatch.setattr(owner, name, real)
            happen()
            return real(*args, **named)

        monkeypatch.setattr(owner, name, once)

    return arrange


def store(estate, events):
    estate.client.post("/api/v1/lineage/batch", json.dumps(events), "application/json")


def fold():
    [waiting] = Work.objects.pending().exclude(task=Marking.TASK)
    run_here(waiting)


def test_events_that_are_folded_during_an_answer_are_still_a_gap_in_it(estate, rates, before):
    with working_here():
        store(estate, CHECK)
        before(impact, "suspects_of", fold)
        answer = rates.get("suspects")
    assert (answer["count"], [gap["code"] for gap in answer["gaps"]]) == (3, ["events_waiting"])
    assert (rates.get("suspects")["count"], rates.gaps) == (4, [])


def test_nothing_is_settled_while_an_upload_waits(estate, rates, lab):
    def known():
        plan = estate.get("changes/preview", namespace=NS, dataset="rates", kind="drop")
        settled = estate.get("suspicion", **output("audit"))["settled"]
        return settled, rates.gaps, [gap["code"] for gap in plan["gaps"]]

    archive = zipped(lab.folder([stage("src", {"a": 1})]))
    with working_here():
        estate.client.post("/api/v1/imports", archive, "application/zip")
        assert known() == (False, ["imports_waiting"], ["imports_waiting"])
    assert known() == (True, [], [])


def test_a_page_is_fetched_again_once_the_plan_follows_the_marks(estate, rates, signed_in, before):
    client, stamps = signed_in(), []

    def watch():
        stamps.append(client.get(f"/fragments/incidents/{rates.id}/watch").json()["stamp"])

    before(marking, "plan_for", watch)
    estate.send(CHECK)
    watch()
    assert "check" in rates.plan
    assert stamps[0] != stamps[1]


def test_a_walk_that_overwrites_a_later_one_has_another_made(estate, rates, before):
    """Two workers overlap. The later stores its marks first, and finishes last."""
    with working_here():
        with record_lock():
            marks_outdate_all()
        earlier = Marking.objects.get()
        stale = marking.Radius(earlier.incident, unwatched)
        assert len(stale.marks) == 3

        def overwrite():
            with pytest.MonkeyPatch.context() as patched:
                patched.setattr(marking, "Radius", lambda *_: stale)
                marking._catch_up(earlier, unwatched)

        store(estate, CHECK)
        fold()
        before(marking, "plan_for", overwrite)
    assert ("audit@check2" in rates.suspects, rates.gaps) == (True, [])


def test_pausing_all_takes_in_what_turns_up_although_marking_fails(estate, rates, monkeypatch):
    rates.post("pause")
    monkeypatch.setattr(marking, "Radius", lambda *_: 1 / 0)
    estate.send(run("mail1", 20, 21, "board", "letters"))
    assert (rates.gaps, is_open(estate, "letters")) == (["marking_failed"], False)
