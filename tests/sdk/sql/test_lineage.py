"""What each edge does, and which edits of a query change its lineage."""

import pytest

from backtrail import _sql
from tests.sdk.sql.cases import LINKED

ON_DUCKDB = pytest.mark.parametrize("db", ["duckdb"], indirect=True)
JOINED = "SELECT o.eur FROM orders o JOIN customers c ON c.id = o.customer"


def told(shop, sql):
    """All that is recorded of the query's columns."""
    return [(d.column, d.told, d.origins, d.picked_by) for d in _sql.derive(shop.engine, sql)]


@ON_DUCKDB
@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("SELECT (eur) FROM (SELECT * FROM orders) WHERE day > 1", "eur identity, day filter"),
        ("SELECT t + 1 FROM (SELECT sum(eur) AS t FROM orders)", "eur aggregation"),
        ("SELECT count(id) FROM orders GROUP BY day", "id aggregation count, day group_by"),
        ("SELECT md5(id) || day FROM orders", "day transformation, id transformation hash"),
        ("SELECT sha256(id) || id FROM orders", "id transformation, id transformation hash"),
        ("SELECT lag(eur) OVER (ORDER BY day) FROM orders", "day window, eur transformation"),
        ("SELECT string_agg(id, '' ORDER BY day) FROM orders", "day sort, id aggregation"),
        ("SELECT CASE WHEN eur > 0 THEN 'Y' END FROM orders", "eur conditional"),
        ("SELECT id FROM orders ORDER BY day LIMIT 1", "id identity, day sort"),
        ("SELECT DISTINCT day FROM orders", "day identity, day group_by"),
        (JOINED, "eur identity, id join, customer join"),
    ],
)
def test_each_edge_has_its_kind_and_its_masking(shop, sql, edges):
    [made] = _sql.derive(shop.engine, sql)
    origins = (*made.origins, *made.picked_by)
    assert ", ".join(f"{o.column} {o.kind} {o.masking}".strip() for o in origins) == edges


@ON_DUCKDB
@pytest.mark.parametrize(
    ("sql", "tidied"),
    [
        (
            "select (EUR+1)*2 x from ORDERS where day>1 and (eur<9) -- why",
            'SELECT ((o."eur" + 1) * 2) AS x\nFROM main.orders AS o WHERE o.eur < 9 AND day > 1',
        ),
        (
            "SELECT sum((eur + 1) * 2) AS x FROM orders WHERE day > 1 GROUP BY customer",
            "WITH a AS (SELECT customer AS who, eur + 1 AS e FROM orders WHERE day > 1),"
            " b AS (SELECT who, e * 2 AS f FROM a WHERE 1 = 1) SELECT SUM(f) x FROM b GROUP BY who",
        ),
        (JOINED, "SELECT eur FROM customers INNER JOIN orders ON customer = customers.id"),
        (
            "SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM refunds r WHERE r.eur = o.eur)",
            "WITH back AS (SELECT eur AS e FROM refunds)"
            " SELECT id FROM orders WHERE exists(select 1 from back where eur = e)",
        ),
        (
            "SELECT sum(eur) OVER (PARTITION BY customer ORDER BY day) AS x FROM orders",
            "SELECT sum(eur) OVER w x FROM orders WINDOW w AS (PARTITION BY customer ORDER BY day)",
        ),
    ],
)
def test_a_cosmetic_edit_changes_nothing(shop, sql, tidied):
    assert told(shop, sql) == told(shop, tidied)


@ON_DUCKDB
@pytest.mark.parametrize(
    ("sql", "old", "new"),
    [
        ("SELECT sum(eur) AS x FROM orders WHERE eur > 0", "> 0", "> 10"),
        ("SELECT id FROM (SELECT * FROM orders WHERE id <> 'a')", "'a'", "'A'"),
        ("SELECT id FROM orders WHERE TRUE", "TRUE", "FALSE"),
        ("SELECT id FROM orders LIMIT 9", "9", "2"),
        ("SELECT id FROM orders ORDER BY day LIMIT 1", "day", "day DESC"),
        ("SELECT e * 2 AS x FROM (SELECT eur + 1 AS e FROM orders)", "+ 1", "+ 2"),
        ("SELECT eur - (day - 1) AS x FROM orders", "(day - 1)", "day - 1"),
        ("SELECT id FROM orders WHERE NOT (day = 1 OR TRUE)", "(day = 1 OR", "(day = 1) OR ("),
        ("SELECT CASE WHEN eur > 0 THEN 'Y' END AS x FROM orders", "'Y'", "'N'"),
        ("SELECT sum(eur) AS x FROM orders GROUP BY day % 7", "7", "5"),
        ("SELECT eur FROM orders UNION ALL SELECT eur FROM refunds", " ALL", ""),
        ("SELECT a.eur FROM orders a JOIN orders b ON a.day = b.day + 1", "a.eur", "b.eur"),
        ("SELECT id FROM orders WHERE eur IN (SELECT eur FROM refunds WHERE eur > 1)", "1", "2"),
        (JOINED, "JOIN", "LEFT JOIN"),
        (JOINED, "=", "<>"),
    ],
)  # fmt: skip
def test_an_edit_that_can_change_the_rows_is_a_change(shop, sql, old, new):
    assert told(shop, sql) != told(shop, sql.replace(old, new))


@ON_DUCKDB
def test_an_expression_that_doubles_in_each_cte_stays_short_and_still_shows_a_change(shop):
    steps = ", ".join(f"c{n + 1} AS (SELECT x + x AS x FROM c{n})" for n in range(12))
    sql = f"WITH c0 AS (SELECT eur * 2 AS x FROM orders), {steps} SELECT x FROM c12"
    [(_, before, *_)], [(_, after, *_)] = told(shop, sql), told(shop, sql.replace("* 2", "* 3"))
    assert before != after
    assert len(before) < 2_000


@ON_DUCKDB
@pytest.mark.parametrize(
    "sql", ["(day = 1) = (eur = 10)", "eur - (day - 1) * -(eur + 1)", "NOT (day = 1 OR eur > 20)"]
)
def test_an_expression_gives_the_same_values_as_it_is_spelled(shop, sql):
    [made] = _sql.derive(shop.engine, f"SELECT {sql} FROM orders")
    assert shop.run(f"SELECT {made.expression} FROM orders") == shop.run(
        f"SELECT {sql} FROM orders"
    )


@ON_DUCKDB
def test_what_a_function_reads_is_not_known(shop):
    shop.run("CREATE MACRO most() AS (SELECT max(eur) FROM refunds)")
    made = _sql.derive(shop.engine, "SELECT id, eur / most() FROM orders")
    assert [each.is_whole for each in made] == [True, False]


def test_every_query_that_is_linked_has_its_whole_lineage(shop):
    for case in (case for case in LINKED if case.only in ("", shop.dialect)):
        assert all(made.is_whole for made in _sql.derive(shop.engine, case.sql)), case.title
