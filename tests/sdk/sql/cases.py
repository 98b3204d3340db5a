"""A titled case for each line of the tables in docs/connecting/sql.md, over database.py."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    title: str
    sql: str
    key: str
    ancestors: str
    superset: str = ""  # The tables whose links are one.
    parts: str = ""
    only: str = ""  # The engine that has this syntax.


@dataclass(frozen=True)
class Refusal:
    title: str
    sql: str
    key: str
    reason: str
    only: str = ""


# fmt: off
LINKED = [
    Case("filter", "SELECT id, eur * 2 FROM orders WHERE eur > 20", "id", "o2: o2; o5: o5"),
    Case("star", "SELECT * FROM customers WHERE region = 'east'", "id", "c1: c1; c2: c2"),
    Case("star with EXCLUDE and REPLACE",
         "SELECT * EXCLUDE (day) REPLACE (eur + 1 AS eur) FROM orders WHERE day = 1",
         "id", "o1: o1", only="duckdb"),
    Case("inner join",
         "SELECT o.id, region FROM orders o JOIN customers c ON c.id = customer WHERE day = 2",
         "id", "o2: c1 o2; o3: c3 o3"),
    Case("left join",
         "SELECT o.id FROM orders o LEFT JOIN customers c ON c.id = customer WHERE day > 2",
         "id", "o4: c1 o4; o5: o5"),
    Case("right join",
         "SELECT c.id FROM refunds r RIGHT JOIN customers c ON c.id = customer",
         "id", "c1: c1 r1 r2; c2: c2 r3; c3: c3; c4: c4"),
    Case("full join",
         "SELECT o.id, r.id AS r FROM orders o FULL JOIN refunds r ON o.eur = r.eur",
         "id r", "-,r2: r2; o1,r1: o1 r1; o2,-: o2; o3,r3: o3 r3; o4,-: o4; o5,-: o5"),
    Case("cross join",
         "SELECT r.id FROM refunds r CROSS JOIN customers WHERE region = 'east' AND eur = 7",
         "id", "r2: c1 c2 r2"),
    Case("USING, under a star",
         "SELECT * FROM orders JOIN (SELECT id AS r, eur FROM refunds) r USING (eur)",
         "id", "o1: o1 r1; o3: o3 r3"),
    Case("natural join",
         "SELECT id FROM orders NATURAL JOIN (SELECT customer, eur FROM refunds) r",
         "id", "o1: o1 r1"),
    Case("self join",
         "SELECT a.id FROM orders a JOIN orders b ON a.customer = b.customer AND a.day = b.day + 1",
         "id", "o2: o1 o2; o4: o2 o4"),
    Case("semi join", "SELECT c.id FROM customers c SEMI JOIN refunds r ON c.id = r.customer",
         "id", "c1: c1 r1 r2; c2: c2 r3", only="duckdb"),
    Case("anti join", "SELECT id FROM orders ANTI JOIN refunds USING (customer)",
         "id", "o3: o3 r1 r2 r3; o5: o5 r1 r2 r3", "refunds", "subquery", only="duckdb"),
    Case("as-of join", "SELECT r.id FROM refunds r ASOF JOIN orders o ON r.eur >= o.eur",
         "id", "r1: o1 r1; r2: o4 r2; r3: o3 r3", only="duckdb"),
    Case("lateral join",
         "SELECT c.id FROM customers c, LATERAL"
         " (SELECT eur FROM orders WHERE customer = c.id ORDER BY day DESC LIMIT 1) o",
         "id", "c1: c1 o4; c3: c3 o3"),
    Case("lateral aggregate",
         "SELECT c.id, n FROM customers c,"
         " LATERAL (SELECT count(*) AS n FROM refunds WHERE customer = c.id) r",
         "id", "c1: c1 r1 r2; c2: c2 r3; c3: c3; c4: c4"),
    Case("VALUES and generated rows",
         "SELECT id, n FROM orders JOIN (VALUES (1, 'new')) v(day, label) USING (day),"
         " generate_series(1, 2) g(n)", "id n", "o1,1: o1; o1,2: o1"),
    Case("UNNEST", "SELECT id, n FROM orders, unnest(ARRAY[day, eur]) u(n) WHERE day = 1",
         "id n", "o1,10: o1; o1,1: o1"),
    Case("GROUP BY, with a null group", "SELECT customer, sum(eur) FROM orders GROUP BY 1",
         "customer", "-: o5; c1: o1 o2 o4; c3: o3"),
    Case("GROUP BY ALL",
         "SELECT max(n) FROM (SELECT customer, count(*) AS n FROM refunds GROUP BY ALL)",
         "", "1: r1 r2 r3", only="duckdb"),
    Case("a total", "SELECT sum(eur) FROM orders WHERE day = 2", "", "1: o2 o3"),
    Case("a total of nothing", "SELECT count(*) FROM orders WHERE day = 9", "", "1:"),
    Case("an aggregate with FILTER",
         "SELECT customer, count(*) FILTER (WHERE eur > 9) FROM refunds GROUP BY customer",
         "customer", "c1: r1 r2; c2: r3"),
    Case("an aggregate that sqlglot does not know", "SELECT product(eur) FROM refunds",
         "", "1: r1 r2 r3", only="duckdb"),
    Case("aggregates of JSON and of ranges",
         "SELECT (SELECT jsonb_agg(eur ORDER BY id) FROM refunds),"
         " range_agg(int4range(day, eur)) FROM orders WHERE day = 1",
         "", "1: o1 r1 r2 r3", only="postgres"),
    Case("GROUP BY a subquery",
         "SELECT eur > (SELECT max(eur) FROM refunds) AS big, count(*) FROM orders GROUP BY 1",
         "big", "False: o1 o3 o4 r1 r2 r3; True: o2 o5 r1 r2 r3", parts="subquery"),
    Case("HAVING", "SELECT customer FROM orders GROUP BY customer HAVING count(*) > 1",
         "customer", "c1: o1 o2 o4"),
    Case("ROLLUP, whose total is not its null group",
         "SELECT n FROM (SELECT region, count(*) AS n FROM customers GROUP BY ROLLUP (region)) r",
         "n", "1: c3 c4; 2: c1 c2; 4: c1 c2 c3 c4"),
    Case("an aggregate of aggregates",
         "SELECT n, count(*) FROM (SELECT day, count(*) AS n FROM orders GROUP BY 1) d GROUP BY n",
         "n", "1: o1 o4 o5; 2: o2 o3"),
    Case("DISTINCT", "SELECT DISTINCT region FROM customers ORDER BY region",
         "region", "-: c4; east: c1 c2; west: c3"),
    Case("DISTINCT ON", "SELECT DISTINCT ON (customer) customer FROM refunds ORDER BY 1, eur",
         "customer", "c1: r2; c2: r3"),
    Case("LIMIT and OFFSET", "SELECT id FROM orders ORDER BY eur LIMIT 2 OFFSET 1",
         "id", "o1: o1; o3: o3"),
    Case("UNION ALL, with an untyped null",
         "SELECT id, NULL AS day FROM refunds WHERE eur = 7"
         " UNION ALL SELECT id, day FROM orders WHERE day = 1", "id", "o1: o1; r2: r2"),
    Case("UNION", "SELECT eur FROM orders UNION SELECT eur FROM refunds ORDER BY eur LIMIT 3",
         "eur", "10: o1 r1; 5: o4; 7: r2"),
    Case("INTERSECT", "SELECT customer FROM orders INTERSECT SELECT customer FROM refunds",
         "customer", "c1: o1 o2 o4 r1 r2"),
    Case("EXCEPT", "SELECT customer FROM orders EXCEPT SELECT customer FROM refunds WHERE eur < 20",
         "customer", "-: o5 r1 r2; c3: o3 r1 r2", "refunds", "except"),
    Case("a CTE that hides a table's name",
         "WITH orders AS (SELECT * FROM orders WHERE day = 2), unused AS (SELECT * FROM refunds)"
         " SELECT count(*) FROM orders", "", "1: o2 o3"),
    Case("an aggregate joined to its own entity",
         "WITH spent AS (SELECT customer, sum(eur) AS eur FROM refunds GROUP BY 1)"
         " SELECT id, eur FROM customers LEFT JOIN spent ON id = customer",
         "id", "c1: c1 r1 r2; c2: c2 r3; c3: c3; c4: c4"),
    Case("an aggregate that many rows share",
         "WITH spent AS (SELECT customer, sum(eur) AS eur FROM refunds GROUP BY 1)"
         " SELECT id, spent.eur FROM orders JOIN spent USING (customer)",
         "id", "o1: o1 r1 r2; o2: o2 r1 r2; o4: o4 r1 r2", parts="spent"),
    Case("scalar subquery", "SELECT id FROM orders WHERE eur > (SELECT max(eur) FROM refunds)",
         "id", "o2: o2 r1 r2 r3; o5: o5 r1 r2 r3", parts="subquery"),
    Case("scalar subquery in HAVING",
         "SELECT day FROM orders GROUP BY day HAVING sum(eur) > (SELECT 2 * max(eur) FROM refunds)",
         "day", "2: o2 o3 r1 r2 r3", parts="subquery"),
    Case("correlated aggregate",
         "SELECT id, (SELECT sum(eur) FROM refunds WHERE customer = c.id) FROM customers c",
         "id", "c1: c1 r1 r2; c2: c2 r3; c3: c3; c4: c4"),
    Case("correlated aggregate that many rows share",
         "SELECT id FROM orders o WHERE eur > (SELECT min(eur) FROM refunds r"
         " WHERE r.customer = o.customer)", "id", "o1: o1 r1 r2; o2: o2 r1 r2", parts="subquery"),
    Case("correlated lookup",
         "SELECT id, (SELECT region FROM customers c WHERE c.id = customer) FROM refunds",
         "id", "r1: c1 r1; r2: c1 r2; r3: c2 r3"),
    Case("correlated subquery with LIMIT",
         "SELECT id, (SELECT eur FROM refunds WHERE customer = c.id ORDER BY eur LIMIT 1)"
         " FROM customers c WHERE id = 'c1'", "id", "c1: c1 r1 r2", "refunds"),
    Case("IN",
         "SELECT id FROM orders WHERE customer IN (SELECT id FROM customers WHERE region = 'east')",
         "id", "o1: c1 o1; o2: c1 o2; o4: c1 o4"),
    Case("IN on two columns",
         "SELECT id FROM orders WHERE (customer, eur) IN (SELECT customer, eur FROM refunds)",
         "id", "o1: o1 r1", parts="subquery"),
    Case("EXISTS",
         "SELECT id FROM customers c"
         " WHERE EXISTS (SELECT * FROM orders WHERE customer = c.id AND eur > 5)",
         "id", "c1: c1 o1 o2; c3: c3 o3"),
    Case("NOT EXISTS",
         "SELECT id FROM customers c"
         " WHERE NOT EXISTS (SELECT 1 FROM refunds WHERE customer = c.id AND eur > 7)",
         "id", "c3: c3 r1 r3; c4: c4 r1 r3", "refunds", "subquery"),
    Case("NOT IN", "SELECT id FROM orders WHERE customer NOT IN (SELECT customer FROM refunds)",
         "id", "o3: o3 r1 r2 r3", "refunds", "subquery"),
    Case("ALL", "SELECT id FROM refunds WHERE eur >= ALL (SELECT eur FROM orders WHERE day < 2)",
         "id", "r1: o1 r1; r3: o1 r3", "orders", "subquery"),
    Case("LAG",
         "SELECT id, lag(eur) OVER (PARTITION BY customer ORDER BY day) FROM orders",
         "id", "o1: o1; o2: o1 o2; o3: o3; o4: o2 o4; o5: o5"),
    Case("LEAD by two, over a named window",
         "SELECT id, lead(eur, 2) OVER w FROM refunds WINDOW w AS (ORDER BY eur)",
         "id", "r1: r1 r3; r2: r1 r2 r3; r3: r3"),
    Case("LAG over groups",
         "SELECT day, sum(eur) - lag(sum(eur)) OVER (ORDER BY day) FROM orders GROUP BY day",
         "day", "1: o1; 2: o1 o2 o3; 3: o2 o3 o4; 4: o4 o5"),
    Case("LAG that ignores nulls",
         "SELECT id, lag(eur IGNORE NULLS) OVER (PARTITION BY customer ORDER BY eur) FROM refunds",
         "id", "r1: r1 r2; r2: r1 r2; r3: r3", "refunds", "partition", only="duckdb"),
    Case("a window over a partition",
         "SELECT id, count(*) OVER (PARTITION BY region) FROM customers",
         "id", "c1: c1 c2; c2: c1 c2; c3: c3; c4: c4", "customers", "partition"),
    Case("a window over groups",
         "SELECT customer, sum(sum(eur)) OVER () FROM refunds GROUP BY customer",
         "customer", "c1: r1 r2 r3; c2: r1 r2 r3", "refunds", "partition"),
    Case("QUALIFY",
         "SELECT customer, row_number() OVER (PARTITION BY customer ORDER BY eur) AS n"
         " FROM refunds QUALIFY n = 1", "customer", "c1: r1 r2; c2: r3", "refunds", only="duckdb"),
]

UNLINKED = [
    Refusal("recursive CTE",
         "WITH RECURSIVE r AS (SELECT id, day FROM orders UNION ALL"
         " SELECT id, day + 1 FROM r WHERE day < 2) SELECT * FROM r", "id day", "recursive CTE"),
    Refusal("joins in brackets",
         "SELECT a.id FROM orders a LEFT JOIN (orders b CROSS JOIN orders c) ON a.id = b.id",
         "id", "brackets"),
    Refusal("UNION BY NAME", "SELECT id FROM orders UNION BY NAME SELECT 1 AS n", "id", "BY NAME",
         only="duckdb"),
    Refusal("random order in a window",
         "SELECT id, min(1) OVER (ORDER BY random()) FROM orders", "id", "chance",
         only="postgres"),
    Refusal("a window over a lateral LIMIT",
         "SELECT id, count(*) OVER () FROM orders a,"
         " LATERAL (SELECT 1 FROM orders b WHERE b.day = a.day LIMIT 1) l", "id", "LIMIT"),
    Refusal("PIVOT", "SELECT * FROM orders PIVOT (sum(eur) FOR day IN (1, 2))", "id", "PIVOT",
         only="duckdb"),
    Refusal("COLUMNS", "SELECT id, COLUMNS('day|eur') FROM orders", "id", "COLUMNS", only="duckdb"),
    Refusal("sample", "SELECT id FROM orders TABLESAMPLE BERNOULLI (100)", "id", "sample",
         only="postgres"),
    Refusal("random filter", "SELECT id FROM orders WHERE random() < 2", "id", "chance"),
    Refusal("correlation that skips a level",
         "SELECT id FROM orders a WHERE EXISTS (SELECT 1 FROM orders b WHERE b.day = a.day"
         " AND EXISTS (SELECT 1 FROM orders c WHERE c.eur = a.eur))", "id", "outer"),
    Refusal("correlation outside WHERE",
         "SELECT id FROM orders a WHERE EXISTS (SELECT 1 FROM orders b JOIN orders c"
         " ON c.day = a.day AND b.id = c.id)", "id", "outer column"),
    Refusal("correlated set operation",
         "SELECT id FROM orders a WHERE 1 IN"
         " (SELECT day FROM orders b WHERE b.id = a.id UNION SELECT 2)", "id", "set operation"),
    Refusal("SQL that sqlglot cannot parse", "SELECT id FROM orders ORDER BY eur USING <", "id",
         "cannot parse", only="postgres"),
]
# fmt: on
