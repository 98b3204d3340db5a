"""What must hold after a fault, and at every moment during it."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager

import httpx

from graphs.analysis.names import Name
from tests.faults.client import NEW, QUESTION
from tests.faults.rig import POSTGRES
from tests.support.events import brief

LISTS = ("pipelines", "jobs", "runs", "datasets", f"search?q={NEW}", "audit")
LISTS += tuple(f"datasets/{Name('prod', f'{NEW}.{s}').id}/versions" for s in ("src", "total"))
# These count requests, which a client may repeat, or depend on when coverage was last refreshed.
_UNSTEADY = re.compile(r"_(import|importchunk|trace|rowgroup|gateask|blindspot|touch|inspection)$")
_OWN_TO_A_RUN = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}|127\.0\.0\.1:\d+")


def record(client):
    """All that two runs of the same requests must agree on."""
    rig = client.rig
    client.send("a last trace", "traces", json=QUESTION)
    client.settle()
    for upload in client.acknowledged("imports"):
        assert client.get(f"imports/{upload['id']}")["run"], "An acknowledged import was lost"
    answers = {_answer(client.get(f"traces/{t['id']}")) for t in client.acknowledged("traces")}
    assert not client.get("status")["parked"], "Work was parked"
    audit_is_whole(rig)
    incidents = sorted(client.get("incidents")["results"], key=lambda each: each["title"])
    titles = {each["id"]: each["title"] for each in incidents}
    return {
        "events": sorted(map(list, rig.query("SELECT digest, state FROM graphs_event"))),
        "runs": sorted([run["id"], run["state"]] for run in client.get("runs")["results"]),
        "versions": sorted(
            map(str, rig.query("SELECT dataset_id, name, row_count FROM graphs_version"))
        ),
        "marks": [brief(client.get(f"incidents/{pk}/suspects")["results"]) for pk in titles],
        "pauses": sorted(hold["dataset"] for hold in client.get("pauses")["results"]),
        "audit entries": Counter(
            f"{action} {titles.get(incident, subject)}"
            for action, subject, incident in rig.query(
                "SELECT action, subject, incident FROM lineage_core_auditentry "
                "WHERE action <> 'work.retry'"
            )
        ),
        "traces' answers": sorted(answers),
        "tables' sizes": {t: rig.query(f"SELECT count(*) FROM {t}")[0][0] for t in _tables(rig)},
    }


def is_as_if_undisturbed(client):
    found, expected = record(client), client.rig.known["undisturbed"]
    for name in expected:
        if found[name] != expected[name]:
            error = AssertionError(f"The {name} differ from an undisturbed run's")
            error.add_note(f"Found {found[name]}\nWanted {expected[name]}")
            raise error


def audit_is_whole(rig):
    assert "is intact" in rig.site.run("audit", check=False).stdout, "The audit chain is broken"


@contextmanager
def no_half_run(client):
    """Polls each list in turn. Once any shows some of the new run, all must show the whole."""
    seen, over = [], threading.Event()

    def poll():
        while not over.is_set():
            for route in LISTS:
                if not over.wait(0.15) and (count := _shown(client, route)) is not None:
                    seen.append((route, count))

    watcher = threading.Thread(target=poll, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
    watcher.join()
    whole = {route: _shown(client, route) for route in LISTS}
    assert all(whole.values()), f"The new run is missing from a list: {whole}"
    assert seen, "No list was polled"
    shown = False
    for route, count in seen:
        shown = shown or count > 0
        assert count == whole[route] * shown, f"Half a run was visible in /{route}"


def _shown(client, route):
    try:
        response = client.ask("GET", route)
    except httpx.TransportError:
        return None
    if response.status_code != 200:
        return 0 if response.status_code == 404 else None
    lists = (each for each in response.json().values() if isinstance(each, list))
    return sum(NEW in json.dumps(item) for each in lists for item in each)


def _answer(trace):
    assert trace["status"] == "done", "An acknowledged trace has no answer"
    told = {name: value for name, value in trace.items() if not name.endswith(("_at", "seconds"))}
    return _OWN_TO_A_RUN.sub("", json.dumps(told, sort_keys=True))


def _tables(rig):
    listing = (
        "SELECT tablename FROM pg_tables"
        if rig.database == POSTGRES
        else "SELECT name FROM sqlite_master WHERE type = 'table'"
    )
    names = (name for (name,) in rig.query(listing) if name.startswith(("graphs_", "triage_")))
    return [name for name in names if not _UNSTEADY.search(name)]
