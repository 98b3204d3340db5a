"""Holds work in the middle of a write, by the database's own means, until a fault has landed."""

import signal
import sqlite3
from contextlib import ExitStack, contextmanager

from tests.faults.client import ACTIVITIES
from tests.faults.rig import POSTGRES
from tests.support.servers import wait_for

TASKS = {
    "ingest": "graphs.tasks.fold_events",
    "import": "graphs.tasks.import_upload",
    "trace": "triage.tasks.trace",
    "marking": "triage.tasks.mark_suspects",
}
# By the time a task writes to this table, its transaction has written to others.
LATE_WRITES = {
    "ingest": "graphs_version",
    "import": "graphs_linkblock",
    "trace": "triage_rowgroup",
    "marking": "triage_step",
}
REQUESTS_WRITE = ("graphs_event", "graphs_import", "triage_trace", "triage_marking")
_RECORD_LOCK = int.from_bytes(b"record")


def running(rig):
    tasks = rig.query("SELECT task FROM lineage_core_work WHERE status = 'running'")
    return [activity for (task,) in tasks for activity in TASKS if TASKS[activity] == task]


@contextmanager
def all_four(rig, client, *, writer):
    """A trace and the `writer` are in mid-transaction, and the other two wait for the writer."""
    with locked(rig, LATE_WRITES["trace"], LATE_WRITES[writer]):
        client.begin("trace")
        # The lock is given in order of asking: to the incident's opening, and then to the writer.
        with turn_withheld(rig):
            for place, activity in enumerate(dict.fromkeys(["marking", writer]), 1):
                client.begin(activity)
                await_queue(rig, place)
        await_writers(rig, LATE_WRITES["trace"], LATE_WRITES[writer])
        for activity in ACTIVITIES:
            client.begin(activity)
        client.acknowledged()
        wait_for(lambda: set(running(rig)) == set(ACTIVITIES), "all four to be running")
        yield


@contextmanager
def four_requests(rig, client):
    """Each is in the web process, at its write, and none has been answered."""
    with locked(rig, *REQUESTS_WRITE):
        for activity in ACTIVITIES:
            client.begin(activity)
        await_writers(rig, *REQUESTS_WRITE)
        yield


@contextmanager
def copying_an_upload(rig, client):
    """The worker has opened its temporary file, and waits to read the upload into it."""
    with ExitStack() as stack:
        with locked(rig, "graphs_import"):
            client.begin("import")
            await_writers(rig, "graphs_import")
            stack.enter_context(locked(rig, "graphs_importchunk", mode="ACCESS EXCLUSIVE"))
        await_writers(rig, "graphs_importchunk")
        assert running(rig) == ["import"]
        yield


@contextmanager
def one_on_sqlite(rig, client, *, writer):
    """SQLite has one lock. A trigger counts for seconds under it, and there the server stops."""
    count = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 1e7)"
    rig.query("CREATE TABLE held (counted)")
    rig.query(
        f"CREATE TRIGGER hold BEFORE INSERT ON {LATE_WRITES[writer]} "
        "WHEN NOT EXISTS (SELECT 1 FROM held) "
        f"BEGIN INSERT INTO held SELECT count(*) FROM ({count} SELECT i FROM n); END"
    )

    def is_writing():
        return writer in running(rig) and _is_locked(rig) and not rig.query("SELECT 1 FROM held")

    client.begin(writer).result()
    wait_for(is_writing, f"the {writer} to be writing")
    server = rig.web
    server.send_signal(signal.SIGSTOP)
    assert is_writing(), f"The {writer} got away before the fault"
    yield
    server.send_signal(signal.SIGCONT)


@contextmanager
def locked(rig, *tables, mode="SHARE"):
    with rig.connect() as connection:
        connection.execute(f"BEGIN; LOCK {', '.join(tables)} IN {mode} MODE")
        yield


@contextmanager
def turn_withheld(rig):
    """The lock under which the graph and incidents change."""
    with rig.connect() as connection:
        on_postgres = f"SELECT pg_advisory_lock({_RECORD_LOCK})"
        connection.execute(on_postgres if rig.database == POSTGRES else "BEGIN IMMEDIATE")
        yield


def await_queue(rig, length):
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_for(lambda: len(rig.query(waiting)) >= length, f"{length} to wait for the record's lock")


def await_writers(rig, *tables):
    waited_for = "SELECT relation::regclass::text FROM pg_locks WHERE NOT granted"
    wait_for(
        lambda: set(tables) <= {table for (table,) in rig.query(waited_for)},
        f"writers to reach {', '.join(tables)}",
    )


def _is_locked(rig):
    with rig.connect(patience=0.3) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False
