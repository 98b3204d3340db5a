"""Everything that follows the graph follows a manual flow too."""

import random

import pytest

from graphs.services.events import events_refold
from lineage_core.work import working_here
from tests.flows.support import register, upload
from tests.support.events import NS, at, columns, dataset_id, dbt, ds, made, run, version
from tests.support.incidents import Case, output


@pytest.fixture
def sheet(estate):
    """Finance copies priced into a sheet by hand, and a job mails that."""
    estate.send(
        run("load1", 0, 1, "feed", made("rates", rate="feed.rate")),
        run("price1", 2, 3, "rates", made("priced", cents="rates.rate")),
        run("mail1", 4, 5, "sheet", "letter"),
        run("load2", 10, 11, "feed", made("rates", rate="feed.rate")),
        run("price2", 12, 13, "rates", made("priced", cents="rates.rate")),
        run("mail2", 14, 15, "sheet", "letter"),
    )
    return register(estate, "priced", "sheet", note="Paste into tab 2")


def impact(estate, dataset, **query):
    found = estate.get("impact", namespace=NS, dataset=dataset, **query)["results"]
    return {(each["dataset"], each["column"]): each for each in found}


def test_walks_cross_it_both_ways_by_dataset_column_and_version(estate, sheet):
    reached = impact(estate, "rates")["sheet", None]
    assert [reached[name] for name in ("owner", "evidence", "certainty", "type")] == [
        *("finance", "manual", "possible", "export")
    ]
    assert estate.down("rates") == "priced sheet? letter?"
    assert estate.up("letter") == "sheet priced? rates? feed?"
    assert estate.down("rates@load2") == "priced@price2 sheet? letter@mail2?"
    assert estate.up("letter@mail2") == "sheet priced? rates? feed?"
    by_column = {("priced", "cents"), ("sheet", None), ("letter", None)}
    assert impact(estate, "rates", column="rate").keys() == by_column
    assert impact(estate, "rates", column="rate", version="load2").keys() == by_column
    assert not estate.walk("downstream", "priced", column="misspelt")["known_column"]


def test_a_change_plan_names_its_owner(estate, sheet):
    plan = estate.call("POST", "changes", {**output("rates"), "column": "rate", "kind": "rename"})
    consumers = estate.get(f"changes/{plan['id']}/consumers")["results"]
    assert {c["name"]: c["owner"] for c in consumers}["sheet"] == "finance"


def test_an_incident_reaches_it_and_ends_with_a_manual_step(estate, sheet, signed_in):
    register(estate, "unrelated", "sheet", "legal")
    case = Case(estate, "rates@load2")
    assert case.suspects == "rates@load2 priced@price2 sheet? letter@mail2?"
    assert case.plan == "load price (sheet) mail"
    step = case.get("replay")["steps"][2]
    assert (step["namespace"], step["job"], step["interval"]) == (NS, None, None)
    assert step["problem"] == "finance must redo the export from priced. Then tick this step."
    assert step["flows"] == [sheet]
    assert "Paste into tab 2" in signed_in().get(f"/incidents/{case.id}/replay").text

    estate.send(run("load3", 20, 21, "feed", "rates"), run("price3", 22, 23, "rates", "priced"))
    assert case.plan == "load+ price+ (sheet) mail"
    case.post(f"replay/{step['id']}")
    assert case.plan == "load+ price+ (sheet)+ mail"
    assert case.impact["sheet"]["state"] == "replaced"


def tick(case, dataset, status=None):
    [step] = (step for step in case.get("replay")["steps"] if step["dataset"] == dataset)
    return case.post(f"replay/{step['id']}", status)


def test_a_copy_is_ticked_only_while_all_of_its_sources_are_right(estate, sheet):
    estate.send(run("mart1", 16, 17, "rates", "mart"))
    case = Case(estate, "rates@load2")
    assert "replay price first" in tick(case, "sheet", 409)["message"]
    estate.send(run("load3", 20, 21, "feed", "rates"), run("price3", 22, 23, "rates", "priced"))
    tick(case, "sheet")
    tick(case, "sheet")
    assert ("(sheet)+" in case.plan, len(case.logged("step.tick"))) == (True, 1)

    register(estate, "mart", "sheet", "sales")
    assert ("(sheet)+" in case.plan, case.impact["sheet"]["state"]) == (False, "suspect")
    estate.send(run("mart2", 24, 25, "rates", "mart"))
    assert "(sheet)+" not in case.plan
    tick(case, "sheet")
    assert ("(sheet)+" in case.plan, case.gaps) == (True, [])


