"""The SDK against the real views. Only the socket is left out."""

import json
from types import SimpleNamespace
from uuid import UUID

import pytest

import backtrail
from backtrail._cli import main
from backtrail._errors import Unreachable
from backtrail._server import Server
from graphs.models import EntityLink


@pytest.fixture
def wire(records, monkeypatch, tmp_path):
    state = SimpleNamespace(up=True, outbox=tmp_path / "outbox")

    def exchange(server, request, timeout):
        if not state.up:
            raise Unreachable("connection refused")
        answer = records.client.post(request.selector, request.data, "application/json")
        return answer.status_code, None, answer.content

    monkeypatch.setattr(Server, "_exchange", exchange)
    monkeypatch.setenv("BACKTRAIL_URL", "http://testserver")
    monkeypatch.setenv("BACKTRAIL_TOKEN", "unused")
    monkeypatch.setenv("BACKTRAIL_OUTBOX", str(state.outbox))
    return state


def send_link(source, target):
    with backtrail.Entities() as entities:
        entities.link(("order", source), ("order", target), "renewed as")
    return entities.outcome


def test_what_is_sent_while_the_server_is_down_arrives_later(records, wire, capsys):
    wire.up, order, placed = False, ("order", 1), UUID(int=7)
    with backtrail.Entities() as entities:
        entities.link(("quote", "Q/7"), order, "accepted as", rule_version=0, at="2026-03-01")
        entities.event(placed, "Placed", aggregate=order, aggregate_version=0)
        entities.event("e1", "Paid", aggregate=order, aggregate_version=1, causation_id=placed)
        entities.applied("list", placed, aggregate=order, aggregate_version=0, projection_version=1)
    assert (entities.outcome, main(["send"])) == ("kept", 1)
    wire.up = True
    assert send_link(2, 3) == "imported"
    [step] = records.get("order:1", "links")["results"]
    assert (step["rule_version"], step["at"]) == ("0", "2026-03-01T00:00:00Z")
    assert records.walk("event:e1", "upstream") == {f"event:{placed}": 1}
    assert records.get("order:1", "projections")["results"][0]["state"] == "behind"

    wire.up = False
    send_link(3, 4)
    wire.up = True
    assert main(["send"]) == 0
    assert capsys.readouterr().out.splitlines() == ["3 kept", "1 imported"]
    assert not list(wire.outbox.rglob("*.json"))


def test_a_refused_batch_is_set_aside_and_holds_up_no_other(wire):
    assert [send_link(1, 2), send_link(2, 1), send_link(2, 3)] == [
        "imported",
        "refused",
        "imported",
    ]
    [kept] = wire.outbox.rglob("refused/*.json")
    assert json.loads(kept.read_text())[0]["target"] == {"type": "order", "id": "1"}
    assert "order 2 -> order 1 -> order 2" in kept.with_suffix(".txt").read_text()


def test_without_an_outbox_it_still_sends_or_says_that_it_failed(wire, caplog):
    wire.outbox.write_text("not a folder")
    assert send_link(1, 2) == "imported"
    wire.up = False
    assert send_link(2, 3) == "failed"
    assert "BACKTRAIL_OUTBOX" in caplog.text


def test_a_wrong_argument_raises_and_its_block_sends_nothing(wire):
    def link_to(target):
        with backtrail.Entities() as entities:
            entities.link(("order", 1), ("order", 2), "renewed as")
            entities.link(("order", 2), target, "renewed as")

    for target in ("order 3", ("order", None), ("order", float("nan"))):
        with pytest.raises(backtrail.BacktrailError, match="target"):
            link_to(target)
    with pytest.raises(backtrail.BacktrailError, match="inside `with"):
        backtrail.Entities().event("e1", "Placed")
    assert not EntityLink.objects.exists()
