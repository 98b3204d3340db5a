"""Names and text stay what they are, however they are spelt."""

from datetime import date
from decimal import Decimal

import pytest

from backtrail._sql import Period, Table
from backtrail._sql.tables import literal, quote


@pytest.mark.parametrize("name", ['Say "hi"; --', "select", "it's 100% a.b", "Ünï\\", "c0"])
def test_any_name_serves_for_a_schema_a_table_a_column_and_a_bound(db, name):
    table, column, text = Table(name, schema=name), quote(name), literal(name)
    db.run(f"DROP SCHEMA IF EXISTS {column} CASCADE; CREATE SCHEMA {column}")
    db.run(f"CREATE TABLE {table.sql} AS SELECT {text} AS {column}, 1 AS n")
    db.keys = {table: [name]}
    sql = f"""
        WITH w AS (SELECT {column}, count(*) AS n FROM {table.sql} GROUP BY 1)
        SELECT {column}.*, {table.sql}.n + w.n AS m FROM w LEFT JOIN {table.sql} USING ({column})
        WHERE w.{column} = {text}; -- The end.
    """

    recorded = db.capture(sql, [name], period=Period(name, start=name))

    assert str(recorded) == f"{name}: {name}"
    assert recorded.edges[0].links.columns == (f"out_{name}", f"in_{name}")


def test_a_table_is_one_input_under_all_its_names(shop):
    full = shop.engine.resolve(Table("refunds"))
    sql = f"SELECT a.id FROM REFUNDS a JOIN {full.sql} b ON a.eur = 2 * b.eur"

    recorded = shop.capture(sql, "ID")

    assert [edge.source for edge in recorded.edges] == [full]
    assert str(recorded) == "r3: r1 r3"


def test_the_search_path_decides_between_tables_of_one_name(shop):
    shop.run("DROP SCHEMA IF EXISTS other CASCADE; CREATE SCHEMA other")
    shop.run("CREATE TABLE other.refunds AS SELECT 'x1' AS id")
    assert shop.engine.resolve(Table("refunds")).schema != "other"

    shop.run("SET search_path = 'other'")
    assert str(shop.capture("SELECT id FROM refunds", "id")) == "x1: x1"

    shop.run("CREATE TEMPORARY TABLE refunds AS SELECT 't1' AS id")
    assert str(shop.capture("SELECT id FROM refunds", "id")) == "t1: t1"


def test_keys_keep_their_types_and_a_null_key_is_not_a_missing_row(db):
    db.run("CREATE TABLE rates (day date, rate decimal(5, 2), n int)")
    db.run("INSERT INTO rates VALUES ('2026-03-08', 1.50, 1), (NULL, NULL, 2)")
    db.keys = {"rates": ["day", "rate"]}
    sql = "SELECT n, count(*) FROM (VALUES (1), (2), (3)) v(n) LEFT JOIN rates USING (n) GROUP BY n"

    [links] = db.capture(sql, "n").links.values()

    assert set(links) == {((1,), (date(2026, 3, 8), Decimal("1.50"))), ((2,), (None, None))}


def test_output_columns_that_share_a_name_are_numbered(shop):
    recorded = shop.capture("SELECT * FROM orders o JOIN refunds r ON o.eur = r.eur", "id id_1")

    assert str(recorded) == "o1,r1: o1 r1; o3,r3: o3 r3"


def test_a_name_is_parsed_as_the_engine_would():
    assert Table.parse('Sales."Order Lines"', "postgres") == Table("Order Lines", "sales")
