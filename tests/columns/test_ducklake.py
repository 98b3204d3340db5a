"""Catalogs made to DuckLake's specification, with the columns of it that are read."""

import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pytest

import backtrail
from graphs.models import Version
from tests.columns.test_documents import command, labels, sources
from tests.sdk.documents import adsl, document
from tests.support.events import NS

SPAN = "begin_snapshot BIGINT, end_snapshot BIGINT"
TABLES = {
    "snapshot": "snapshot_id BIGINT, snapshot_time TIMESTAMPTZ",
    "snapshot_changes": "snapshot_id BIGINT, changes_made VARCHAR, commit_extra_info VARCHAR",
    "schema": f"schema_id BIGINT, {SPAN}, schema_name VARCHAR",
    "table": f"table_id BIGINT, {SPAN}, schema_id BIGINT, table_name VARCHAR",
    "column": f"table_id BIGINT, {SPAN}, column_order BIGINT, column_name VARCHAR, "
    "column_type VARCHAR, parent_column BIGINT",
}
REPORT = document("lake.main.ADSL.SAFFL counted.n aggregation", "counted.n output.n")
COMMITS = [
    ('created_schema:"main"', None),
    ('created_table:"main"."ex",inserted_into_table:1', "a ticket's number"),
    ('created_table:"main"."adsl",inserted_into_table:2', backtrail.commit_info(adsl())),
    ("inlined_insert:1", None),
    ('created_table:"main"."adsl",dropped_table:2', backtrail.commit_info(adsl())),
    ("compacted_table:3,merge_adjacent:1", None),
    ("deleted_from_table:3,inserted_into_table:3", backtrail.commit_info(adsl("ARM"))),
    ('created_table:"gold"."a,altered_table:1"', backtrail.commit_info(REPORT)),
    ("deleted_from_table:3", '{"format_version": 9}'),
    ('created_table:"gold"."report",dropped_table:1', None),
]
ROWS = {
    # The clock of the fourth snapshot's writer is behind.
    "snapshot": [(n, f"2026-03-02 0{n - 2 * (n == 4)}:00:00.5+01") for n in range(len(COMMITS))],
    "snapshot_changes": [(n, *commit) for n, commit in enumerate(COMMITS)],
    "schema": [(0, 0, None, "main"), (9, 0, None, "gold")],
    "table": [
        *[(1, 1, 9, 0, "ex"), (2, 2, 4, 0, "adsl"), (3, 4, None, 0, "adsl")],
        *[(4, 7, 9, 9, "a,altered_table:1"), (4, 9, None, 9, "report")],
    ],
    "column": [(1, 1, 9, 0, "EXSTDTC", "date", None), (4, 7, None, 0, "note", "varchar", None)],
}


def fill(connection, mark="?", tables=TABLES):
    with closing(connection):
        for name, columns in tables.items():
            connection.execute(f"CREATE TABLE ducklake_{name} ({columns})")
            for row in ROWS[name]:
                marks = ", ".join([mark] * len(row))
                connection.execute(f"INSERT INTO ducklake_{name} VALUES ({marks})", row)
        connection.commit()


@pytest.fixture(params=["duckdb", "server"])
def catalog(request, tmp_path, new_database):
    """In DuckDB, and in the kind of database that the tests run on."""
    path = tmp_path / "my lake?.db"
    if request.param == "duckdb":
        fill(duckdb.connect(path := tmp_path / "lake.ducklake"))
        return path
    if new_database:
        fill(psycopg.connect(url := new_database()), "%s")
        return f"ducklake:postgres:{url}"
    fill(sqlite3.connect(path))
    return f"ducklake:sqlite:{path}"


def test_each_snapshot_that_changed_a_table_is_a_version(estate, catalog, capsys):
    command("ducklake", catalog, "MAIN.adsl", "--namespace", NS)
    out, error = capsys.readouterr()
    assert out == "adsl: 4 versions, 4 new, 1 with no derivation\n"
    assert error.startswith("Warning: Snapshot 8 gives no derivation. It has format_version 9")
    assert labels(estate, "adsl") == ["first", "unchanged", "changed", "unknown"]

    command("ducklake", catalog, "--namespace", NS)
    assert "adsl: 4 versions, 0 new" in capsys.readouterr().out
    assert [found["version"] for found in estate.versions("ex")] == ["9", "3", "1"]
    assert estate.versions("ex")[-1]["written_at"] == "2026-03-02T00:00:00.500000Z"
    assert estate.up("adsl@2") == "dm ex@1"
    assert estate.up("adsl@4") == "dm ex@1 ex@3"
    assert estate.up("gold.report@9", depth=1) == "gold.a,altered_table:1@7"
    renamed = "gold.a,altered_table:1"
    assert set(sources(estate, f"{renamed}@7", "n")) == {"counted.n", "adsl.SAFFL", "ex.EXSTDTC"}
    described = estate.get(f"versions/{estate.versions(renamed)[0]['id']}")
    assert described["derivation"]["undescribed"] == ["note"]


def test_what_is_no_catalog_is_named(transactional_db, tmp_path):
    fill(sqlite3.connect(tmp_path / "good"))
    older = {"snapshot_changes": "snapshot_id BIGINT, changes_made VARCHAR, other VARCHAR"}
    fill(sqlite3.connect(tmp_path / "old"), tables=TABLES | older)
    (tmp_path / "text").write_text("not a database")
    for words, said in [
        ([tmp_path / "good", "nope"], "no table 'nope'. It has adsl, ex"),
        ([tmp_path / "old"], "predates DuckLake 0.3"),
        ([tmp_path / "text"], "cannot be read as a DuckLake catalog"),
        ([tmp_path / "none"], "No such file"),
        (["postgres:password=two words"], r"address is malformed\.$"),
    ]:
        with pytest.raises(SystemExit, match=said):
            command("ducklake", *words, "--namespace", NS)
    assert not Version.objects.exists()
    assert not (tmp_path / "none").exists()
