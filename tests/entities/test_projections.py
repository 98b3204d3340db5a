import random

from tests.entities.conftest import event, link, report


def standings(records, name="order:1"):
    return {each["projection"]: each for each in records.get(name, "projections")["results"]}


def test_causation_is_a_link_and_an_event_never_changes(records):
    first = event("e1", 1, causation_id="e1", correlation_id="story")
    second = event("e2", 2, causation_id="e1", correlation_id="story")
    loose = {"id": "e3", "name": "MailSent", "causation_id": "e2"}
    assert records.post([loose, second, second], "events")["new"] == 2
    assert records.post([first, second | {"at": "2026-03-01T00:00:00Z"}], "events")["new"] == 1
    assert records.walk("event:e3", "upstream") == {"event:e2": 1, "event:e1": 2}
    records.post([link("quote:e1", "order:1", correlation_id="story")])
    found = records.estate.get("entities", correlation_id="story")["results"]
    assert {each["id"] for each in found} == {"1", "e1", "e2"}
    assert records.estate.get("entities", id="e1")["count"] == 2

    for batch, status, cause in [
        ([second | {"name": "Other"}], 409, "event e2 was sent before with another name"),
        ([event("e4", 2)], 409, "version 2 of order 1: event e2 is"),
        ([event("e4", 3), event("e5", 3)], 409, "event e4 is"),
        ([event("e4", 3, causation_id="e5"), event("e5", 4, causation_id="e4")], 409, "cycle"),
        ([event("e4", None)], 400, "both aggregate and its version"),
        ([event("e4", 2**63)], 400, "aggregate_version"),
    ]:
        assert cause in records.post(batch, "events", status)["message"]
    assert {each["id"] for each in records.get("order:1", "events")["results"]} == {"e1", "e2"}


def test_misspelt_handles_do_not_make_a_projection_current(records):
    records.post([event("e1", 1, "Placed"), event("e2", 2, "Paid")], "events")
    reports = [report("e1", 1, name, handles=[name]) for name in ("Placed", "placed")]
    records.post(reports, "projections")
    found = {name: each["state"] for name, each in standings(records).items()}
    assert found == {"Placed": "current", "placed": "unknown"}


def test_a_projection_is_current_only_when_the_record_shows_it(records):
    events = [event("e1", 1, "Placed"), event("e2", 2, "Paid"), event("e4", 4, "Shipped")]
    records.post(events, "events")
    records.post(
        [
            report("e1", 1, "stuck"),
            report("e4", 4, "whole"),
            report("e2", 2, "payments", handles=["Paid"]),
            report("e5", 5, "ahead"),
            report("e9", 4, "confused"),
            report("x1", 1, "elsewhere", aggregate="order:2"),
            report("q1", 1, "of quotes", aggregate="quote:1"),
        ],
        "projections",
    )
    found = standings(records)
    assert [(name, each["state"]) for name, each in found.items()] == [
        ("stuck", "behind"),
        *((name, "unknown") for name in ("ahead", "confused", "elsewhere", "payments")),
        ("whole", "current"),
    ]
    assert [each["id"] for each in found["stuck"]["missed"]] == ["e2", "e4"]
    assert found["stuck"]["summary"] == (
        "stuck has missed Paid (version 2 of order 1) and 1 later event"
    )
    assert found["payments"]["summary"].endswith("no event is recorded for version 3")
    assert found["elsewhere"]["applied"] is None

    records.post([event("e3", 3, "Packed")], "events")
    assert standings(records)["payments"]["state"] == "current"
    records.post([report("e1", 1, "payments", handles=["Packed"])], "projections")
    assert standings(records)["payments"]["missed_count"] == 1


def test_reports_in_any_order_leave_the_furthest_of_the_newest_version(records):
    records.post([event(f"e{n}", n) for n in range(1, 5)], "events")
    draw = random.Random(8)
    for name in "abcdef":
        said = [(1, 3), (1, 4), (2, 1), (2, 2), (2, 2)]
        reports = [report(f"e{n}", n, name, built) for built, n in draw.sample(said, len(said))]
        records.post(reports[:3], "projections")
        records.post(reports[3:], "projections")
        assert records.post(reports, "projections")["new"] == 0
    for each in standings(records).values():
        assert (each["applied"]["projection_version"], each["applied"]["event_id"]) == (2, "e2")
        assert each["missed_count"] == 2