def test_a_round_trip_through_a_view_can_be_ticked_in_order(estate):
    view = ds("view") | {"facets": dbt("view")}
    estate.send(run("define1", 0, 1, "t", view), run("load1", 2, 3, [], "t"))
    register(estate, "view", "sheet")
    register(estate, "sheet", "t", kind="upload")
    case = Case(estate, "t@load1")
    assert "replay load first" in tick(case, "sheet", 409)["message"]
    for step in case.get("replay")["steps"]:
        case.post(f"replay/{step['id']}")
    assert case.get()["steps_left"] == 0


def test_the_form_does_not_overwrite_a_flow(estate, sheet):
    register(estate, "priced", "sheet", "sales", 409, overwrite="false")
    assert estate.get("flows")["results"] == [sheet]


def test_an_open_incident_follows_the_register(estate, sheet):
    case = Case(estate, "rates@load2")
    slides = register(estate, "sheet", "slides")
    assert case.suspects.endswith("sheet? letter@mail2? slides?")
    estate.call("PATCH", f"flows/{slides['id']}", {"source": output("feed")})
    assert "slides" not in case.suspects
    estate.call("DELETE", f"flows/{sheet['id']}")
    assert case.suspects == "rates@load2 priced@price2"


def test_whoever_copies_is_told_beside_the_owner_of_the_target(estate, sheet):
    estate.call("POST", "teams", {"name": "board"})
    claim = {"level": "dataset", "namespace": NS, "name": "sheet"}
    estate.call("POST", "claims", {"team": "board", **claim})
    case = Case(estate, "rates@load2")
    case.post("messages")
    told = {each["team"]: each["body"] for each in case.get("messages")["results"]}
    line = "- sheet: possibly suspect; copied by hand from priced by finance."
    assert line in told["finance"]
    assert line in told["board"]


def test_a_job_between_the_same_two_tables_does_not_silence_it(estate, signed_in):
    def copy(number, minute):
        return run(f"copy{number}", minute, minute + 1, "people", made("list", id="people.id"))

    estate.send(
        run("load1", 0, 1, "crm", made("people", id="crm.id", email="crm.email")), copy(1, 2)
    )
    estate.call("POST", "sensitive/tags", {**output("people"), "column": "email", "label": "pii"})

    def holders():
        return {each["dataset"] for each in estate.get("sensitive")["results"]}

    assert "list" not in holders()
    register(estate, "people", "list")
    assert "list" in holders()
    assert "finance copies it from people" in signed_in().get("/sensitive").text
    assert ("list", None) in impact(estate, "people", column="email")

    case = Case(estate, "people@load1", columns=["email"])
    assert case.suspects == "people@load1 list?"
    estate.send(run("load2", 10, 11, "crm", "people"), copy(2, 12))
    assert case.impact["list"]["state"] == "suspect"


def test_a_reader_that_names_a_version_of_the_target_is_reached(estate):
    register(estate, "rates", "book")
    seventh = ds("book", **version("7"))
    estate.send(
        run("load1", 0, 1, "feed", "rates"),
        run("add1", 2, 3, "other", seventh),
        run("show1", 4, 5, seventh, "board"),
    )
    assert Case(estate, "rates@load1").suspects == "rates@load1 book? book@7? board@show1?"


def test_graphs_and_the_dataset_page_show_it(estate, sheet, signed_in):
    browser, case = signed_in("viewer"), Case(estate, "rates@load2")
    ends = [str(dataset_id(name)) for name in ("priced", "sheet")]
    for address in (f"datasets/{ends[0]}", f"incidents/{case.id}"):
        edges = browser.get(f"/fragments/{address}/graph").json()["edges"]
        assert [[e["source"], e["target"]] for e in edges if e.get("manual")] == [ends]
    for end in ends:
        assert "Paste into tab 2" in browser.get(f"/datasets/{end}").text


@pytest.mark.parametrize("seed", range(2))
def test_it_survives_whatever_comes_later(estate, sheet, seed):
    header = "source_system,source_entity,target_system,target_entity,owner,active\n"
    declaring = {"eventTime": at(30), "dataset": ds("sheet", **columns("other"))}
    alias = {"dataset": output("sheet"), "same_as": output("twin")}

    def refold():
        with working_here():
            events_refold(actor="tests")

    def join_and_part():
        estate.send(run("twin1", 20, 21, "other", "twin"))
        estate.call("POST", "aliases", alias)
        assert "letter?" in estate.down("priced")
        estate.call("POST", "aliases", {**alias, "same": False})

    later = [
        lambda: estate.send(declaring),
        lambda: upload(estate, "declared", f"{header}db,priced,db,sheet,,yes"),
        lambda: upload(estate, "declared", f"{header}db,priced,db,sheet,,no"),
        refold,
        join_and_part,
    ]
    for change in random.Random(seed).sample(later, len(later)):
        change()
        assert impact(estate, "rates")["sheet", None]["owner"] == "finance"
    assert Case(estate, "rates@load2").get("replay")["steps"][2]["flows"] == [sheet]
