"""Where did this row go?"""

import pytest

from tests.support.folders import all_into, stage
from tests.support.tills import DAYS, LAST, lose, sales_of, tills


def sale(state):
    return next(row["id"] for row in sales_of(LAST) if row["state"] == state)


def ask(estate, run, *key, **more):
    return estate.get(f"runs/{run.uid}/journeys", key=key, **more)


def way(journey):
    return [(step["stage"], step["outcome"]) for step in journey["steps"]]


def test_a_row_is_followed_to_the_values_that_it_feeds_in_any_pipeline(lab, estate):
    stages = tills([LAST])
    stages[-1] = stage("takings", {LAST: 1}, inputs=stages[-1]["inputs"], served=True)
    run = lab.record(stages, run="1")
    read = {("p.takings", "1"): all_into("year", [LAST])}
    lab.record([stage("board", {"year": 1}, inputs=read)], pipeline="reports")

    [journey] = ask(estate, run, sale("paid"))["journeys"]

    passed = [(name, "passed") for name in ("paid", "priced", "takings", "board")]
    assert (way(journey), journey["complete"]) == ([("sales", "origin"), *passed], True)
    assert (
        journey["summary"] == f"{sale('paid')} of sales feeds {LAST} of takings and year of board."
    )


@pytest.mark.analysis
class TestOtherFates:
    def test_it_was_dropped(self, lab, estate):
        [journey] = ask(estate, lab.record(tills([LAST])), sale("void"))["journeys"]
        assert way(journey) == [("sales", "origin"), ("paid", "dropped")]
        assert journey["summary"].endswith("was dropped at paid and feeds no served value.")

    def test_with_no_links_it_is_not_said_to_have_been(self, lab, estate):
        stages = tills([LAST])
        stages[2]["inputs"] = {"sales": None}
        [journey] = ask(estate, lab.record(stages), sale("paid"))["journeys"]
        assert (way(journey)[1:], journey["complete"]) == ([("paid", "unknown")], False)
        assert "feeds no" not in journey["summary"]

    def test_it_never_arrived_in_this_run(self, lab, estate):
        lab.record(tills([LAST]), run="whole")
        found = ask(estate, lab.record(tills([LAST], sales=lose(state="void"))), sale("void"))
        assert (found["journeys"], found["other_runs"]) == ([], ["whole"])

    def test_part_of_a_key_in_any_letter_case_finds_its_rows(self, lab, estate):
        found = ask(estate, lab.record(tills(DAYS[-7:], size=lambda day: 20)), "PLUM")
        keys = [each["key"] for each in found["journeys"] + found["others"]]
        assert keys == [["plum", day] for day in DAYS[:-8:-1]]

    def test_the_page_takes_a_key_as_the_pages_write_it(self, lab, signed_in):
        run = lab.record(tills([LAST]))
        page = signed_in("viewer").get(f"/runs/{run.uid}/journeys", {"q": f" plum / {LAST}"}).text
        assert f"plum / {LAST} of prices feeds {LAST} of takings." in page
        assert "<b>x" not in signed_in().get(f"/runs/{run.uid}/journeys", {"q": "<b>x"}).text
