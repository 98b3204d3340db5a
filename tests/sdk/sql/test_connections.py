"""The user's connection, tables and transaction are as they were, whatever happens."""

import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pytest
from psycopg.rows import dict_row

from backtrail import _sql
from backtrail._sql import Period, SqlError, Table
from backtrail._sql.engines import base
from tests.sdk.sql.database import SHOP, Database, read

TOTALS = "SELECT customer, sum(eur) AS eur FROM refunds GROUP BY customer"
LINKS = "c1: r1 r2; c2: r3"
only_postgres = pytest.mark.parametrize("db", ["postgres"], indirect=True)


def test_nothing_is_left_behind_by_a_reader_that_fails_halfway(shop):
    def fail():
        with _sql.capture(shop.engine, shop.plan(TOTALS, "customer")) as result:
            assert shop.temporary_tables()
            batches = iter(result.stage.rows)
            next(batches)
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail()

    assert shop.temporary_tables() == []
    assert str(shop.capture(TOTALS, "customer")) == LINKS
    assert shop.temporary_tables() == []


@pytest.mark.parametrize(("ending", "count"), [("COMMIT", 4), ("ROLLBACK", 3)])
def test_an_open_transaction_is_seen_and_stays_the_users_to_end(shop, ending, count):
    shop.run("BEGIN")
    shop.run("INSERT INTO refunds VALUES ('r4', 'c2', 1)")

    assert str(shop.capture(TOTALS, "customer")) == f"{LINKS} r4"
    for wrong in ("SELECT nothing FROM refunds", "SELECT * FROM nowhere", "SELEC 1"):
        with pytest.raises(SqlError, match="the database says"):
            shop.capture(wrong, "id")

    shop.run(ending)
    assert shop.run("SELECT count(*) FROM refunds") == [(count,)]
    assert shop.temporary_tables() == []


def test_a_cast_that_fails_only_in_the_capture_spares_the_transaction_and_the_cell(shop):
    shop.run("CREATE TABLE notes AS SELECT * FROM (VALUES ('n1', '5'), ('n2', 'secret')) v(id, n)")
    shop.run("CREATE TABLE stored AS SELECT 'n1' AS id, 5 AS n")
    shop.keys = {"notes": ["id"]}
    sql = "SELECT * FROM (SELECT id, max(n::int) AS n FROM notes GROUP BY id) q WHERE id = 'n1'"
    shop.run("BEGIN")

    recorded = shop.capture(sql, "id", stored=Table("stored"))

    assert recorded.rows[""] == [("n1", 5)]
    assert str(recorded) == "n1: n1" or "InvalidTextRepresentation" in recorded.reason
    assert "secret" not in str(recorded.reason)
    assert shop.run("SELECT 1") == [(1,)]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM refunds RETURNING id",
        "SELECT id FROM refunds; DELETE FROM refunds",
        "WITH gone AS (DELETE FROM refunds RETURNING id) SELECT id FROM gone",
        "DROP TABLE refunds",
        "SELECT id INTO copy FROM refunds",
    ],
)
def test_a_statement_that_writes_is_never_run(shop, sql):
    with pytest.raises(SqlError):
        shop.capture(sql, "id")

    assert shop.run("SELECT count(*) FROM refunds") == [(3,)]


def test_a_sequence_is_not_advanced(shop):
    sql = "SELECT nextval('numbers') AS n FROM refunds"
    shop.run(f"CREATE SEQUENCE numbers; CREATE TABLE stored AS {sql}")

    assert "sequence" in shop.capture(sql, "n", stored=Table("stored")).reason
    assert shop.run("SELECT nextval('numbers')") == [(4,)]


def test_a_read_only_duckdb_file_is_captured(tmp_path):
    with closing(duckdb.connect(tmp_path / "shop.duckdb")) as connection:
        connection.execute(SHOP)
    with closing(duckdb.connect(tmp_path / "shop.duckdb", read_only=True)) as connection:
        db = Database(connection)
        db.keys = {Table("refunds", schema="shop"): ["id"]}

        assert str(db.capture(TOTALS, "customer")) == LINKS


@only_postgres
def test_a_read_only_postgres_connection_gives_rows_and_a_reason(shop):
    shop.connection.read_only = True

    recorded = shop.capture(TOTALS, "customer")

    assert len(recorded.rows[""]) == 2
    assert "read-only" in recorded.reason


@only_postgres
def test_a_psycopg_connection_keeps_its_habits(shop, postgres_url):
    with psycopg.connect(postgres_url, row_factory=dict_row) as connection:
        db = Database(connection)
        db.keys = shop.keys

        assert str(db.capture(f"{TOTALS} HAVING customer LIKE 'c%'", "customer")) == LINKS
        assert connection.info.transaction_status.name == "IDLE"
        assert db.run("SHOW enable_nestloop") == [{"enable_nestloop": "on"}]


@only_postgres
def test_a_session_reads_one_snapshot(shop, postgres_url):
    with shop.engine.session(), psycopg.connect(postgres_url, autocommit=True) as other:
        assert shop.engine.count(Table("refunds")) == 3
        other.execute("DELETE FROM refunds")

        assert str(shop.capture(TOTALS, "customer")) == LINKS


def test_rows_come_in_batches_and_an_interrupted_stream_says_so(db):
    rows = db.engine.rows(f"SELECT * FROM generate_series(0, {base.BATCH_ROWS}) AS g(n)")
    assert [len(batch) for batch in rows] == [base.BATCH_ROWS, 1]

    batches = iter(rows)
    next(batches)
    db.engine.fetch("SELECT 1")
    with pytest.raises(SqlError, match="before its rows were all read"):
        next(batches)


def test_a_table_is_described_counted_and_read_by_period(shop):
    orders, period = Table("orders"), Period("DAY", start="2", end="4")

    assert [column.name for column in shop.engine.columns(orders)] == [
        "id",
        "customer",
        "day",
        "eur",
    ]
    assert shop.engine.count(orders, period) == 3
    assert sorted(row[0] for row in read(shop.engine.rows(orders, period))) == ["o2", "o3", "o4"]


def test_another_kind_of_connection_is_refused():
    with closing(sqlite3.connect(":memory:")) as other, pytest.raises(SqlError, match="DuckDB or"):
        _sql.engine_for(other)
