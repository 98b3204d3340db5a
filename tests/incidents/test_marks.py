import json

import pytest

from lineage_core.work import working_here
from tests.support.events import (
    NS,
    STREAM,
    at,
    columns,
    dataset_id,
    dbt,
    ds,
    event,
    nominal,
    partition,
    run,
    version,
)
from tests.support.folders import stage, zipped
from tests.support.incidents import Case, output
from triage.services import marking


def suspicion(estate, text):
    return estate.get("suspicion", **output(text))


def declare(reads, writes, job="flow"):
    return event(None, 0, None, reads, writes, job=job)


def test_only_what_read_the_bad_version_is_marked(rates):
    assert rates.suspects == "rates@load2 priced@price2 board@show2"
    assert rates.gaps == []
    board = rates.impact["board"]
    assert (board["state"], board["last_good"]["version"]) == ("suspect", "show1")
    assert [stop["version"] for stop in board["path"]] == ["load2", "price2", "show2"]
    assert rates.impact["audit"]["state"] == "downstream"


def test_new_runs_are_marked_and_a_disproved_mark_is_withdrawn_on_the_record(estate, rates):
    estate.send(run("check2", 20, 21, "priced", "audit"))
    assert "audit@check2" in rates.suspects

    estate.send(run("price9", 16, 17, "usage", "priced"))
    assert "audit" not in rates.suspects
    [entry] = rates.logged("mark.withdraw")
    assert entry["details"]["outputs"] == ["audit@check2"]


def test_marks_follow_an_alias_a_setting_and_a_declared_edge(estate, rates):
    estate.send(run("copy1", 20, 21, "PRICED", "copy"), run("other1", 0, 1, [], "other"))
    estate.call("POST", "aliases", {"dataset": output("PRICED"), "same_as": output("priced")})
    assert "copy@copy1" in rates.suspects

    estate.send(run("load3", 30, 31, "feed", "rates"), run("late1", 32, 33, "rates", "late"))
    assert "late" not in rates.suspects
    estate.call("PATCH", f"datasets/{dataset_id('rates')}", {"writes": "append"})
    assert "late@late1" in rates.suspects

    estate.call(
        "POST", "edges", {"source": output("board@show2"), "target": output("other@other1")}
    )
    assert "other@other1" in rates.suspects


def test_a_dataset_is_suspect_until_its_bad_version_is_replaced(estate, rates):
    assert suspicion(estate, "board") == {
        "known": True,
        "suspect": "certain",
        "incidents": [rates.id],
        "last_good": {"id": estate.versions("board")[1]["id"], "version": "show1"}
        | {"written_at": "2026-03-02T00:05:00Z"},
        "settled": True,
    }
    assert estate.dataset("board")["suspect"] == "certain"
    estate.send(run("show3", 20, 21, "usage", "board"))
    assert (suspicion(estate, "board")["suspect"], estate.dataset("board")["suspect"]) == (
        None,
        None,
    )
    assert [each["suspect"] for each in estate.versions("board")] == [None, "certain", None]
    assert suspicion(estate, "nothing")["known"] is False


def test_a_later_partition_does_not_heal_and_is_no_last_good_version(estate):
    estate.send(*(run(f"w{d}", d, d, [], ds("t", **partition(day=str(d)))) for d in (1, 2, 3)))
    case = Case(estate, "t@w2")
    assert case.impact["t"]["last_good"]["version"] == "w1"
    assert [suspicion(estate, f"t@w{d}")["suspect"] for d in (1, 2, 3)] == [
        None,
        "certain",
        "certain",
    ]
    estate.send(run("w4", 4, 4, [], ds("t", **partition(day="2"))))
    assert (case.impact["t"]["state"], case.impact["t"]["last_good"]["version"]) == (
        "replaced",
        "w4",
    )


def test_another_interval_only_possibly_replaces(estate):
    estate.send(
        run("w1", 0, 1, [], "t", **nominal(0, 10)), run("w2", 2, 3, [], "t", **nominal(10, 20))
    )
    assert Case(estate, "t@w1").impact["t"]["certainty"] == "possible"


def test_a_last_good_version_is_not_one_that_another_incident_doubts(estate, rates):
    Case(estate, "rates@load1")
    assert rates.impact["board"]["last_good"] is None


