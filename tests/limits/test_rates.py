import pytest
from django.test import Client

from lineage_core import limits, rates
from tests.support.folders import source_and_total

pytestmark = pytest.mark.analysis

GATE = "/api/v1/gate?namespace=db&dataset=a"


@pytest.fixture(autouse=True)
def _two_a_minute(monkeypatch):
    rates.minutes.clear()
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 2)
    monkeypatch.setattr(limits, "STRANGERS_PER_MINUTE", 2)


def statuses(client, path, **more):
    return [client.get(path, **more).status_code for _ in range(3)]


def test_a_flood_of_reads_closes_nothing_else(api):
    client = api()
    assert statuses(client, "/api/v1/status") == [200, 200, 429]
    refusal = client.get("/api/v1/datasets")
    assert refusal.json()["code"] == "too_many"
    assert 0 < int(refusal["Retry-After"]) <= 60

    assert statuses(client, GATE) == [200] * 3
    assert client.post("/api/v1/lineage/batch", [], "application/json").status_code == 200
    assert api("viewer").get("/api/v1/status").status_code == 200

    rates.minutes.expire(rates.minutes.timer() + 60)
    assert client.get("/api/v1/status").status_code == 200


def test_pages_and_the_api_count_for_one_person(signed_in):
    browser = signed_in()
    assert statuses(browser, "/account") == [200, 200, 429]
    assert browser.get("/api/v1/status").status_code == 429


def test_strangers_lock_nobody_out(api, signed_in):
    stranger = Client(headers={"Authorization": "Bearer guessed"})
    assert statuses(stranger, "/api/v1/status") == [401, 401, 429]
    assert Client().get("/api/v1/schema").status_code == 429
    assert stranger.get("/api/v1/status", REMOTE_ADDR="127.0.0.2").status_code == 401

    assert statuses(stranger, GATE) == [401] * 3
    assert statuses(Client(), "/sign-in") == statuses(Client(), "/healthz") == [200] * 3
    for known in (api(), signed_in()):
        assert known.get("/api/v1/status").status_code == 200


@pytest.mark.unchecked
def test_one_reader_cannot_queue_traces_without_end(lab, api, monkeypatch):
    monkeypatch.setattr(limits, "TRACES_WAITING", 1)
    lab.record(source_and_total({1: 1}))
    question = {"pipeline": "p", "run": "r0", "stage": "total", "key": ["all"]}
    askers = [api("viewer")] * 2 + [api("responder")]
    answers = [each.post("/api/v1/traces", question, "application/json") for each in askers]
    assert [answer.status_code for answer in answers] == [202, 429, 202]
