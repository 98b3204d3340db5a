import json

import pytest

from lineage_core.accounts import user_grant
from lineage_core.work import working_here
from tests.support.events import NS, at, dbt, ds, run, version
from tests.support.incidents import Case, is_open, output


def failed_test(name):
    return ds(name, dataQualityAssertions={"assertions": [{"name": "unique", "success": False}]})


def test_a_second_report_of_the_same_cause_joins_the_first(estate, rates):
    again = Case(estate, "rates", severity="critical")
    window = Case(estate, "rates", since=at(0), until=at(12))
    assert (rates.opened["joined"], again.opened["joined"]) == (False, True)
    assert {again.id, window.id} == {rates.id}
    assert (rates.get()["severity"], len(rates.logged("incident.join"))) == ("critical", 2)
    assert "rates@load1" in rates.suspects
    assert Case(estate, "board@show2").id != rates.id


def test_a_closed_incident_is_not_joined(estate, rates):
    rates.post("close", outcome="fixed", confirm=True)
    assert Case(estate, "rates@load2").id != rates.id


def test_a_new_report_outranks_an_earlier_clearance(estate, rates):
    rates.rule("clear", "rates@load2")
    assert Case(estate, "rates@load2").suspects == "rates@load2 priced@price2 board@show2"


def test_it_opens_on_events_that_no_worker_has_folded_yet(estate):
    with working_here():
        estate.client.post("/api/v1/lineage/batch", run("w1", 0, 1, [], "t"), "application/json")
        case = Case(estate, "t@w1")
    assert case.suspects == "t@w1"


def test_it_may_open_ahead_of_the_versions_events_and_says_so(estate):
    case = Case(estate, "t@7", ahead=True)
    assert (case.suspects, case.gaps) == ("", ["unresolved"])
    estate.send(run("w1", 0, 1, [], ds("t", **version("7"))), run("r1", 2, 3, "t", "out"))
    estate.send(run("w2", 9e6, 9e6, [], ds("t", **version("7"))))
    assert (case.suspects, case.gaps) == ("t@7 out@r1", [])


def test_a_version_may_be_known_only_to_its_readers(estate):
    estate.send(
        *(run(f"r{n}", n, n, ds("t", **version(str(n))), f"out{n}") for n in (1, 2, 3)),
        run("vague1", 4, 5, "t", "vague"),
    )
    assert Case(estate, "t@2").suspects == "t out2@r2 vague@vague1?"


def test_a_failed_run_makes_its_outputs_and_their_readers_possibly_suspect(estate):
    estate.send(run("w1", 0, 1, [], "t"), run("w2", 2, 3, [], "t", ends="FAIL"))
    estate.send(run("r1", 4, 5, "t", "out"))
    case = Case(estate, run_id="w2")
    assert case.suspects == "t@w2? out@r1?"
    case.post("pause")
    assert (is_open(estate, "t"), is_open(estate, "out")) == (True, False)


def test_a_run_that_died_before_naming_outputs_stands_for_its_jobs(estate):
    estate.send(run("w1", 0, 1, [], "t"), run("w2", 2, 3, ends="FAIL"), run("r1", 4, 5, "t", "out"))
    case = Case(estate, run_id="w2")
    assert case.suspects == "t? out@r1?"
    estate.send(run("w3", 6, 7, [], ds("t", **dbt("incremental"))))
    assert case.plan == "(t) r"
    estate.send(run("w4", 8, 9, [], ds("t", **dbt("table"))))
    assert case.plan == "(t)+ r"


def test_a_parent_stands_for_its_failed_children(estate):
    child = {"parent": {"run": {"runId": "dag1"}}}
    estate.send(run("dag1", 0, 9, ends="FAIL"), run("a1", 0, 1, [], "fine", **child))
    estate.send(run("b1", 2, 3, [], "t", ends="FAIL", **child))
    estate.send(run("c1", 2, 3, [], "u", ends="FAIL", parent={"run": {"runId": "b1"}}))
    assert Case(estate, run_id="dag1").suspects == "t@b1? u@c1?"


def test_a_run_of_which_nothing_is_known_is_no_all_clear(estate):
    estate.send(run("w1", 0, 1, ends="FAIL"))
    assert Case(estate, run_id="w1").gaps == ["unresolved"]


