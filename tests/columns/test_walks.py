"""Upstream and downstream of one column."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.events import NS, dbt, ds, event, made, run, symlink


def listed(answer):
    return " ".join(f"{each['dataset']}.{each['column']}" for each in answer["results"])


def unknown(answer):
    return " ".join(each["dataset"] for each in answer["unknown"])


@pytest.fixture
def prices(estate):
    critical = {"tags": {"tags": [{"key": "criticality", "value": "critical"}]}}
    board = made("board", total="priced.cents")
    board["facets"] |= critical | {"ownership": {"owners": [{"name": "finance"}]}}
    estate.send(
        run("load1", 0, 1, "feed", made("rates", rate="feed.rate", day="feed.day")),
        run("price1", 2, 3, "rates usage", made("priced", cents="rates.rate usage.m3")),
        run("date1", 2, 3, "rates", made("calendar", day="rates.day")),
        run("show1", 4, 5, "priced", board),
    )
    return estate


def test_impact_follows_column_edges_only_when_given_a_column(prices):
    whole = prices.walk("impact", "rates")
    assert listed(whole) == "board.None calendar.None priced.None"
    assert "unknown" not in whole

    answer = prices.walk("impact", "rates", column="RATE")
    assert listed(answer) == "board.total priced.cents"
    assert (answer["complete"], answer["known_column"], answer["unknown"]) == (True, True, [])
    first = answer["results"][0]
    assert (first["namespace"], first["owner"], first["criticality"]) == (NS, "finance", "critical")
    assert (first["via"]["dataset"], first["via"]["column"], first["depth"]) == (
        "priced",
        "cents",
        2,
    )


def test_a_column_as_of_a_version_and_today(prices):
    prices.send(run("price2", 10, 11, "rates usage", made("priced", cents="usage.cents")))
    assert listed(prices.walk("upstream", "priced", column="cents")) == "usage.cents"
    then = prices.walk("upstream", "priced@price1", column="cents")
    assert listed(then) == "rates.rate usage.m3 feed.rate"
    assert then["results"][0]["version"] == "load1"
    assert listed(prices.walk("downstream", "rates@load1", column="day")) == "calendar.day"


def test_missing_lineage_is_told_and_never_passes_for_no_reader(prices):
    prices.send(
        run("dump1", 6, 7, "priced", "file"),
        run("mail1", 8, 9, "file", made("letter", sum="file.amount")),
        run("part1", 8, 9, "rates", made("partly", schema="day extra", day="rates.day")),
    )
    answer = prices.walk("impact", "rates", column="rate")
    assert listed(answer) == "board.total priced.cents"
    assert (unknown(answer), answer["complete"]) == ("partly file letter", False)
    assert unknown(prices.walk("upstream", "letter", column="sum")).startswith("priced rates")


def test_a_misspelt_column_is_not_one_without_readers(prices):
    answer = prices.walk("impact", "rates", column="rtae")
    assert (answer["count"], answer["known_column"], answer["complete"]) == (0, False, False)
    unread = prices.walk("impact", "board", column="total")
    assert (unread["count"], unread["known_column"], unread["complete"]) == (0, True, True)


def test_an_update_in_place_with_no_lineage_puts_every_column_in_doubt(prices):
    prices.send(run("update1", 6, 7, "rates", "rates"))
    assert "calendar" in unknown(prices.walk("impact", "feed", column="rate"))


def test_a_star_stands_for_any_column(estate):
    estate.send(
        run("all1", 0, 1, "t", made("copy", **{"*": "t.*"})),
        run("some1", 0, 1, "t", made("wide", schema="y *", y="t.y")),
        run("use1", 2, 3, "copy", made("a", x="copy.x")),
        run("other1", 2, 3, "wide", made("b", x="wide.x")),
    )
    answer = estate.walk("impact", "t", column="x")
    assert (listed(answer), unknown(answer)) == ("copy.None a.None", "wide b")


def test_a_filter_reaches_every_column(estate):
    estate.send(run("a1", 0, 1, "t", made("u", where="t.flag", x="t.x", y="t.y")))
    answer = estate.walk("impact", "t", column="flag")
    assert listed(answer) == "u.x u.y"
    how = answer["results"][0]["how"]
    assert (how["transformation"], how["direct"]) == ("filter", False)


def test_it_passes_aliases_views_structures_and_cycles(estate):
    view = made("view", city="table.address.city")
    view["facets"] |= dbt("view")
    table = made("path", address="raw.address")
    table["facets"] |= symlink("table")
    estate.send(
        run("write1", 0, 1, "raw", table),
        run("define1", 2, 3, "table", view),
        run("loop1", 4, 5, "view sums", made("sums", a="view.city sums.b", b="sums.a")),
    )
    answer = estate.walk("downstream", "raw", column="address")
    assert [each["column"] for each in answer["results"]] == ["address", "city", "a", "b"]
    assert answer["complete"]
    by_version = estate.walk("downstream", "table@write1", column="address")
    assert listed(by_version) == "view.city sums.a"


@pytest.mark.analysis
@pytest.mark.parametrize("seed", range(4))
def test_a_walk_is_the_closure_of_the_edges(estate, seed):
    dice, edges, events = random.Random(seed), set(), []
    for table in range(1, 8):
        sources = {
            column: {f"t{dice.randrange(table)}.{dice.choice('abc')}" for _ in range(2)}
            for column in "abc"
        }
        edges |= {(s, f"t{table}.{column}") for column, found in sources.items() for s in found}
        output = made(f"t{table}", **{c: " ".join(found) for c, found in sources.items()})
        events.append(event("COMPLETE", table, f"r{table}", [], output, job=f"j{table}"))
    dice.shuffle(events)
    estate.send(events)
    for direction, links in (("downstream", edges), ("upstream", {(b, a) for a, b in edges})):
        for start in dice.sample(sorted({a for a, _ in links if a[1] != "0"}), 3):
            expected = {start}
            while more := {b for a, b in links if a in expected} - expected:
                expected |= more
            table, column = start.split(".")
            for named in (table, f"{table}@r{table[1]}"):
                answer = estate.walk(direction, named, column=column)
                assert set(listed(answer).split()) == expected - {start}


def test_the_queries_do_not_grow_with_the_readers(estate):
    def queries(readers):
        outputs = (made(f"r{n}", **{f"c{n}": "hub.x"}) for n in readers)
        estate.send([event("COMPLETE", 1, o["name"], "hub", o, job=o["name"]) for o in outputs])
        with CaptureQueriesContext(connection) as captured:
            assert estate.walk("impact", "hub", column="x")["count"] == readers.stop
        return len(captured)

    estate.send(run("fill1", 0, 0, [], ds("hub")))
    assert queries(range(3)) == queries(range(3, 60))
