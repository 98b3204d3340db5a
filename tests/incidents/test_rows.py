"""Which served values a fault touched."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import NS, run
from tests.support.folders import one_to_one, stage
from tests.support.incidents import Case

READINGS = {"e1": 1, "e2": 2, "n1": 3, "n2": 4, "s1": 5, "w1": 6}


def totals(values, source, name="total", links=True, **fields):
    """By the first letter of each key."""
    sums = {key[0]: sum(v for k, v in values.items() if k[0] == key[0]) for key in values}
    inputs = {source: [(key[0], key) for key in values] if links else None}
    return stage(name, sums, inputs=inputs, value="v", served=True, **fields)


def pipeline(values, keep=lambda key, value: value < 100, **fields):
    kept = {key: value for key, value in values.items() if keep(key, value)}
    screen = stage("screen", kept, inputs={"src": one_to_one(kept)})
    return [stage("src", values), screen, totals(kept, "screen", **fields)]


def without(*keys):
    return {key: value for key, value in READINGS.items() if key not in keys}


def served(case, name="total"):
    [output] = (each for each in case.get("served")["results"] if each["stage"] == name)
    rows = {
        g["status"]: case.estate.get(f"groups/{g['id']}/rows")["results"] for g in output["groups"]
    }
    return {status: "".join(row["key"][0] for row in found) for status, found in rows.items()}


def opened(lab, estate, healthy, broken, **more):
    return Case(estate, trace=lab.twin(healthy, broken, key=["e"])["id"], **more)


def test_missing_rows_touch_every_value_that_they_fed_and_not_just_the_one_traced(lab, estate):
    case = opened(lab, estate, pipeline(READINGS), pipeline(without("e1", "n1", "s1")), finding=0)
    assert served(case) == {"touched": "ens", "untouched": "w"}
    assert case.suspects == "p0.src@r2 p0.screen@r2 p0.total@r2"
    assert case.plan == "p0.src p0.screen p0.total"


def test_a_bad_value_that_a_filter_dropped_still_touches_its_total(lab, estate):
    case = opened(lab, estate, pipeline(READINGS), pipeline(READINGS | {"e1": 999, "x1": 999}))
    assert served(case) == {"touched": "e", "untouched": "nsw"}


def test_a_stage_that_drops_rows_is_the_cause_and_not_its_input(lab, estate):
    case = opened(lab, estate, pipeline(READINGS), pipeline(READINGS, lambda key, _: key[1] == "1"))
    assert (case.suspects, served(case)["touched"]) == ("p0.screen@r2 p0.total@r2", "en")


def test_a_value_that_differs_for_another_reason_is_not_called_untouched(lab, estate):
    broken = pipeline(without("e1"))
    broken[2]["rows"][-1]["v"] = 0
    assert served(opened(lab, estate, pipeline(READINGS), broken)) == {
        "touched": "e",
        "unknown": "w",
        "untouched": "ns",
    }


def test_without_links_no_value_is_cleared(lab, estate):
    def with_side_table(values):
        return [*pipeline(values), totals(values, "screen", "side", links=False)]

    case = opened(lab, estate, with_side_table(READINGS), with_side_table(without("e1")))
    assert served(case, "side") == {"unknown": "ensw"}


@pytest.mark.parametrize(("read_before", "rest"), [(True, "untouched"), (False, "unknown")])
def test_rows_are_followed_into_another_pipeline_that_runs_later(lab, estate, read_before, rest):
    changed = READINGS | {"e1": 9}
    case = opened(lab, estate, pipeline(READINGS), pipeline(changed))
    if read_before:
        lab.record([totals(READINGS, ("p0.screen", "r1"), "copy")], pipeline="q")
    lab.record([totals(changed, ("p0.screen", "r2"), "copy")], pipeline="q")
    assert served(case, "copy") == {"touched": "e", rest: "nsw"}


def test_a_bad_copy_of_a_source_casts_doubt_on_what_it_copied(lab, estate):
    def copying(values):
        first, *rest = pipeline(values)
        return [first | {"namespace": NS, "dataset": "file"}, *rest]

    def delivered(number, at):
        return [each | {"eventTime": at} for each in run(f"deliver{number}", 0, 0, [], "file")]

    estate.send(delivered(0, "2026-01-01T00:00Z"), delivered(1, "2026-01-01T01:30Z"))
    estate.send(run("keep1", 0, 1, "file", "archive"))
    case = opened(lab, estate, copying(READINGS), copying(without("e1")))
    assert {"file@deliver1?", "archive@keep1?", "p0.total@r2"} < set(case.suspects.split())
    assert (case.impact["file"]["certainty"], case.impact["file"]["state"]) == (
        "certain",
        "suspect",
    )
    assert (served(case), case.plan[:15]) == (
        {"touched": "e", "untouched": "nsw"},
        "deliver p0.src ",
    )


def test_a_row_with_no_links_is_not_cleared(lab, estate):
    def unlinked(values):
        stages = pipeline(values)
        stages[2]["inputs"]["screen"].remove(("w", "w1"))
        return stages

    assert (
        served(opened(lab, estate, unlinked(READINGS), unlinked(without("e1"))))["unknown"] == "w"
    )


def test_a_baseline_that_is_condemned_clears_nothing(lab, estate):
    case = opened(lab, estate, pipeline(READINGS), pipeline(without("e1")))
    case.post("mark", namespace="prod", dataset="p0.src", version="r1")
    groups = [g["status"] for each in case.get("served")["results"] for g in each["groups"]]
    assert groups == ["touched", "touched"]


def test_a_finding_in_another_pipeline_is_held_against_what_the_traces_baseline_read(lab, estate):
    bad = READINGS | {"e1": 9}
    lab.record([stage("src", READINGS)], run="good", healthy=True)
    lab.record([totals(READINGS, ("p.src", "good"))], pipeline="q", healthy=True)
    lab.record([stage("src", bad)], run="thought good", healthy=True)
    lab.record([stage("src", bad)], run="bad")
    trace = lab.trace(lab.record([totals(bad, ("p.src", "bad"))], pipeline="q"), key=["e"])
    assert served(Case(estate, trace=trace["id"])) == {"touched": "e", "untouched": "nsw"}


def test_a_whole_bad_version_touches_all_that_it_fed(lab, estate):
    lab.record(pipeline(READINGS))
    assert served(Case(estate, "p.screen@r0", namespace="prod")) == {"touched": "ensw"}


def test_a_suspect_run_is_no_baseline(lab, estate):
    lab.record(pipeline(READINGS), healthy=True)
    lab.record(pipeline(without("e1")), healthy=True)
    Case(estate, "p.screen@r1", namespace="prod")
    assert lab.trace(lab.record(pipeline(READINGS)), key=["e"])["baseline"] == "r0"


def test_a_repaired_run_is_compared_with_the_broken_one_in_one_click(lab, estate, signed_in):
    case = opened(lab, estate, pipeline(READINGS), pipeline(without("e1")))
    repaired = lab.record(pipeline(READINGS), pipeline="p0")
    assert case.plan == "p0.src+ p0.screen+ p0.total+"
    link = case.get("replay")["steps"][0]["compare_url"]
    assert signed_in().get(link).url == f"/runs/{repaired.uid}/compare?baseline=r2"


def test_the_inbox_has_the_served_values_that_are_off(lab, estate):
    lab.record(pipeline(READINGS, tolerance=0.2), healthy=True)
    lab.record(pipeline(without("e2", "s1") | {"w1": 7}, tolerance=0.2))
    [off] = estate.get("inbox/off")["results"]
    assert [value["key"] for value in off["values"]] == [["s"], ["e"]]
    lab.record(pipeline(READINGS))
    assert estate.get("inbox/off")["count"] == 0


@pytest.mark.analysis
@pytest.mark.unchecked
@settings(max_examples=6)
@given(st.dictionaries(st.sampled_from([*READINGS, "x1"]), st.sampled_from([None, 50, 999])))
def test_the_touched_values_are_those_of_the_rows_that_differ(lab, estate, faults):
    faults = {"e1": None} | {key: value for key, value in faults.items() if key != "e1"}
    broken = {key: value for key, value in (READINGS | faults).items() if value}
    case = opened(lab, estate, pipeline(READINGS), pipeline(broken))
    expected = {key[0] for key, value in faults.items() if key in READINGS or value == 50}
    assert served(case)["touched"] == "".join(sorted(expected))
