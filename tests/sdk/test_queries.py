"""`Run.table` and `Run.sql`. The rewriting itself is tested in sql/."""

from contextlib import closing

import duckdb
import pytest

import backtrail
from backtrail._record import writer
from tests.sdk.recorded import Recorded
from tests.support.lab import found, gaps

TOTALS = "SELECT lower(email) AS who, sum(eur) AS eur FROM orders GROUP BY 1"
ABOVE = "SELECT id FROM orders o WHERE eur >= (SELECT avg(eur) FROM orders WHERE email = o.email)"


@pytest.fixture
def db():
    with closing(duckdb.connect(config={"threads": 1})) as connection:
        connection.execute(
            "CREATE TABLE orders AS FROM (VALUES (1, 'Ada@x.example', 5), (2, 'Ada@x.example', 7),"
            " (3, 'Bo@x.example', 9)) AS t(id, email, eur)"
        )
        yield connection


def test_a_fault_is_traced_through_stored_queries_and_a_grand_total(db, lab, tmp_path):
    def pipeline(name, totals):
        with backtrail.record("p", out=tmp_path / name, healthy=name == "healthy") as run:
            run.table("orders", db, key="id")
            for stage, key, sql in [
                ("totals", "who", totals),
                ("grand", (), "SELECT sum(eur) AS eur FROM t_totals"),
                ("shares", "id", "SELECT id, o.eur / g.eur AS part FROM orders o, t_grand g"),
            ]:
                db.execute(f"CREATE OR REPLACE TABLE t_{stage} AS {sql}")
                run.sql(stage, db, sql, key=key, table=f"t_{stage}")
        return lab.load(tmp_path / name)

    pipeline("healthy", TOTALS)
    broken = pipeline("broken", TOTALS.replace("GROUP", "WHERE id <> 2 GROUP"))
    assert found(lab.trace(broken, "shares", ["3"])) == [("totals", "dropped", ["2"])]


def test_a_table_that_was_not_recorded_makes_a_trace_incomplete(db, lab, tmp_path):
    for name in ("healthy", "broken"):
        with backtrail.record("p", out=tmp_path / name, healthy=name == "healthy") as run:
            run.sql("totals", db, TOTALS, key="who")
        recorded = lab.load(tmp_path / name)
        db.execute("DELETE FROM orders WHERE id = 2")
    answer = lab.trace(recorded, "totals", ["ada@x.example"])
    assert (answer["verdict"], found(answer)) == ("incomplete", [])
    assert gaps(answer)[0] == ("totals", "links_missing", "memory.main.orders")


def test_a_query_links_to_a_frame_unless_the_two_have_drifted_apart(db, tmp_path):
    rows = [{"id": number} for number in (1, 2, 3)]
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("orders", rows, key="id")
        run.sql("before", db, TOTALS, key="who")
        db.execute("INSERT INTO orders VALUES (4, 'Cy@x.example', 1)")
        run.sql("after", db, TOTALS, key="who")
    recorded = Recorded(tmp_path)
    assert len(recorded.links("before", "orders")) == 3
    assert "links" not in recorded.edge("after", "orders")
    assert "orders does not hold" in recorded.edge("after", "orders")["reason"]


@pytest.mark.parametrize(
    ("sql", "key"),
    [("SELEC 1", "id"), (TOTALS, "id"), ("SELECT CAST(email AS int) AS id FROM orders", "id")],
)
def test_a_query_that_gives_no_rows_stops_nothing(db, lab, tmp_path, caplog, sql, key):
    with backtrail.record("p", out=tmp_path / "run") as run:
        run.table("orders", db, key="id")
        run.table("absent", db, key="id", value="eur")
        run.sql("bad", db, sql, key=key)
        run.stage("next", [{"id": 1}], key="id", inputs={"bad": backtrail.same_key()})
    lab.load(tmp_path / "run")
    assert "bad are not recorded" in Recorded(tmp_path / "run").edge("next", "bad")["reason"]
    assert "absent" in caplog.text


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        (TOTALS, "who"),
        (ABOVE, "id"),
        ("SELECT id, eur FROM orders WHERE email <> 'Bo@x.example'", "id"),
        ("SELECT id, email = 'Bo@x.example' AS bo FROM orders", "id"),
        ("SELECT id, count(*) FILTER (email = 'Bo@x.example') AS n FROM orders GROUP BY id", "id"),
        ("SELECT id, sum(eur) OVER (PARTITION BY email) AS spent FROM orders", "id"),
        (
            "SELECT id, n FROM orders LEFT JOIN (VALUES ('Bo@x.example', 1)) v(e, n) ON e = email",
            "id",
        ),
        ("UNPIVOT (SELECT id, email FROM orders) ON email INTO NAME k VALUE v", "id"),
    ],
)
@pytest.mark.parametrize("is_recorded", [True, False])
def test_no_query_carries_a_private_cell_out(db, tmp_path, sql, key, is_recorded):
    with backtrail.record("p", out=tmp_path, hashed="email", hash_key="k" * 16) as run:
        if is_recorded:
            run.table("orders", db, key="id")
        run.sql("made", db, sql, key=key)
    assert len(Recorded(tmp_path).rows("made")) >= 2
    assert "x.example" not in Recorded(tmp_path).text


