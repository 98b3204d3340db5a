"""A bookseller's warehouse with the shape of TPC-H: eight tables, and four lines to a sale."""

import tempfile
from pathlib import Path
from typing import Any

from backtrail._sql import Table

KEYS = {
    Table("zones"): ["id"],
    Table("countries"): ["id"],
    Table("printers"): ["id"],
    Table("shops"): ["id"],
    Table("books"): ["id"],
    Table("stock"): ["book", "printer"],
    Table("sales"): ["id"],
    Table("lines"): ["sale", "n"],
}


def _tables(sales: int) -> dict[str, str]:
    shops, books, printers = sales // 10, sales // 8, sales // 150
    return {
        "zones": "SELECT i::int AS id, 'zone ' || i AS name FROM range(5) r(i)",
        "countries": """
            SELECT i::int AS id, 'country ' || i AS name, (i % 5)::int AS zone FROM range(25) r(i)
        """,
        "printers": f"""
            SELECT i::int AS id, 'printer ' || i AS name, pick(i, 1, 25) AS country,
                pick(i, 2, 100) AS rating
            FROM range({printers}) r(i)
        """,
        "shops": f"""
            SELECT i::int AS id, 'shop ' || i AS name, pick(i, 3, 25) AS country,
                ['chain', 'campus', 'kiosk', 'online', 'corner'][1 + pick(i, 4, 5)] AS kind,
                (pick(i, 5, 900000) / 100)::decimal(12, 2) AS credit
            FROM range({shops}) r(i)
        """,
        "books": f"""
            SELECT i::int AS id, 'title ' || md5(i::text) AS title, pick(i, 6, 25) AS imprint,
                pick(i, 7, 40) AS genre, 50 + 10 * pick(i, 8, 50) AS pages
            FROM range({books}) r(i)
        """,
        "stock": f"""
            SELECT i::int AS book, ((i + 7 * k) % {printers})::int AS printer,
                pick(i * 4 + k, 9, 500) AS copies,
                (1 + pick(i * 4 + k, 10, 900) / 100)::decimal(12, 2) AS cost
            FROM range({books}) r(i), range(4) s(k) ORDER BY 1, 2
        """,
        "sales": f"""
            SELECT i::int AS id, pick(i, 11, {shops * 2 // 3}) AS shop,
                DATE '2020-01-01' + pick(i, 12, 2400) AS day, pick(i, 13, 5) AS urgency,
                'note ' || md5(i::text) AS note
            FROM range({sales}) r(i)
        """,
        "lines": f"""
            SELECT id AS sale, k::int AS n, pick(j, 14, {books}) AS book,
                (book + 7 * pick(j, 15, 4)) % {printers} AS printer, 1 + pick(j, 16, 50) AS copies,
                (5 + pick(j, 17, 4000) / 100)::decimal(12, 2) AS price,
                (pick(j, 18, 10) / 100)::decimal(12, 2) AS rebate, day + pick(j, 19, 90) AS sent,
                day + 30 + pick(j, 20, 30) AS promised, pick(j, 21, 7) AS carrier,
                pick(j, 22, 4) = 0 AS returned
            FROM (SELECT id, day, k, id * 8 + k AS j FROM sales, range(7) s(k))
            WHERE k <= pick(id, 23, 7) ORDER BY 1, 2
        """,
    }


def fill_duckdb(connection: Any, sales: int) -> None:
    connection.execute("CREATE MACRO pick(i, salt, n) AS (hash(i * 32 + salt) % n)::int")
    for name, rows in _tables(sales).items():
        connection.execute(f"CREATE TABLE {name} AS {rows}")


def copy_to_postgres(source: Any, connection: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for table, key in KEYS.items():
            described = source.execute(f"DESCRIBE {table}").fetchall()
            columns = ", ".join(f"{name} {type_}" for name, type_, *_ in described)
            connection.execute(f"CREATE TABLE {table} ({columns})")
            path = Path(folder, "rows.csv")
            source.execute(f"COPY {table} TO '{path}' (HEADER FALSE)")
            with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
                copy.write(path.read_bytes())
            connection.execute(f"ALTER TABLE {table} ADD PRIMARY KEY ({', '.join(key)})")
    connection.execute("CREATE INDEX ON lines (book, printer); CREATE INDEX ON sales (shop)")
    connection.execute("VACUUM ANALYZE")
