"""The check after each import."""

import pytest

from graphs.models import Run
from lineage_core.models import Work
from lineage_core.progress import unwatched
from lineage_core.work import working_here
from tests.support.folders import source_and_total, zipped
from tests.support.incidents import is_open
from tests.support.tills import DAYS, LAST, after, lose, one_day, tills
from triage.models import Trace
from triage.services.checks import run_check

NO_APP = lose(till="app")
SHORT = DAYS[-16:]


def flat(day):
    return 300


def inbox(estate):
    entries = estate.get("inbox/off")["results"]
    return [sorted("/".join(value["key"]) for value in each["values"]) for each in entries]


def gaps(estate):
    return [gap["message"] for gap in estate.get("inbox/off")["gaps"]]


def test_values_with_one_cause_share_an_entry_whose_answer_is_waiting(estate, nightly, signed_in):
    run = nightly(SHORT, by="shop day", size=flat, sales=NO_APP)
    [entry] = estate.get("inbox/off")["results"]
    assert inbox(estate) == [[f"east/{LAST}", f"west/{LAST}"]]
    assert (
        f"with till = app for {LAST} never arrived at sales. Owner: checkout." in entry["summary"]
    )
    assert estate.get(f"traces/{entry['values'][0]['trace']}")["verdict"] == "explained"
    assert (entry["incident"], estate.get("incidents")["count"]) == (None, 0)
    for page in ("/fragments/off", f"/fragments/runs/{run.uid}?stage=takings"):
        assert "never arrived at sales" in signed_in().get(page).text

    run_check(run=Run.objects.get(pk=run.pk), work=Work.objects.first(), progress=unwatched)
    assert Trace.objects.count() == 2

    estate.call("POST", f"inbox/off/{entry['id']}/dismiss", {"reason": "The app was down"}, 204)
    assert (inbox(estate), gaps(estate)) == ([], ["Off and not listed: 2 values."])
    page = signed_in().get("/fragments/off").text
    assert ("2 values of p" in page, "None of" in page) == (True, False)


@pytest.mark.analysis
def test_a_run_is_checked_once_nobody_vouches_for_it(estate, nightly):
    run = nightly(SHORT, size=flat, sales=NO_APP, run={"healthy": True})
    assert inbox(estate) == []
    with working_here():
        estate.client.patch(f"/api/v1/runs/{run.uid}", {"healthy": False}, "application/json")
        assert gaps(estate) == ["Still to be checked: 1 run."]
    assert (inbox(estate), gaps(estate)) == ([[LAST]], [])


@pytest.mark.analysis
def test_what_a_run_vouched_for_is_in_doubt_once_nobody_vouches_for_it(estate, nightly):
    late = lose(till="app", day=SHORT[-3])
    nightly(SHORT[:-2], size=flat, sales=late)
    vouched = nightly(SHORT, size=flat, sales=late, run={"healthy": True})
    assert inbox(estate) == []
    estate.call("PATCH", f"runs/{vouched.uid}", {"healthy": False})
    assert inbox(estate) == [[SHORT[-3]]]


@pytest.mark.analysis
def test_values_that_passed_against_a_withdrawn_baseline_are_not_checked(estate, lab):
    twin = lab.record(source_and_total({"a": 1}), healthy=True)
    lab.record(source_and_total({"a": 1}))
    assert gaps(estate) == []
    estate.call("PATCH", f"runs/{twin.uid}", {"healthy": False})
    assert gaps(estate) == ["Not checked: 1 value."]


@pytest.mark.analysis
def test_new_periods_past_the_limit_count_as_not_checked(estate, nightly):
    nightly(DAYS[:-10], size=flat)
    nightly(DAYS, size=flat)
    assert gaps(estate) == ["Not checked: 3 values."]


@pytest.mark.analysis
def test_a_run_that_waits_to_be_imported_is_still_to_be_checked(estate, lab):
    archive = zipped(lab.folder(source_and_total({"a": 1})))
    with working_here():
        estate.client.post("/api/v1/imports", archive, "application/zip")
        assert gaps(estate) == ["Still to be checked: 1 run."]


