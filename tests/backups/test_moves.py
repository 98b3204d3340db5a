"""The commands themselves, from one real database to the next."""

import json
import re
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing
from itertools import count
from pathlib import Path

import psycopg
import pytest

from lineage_site.backups import archive
from tests.promises import answers
from tests.promises.stored import Fixture
from tests.support import events, servers

pytestmark = pytest.mark.analysis

ASK = """
import json
from lineage_core.audit import audit_verify
from tests.promises import answers, stored
assert audit_verify()
print(json.dumps(answers.ask(stored.Fixture.current().answers)))
"""
KILLED = """
import os, pathlib, signal
from lineage_site.backups import services
def progress(step, fraction):
    if fraction > 0.9:
        os.kill(os.getpid(), signal.SIGKILL)
services.{}(path=pathlib.Path({!r}), actor="tests", progress=progress)
"""


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """A site on an empty database. PostgreSQL's sorts its text as English does, unlike SQLite."""
    with servers.postgres(servers.free_port()) as create:
        with psycopg.connect(create(), autocommit=True) as server:
            locale = "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
            server.execute(f"CREATE DATABASE english TEMPLATE template0 {locale}")

        def site(kind):
            variables = {"DATABASE_URL": create("english")} if kind == "postgres" else {}
            return servers.Site(tmp_path_factory.mktemp(kind), **variables)

        yield site


def python(site, code, **options):
    return site.run("shell", "-v", "0", "-c", code, **options)


def in_one_order(given):
    """A list by name follows its database's collation."""

    def ordered(text):
        parts = json.loads(text).items()
        return json.dumps({k: sorted(v, key=str) if isinstance(v, list) else v for k, v in parts})

    by_name = (
        route for route in given if re.search(r"^(datasets|teams|search.*)$|/suspects", route)
    )
    return given | {route: ordered(given[route]) for route in by_name}


def gives_the_same_answers(site):
    stored, given = Fixture.current().answers, json.loads(python(site, ASK).stdout)
    differing = answers.differences(in_one_order(stored), in_one_order(given))
    assert not differing, "\n".join(differing)
    assert all(given[route] == text for route, text in stored.items() if "/report" in route)


def postgres_tool(name, *arguments):
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    subprocess.run([Path(initdb).resolve().with_name(name), *arguments], check=True)


def test_from_sqlite_to_a_postgres_that_has_no_tables(new):
    site = new("postgres")
    site.run("restore", Fixture.current().backup)
    gives_the_same_answers(site)


@pytest.mark.slow
def test_to_postgres_and_back(new):
    file = Fixture.current().backup
    for kind in ("sqlite", "postgres", "postgres", "sqlite"):
        site = new(kind)
        site.run("restore", file)
        gives_the_same_answers(site)
        site.run("backup", file := site.home / "backup.zip")
        site.make_token()  # Its ids go on from those restored.


@pytest.mark.slow
def test_each_database_s_own_way(new):
    old, copy = new("postgres"), new("postgres")
    old.run("restore", Fixture.current().backup)
    postgres_tool("pg_dump", "-Fc", "-f", old.home / "dump", old.env["DATABASE_URL"])
    postgres_tool("pg_restore", "-1", "-d", copy.env["DATABASE_URL"], old.home / "dump")
    gives_the_same_answers(copy)

    old, copy = new("sqlite"), new("sqlite")
    old.run("restore", Fixture.current().backup)
    source, target = (sqlite3.connect(site.home / "backtrail.sqlite3") for site in (old, copy))
    with closing(source), closing(target):
        source.backup(target)  # What `.backup` calls.
    gives_the_same_answers(copy)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.slow
def test_a_killed_restore_or_backup_leaves_nothing(new, kind):
    site, file = new(kind), Fixture.current().backup
    killed = python(site, KILLED.format("backup_restore", str(file)), check=False)
    assert killed.returncode == -signal.SIGKILL
    copy = site.home / "backup.zip"
    assert "no database to back up" in site.run("backup", copy, check=False).stderr
    site.run("restore", file)
    killed = python(site, KILLED.format("backup_make", str(copy)), check=False)
    assert (killed.returncode, copy.exists()) == (-signal.SIGKILL, False)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.slow
def test_a_backup_beside_a_server_that_is_writing(new, kind):
    statuses, enough = [], threading.Event()

    def send():
        for number in count():
            run = events.run(f"load{number}", number, number + 1, "a", "b")
            statuses.append(site.api.post("/lineage/batch", json=run).status_code)
            if enough.wait(0.05):
                return

    with new(kind) as site:
        site.serve()
        (sender := threading.Thread(target=send)).start()
        try:
            acknowledged = servers.wait_for(lambda: len(statuses), "an event")
            site.run("backup", file := site.home / "backup.zip")
        finally:
            enough.set()
            sender.join()
    assert max(statuses) < 300
    with archive.reading(file) as reader:
        runs = reader.manifest["tables"]["graphs_event"]["rows"] // 2
    assert acknowledged <= runs <= len(statuses)
    with new(kind) as restored:
        restored.run("restore", file)
        restored.serve().settle()
        assert restored.api.get("/runs").json()["count"] == runs
