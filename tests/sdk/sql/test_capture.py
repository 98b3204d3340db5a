"""Stored tables, periods, budgets and intermediates."""

import pytest

from backtrail._sql import OverBudget, Period, Table

STORED = Table("stored")
TOTALS = "SELECT customer, sum(eur) AS eur FROM refunds GROUP BY customer"
SHARES = "SELECT id, eur * 1.0 / sum(eur) OVER (PARTITION BY customer) AS share FROM refunds"


def test_a_row_that_the_query_no_longer_gives_is_recorded_without_links(shop):
    shop.run(f"CREATE TABLE stored AS {TOTALS}; INSERT INTO refunds VALUES ('r4', 'c2', 1)")

    recorded = shop.capture(TOTALS, "customer", stored=STORED)

    assert sorted(recorded.rows[""]) == [("c1", 17), ("c2", 20)]
    assert str(recorded) == "c1: r1 r2; c2:"
    assert recorded.result.unmatched == 1
    assert "other rows for 1 of the keys" in recorded.edges[0].reason


def test_a_row_that_the_table_lacks_feeds_nothing(shop):
    shop.run(f"CREATE TABLE stored AS {TOTALS} HAVING customer = 'c1'")

    recorded = shop.capture(TOTALS, "customer", stored=STORED)

    assert str(recorded) == "c1: r1 r2"
    assert "1 more than the recorded keys" in recorded.edges[0].reason


def test_a_key_with_another_number_of_copies_has_no_links(shop):
    sql = "SELECT customer FROM refunds"
    shop.run(f"CREATE TABLE stored AS {sql} WHERE id <> 'r1'")

    assert str(shop.capture(sql, "customer", stored=STORED)) == "c1:; c2: r3"


def test_a_tie_under_limit_that_fell_the_other_way_is_not_linked(shop):
    sql = "SELECT id FROM orders ORDER BY day LIMIT 2"
    [other] = {"o2", "o3"} - {name for (name,) in shop.capture(sql, "id").keys()}  # noqa: SIM118
    shop.run(f"CREATE TABLE stored AS SELECT id FROM orders WHERE id IN ('o1', '{other}')")

    assert str(shop.capture(sql, "id", stored=STORED)) == f"o1: o1; {other}:"


@pytest.mark.parametrize(
    ("computed", "stored", "agree"),
    [
        ("0.30000000000000004", "0.3", True),
        ("0.3", "0.300001", False),
        ("5e-17", "0", True),
        ("NaN", "NaN", True),
        ("Infinity", "Infinity", True),
        ("Infinity", "1", False),
        ("NaN", "1", False),
    ],
)
def test_floats_may_differ_by_the_order_of_a_sum_and_no_more(shop, computed, stored, agree):
    sql = "SELECT id, CAST('{}' AS double precision) AS total FROM refunds WHERE id = 'r1'"
    shop.run(f"CREATE TABLE stored AS {sql.format(stored)}")

    recorded = shop.capture(sql.format(computed), "id", stored=STORED)

    assert str(recorded) == ("r1: r1" if agree else "r1:")
    assert agree or "none of these rows" in recorded.edges[0].reason


def test_clocks_ignored_columns_and_the_tables_own_types_are_no_difference(shop):
    sql = "SELECT id, eur / 3.0 AS third, now() AS loaded, '{}' AS batch FROM refunds"
    shop.run(
        "CREATE TABLE stored (extra int, batch text, loaded timestamptz, third decimal(5, 1),"
        f" id text); INSERT INTO stored (id, third, loaded, batch) {sql.format('old')}"
    )

    recorded = shop.capture(sql.format("new"), "id", stored=STORED, ignore=["Batch"])

    assert str(recorded) == "r1: r1; r2: r2; r3: r3"


@pytest.mark.parametrize("last", ["SELECT max(day) FROM stored", "SELECT day FROM last"])
def test_an_incremental_model_is_linked_as_if_it_were_rebuilt(shop, last):
    shop.run("CREATE TABLE stored AS SELECT id, day FROM orders WHERE eur > 10")
    sql = f"""
        WITH last AS (SELECT max(day) AS day FROM stored)
        SELECT id, day FROM orders WHERE eur > 10 AND day > ({last})
    """

    recorded = shop.capture(sql, "id", stored=STORED)

    assert str(recorded) == "o2: o2; o3: o3; o5: o5"
    assert [edge.source.name for edge in recorded.edges] == ["orders"]


def test_a_table_that_only_a_dropped_condition_reads_is_still_an_input(shop):
    shop.run("CREATE TABLE stored AS SELECT id FROM customers WHERE id < 'c3'")
    new = "SELECT customer FROM refunds EXCEPT SELECT id FROM stored"

    recorded = shop.capture(f"SELECT id FROM customers WHERE id IN ({new})", "id", stored=STORED)

    assert recorded.tables(None) == {"refunds"}


def test_a_model_that_builds_on_its_own_rows_is_not_linked(shop):
    shop.run("CREATE TABLE stored AS SELECT id FROM orders")

    recorded = shop.capture("SELECT id FROM orders JOIN stored USING (id)", "id", stored=STORED)

    assert "the table that it writes" in recorded.reason


def test_a_period_picks_rows_after_the_query_has_seen_them_all(shop):
    sql = "SELECT id, day, lag(eur) OVER (PARTITION BY customer ORDER BY day) FROM orders"

    recorded = shop.capture(sql, "id", period=Period("day", "3", "4"))

    assert str(recorded) == "o4: o2 o4"
    assert recorded.edges[0].reason is None