@pytest.mark.analysis
def test_two_causes_get_two_entries(estate, nightly):
    faults = {"sales": lose(till="app", shop="east"), "paid": lose(till="cash", shop="west")}
    nightly(SHORT, by="shop day", size=flat, **faults)
    assert sorted(inbox(estate)) == [[f"east/{LAST}"], [f"west/{LAST}"]]


@pytest.mark.analysis
def test_an_entry_stays_until_a_run_puts_its_value_right(estate, nightly):
    late = lose(till="app", day=SHORT[-3])
    nightly(SHORT[:-2], size=flat, sales=late)
    [first] = estate.get("inbox/off")["results"]
    nightly(SHORT[:-1], size=flat, sales=late)
    [second] = estate.get("inbox/off")["results"]
    assert (second["id"], inbox(estate)) == (first["id"], [[SHORT[-3]]])
    nightly(SHORT, size=flat)
    assert inbox(estate) == []


@pytest.mark.analysis
def test_the_next_day_being_right_does_not_put_this_one_right(lab, estate):
    for day in DAYS[-10:]:
        stages = tills([day], "shop", flat, sales=lose(till="app", day=DAYS[-2]))
        lab.record(stages, **one_day(day))
    assert inbox(estate) == [["east", "west"]]
    lab.record(
        tills([DAYS[-2]], "shop", flat), **one_day(DAYS[-2]) | {"finished_at": "2026-05-01T00:00Z"}
    )
    assert inbox(estate) == []


@pytest.mark.analysis
def test_a_day_that_a_rebuilt_table_should_have_gained_is_missed(estate, nightly):
    nightly(SHORT[:-1], size=flat)
    nightly(SHORT[:-1], size=flat, run={"finished_at": after(LAST)})
    [entry] = estate.get("inbox/off")["results"]
    assert entry["summary"].startswith(f"{LAST} is missing")
    assert "never arrived" in entry["summary"]


def test_what_could_not_be_checked_is_not_called_fine(lab, signed_in):
    lab.record(source_and_total({"a": 1}))
    page = signed_in().get("/fragments/off").text
    assert ("Not checked" in page, "1 value of p" in page, "None of" in page) == (True, True, False)


@pytest.mark.parametrize(("on_finding", "gate_is_open"), [("open", True), ("pause", False)])
def test_a_pipeline_can_open_an_incident_and_pause_by_itself(
    estate, nightly, on_finding, gate_is_open
):
    job = nightly(SHORT[:-2], size=flat).job_id
    estate.call("PATCH", f"jobs/{job}/policy", {"on_finding": on_finding})
    nightly(SHORT[:-1], size=flat, sales=lose(till="app", day=SHORT[-2]))
    nightly(SHORT, size=flat, sales=NO_APP)

    [incident] = estate.get("incidents")["results"]
    [entry] = estate.get("inbox/off")["results"]
    assert (incident["opened_by"], entry["incident"]) == ("Backtrail", incident["id"])
    assert incident["title"].endswith("never arrived at sales")
    assert is_open(estate, "p.takings", "prod") == gate_is_open
    served = estate.get(f"incidents/{incident['id']}/served")["results"]
    assert [{g["status"]: g["count"] for g in each["groups"]}["touched"] for each in served] == [
        1,
        1,
    ]

    closing = {"outcome": "unrecoverable", "reason": "The app was down", "confirm": True}
    estate.call("POST", f"incidents/{incident['id']}/close", closing)
    assert inbox(estate) == []


@pytest.mark.analysis
def test_an_old_run_that_comes_late_opens_no_incident(estate, nightly):
    job = nightly(SHORT, size=flat).job_id
    estate.call("PATCH", f"jobs/{job}/policy", {"on_finding": "pause"})
    nightly(SHORT[:-1], size=flat, sales=lose(till="app", day=SHORT[-2]))
    assert (inbox(estate), estate.get("incidents")["count"]) == ([[SHORT[-2]]], 0)
