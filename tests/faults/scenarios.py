"""Each scenario takes a started rig and a client, and writes what it observes into `seen`."""

import re
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from tests.faults import checks, faults, holds
from tests.faults.client import QUESTION, Client, archive
from tests.faults.rig import POSTGRES
from tests.support.servers import wait_for

RESUME_SECONDS = 60
_NO_WORKER = "No worker is alive"


@dataclass
class Seen:
    notes: list[str] = field(default_factory=list)
    seconds: float | None = None

    @contextmanager
    def resuming(self, since=None):
        since = since or time.monotonic()
        yield
        self.seconds = time.monotonic() - since


def ridden_out(rig, client, seen, *, fault, hold):
    """Nothing is refused, and the work is finished while the fault lasts."""
    with checks.no_half_run(client), ExitStack() as struck:
        with hold(rig, client):
            since = time.monotonic()
            struck.enter_context(fault(rig, client))
        with seen.resuming(since):
            client.carry_on()
            _serves_on(client, seen)
            client.settle()
    checks.is_as_if_undisturbed(client)


def with_no_worker(rig, client, seen, *, fault, hold):
    """Nothing is refused, pages say why the work waits, and it goes on with the next worker."""
    with checks.no_half_run(client):
        with _struck(rig, client, fault, hold):
            _serves_on(client, seen)
            wait_for(lambda: _NO_WORKER in client.page("/").text, "a page to say so", 60)
            seen.notes.append("pages said that no worker runs")
            mended = time.monotonic()
        with seen.resuming(mended):
            client.settle()
    checks.is_as_if_undisturbed(client)


def refused_meanwhile(rig, client, seen, *, fault, hold):
    """Whatever cannot be kept is refused, and the gate never guesses."""
    with checks.no_half_run(client):
        with _struck(rig, client, fault, hold):
            gate, (page, health) = client.gate(), client.look()
            seen.notes += [_writes(client), f"gate: {gate}"]
            assert client.refusals, "The fault refused nothing"
            assert gate == "no answer", "The gate answered without its server"
            if page:
                seen.notes.append(f"pages {page}; `/healthz` {health}")
                assert page == health == 503, "The outage was not told"
                _command_fails_plainly(rig, seen)
            mended = time.monotonic()
        with seen.resuming(mended):
            client.settle()
    _has_recovered(client)


def on_a_full_disk(rig, client, seen, *, hold):
    """What does not fit is refused, and reading goes on."""
    client.look()  # Python picks its temporary folder once, and would pass over a full one.
    with checks.no_half_run(client):
        with _struck(rig, client, faults.disk_filled, hold):
            full = time.monotonic()
            gate, (page, health) = client.gate(), client.look()
            seen.notes += [_writes(client), f"gate: {gate}", f"pages {page}; `/healthz` {health}"]
            assert "507 `disk_full`" in client.refusals, "No refusal named the disk"
            assert all(each[0] == "5" for each in client.refusals), "A request got no answer"
            assert gate != "no answer", "The gate did not answer"
            assert (page, health) == (200, 507), "Pages must work, and /healthz must tell"
            faults.stay_full(full)
            assert client.get("status")["pending"], "No work was waiting for room"
            mended = time.monotonic()
        with seen.resuming(mended):
            client.settle()
    _has_recovered(client)


def two_of_each(rig, client, seen):
    """Both web processes are sent the events and the run, and both workers import it at once."""
    with checks.no_half_run(client), Client(rig, rig.second_web()) as other:
        rig.start_worker()
        wait_for(lambda: client.get("status")["workers"] == 2, "two workers")
        with holds.all_four(rig, client, writer="import"):
            for activity in ("ingest", "import", "trace"):
                other.begin(activity).result()
            wait_for(lambda: holds.running(rig).count("import") == 2, "two imports to run")
        with seen.resuming():
            client.carry_on()
            client.settle()
        _serves_on(other, seen)
        uploads = client.acknowledged("imports") + other.acknowledged("imports")
        known = [client.get(f"imports/{upload['id']}")["was_known"] for upload in uploads]
        seen.notes.append(f"{known.count(False)} of {len(known)} uploads of one run counted as new")
        assert known.count(False) == 1, "The run was not recorded exactly once"
    checks.is_as_if_undisturbed(client)