def test_column_lineage_gives_way_before_the_manifest_outgrows_its_limit(db, tmp_path, monkeypatch):
    def recorded():
        with backtrail.record("p", out=tmp_path) as run:
            run.table("orders", db, key="id")
            run.sql("totals", db, TOTALS, key="who")
        return Recorded(tmp_path)

    who = recorded().stages["totals"]["derivation"][0]
    assert {"stage": "orders", "column": "email", "kind": "transformation"} in who["inputs"]
    monkeypatch.setattr(writer, "MANIFEST_BYTES", (tmp_path / "run.json").stat().st_size - 20)
    assert recorded().stages["totals"].keys() & {"sql", "derivation"} == {"derivation"}
    monkeypatch.setattr(writer, "MANIFEST_BYTES", (tmp_path / "run.json").stat().st_size - 20)
    assert "derivation" not in recorded().stages["totals"]
    assert len(Recorded(tmp_path).links("totals", "orders")) == 3


def test_a_query_is_not_mistaken_for_a_table_that_shares_its_name(db, tmp_path):
    with backtrail.record("p", out=tmp_path) as run:
        run.sql("orders", db, "SELECT id, 0 AS eur FROM orders", key="id")
        run.sql("totals", db, TOTALS, key="who")
    assert "links" not in Recorded(tmp_path).edge("totals", "memory.main.orders")


def made(db, folder, sql, **options):
    with backtrail.record("p", out=folder, **options) as run:
        run.table("orders", db, key="id")
        run.sql("made", db, sql, key="id")
    return Recorded(folder)


def test_a_query_and_its_column_lineage_reach_the_server(db, lab, tmp_path):
    sql = "SELECT id, md5(email) || eur AS who FROM orders WHERE id > 1 AND email > '2026-03-01'"
    recorded = made(db, tmp_path, sql, interval=("2026-03-01", "2026-03-02"))
    assert lab.load(tmp_path).children.get(name="made").sql.content == sql
    assert recorded.made("made", "who") == {
        "orders.email": "transformation, filter, masked: "
        "MD5(orders.email) || orders.eur | orders.email > '{start}'",
        "orders.eur": "transformation: MD5(orders.email) || orders.eur",
        "orders.id": "filter: orders.id > 1",
    }


def test_a_private_literal_stays_at_home_and_a_change_in_it_still_shows(db, tmp_path):
    sql = "SELECT id FROM orders /* Bo's */ WHERE email NOT IN ($$Bo@x.example$$, 'Cy') -- Bo"
    private = {"hashed": "email", "hash_key": "k" * 16}
    before = made(db, tmp_path / "a", sql, **private)
    after = made(db, tmp_path / "b", sql.replace("Cy", "Di"), **private)
    assert before.stages["made"]["sql"] == "SELECT id FROM orders ? WHERE email NOT IN (?"
    assert "Bo" not in before.text
    assert before.made("made", "id") != after.made("made", "id")


def test_column_lineage_gives_way_before_it_has_more_edges_than_a_server_takes(
    db, tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "COLUMN_EDGES", 11)
    assert made(db, tmp_path, "SELECT * FROM orders").derivation("made")
    assert not made(db, tmp_path, "SELECT DISTINCT * FROM orders").derivation("made")