def test_a_budget_stops_the_links_first_and_then_the_rows(shop):
    assert shop.capture(TOTALS, "customer", budget=3).reason is None

    recorded = shop.capture(TOTALS, "customer", budget=2)
    assert (len(recorded.rows[""]), recorded.links) == (2, {})
    assert "budget of 2" in recorded.edges[0].reason

    with pytest.raises(OverBudget):
        shop.capture(TOTALS, "customer", budget=1)
    assert shop.temporary_tables() == []


def test_a_table_with_no_key_leaves_the_others_linked(shop):
    del shop.keys["customers"]

    recorded = shop.capture("SELECT r.id FROM refunds r JOIN customers c ON c.id = customer", "id")

    assert str(recorded) == "r1: r1; r2: r2; r3: r3"
    assert "no key is known" in recorded.edges[-1].reason
    assert recorded.tables(None) == {"customers"}


def test_a_function_that_reads_a_table_is_an_input_with_no_links(shop):
    body = "SELECT id FROM refunds"
    shop.run(
        f"CREATE MACRO recent() AS TABLE {body}"
        if shop.dialect == "duckdb"
        else f"CREATE FUNCTION recent() RETURNS SETOF text LANGUAGE sql AS '{body}'"
    )

    assert shop.capture("SELECT id FROM recent() AS r(id)", "id").tables(None) == {"recent()"}


@pytest.mark.parametrize(("body", "inputs"), [("max(eur) FROM refunds", {"cap()"}), ("9", set())])
def test_a_scalar_function_is_an_input_only_if_it_has_a_from_clause(shop, body, inputs):
    shop.run(
        f"CREATE MACRO cap() AS (SELECT {body})"
        if shop.dialect == "duckdb"
        else f"CREATE FUNCTION cap() RETURNS int LANGUAGE sql AS 'SELECT {body}'"
    )

    recorded = shop.capture("SELECT id FROM orders WHERE eur > cap()", "id")

    assert (recorded.tables(None), recorded.tables("exact")) == (inputs, {"orders"})


def test_a_dry_run_reads_no_rows_and_its_sql_runs(shop):
    shop.run("CREATE VIEW slow AS SELECT id, CAST(customer AS int) AS n FROM refunds")
    shop.keys["slow"] = ["id"]
    assert shop.plan("SELECT n, count(*) FROM slow GROUP BY n", "n").reason is None

    planned = shop.plan(f"SELECT max(eur) FROM ({TOTALS}) AS t", "")
    assert shop.temporary_tables() == []
    shop.run(planned.sql)
    assert shop.run("SELECT c0 FROM _backtrail_result") == [(20,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n, n - avg(n) OVER () FROM many",
        "SELECT n, n - (SELECT avg(n) FROM many) FROM many",
        "SELECT n, n - mean FROM many, (SELECT avg(n) AS mean FROM many) AS m",
        "SELECT n FROM many a WHERE EXISTS (SELECT 1 FROM many b WHERE a.odd = b.odd)",
        "SELECT n FROM many WHERE odd IN (SELECT odd FROM many)",
        "SELECT n FROM many JOIN (SELECT DISTINCT odd FROM many) AS d USING (odd)",
        "SELECT n FROM many WHERE -n NOT IN (SELECT n FROM many)",
    ],
)
def test_links_grow_with_the_rows_and_not_with_their_square(db, sql):
    db.run("CREATE TABLE many AS SELECT n, n % 2 AS odd FROM generate_series(1, 200) AS g(n)")
    db.keys = {"many": ["n"]}

    recorded = db.capture(sql, "n")

    assert sum(map(len, recorded.links.values())) == 600


def test_an_intermediate_keeps_its_key_between_runs_and_changes_with_its_members(shop):
    before = shop.capture(SHARES, "id")
    shop.run("UPDATE refunds SET eur = 11 WHERE id = 'r1'")
    after = shop.capture(SHARES, "id")

    assert after.stages["partition"].rows.columns == ("customer", "rows", "digest")
    changed = set(after.rows["partition"]) ^ set(before.rows["partition"])
    assert [row[:2] for row in changed] == [("c1", 2), ("c1", 2)]


def test_a_subquerys_intermediate_shows_its_value(shop):
    sql = "SELECT id FROM orders WHERE eur > (SELECT max(eur) AS top FROM refunds)"

    recorded = shop.capture(sql, "id")

    assert recorded.stages["subquery"].rows.columns == ("row", "top")
    assert recorded.rows["subquery"] == [(1, 20)]


def test_a_long_union_is_linked(shop):
    branches = (f"SELECT {n} AS n FROM orders WHERE eur = {n}" for n in range(40))

    assert str(shop.capture(" UNION ALL ".join(branches), "n")) == "10: o1; 20: o3; 30: o2; 5: o4"


@pytest.mark.parametrize("db", ["duckdb"], indirect=True)
def test_the_columns_of_a_key_stay_together_when_threads_collect_them(db):
    db.run("SET threads = 4; CREATE TABLE big AS SELECT n, -n AS m FROM range(400000) AS r(n)")
    db.keys = {"big": ["n", "m"]}

    recorded = db.capture("SELECT n % 3 AS k FROM big WHERE n % 100 = 0 GROUP BY 1", "k")

    [links] = recorded.links.values()
    assert set(links) == {((n % 3,), (n, -n)) for n in range(0, 400000, 100)}