def failing_for_good(rig, client, seen):
    table = holds.LATE_WRITES["import"]
    rule, repair = (
        (
            f"ALTER TABLE {table} ADD CONSTRAINT no CHECK (false) NOT VALID",
            f"ALTER TABLE {table} DROP CONSTRAINT no",
        )
        if rig.database == POSTGRES
        else (
            f"CREATE TRIGGER no BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'No'); END",
            "DROP TRIGGER no",
        )
    )
    with checks.no_half_run(client):
        rig.query(rule)
        client.begin("import")
        parked = _parked(client, seen)
        rig.query(repair)
        _retry(client, seen, parked)
    checks.is_as_if_undisturbed(client)


def killing_each_worker(rig, client, seen):
    attempts = "SELECT attempts FROM lineage_core_work WHERE status = 'running'"
    with checks.no_half_run(client):
        for attempt in (1, 2, 3):
            with holds.locked(rig, holds.LATE_WRITES["import"]):
                client.begin("import")
                wait_for(lambda n=attempt: (n,) in rig.query(attempts), f"attempt {attempt}")
                holds.await_writers(rig, holds.LATE_WRITES["import"])
                faults.end(rig.worker)
            rig.worker = rig.start_worker()
        _retry(client, seen, _parked(client, seen))
    checks.is_as_if_undisturbed(client)


def behind_big_imports(rig, client, seen, *, uploads=6, rows=100_000):
    """There are more of them than a worker has threads."""
    for number, content in enumerate([archive(f"big{n}", "first", rows) for n in range(uploads)]):
        client.upload(f"upload {number}", content)
    sent = [f"imports/{upload['id']}" for upload in client.acknowledged()]
    wait_for(lambda: "import" in holds.running(rig), "an import to run")
    with seen.resuming():
        trace = client.send("trace", "traces", json=QUESTION).result()
        wait_for(lambda: client.get(f"traces/{trace['id']}")["status"] == "done", "the trace")
    states = [client.get(route)["status"] for route in sent]
    seen.notes.append(
        f"the trace was answered with {states.count('running')} of {uploads} imports running and "
        f"{states.count('queued')} waiting"
    )
    assert "queued" in states, "The trace waited for every import to start"
    client.settle()
    assert all(client.get(route)["run"]["rows"] == rows + 1 for route in sent), "Rows were lost"


@contextmanager
def _struck(rig, client, fault, hold):
    with ExitStack() as struck:
        with hold(rig, client):
            struck.enter_context(fault(rig, client))
        client.carry_on()
        yield


def _writes(client):
    if client.refusals:
        return f"writes: {', '.join(sorted(client.refusals))}"
    return f"every write accepted, the slowest in {client.slowest:.0f} s".replace(
        " 0 s", " under 1 s"
    )


def _serves_on(client, seen):
    client.acknowledged()
    gate = client.gate()
    seen.notes += [_writes(client), f"gate: {gate}"]
    assert not client.refusals, "A request was refused"
    assert gate == "paused", "The pause did not reach the gate"
    assert client.look() == (200, 200), "A page or /healthz failed"


def _command_fails_plainly(rig, seen):
    done = rig.site.run("audit", check=False)
    assert done.returncode == 1, "A command worked without its database"
    assert re.fullmatch(r"Error: .*\n", done.stderr), "A command's error is not one line"
    seen.notes.append("a command: one line")


def _has_recovered(client):
    checks.is_as_if_undisturbed(client)
    wait_for(lambda: client.look() == (200, 200), "pages and /healthz to recover", 30)
    assert client.gate() == "paused", "The pause did not reach the gate"


def _parked(client, seen):
    [work] = wait_for(lambda: client.get("work", state="parked")["results"], "parking", 120)
    [upload] = client.acknowledged("imports")
    told = client.get(f"imports/{upload['id']}")
    seen.notes.append(f"`{told['error']['code']}` after {work['attempts']} attempts")
    assert f"work/{work['id']}/retry" in client.page("/work").text, "The page offers no retry"
    return work


def _retry(client, seen, work):
    with seen.resuming():
        client.send("retry", f"work/{work['id']}/retry")
        client.settle()
    seen.notes.append("an admin's retry finished it")
    client.carry_on()
