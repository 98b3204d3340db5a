"""The SDK against a real server."""

import threading

import pytest

from backtrail import BacktrailError, gate
from backtrail._cli import main
from tests.sdk.shop import AFTER_ORDERS, EVERYTHING, NAMESPACE, wrap
from tests.support.events import NS, run


def post(site, route, body):
    return site.api.post(route, json=body).raise_for_status()


def pause_after(site, namespace, dataset, **which):
    """Returns the incident's route."""
    site.settle()
    bad = {"title": "Bad rates", "namespace": namespace, "dataset": dataset, **which}
    route = f"/incidents/{post(site, '/incidents', bad).json()['id']}"
    post(site, f"{route}/pause", {"reason": "Rates are inverted"})
    return route


def pause(site, name):
    load = run(f"load_{name}1", 0, 1, writes=f"raw_{name}")
    post(site, "/lineage/batch", load + run(f"make_{name}1", 2, 3, f"raw_{name}", name))
    return pause_after(site, NS, f"raw_{name}", version=f"load_{name}1")


def test_a_job_waits_until_its_dataset_is_resumed(site, capsys):
    incident = pause(site, "rates")
    assert gate(NS, "raw_rates").known
    assert gate("postgres://job:secret@db", "absent").known is False
    assert main(["gate", NS, "rates"]) == 1
    said = capsys.readouterr().out
    assert all(part in said for part in ("Bad rates", "are inverted", "tests", site.url))

    resume = threading.Timer(0.2, post, [site, f"{incident}/resume", {"reason": "Repaired"}])
    resume.start()
    assert gate(NS, "rates", wait=60).open
    resume.join()


def test_only_its_own_pass_or_an_override_gets_a_job_through(site):
    incidents = [pause(site, name) for name in ("sales", "costs")]
    site.settle()
    own, other = (site.api.get(f"{route}/replay").json()["pass"] for route in incidents)
    assert not gate(NS, "sales", passes=other)
    assert gate(NS, "sales", passes=[other, own]).pauses[0].let_through == "pass"
    assert gate(NS, "sales", override="Month end").pauses[0].let_through == "override"
    logged = gate(NS, "sales", log_only=True)
    assert (bool(logged), logged.open) == (True, False)
    assert not gate(NS, "sales")


def test_a_wrong_token_is_an_error(site):
    with pytest.raises(BacktrailError, match=r"401.*BACKTRAIL_TOKEN"):
        gate(NS, "rates", token="wrong", no_answer="go")


@pytest.mark.tools
def test_what_dbt_ol_reported_can_be_paused_and_replayed(site, project, monkeypatch):
    monkeypatch.delenv("OPENLINEAGE_DISABLED")
    monkeypatch.setenv("OPENLINEAGE_URL", site.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", site.job_token)
    built, said = wrap(project, "--openlineage", "build")
    assert built == EVERYTHING
    assert "knows NONE" in said

    always = {"since": "2000-01-01T00:00:00Z", "until": "2100-01-01T00:00:00Z"}
    incident = pause_after(site, NAMESPACE, "shop.main.refunds", **always)
    orders = {"namespace": NAMESPACE, "dataset": "shop.main.orders"}
    post(site, f"{incident}/pause", {"reason": "To be safe", "datasets": [orders]})
    built, said = wrap(project, "--openlineage", "build")
    assert built == EVERYTHING - AFTER_ORDERS - {"prices.v2", "copies"}
    assert "Rates are inverted" in said

    site.settle()
    monkeypatch.setenv("BACKTRAIL_PASS", site.api.get(f"{incident}/replay").json()["pass"])
    assert wrap(project, "build")[0] == EVERYTHING
