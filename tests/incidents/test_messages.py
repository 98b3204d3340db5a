import logging

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.events import NS, run
from tests.support.incidents import Case, named
from tests.support.receivers import receiver
from tests.support.servers import free_port
from triage.services import messages, webhooks


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(messages, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", (0, 0))
    with receiver() as server:
        yield server


def team(estate, name, owns="", to=(), **fields):
    made = estate.call("POST", "teams", {"name": name, **fields})
    for dataset in owns.split():
        claim = {"team": name, "level": "dataset", "namespace": NS, "name": dataset}
        estate.call("POST", "claims", claim)
    for url in to:
        estate.call("POST", f"teams/{made['id']}/destinations", {"url": url})
    return made["id"]


def deliveries(case):
    return {(m["team"], m["instead_of"]): m["state"] for m in case.get("messages")["results"]}


def test_each_team_gets_one_message_about_its_own_datasets(estate, rates, server):
    team(estate, "treasury", "rates", [f"json://{server.host}/treasury"])
    team(estate, "bi", "board audit", [f"json://{server.host}/bi"])
    rates.post("pause", notify=True, reason="Ask <!channel> and @everyone")
    rates.post("messages", note="Ask <!channel> and @everyone")

    sent = {each.path: each.json for each in server.received}
    assert (len(server.received), sent["/bi"]["title"]) == (2, f"Incident {rates.id} (high): Wrong")
    body = sent["/bi"]["message"]
    assert "- board: suspect; paused, but never asks the gate" in body
    assert "- priced: suspect" in body
    assert "No owner there; nearest: bi, 1 step down." in body
    assert f"/incidents/{rates.id}" in body
    assert not {"<!channel>", "@everyone"} & set(body.split())
    assert "- rates: reported as bad" in sent["/treasury"]["message"]
    assert "- board" not in sent["/treasury"]["message"]

    rates.post("close", outcome="fixed", confirm=True)
    assert ["Closed as fixed" in each.json["message"] for each in server.received[2:]] == [
        True,
        True,
    ]


def test_the_nearest_owner_may_be_upstream_of_the_fault(estate, rates):
    assert rates.impact["board"]["nearest_owner"] is None
    team(estate, "vendor", "feed", contacts="#vendor")
    board = rates.impact["board"]
    assert (board["owner"], board["contacts"]) == (None, "#vendor")
    assert board["nearest_owner"] == {
        "team": "vendor",
        "stage": "feed",
        "steps": 3,
        "direction": "up",
    }


def test_only_the_destination_that_failed_is_tried_again(estate, rates, server):
    server.statuses["/pager"] = [503, 200]
    team(estate, "treasury", "*", [f"json://{server.host}/chat", f"json://{server.host}/pager"])
    rates.post("messages")
    [message] = rates.get("messages")["results"]
    assert (message["state"], message["attempts"], message["error"]) == ("delivered", 2, None)
    assert [each.path for each in server.received] == ["/chat", "/pager", "/pager"]


def test_what_cannot_be_delivered_passes_down_the_fallbacks(estate, rates, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.statuses["/s3cret"] = [500]
    team(estate, "platform", to=[f"json://{server.host}/platform"])
    team(estate, "finance", fallback="platform")
    team(estate, "treasury", "*", [f"json://u:s3cret@{server.host}/s3cret"], fallback="finance")
    rates.post("messages")
    assert deliveries(rates) == {
        ("treasury", None): "failed",
        ("finance", "treasury"): "failed",
        ("platform", "finance"): "delivered",
    }
    assert "For treasury, who could not be reached." in server.received[-1].json["message"]
    assert [entry["reason"] for entry in rates.logged("message.failed")] == [
        "JSON answered with status 500.",
        "The team has no destination.",
    ]
    assert "s3cret" not in str([estate.get("audit"), rates.get("messages"), rates.get("report")])


def test_teams_that_fall_back_on_each_other_are_each_tried_once(estate, rates, server):
    first = team(estate, "a", "*", [f"json://127.0.0.1:{free_port()}"])
    team(estate, "b", fallback="a")
    estate.call("PATCH", f"teams/{first}", {"fallback": "b"})
    rates.post("messages")
    assert deliveries(rates) == {("a", None): "failed", ("b", "a"): "failed"}


def test_a_destination_is_checked_never_shown_and_can_be_tested(estate, signed_in, server):
    pk = team(estate, "bi", to=[f"json://{server.host}/s3cret"])
    refusal = estate.call("POST", f"teams/{pk}/destinations", {"url": "pigeon://s3cret"}, 400)
    estate.call("POST", f"teams/{pk}/messages", {}, 202)
    [listed] = estate.get(f"teams/{pk}/destinations")["results"]
    assert "s3cret" not in str([refusal, listed, signed_in().get(f"/teams/{pk}").content])
    assert server.received[0].json["title"] == "A test from Backtrail"
    estate.call("DELETE", f"destinations/{listed['id']}")
    assert estate.get(f"teams/{pk}/destinations")["count"] == 0


class TestWebhooks:
    def test_pause_and_resume_are_announced_with_a_signature_that_verifies(
        self, estate, rates, server
    ):
        secret = estate.call("POST", "webhooks", {"url": f"http://{server.host}/hook"})["secret"]
        other = Case(estate, "priced@price1")
        other.post("pause", datasets=named("board"))
        rates.post("pause")
        rates.post("resume")

        _, pause, resume = (Webhook(secret).verify(c.body, c.headers) for c in server.received)
        assert (pause["type"], pause["data"]["incident"]) == ("pause", rates.id)
        assert resume["data"]["sequence"] > pause["data"]["sequence"]
        assert [
            (d["dataset"], d["job"]["name"], d["open"]) for d in resume["data"]["datasets"]
        ] == [
            ("audit", "check", True),
            ("board", "show", False),
            ("priced", "price", True),
        ]
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(server.received[0].body + b" ", server.received[0].headers)
        assert secret not in str([estate.get("webhooks"), estate.get("audit")])

    def test_a_call_is_retried_under_one_id_and_never_follows_a_redirect(
        self, estate, rates, server
    ):
        server.statuses["/hook"] = [500, 307]
        pk = estate.call("POST", "webhooks", {"url": f"http://{server.host}/hook"})["id"]
        rates.post("pause")
        [call] = estate.get(f"webhooks/{pk}/calls")["results"]
        assert (call["state"], call["error"]) == ("failed", "It answered with status 307.")
        assert [(c.path, c.headers["webhook-id"]) for c in server.received] == [
            ("/hook", call["id"])
        ] * 3

    def test_a_later_dataset_is_announced_too(self, estate, rates, server):
        rates.post("pause")
        estate.call("POST", "webhooks", {"url": f"http://{server.host}/hook"})
        estate.send(run("new1", 20, 21, "board", "new"))
        assert [d["dataset"] for d in server.received[0].json["data"]["datasets"]] == ["new"]

    @pytest.mark.parametrize("url", ["file:///x", "http://", "hook", "http://[x"])
    @pytest.mark.analysis
    def test_only_a_web_address_is_taken(self, estate, url):
        assert "https://" in estate.call("POST", "webhooks", {"url": url}, 400)["message"]
