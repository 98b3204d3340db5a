"""What went wrong within a run, or with a repair, is not hidden by a success beside it."""

import pytest

from tests.support.events import at, ds, nominal, run
from tests.support.folders import source_and_total, stage
from tests.support.incidents import Case, output

pytestmark = pytest.mark.unchecked
WITHIN = {"parent": {"run": {"runId": "move1"}}}


def covers(estate, run_id):
    return estate.get("covers", run_id=run_id, at=at(5))["answer"]


def test_a_task_counts_against_its_run_until_its_own_work_is_done_again(estate):
    def objections():
        return estate.get("backfills/move1")["objections"]

    estate.send(
        run(
            "move1",
            10,
            30,
            backtrail={"kind": "migration", "validation": "passed"},
            **nominal(0, 9),
        ),
        run("copy1", 11, 12, "eu", "new", ends="FAIL", **WITHIN),
        run("copy2", 13, 14, "us", "new", **WITHIN),
    )
    assert (objections(), covers(estate, "move1")) == (["the run failed in copy"], "no")
    estate.call("POST", "backfills/move1/cutover", {"decision": "go"}, 400)

    estate.send(run("copy3", 15, 16, "eu", "new", **WITHIN))
    assert (objections(), covers(estate, "move1")) == ([], "yes")
    estate.send(run("check1", 17, 18, backtrail={"validation": "failed"}, **WITHIN))
    assert objections() == ["validation failed in check"]


def test_a_run_folder_covers_nothing_if_the_run_that_it_names_failed(estate, lab):
    interval = {"start": at(0), "end": at(9)}
    folder = lab.record(
        [stage("t", {"a": 1}, run_id="load1")], interval=interval, finished_at=at(20)
    )
    assert covers(estate, folder.uid) == "yes"
    estate.send(run("load1", 10, 20, ends="FAIL"))
    assert covers(estate, folder.uid) == "no"


def test_a_backfill_in_doubt_is_no_repair(estate, lab):
    def standing():
        asked = estate.get("suspicion", namespace="prod", dataset="p.total")
        return case.plan.count("+"), case.gaps, asked["settled"]

    told = {"interval": {"start": at(0), "end": at(9)}, "stages": source_and_total({"a": 1})}
    lab.record(run="bad", finished_at=at(10), **told)
    case = Case(estate, "p.src@bad", namespace="prod")
    again = lab.record(
        run="again", finished_at=at(20), kind="backfill", validation="failed", **told
    )
    assert standing() == (0, ["doubtful_repair"], False)
    estate.send(run("mail1", 30, 31, ds("p.total", "prod"), "letters"))
    assert not estate.get("suspicion", **output("letters"))["settled"]

    cutover = f"backfills/{again.uid}/cutover"
    estate.call("POST", cutover, {"decision": "go", "reason": "The check was wrong"})
    assert standing() == (2, [], True)
    estate.call("POST", cutover, {"decision": "roll_back"})
    assert standing() == (0, ["doubtful_repair"], False)
