"""An incident that is narrowed to columns."""

import pytest

from tests.support.events import ds, made, run
from tests.support.incidents import Case, is_open, output


@pytest.fixture
def rates(estate):
    estate.send(
        run("load1", 0, 1, "feed", made("rates", rate="feed.rate", day="feed.day")),
        run("price1", 2, 3, "rates", made("priced", cents="rates.rate", day="rates.day")),
        run(
            "date1",
            4,
            5,
            "priced",
            made("days", where="priced.day", day="priced.day", n="priced.day"),
        ),
        run("show1", 4, 5, "priced", made("board", total="priced.cents")),
    )
    return estate


def test_marks_pauses_and_the_plan_follow_the_columns(rates):
    case = Case(rates, "rates@load1")
    assert "days" in case.suspects

    case.post("narrow", columns=["RATE"])
    assert case.suspects == "rates@load1 priced@price1 board@show1"
    assert [each["columns"] for each in case.get("suspects")["results"]] == [
        ["rate"],
        ["cents"],
        ["total"],
    ]
    assert case.plan == "load price show"
    assert "only in rate" in case.get()["summary"]
    assert case.logged("incident.narrow")[0]["text"] == "narrowed it to rate of rates"
    case.post("pause")
    assert (is_open(rates, "board"), is_open(rates, "days")) == (False, True)

    case.post("narrow", columns=[])
    assert "days" in case.suspects
    assert not is_open(rates, "days")


def test_a_reader_with_no_column_lineage_stays_suspect(rates):
    case = Case(rates, "rates@load1", columns=["rate"])
    rates.send(
        run("dump1", 6, 7, "priced", "file"), run("mail1", 8, 9, "file", made("letter", a="file.a"))
    )
    assert case.suspects.endswith("file@dump1? letter@mail1?")
    assert case.impact["letter"]["columns"] == []


def test_a_reader_ruled_out_by_lineage_without_filters_is_a_gap(rates):
    case = Case(rates, "rates@load1", columns=["rate"])
    assert case.gaps == []
    rates.send(run("copy1", 6, 7, "priced", made("copy", day="priced.day")))
    assert "copy" not in case.suspects
    assert case.gaps == ["narrowed"]
    settled = [rates.get("suspicion", **output(name))["settled"] for name in ("copy", "days")]
    assert settled == [False, True]
    case.rule("mark", "copy")
    assert ("copy@copy1" in case.suspects, case.gaps) == (True, [])


def test_a_merge_keeps_the_bad_column_of_the_rows_before(estate):
    merged = made("t", where="t.id s.id", id="s.id", x="s.x")
    estate.send(
        run("fill1", 0, 1, [], ds("s", schema={"fields": [{"name": "x"}]})),
        run("merge1", 2, 3, "s t", merged),
        run("fill2", 4, 5, [], "s"),
        run("merge2", 6, 7, "s t", merged),
        run("use1", 8, 9, "t", made("u", x="t.x")),
    )
    case = Case(estate, "s@fill1", columns=["x"])
    assert case.suspects == "s@fill1 t@merge1 t@merge2? u@use1?"


def test_declared_columns_count_both_ways(rates):
    ends = {"source_system": "db", "source_entity": "rates", "source_field": "rate"}
    ends |= {"target_system": "db", "target_entity": "priced", "target_field": "day"}
    rates.call("POST", "mappings", ends)
    for metric, field in (("mean_rate", "rate"), ("last_day", "day")):
        source = {"system": "db", "entity": "rates", "field": field}
        rates.call("POST", "metrics", {"entity": metric, "version": "1", "sources": [source]})
    suspects = Case(rates, "rates@load1", columns=["rate"]).suspects.split()
    assert {"days@date1?", "mean_rate?"} <= set(suspects)
    assert "last_day?" not in suspects


def test_a_second_report_of_the_whole_widens_it(rates):
    case = Case(rates, "rates@load1", columns=["rate"])
    assert Case(rates, "rates@load1").id == case.id
    assert "days" in case.suspects


def test_what_cannot_be_narrowed_is_refused(rates):
    case = Case(rates, "rates@load1")
    assert case.post("narrow", 400, columns=["rat"])["message"].endswith("Did you mean 'rate'?")
    case.post("narrow", 400, columns=["cents"], namespace="db", dataset="priced")
    assert "days" in case.suspects
    assert (
        "one dataset"
        in Case(rates, run_id="show1").post("narrow", 400, columns=["total"])["message"]
    )
