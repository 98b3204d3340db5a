"""Keys, tables and column lineage, from the text alone."""

import pytest

from backtrail import _sql

RANKED = (
    "SELECT customer, eur, row_number() OVER (PARTITION BY customer ORDER BY day) AS n FROM orders"
)


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        ("SELECT eur, id AS number FROM orders", ("number",)),
        ("SELECT eur FROM orders", None),
        ("SELECT id || 'x' FROM orders", None),
        ("SELECT sum(eur), day % 7 AS d, customer FROM orders GROUP BY 2, 3", ("d", "customer")),
        ("SELECT sum(eur) FROM orders GROUP BY day", None),
        ("SELECT sum(eur) FROM orders", ()),
        ("SELECT DISTINCT day, customer FROM orders", ("day", "customer")),
        ("SELECT DISTINCT ON (day) eur, day FROM orders", ("day",)),
        ("SELECT c.id AS c, o.id FROM orders o JOIN customers c ON c.id = customer", ("id",)),
        ("SELECT c.id AS c, o.id FROM orders o LEFT JOIN customers c ON c.id = customer", ("id",)),
        (
            "SELECT c.id AS c, o.id FROM customers c LEFT JOIN orders o ON c.id = customer",
            ("c", "id"),
        ),
        ("SELECT o.id, r.id AS r FROM orders o JOIN refunds r USING (customer)", ("id", "r")),
        ("SELECT id FROM orders FULL JOIN refunds USING (id)", ("id",)),
        ("SELECT id, n FROM orders, generate_series(1, 2) AS g(n)", None),
        (f"WITH r AS ({RANKED}) SELECT eur, customer FROM r WHERE n = 1", ("customer",)),
        ("SELECT id FROM orders UNION ALL SELECT id FROM refunds", None),
        ("SELECT id, 'o' AS t FROM orders UNION ALL SELECT id, 'r' FROM refunds", ("id", "t")),
        ("SELECT eur FROM orders UNION SELECT eur FROM refunds", ("eur",)),
    ],
)
@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_key_is_inferred_only_where_it_follows(shop, sql, key):
    assert _sql.infer_key(shop.engine, sql, shop.declared) == key


def test_tables_read_are_real_and_used(shop):
    sql = """
        WITH refunds AS (SELECT * FROM customers), unused AS (SELECT * FROM orders)
        SELECT * FROM refunds, generate_series(1, 2)
    """

    assert [table.name for table in _sql.tables_read(shop.engine, sql)] == ["customers"]


def described(derivation):
    """Brackets mark what is indirect."""
    origins = (*derivation.origins, *derivation.picked_by)
    direct = {f"{o.table.name}.{o.column}" for o in origins if o.is_direct}
    others = {f"{o.table.name}.{o.column}" for o in origins} - direct
    return " ".join([*sorted(direct), *(f"({name})" for name in sorted(others))])


@pytest.mark.parametrize(
    ("sql", "origins"),
    [
        ("SELECT eur + day FROM orders WHERE eur > 0", "orders.day orders.eur"),
        ("SELECT count(*) FROM orders WHERE eur > 0 GROUP BY day", "(orders.day) (orders.eur)"),
        ("SELECT CASE WHEN day = 1 THEN eur END FROM orders", "orders.eur (orders.day)"),
        (
            "SELECT sum(eur) OVER w FROM orders WINDOW w AS (ORDER BY day)",
            "orders.eur (orders.day)",
        ),
        ("SELECT eur FROM orders ORDER BY day", "orders.eur"),
        ("SELECT eur FROM orders ORDER BY day LIMIT 1", "orders.eur (orders.day)"),
        ("SELECT day FROM orders UNION ALL SELECT eur FROM refunds", "orders.day refunds.eur"),
        ("SELECT n FROM orders, unnest(ARRAY[day]) AS u(n)", "orders.day"),
        ("SELECT CAST(c AS text) FROM customers c", "customers.id customers.region"),
        (
            "SELECT region FROM customers c JOIN orders ON c.id = customer",
            "customers.region (customers.id) (orders.customer)",
        ),
        (
            "SELECT (SELECT max(eur) FROM orders WHERE customer = c.id) FROM customers c",
            "orders.eur (customers.id) (orders.customer)",
        ),
        (
            "WITH RECURSIVE r(a, b) AS (SELECT day, eur FROM orders UNION ALL SELECT b, a FROM r)"
            " SELECT a FROM r",
            "orders.day orders.eur",
        ),
    ],
)
def test_a_column_names_what_it_is_made_of_and_what_picks_its_rows(shop, sql, origins):
    [derivation] = _sql.derive(shop.engine, sql)

    assert described(derivation) == origins


def test_a_column_is_followed_through_ctes_to_its_expression(shop):
    sql = """
        WITH t(who, total) AS (SELECT customer, sum(eur) FROM orders GROUP BY 1)
        SELECT who AS "Who", total FROM t
    """

    who, total = _sql.derive(shop.engine, sql)

    assert (who.column, who.copy_of.column) == ("Who", "customer")
    assert (total.expression, total.copy_of) == ("SUM(orders.eur)", None)