def test_an_answer_is_not_settled_while_events_or_marks_are_waiting(estate, rates):
    with working_here():
        body = json.dumps(run("check2", 20, 21, "priced", "audit"))
        estate.client.post("/api/v1/lineage/batch", body, "application/json")
        assert (suspicion(estate, "audit")["settled"], rates.gaps) == (False, ["events_waiting"])
    assert suspicion(estate, "audit")["suspect"] == "certain"


def test_a_failed_walk_is_said_and_tried_again_at_the_next_change(estate, rates, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(marking, "plan_for", lambda radius: 1 / 0)
        estate.send(run("check2", 20, 21, "priced", "audit"))
    assert (rates.gaps, suspicion(estate, "audit")["settled"]) == (["marking_failed"], False)
    assert "audit@check2" in rates.suspects, "Marks do not wait for the plan."
    estate.send(run("idle1", 22, 23))
    assert (rates.gaps, "audit@check2" in rates.suspects) == ([], True)


def test_a_walk_that_reaches_its_limit_says_so(estate, rates, monkeypatch):
    monkeypatch.setattr("lineage_core.limits.STEPS_PER_WALK", 1)
    estate.send(run("idle1", 22, 23))
    estate.send(run("price3", 30, 31, "priced", "priced"))
    assert ("walk_limit" in rates.gaps, rates.plan) == (True, "load price")
    assert (rates.impact["priced"]["state"], rates.impact["priced"]["last_good"]) == (
        "suspect",
        None,
    )


def test_a_window_of_many_appends_needs_no_link_from_each_to_each_reader(estate, monkeypatch):
    monkeypatch.setattr("lineage_core.limits.LINKS_PER_WALK", 4_000)
    estate.send(*(run(f"w{n}", n, n, [], ds("t", **dbt("incremental"))) for n in range(100)))
    estate.send(*(run(f"r{n}", n + 0.5, n + 0.6, "t", "out") for n in range(100)))
    case = Case(estate, "t", since=at(0))
    assert (case.get("suspects")["count"], case.gaps) == (200, [])


def test_a_run_with_unreported_inputs_is_no_last_good_version(estate, rates):
    estate.send(run("price3", 20, 21, [], "priced", extractionError={"failedTasks": 1}))
    assert rates.impact["priced"]["last_good"]["version"] == "price1"
    settled = [suspicion(estate, name)["settled"] for name in ("priced", "board", "usage")]
    assert settled == [False, False, True]


def test_an_event_that_could_not_be_folded_is_a_gap(estate, rates, lab):
    taken = lab.record([stage("s", {"a": 1})]).uid
    assert rates.gaps == []
    estate.call("POST", "lineage/batch", [event("COMPLETE", 20, taken, "priced", "audit")])
    assert (rates.gaps, suspicion(estate, "audit")["settled"]) == (["events_failed"], False)
    for part in ("impact", "served"):
        assert [gap["code"] for gap in rates.get(part)["gaps"]] == ["events_failed"]
    assert [gap["code"] for gap in estate.walk("downstream", "rates")["gaps"]] == ["events_failed"]


def test_a_refused_upload_is_a_gap_until_its_run_comes_again(estate, rates, lab):
    def upload(parent):
        stages = [stage("src", {"a": 1}), stage("out", {"a": 1}, inputs={"src": [("a", parent)]})]
        archive = zipped(lab.folder(stages, run="night"))
        with working_here():
            estate.client.post("/api/v1/imports", archive, "application/zip")
        in_the_inbox = "imports_refused" in [gap["code"] for gap in estate.get("inbox/off")["gaps"]]
        return rates.gaps, suspicion(estate, "audit")["settled"], in_the_inbox

    assert upload("nobody") == (["imports_refused"], False, True)
    assert upload("a") == ([], True, False)


def test_a_summary_does_not_reassure_over_a_gap(estate):
    estate.send(run("load1", 0, 1, "feed", "rates"))
    case = Case(estate, "rates@load1")
    assert "No recorded run has built on it. Nothing" in case.get()["summary"]
    estate.send(run("odd1", 2, 3, [], "priced", extractionError={"failedTasks": 1}))
    assert "No recorded run has built on it. That may not be all" in case.get()["summary"]


def test_runs_that_hide_inputs_or_outputs_are_gaps(estate, rates):
    estate.send(
        run("mail1", 20, 21, "board"), run("odd1", 20, 21, extractionError={"failedTasks": 1})
    )
    assert rates.gaps == ["partly_known", "unknown_outputs"]


def test_a_failed_reader_is_possibly_suspect_and_dbts_test_outputs_are_not_marked(estate, rates):
    estate.send(
        run("check2", 20, 21, "priced", "audit", ends="FAIL"),
        run("test1", 20, 21, "priced", "db.dbt_test__audit.unique"),
    )
    assert rates.suspects == "rates@load2 priced@price2 audit@check2? board@show2"
    assert rates.impact["audit"]["state"] == "suspect"


def test_a_view_is_suspect_only_while_its_table_is(estate, rates):
    estate.send(
        run("define1", 0, 0, "priced", ds("v", **dbt("view"))), run("r1", 20, 21, "v", "out")
    )
    assert (rates.impact["v"]["state"], "out@r1" in rates.suspects) == ("suspect", True)
    assert "define" not in rates.plan
    estate.send(run("price3", 30, 31, "usage", "priced"))
    assert rates.impact["v"]["state"] == "replaced"


class TestDeclaredEdges:
    def test_they_pass_suspicion_on_as_possible_with_no_version(self, estate, rates):
        estate.send(
            declare("board", "sheet"),
            declare("sheet", "slides", "again"),
            run("early1", 0, 1, "sheet", "before"),
            run("late1", 20, 21, "sheet", "after"),
        )
        assert rates.suspects.endswith("board@show2 sheet? after@late1? slides?")

    def test_runs_that_report_the_input_speak_for_themselves(self, estate, rates):
        estate.send(declare("priced", "audit", "check"), declare("rates", "priced", "price"))
        assert rates.suspects == "rates@load2 priced@price2 board@show2"

    def test_runs_that_do_not_possibly_read_it(self, estate, rates):
        estate.send(
            declare("board", "sheet"),
            run("flow1", 8, 9, [], "sheet"),
            run("flow2", 20, 21, [], "sheet"),
        )
        assert rates.suspects.endswith("board@show2 sheet@flow2?")

    def test_a_first_recorded_run_does_not_clear_earlier_readers(self, estate, rates):
        estate.send(declare("board", "sheet"), run("flow1", 30, 31, [], "sheet"))
        assert rates.suspects.endswith("board@show2 sheet@flow1?")
        estate.send(run("late1", 20, 21, "sheet", "after"))
        assert "after@late1?" in rates.suspects

    def test_one_that_a_dataset_declares_outlasts_an_unrelated_write(self, estate, rates):
        lineage = {"lineage": {"inputs": [{"namespace": NS, "name": "board"}]}}
        estate.send({"eventTime": at(0), "dataset": ds("sheet", **lineage)})
        estate.send(run("seed1", 0, 1, [], "sheet"), run("r1", 20, 21, "sheet", "deck"))
        assert rates.suspects.endswith("sheet? deck@r1?")

    def test_a_cycle_of_them_ends(self, estate, rates):
        estate.send(declare("board", "a"), declare("a", "b", "ab"), declare("b", "a", "ba"))
        assert (rates.suspects.endswith("a? b?"), rates.gaps) == (True, [])


class TestWindows:
    def test_the_writes_within_are_bad(self, estate):
        estate.send(*(run(f"w{n}", n * 10, n * 10, [], "t") for n in range(4)))
        estate.send(*(run(f"r{n}", n * 10 + 1, n * 10 + 2, "t", "out") for n in range(4)))
        case = Case(estate, "t", since=at(5), until=at(20))
        assert case.suspects == "t@w1 t@w2 out@r1 out@r2"

    def test_with_no_recorded_writes_its_readers_are_suspect(self, estate):
        estate.send(*(run(f"r{n}", n * 10, n * 10 + 6, "source", "out") for n in range(4)))
        case = Case(estate, "source", since=at(15), until=at(25))
        assert case.suspects == "source out@r1? out@r2"
        assert case.plan == "(source)+ r+"

    def test_a_stream_that_runs_through_it_is_bad(self, estate):
        estate.send(
            run("s1", 0, None, [], "topic", job_facets=STREAM), run("r1", 30, 31, "topic", "out")
        )
        assert Case(estate, "topic", since=at(10), until=at(20)).suspects == "topic@s1 out@r1"

    def test_a_write_under_way_when_it_is_reported_is_no_repair(self, estate):
        estate.send(run("w1", 0, 1, [], "t"), run("w2", 5, None, [], "t"))
        case = Case(estate, "t", since=at(0))
        estate.send(run("w2", 5, 9e6, [], "t"))
        assert (case.suspects, case.plan) == ("t@w1 t@w2?", "w")

    def test_a_tick_ends_only_what_was_reported_before_it(self, estate):
        estate.send(run("r1", 0, 1, "source", "out"))
        case = Case(estate, "source", since=at(0))
        case.post(f"replay/{case.get('replay')['steps'][0]['id']}")
        Case(estate, "source", since=at(5))
        estate.send(run("r2", 9e6, 9e6, "source", "out"))
        assert (case.suspects, case.plan) == ("source out@r1 out@r2", "(source) r")

    def test_stale_data_is_bad_until_the_next_write(self, estate):
        estate.send(
            run("w1", 0, 1, [], "t"), run("r1", 2, 3, "t", "out"), run("r2", 20, 21, "t", "out")
        )
        case = Case(estate, "t", since=at(10))
        assert case.suspects == "t out@r2"
        estate.send(run("w2", 9e5, 9e5, [], "t"), run("r3", 9e5 + 1, 9e5 + 2, "t", "out"))
        assert (case.suspects, case.plan) == ("t out@r2", "(t)+ r+")


class TestRulings:
    def test_clearing_an_output_clears_what_only_it_explained(self, rates):
        rates.rule("clear", "priced@price2")
        assert rates.suspects == "rates@load2"
        rates.rule("mark", "priced@price2")
        assert rates.suspects == "priced@price2 rates@load2 board@show2"
        assert [e["reason"] for e in rates.logged("output.clear")] == ["Because"]

    def test_marking_an_output_marks_what_was_built_on_it(self, rates):
        rates.rule("mark", "priced@price1")
        assert {"audit@check1", "board@show1"} < set(rates.suspects.split())
        assert rates.impact["audit"]["path"][0]["evidence"] == "by_hand"

    def test_a_mark_holds_although_what_led_to_it_is_cleared(self, rates):
        for how, text in ("clear", "board@show2"), ("clear", "priced@price2"), ("mark", "board"):
            rates.rule(how, text)
        assert rates.suspects == "board@show2 rates@load2"

    def test_a_dataset_alone_means_its_marked_versions_or_its_newest(self, rates):
        rates.rule("clear", "board")
        rates.rule("mark", "audit")
        rates.rule("mark", "usage")
        assert rates.suspects == "audit@check1 rates@load2 usage priced@price2"

    @pytest.mark.parametrize(
        ("how", "text", "status"), [("clear", "audit", 409), ("mark", "x", 404)]
    )
    def test_what_cannot_be_ruled_on_is_refused(self, rates, how, text, status):
        assert text in rates.rule(how, text, status)["message"]

    def test_it_needs_a_reason(self, rates):
        assert "reason" in rates.post("clear", 400, **output("board"), reason=" ")["fields"]


def test_column_lineage_keeps_a_false_edge_out(estate):
    outputs = [ds("x", **columns("a")), ds("y", **columns("b"))]
    estate.send(run("w1", 0, 1, [], ds("a", **version("1"))), run("r1", 2, 3, "a b", outputs))
    assert Case(estate, "a@1").suspects == "a@1 x@r1"


def test_the_impact_puts_what_leaves_the_pipelines_first_then_the_most_critical(estate, rates):
    estate.send(run("send1", 20, 21, "priced", "file"), run("keep1", 20, 21, "priced", "ledger"))
    for name, settings in {
        "file": {"type": "export", "criticality": "high"},
        "board": {"type": "report", "criticality": "low"},
        "ledger": {"criticality": "critical"},
        "audit": {"type": "decision", "criticality": "critical"},
    }.items():
        estate.call("PATCH", f"datasets/{dataset_id(name, NS)}", settings)
    assert list(rates.impact) == ["file", "board", "ledger", "priced", "rates", "audit"]
