"""The installation that each scenario copies, and what an undisturbed run makes of it."""

import json
import shutil
import signal
from urllib.parse import urlsplit

import httpx

from tests.faults import checks
from tests.faults.client import NEW, Client, archive, chain, incident
from tests.faults.faults import end
from tests.faults.rig import Rig


def sow(database, seed):
    seed.mkdir()
    (seed / "new.zip").write_bytes(archive(NEW, "first", 6_000))
    with Rig(database) as rig:
        known = _fill(rig.set_up())
        for process in reversed(rig.processes):
            end(process, signal.SIGTERM)
        for name in ("home", "data"):
            shutil.copytree(rig.folder / name, seed / name)
    (seed / "known.json").write_text(json.dumps(known))
    with Rig(database, seed) as rig, Client(rig.set_up().start()) as client:
        client.carry_on()
        client.settle()
        known["undisturbed"] = checks.record(client)
    assert all(known["undisturbed"].values()), "The undisturbed run left nothing to compare"
    (seed / "known.json").write_text(json.dumps(known))


def _fill(rig):
    """Two runs to trace, two chains of tables, and an incident on one of them."""
    rig.known["token"] = rig.site.run("token", "faults", "--role", "admin").stdout.strip()
    link = urlsplit(rig.site.run("user", "on-call", "--role", "admin").stdout.strip())
    cookies = httpx.get(rig.start().url + link.path, trust_env=False).cookies
    rig.known["cookie"] = f"backtrail_session={cookies['backtrail_session']}"
    with Client(rig) as client:
        client.send("events", "lineage/batch", json=chain("stock", 3) + chain("order", 12))
        client.upload("healthy", archive("meters", "whole", 50, healthy=True))
        client.settle()
        client.upload("short", archive("meters", "short", 45, finished_at="2026-01-02T00:00:00Z"))
        client.send("incident", "incidents", json=incident("stock"))
        client.settle()
    return rig.known
