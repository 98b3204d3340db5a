"""Did this run cover that time?"""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.analysis.watermarks import Extent, verdict
from lineage_core import limits
from tests.support.events import STREAM, at, dataset_id, ds, nominal, run
from tests.support.folders import stage

DAWN = datetime(2026, 3, 2, tzinfo=UTC)
DAY = timedelta(days=1)
DONE = Extent("complete", False, True, DAWN + 9 * DAY, None)
FIRST_DAY = DONE._replace(interval=(DAWN, DAWN + DAY))


def read(name, watermark):
    return ds(name, backtrail={"watermark": watermark})


def test_each_kind_of_evidence():
    noon, six = DAWN + DAY / 2, "2026-03-02T18:00:00Z"
    for extent, watermark, point, answer in [
        (FIRST_DAY, six, noon, "yes"),
        (FIRST_DAY, "2026-03-02 13:00+02:00", noon, "no"),
        (FIRST_DAY, six, DAWN - DAY, "no"),
        (FIRST_DAY, "", DAWN + DAY, "no"),
        (FIRST_DAY, "120", noon, "yes"),
        (FIRST_DAY._replace(finished_at=DAWN), "", noon, "no"),
        (FIRST_DAY._replace(outcome="failed"), six, noon, "no"),
        (FIRST_DAY._replace(outcome="running", finished_at=None), six, noon, "unknown"),
        (DONE._replace(interval=(DAWN, DAWN)), "", DAWN, "unknown"),
        (DONE, six, noon, "yes"),
        (DONE._replace(is_ordinary=False), six, noon, "unknown"),
        (DONE, "2026-03-02T18:00:00", noon, "unknown"),
        (DONE, "2026-03-02", noon, "unknown"),
        (DONE, "2026-03-03", noon, "yes"),
        (DONE, "20260309", noon, "unknown"),
        (DONE, "offset 100", "99", "yes"),
        (DONE, "INV-0100", "INV-0101", "no"),
        (DONE, "17.125", "17.9", "no"),
        (DONE, "17.25", "17.125", "yes"),
        (DONE, "-5", "-3", "no"),
        (DONE, "01/03/2026", "01/03/2025", "unknown"),
        (DONE, "bin.000120", "bin.000119", "yes"),
        (DONE, "1:100", "2:7", "unknown"),
        (DONE, "2026-03-09", "2026-03-01", "unknown"),
        (DONE, "9" * 5_000, "1", "unknown"),
        (FIRST_DAY, "", "7", "unknown"),
    ]:
        assert verdict(extent, watermark, point).answer == answer, (extent, watermark, point)


moments = st.datetimes(timezones=st.just(UTC))


@settings(max_examples=60)
@given(
    st.sampled_from(["complete", "running", "failed", "aborted", "skipped"]),
    st.none() | st.tuples(moments, moments).map(sorted),
    st.text("0123456789-:TZ +")
    | moments.map(datetime.isoformat)
    | st.datetimes().map(datetime.isoformat),
    moments,
)
def test_a_yes_needs_a_complete_run_and_evidence(outcome, interval, watermark, point):
    extent = Extent(outcome, False, True, datetime.max.replace(tzinfo=UTC), interval)
    if verdict(extent, watermark, point).answer == "yes":
        assert outcome == "complete"
        if interval and interval[0] < interval[1]:
            assert interval[0] <= point < interval[1]
        else:
            assert watermark[:10] >= f"{point.date()}"


def test_a_run_answers_for_each_input_and_a_parent_for_its_tasks(estate):
    def ask(uid, **point):
        found = estate.get("covers", run_id=uid, **point)
        return found["answer"], [(i["dataset"], i["answer"]) for i in found["runs"][0]["inputs"]]

    parent = {"parent": {"run": {"runId": "dag1"}}}
    inputs = [read("a", at(40)), read("b", 120)]
    estate.send(
        run("dag1", 60, 70, **nominal(0, 60)),
        run("task1", 60, 61, inputs, "c", ends="FAIL", **parent),
        run("task2", 62, 63, inputs, "c", **parent),
        run("feed1", 0, None, "a", "d", job_facets=STREAM, backtrail={"watermark": at(30)}),
    )
    assert ask("dag1", at=at(30)) == ("yes", [("a", "yes"), ("b", "yes")])
    assert ask("dag1", at=at(50)) == ("no", [("a", "no"), ("b", "yes")])
    assert ask("task2", at=at(30)) == ("unknown", [("b", "unknown"), ("a", "yes")])
    assert ask("task2", offset="121") == ("no", [("b", "no"), ("a", "unknown")])
    assert ask("task1", at=at(30))[0] == "no"
    assert [ask("feed1", at=at(minute))[0] for minute in (30, 31)] == ["yes", "no"]
    for query in ("run_id=dag1", "run_id=dag1&at=2026-03-02T10:00", f"at={DAWN:%FT%TZ}"):
        estate.call("GET", f"covers?{query}", status=400)


@pytest.mark.unchecked
def test_a_stage_is_only_as_far_on_as_what_its_folder_read(lab, estate):
    stages = [
        stage("src", {"a": 1}, inputs={("feed", "1"): None}),
        stage("out", {"a": 1}, inputs={"src": None}),
    ]
    folder = lab.folder(stages, finished_at=at(70), interval={"start": at(0), "end": at(60)})
    manifest = folder / "run.json"
    manifest.write_text(manifest.read_text().replace('"1"}', f'"1", "watermark": "{at(40)}"}}'))
    lab.load(folder)
    asked = [
        estate.get("covers", dataset_id=dataset_id("p.out", "prod"), at=at(m)) for m in (40, 41)
    ]
    assert [each["answer"] for each in asked] == ["yes", "no"]

    folder = lab.folder(
        [stage("src", {"a": 1}), stage("side", {"a": 1}), stages[1]], finished_at=at(70)
    )
    manifest = folder / "run.json"
    manifest.write_text(manifest.read_text().replace('"src"}', f'"src", "watermark": "{at(40)}"}}'))
    found = estate.get("covers", run_id=lab.load(folder).uid, at=at(40))
    assert [each["answer"] for each in found["runs"][0]["inputs"]] == ["unknown", "yes"]
    assert "p.side: It has no watermark" in found["summary"]


def test_which_runs_covered_it(estate, signed_in, monkeypatch):
    def ask(minute, **subject):
        with CaptureQueriesContext(connection) as queries:
            found = estate.get(
                "covers", **subject or {"dataset_id": dataset_id("b")}, at=at(minute)
            )
        return found["answer"], [(r["id"], r["answer"]) for r in found["runs"]], len(queries)

    estate.send(
        *(run(f"load{n}", n * 60, n * 60, read("a", at(n * 60 - 30)), "b") for n in range(4))
    )
    few, many = ask(170), ask(40)
    assert few[:2] == ("no", [("load3", "no")])
    assert many[:2] == ("yes", [("load2", "yes"), ("load3", "yes"), ("load1", "no")])
    assert few[2] == many[2]
    job = estate.get("runs/load1")["job_id"]
    page = signed_in("viewer").get(
        "/covers", {"job_id": job, "at": "2026-03-02 00:40", "offset": ""}
    )
    assert (
        "Yes: 2 runs of load covered 2026-03-02 00:40 UTC, first at 2026-03-02 02:00" in page.text
    )

    assert ask(40, dataset_id=dataset_id("a"))[0] == "unknown"
    monkeypatch.setattr(limits, "RUNS_PER_QUESTION", 1)
    assert ask(40, job_id=job)[:2] == ("unknown", [("load1", "no")])