def test_a_failed_test_condemns_the_version_that_it_read_even_if_that_is_heard_of_late(estate):
    estate.send(run("w1", 0, 1, [], "t"), run("test1", 4, 5, failed_test("t"), ends="FAIL"))
    case = Case(estate, run_id="test1", assertion="unique")
    estate.send(run("w2", 2, 3, [], "t"))
    assert case.suspects == "t@w2"
    assert Case(estate, run_id="test1").id == case.id


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (output("nothing@1"), 404, "no dataset 'nothing'"),
        (output("rates@9"), 404, "no version '9'"),
        ({"dataset": "rates"}, 400, "namespace: It is needed"),
        ({}, 400, "exactly one"),
        (output("rates") | {"run_id": "load1"}, 400, "exactly one"),
        (output("rates@load1") | {"since": at(0)}, 400, "not both"),
        (output("rates") | {"since": at(5), "until": at(1)}, 400, "ends before"),
        (output("rates") | {"since": "2026-03-02T00:00"}, 400, "offset"),
        (output("rates") | {"since": "0001-01-01T00:00Z"}, 400, "out of range"),
        (output("rates") | {"until": at(1)}, 400, "since: It is needed"),
        (output("rates") | {"title": " "}, 400, "title"),
        (output("rates") | {"severity": "dire"}, 400, "severity"),
        (output("rates") | {"assignee": "nobody"}, 400, "No responder"),
        ({"run_id": "load1", "assertion": "unique"}, 404, "No test"),
        ({"trace": "0" * 32}, 404, "no such trace"),
    ],
)
@pytest.mark.analysis
def test_a_bad_request_is_refused_with_its_cause(estate, body, status, says):
    estate.send(run("load1", 0, 1, [], "rates"))
    assert says in estate.call("POST", "incidents", {"title": "T", **body}, status)["message"]
    assert estate.get("incidents")["count"] == 0


def test_acknowledging_assigns_and_each_change_is_on_the_record(estate, signed_in, rates):
    user_grant(username="second", role="responder", actor="tests")
    signed_in("responder").post(f"/api/v1/{rates.route}/acknowledge")
    assert rates.get()["assignee"] == "responder"
    estate.call("PATCH", rates.route, {"assignee": "second", "severity": "low"})
    rates.post("comments", text="Looking {now}")
    assert [(e["actor"], e["text"], e["reason"]) for e in rates.get("activity")["results"][2:]] == [
        ("responder", "acknowledged it", ""),
        ("token admin", "set the assignee to second, the severity to low", ""),
        ("token admin", "commented", "Looking {now}"),
    ]


class TestAlerts:
    def test_one_that_names_a_dataset_opens_on_its_newest_version_then(self, estate, rates):
        alert = {"title": "Totals off", "dataset": "board", "at": at(8), "severity": "Warning"}
        [opened] = estate.call("POST", "alerts", alert, 201)["results"]
        found = estate.get(f"incidents/{opened['id']}")
        assert (found["causes"], found["severity"]) == (
            ["board as of 2026-03-02 00:08 UTC"],
            "medium",
        )
        estate.send(run("show9", 6, 7, [], "board"))
        assert [
            s["version"] for s in estate.get(f"incidents/{opened['id']}/suspects")["results"]
        ] == ["show9"]

    def test_a_time_that_was_never_set_means_now(self, estate, rates):
        alert = {"title": "T", "dataset": "usage", "at": "0001-01-01T00:00:00Z"}
        [opened] = estate.call("POST", "alerts", alert, 201)["results"]
        assert estate.get(f"incidents/{opened['id']}/report")["affected_outputs"]

    def test_one_that_fires_again_does_not_condemn_the_repair(self, estate, rates):
        alert = {"title": "Rates off", "dataset": "rates"}
        estate.call("POST", "alerts", alert | {"at": at(25)})
        estate.send(run("load3", 30, 31, "feed", "rates"))
        assert estate.call("POST", "alerts", alert)["results"][0]["id"] == rates.id
        assert ("load3" in rates.suspects, estate.get("incidents")["count"]) == (False, 1)

    def test_a_batch_from_alertmanager_is_taken_alert_by_alert(self, estate, rates):
        def alert(status, **labels):
            labels |= {"alertname": "Stale", "namespace": "kube-system"}
            return {
                "status": status,
                "labels": labels,
                "startsAt": "2026-03-02T01:00:00.123456789Z",
            }

        batch = [
            alert("firing", dataset="rates"),
            alert("resolved", dataset="board"),
            alert("firing"),
        ]
        joined, refused = estate.call("POST", "alerts", {"alerts": batch}, 201)["results"]
        assert (joined["id"], joined["joined"]) == (rates.id, True)
        assert "dataset" in refused["error"]["message"]
        assert estate.call("POST", "alerts", {"alerts": batch[1:2]}, 200) == {"results": []}

    def test_a_name_in_two_namespaces_is_ambiguous(self, estate, rates):
        estate.send(run("w1", 0, 1, [], ds("rates", "lake")))
        alert = {"title": "T", "dataset": "rates"}
        assert f"({NS} and lake)" in estate.call("POST", "alerts", alert, 400)["message"]

    @pytest.mark.parametrize("body", [[], None, {"alerts": [7]}, {"alerts": [{}] * 101}])
    def test_nonsense_is_refused(self, estate, body):
        answer = estate.client.post("/api/v1/alerts", json.dumps(body), "application/json")
        assert answer.status_code in (400, 413)
