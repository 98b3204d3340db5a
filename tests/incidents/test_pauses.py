import threading

from django.db import connection
from django.utils import timezone

from graphs.services.lock import record_lock
from lineage_core.work import working_here
from tests.support.estate import Estate
from tests.support.events import NS, ds, event, run
from tests.support.incidents import Case, is_open, named, output
from tests.support.servers import wait_for
from triage.models import Pause


def shut(estate):
    return [
        name for name in ("audit", "board", "priced", "rates", "usage") if not is_open(estate, name)
    ]


def states(estate):
    return {each["dataset"]: each["state"] for each in estate.get("pauses")["results"]}


def now(run_id, reads, writes):
    moment = {"eventTime": timezone.now().isoformat()}
    return [each | moment for each in run(run_id, 0, 0, reads, writes)]


def ask(estate, *datasets, **more):
    return estate.call("POST", "gate", {"datasets": named(*datasets), **more})["results"]


def test_pausing_all_covers_what_is_not_marked_yet_and_leaves_the_bad_dataset_open(estate, rates):
    assert [each["dataset"] for each in rates.get("pause")["results"]] == [
        "board",
        "priced",
        "audit",
    ]
    assert shut(estate) == []
    rates.post("pause")
    assert shut(estate) == ["audit", "board", "priced"]
    answer = estate.get("gate", **output("board"))
    assert (answer["known"], answer["incidents"]) == (True, [rates.id])
    assert (answer["pauses"][0]["reason"], answer["pauses"][0]["by"]) == ("Because", "token admin")
    rates.post("resume")
    assert shut(estate) == []


def test_pausing_needs_no_worker(estate, rates):
    with working_here():
        body = {"title": "T", **output("priced@price1")}
        opened = estate.client.post("/api/v1/incidents", body, "application/json").json()
        route = f"/api/v1/incidents/{opened['id']}"
        estate.client.post(f"{route}/pause", {"reason": "Now"}, "application/json")
        assert estate.client.get(f"{route}/suspects").json()["gaps"][0]["code"] == "marking"
        assert sorted(states(estate)) == ["audit", "board"]


def test_chosen_outputs_are_paused_and_resumed_and_repeats_change_nothing(estate, rates):
    assert len(rates.post("pause", datasets=named("board", "audit", "board"))["datasets"]) == 2
    assert rates.post("pause", datasets=named("board"))["datasets"] == []
    rates.post("resume", datasets=named("audit", "usage"))
    assert (shut(estate), len(rates.logged("incident.pause"))) == (["board"], 1)


def test_a_bad_choice_pauses_nothing(estate, rates):
    assert "'bored'" in rates.post("pause", 404, datasets=named("board", "bored"))["message"]
    rates.post("pause", 400, datasets=[])
    rates.post("pause", 400, reason="")
    assert shut(estate) == []


def test_pausing_all_takes_in_what_turns_up_but_not_what_a_person_resumed(estate, rates):
    rates.post("pause")
    rates.post("resume", datasets=named("audit"))
    estate.send(event(None, 0, None, "board", "sheet", job="flow"))
    assert (is_open(estate, "sheet"), is_open(estate, "audit")) == (False, True)
    rates.post("resume")
    estate.send(run("new1", 20, 21, "board", "new"))
    assert states(estate) == {}


def test_only_a_resume_since_the_last_pause_of_all_exempts_a_dataset(estate, rates):
    rates.post("pause")
    rates.post("resume")
    estate.send(run("check2", 20, 21, "usage", "audit"))
    rates.post("pause")
    estate.send(run("check3", 22, 23, "priced", "audit"))
    assert not is_open(estate, "audit")


def test_hadoops_spelling_of_s3_is_shut_too(estate, rates):
    estate.send(run("dump1", 20, 21, "priced", ds("dump", "s3://lake")))
    rates.post("pause")
    assert not is_open(estate, "dump", "s3a://lake")


def test_a_dataset_is_closed_while_any_incident_holds_it_under_any_name(estate, rates):
    other = Case(estate, "priced@price1")
    estate.send(run("x1", 0, 1, [], "BOARD"))
    estate.call("POST", "aliases", {"dataset": output("BOARD"), "same_as": output("board")})
    rates.post("pause")
    other.post("pause")
    rates.post("resume")
    assert estate.get("gate", **output("BOARD"))["incidents"] == [other.id]
    other.post("resume", datasets=named("BOARD"))
    assert shut(estate) == ["audit"]


def test_an_unknown_dataset_is_open_and_said_to_be_unknown(estate):
    answer = estate.get("gate", **output("nothing"))
    assert (answer["open"], answer["known"], answer["incidents"]) == (True, False, [])
    assert estate.client.get("/api/v1/gate", {"namespace": NS}).status_code == 400


def test_the_page_can_tell_what_became_of_each_pause(estate, api, rates):
    estate.send(run("keep1", 20, 21, "priced", "ledger"), run("note1", 20, 21, "priced", "notes"))
    ask(estate, "priced", "board", "ledger")
    rates.post("pause")
    Estate(api("viewer")).get("gate", **output("priced"))
    estate.call("POST", "gate", {"datasets": [output("audit") | {"read_only": True}]})
    ask(estate, "board")
    assert ask(estate, "notes", log_only=True)[0]["open"] is False
    estate.send(now("keep2", "priced", "ledger"))
    assert states(estate) == {
        "audit": "never_asks",
        "board": "seen",
        "ledger": "published_anyway",
        "notes": "log_only",
        "priced": "requested",
    }


def test_a_pass_opens_its_own_incidents_holds_for_one_write_and_is_audited(estate, api, rates):
    other = Case(estate, "priced@price1")
    rates.post("pause")
    other.post("pause", datasets=named("board"))
    replay_pass = rates.get("replay")["pass"]
    assert Estate(api("viewer")).get(f"{rates.route}/replay")["pass"] is None
    assert ask(estate, "priced", passes=[f"{rates.id}-guess"])[0]["open"] is False
    assert [each["open"] for each in ask(estate, "priced", "board", passes=[replay_pass])] == [
        True,
        False,
    ]
    [entry] = rates.logged("gate.pass")
    assert entry["details"] == {"datasets": [[NS, "priced"]]}

    estate.send(now("price3", "rates", "priced"))
    assert states(estate)["priced"] == "let_through"
    estate.send(now("price4", "rates", "priced"))
    assert states(estate)["priced"] == "published_anyway"


def test_an_override_needs_a_reason_and_is_audited(estate, rates):
    rates.post("pause")
    estate.call("POST", "gate", {"datasets": named("board"), "override": " "}, 400)
    assert ask(estate, "board", override="The regulator is waiting")[0]["open"]
    assert [e["reason"] for e in rates.logged("gate.override")] == ["The regulator is waiting"]
    assert not is_open(estate, "board")


def test_the_gate_answers_while_a_writer_holds_the_database(estate, rates):
    rates.post("pause")
    holding, answered = threading.Event(), threading.Event()

    def write():
        with record_lock():
            Pause.objects.update(reason="Locked")
            holding.set()
            write.in_time = answered.wait(20)
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    holding.wait()
    assert not is_open(estate, "board")
    answered.set()
    writer.join()
    assert write.in_time
    wait_for(lambda: states(estate)["board"] == "seen", "the note that the job has asked", 20)
