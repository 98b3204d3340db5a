"""Secrets are planted and used, with every logger at its most talkative, and then looked for."""

import base64
import io
import logging
import re
import socketserver
import threading
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.test import Client
from redis import Redis

from lineage_core.accounts import token_create
from lineage_core.logs import Json
from lineage_core.models import Work
from lineage_core.work import working_here
from tests.inputs.crawling import crawl
from tests.inputs.description import good_requests, operations
from tests.inputs.installation import Contents
from tests.support.servers import Site, free_port, redis, wait_for
from triage.models import Destination, Message, Webhook, WebhookCall
from triage.services import messages, webhooks

SECRET = "hunter2secret"
SPELLINGS = [SECRET, base64.b64encode(f"me:{SECRET}".encode()).decode()]


@pytest.fixture
def log(settings, caplog, capfd):
    """Returns all that was logged or printed so far."""
    settings.LOG_LEVEL = "DEBUG"
    for logger in ("", "django", "lineage_site", "triage", "graphs", "lineage_core"):
        caplog.set_level(logging.DEBUG, logger)
    handler = logging.StreamHandler(io.StringIO())  # Unlike pytest's, it hears only the root.
    handler.setFormatter(Json())
    logging.root.addHandler(handler)
    yield lambda: "".join([handler.stream.getvalue(), *capfd.readouterr()])
    logging.root.removeHandler(handler)


@contextmanager
def rude(behave):
    """A server that hears a request out, and then does as it likes."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(behave(self.request.recv(1 << 20)))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.fixture
def ports(fence, server, monkeypatch):
    """One that takes a call, and one for each way to fail. Some repeat what they were sent."""
    for service in (messages, webhooks):
        monkeypatch.setattr(service, "RETRY_SECONDS", ())
    monkeypatch.setattr(webhooks, "_TIMEOUT_SECONDS", 0.3)
    answers = [
        lambda heard: b"HTTP/1.0 500 Oh\r\n\r\n" + heard,
        lambda heard: b"HTTP/1.0 401 No\r\n" + heard,
        lambda heard: b"HTTP/1.0 302 Go\r\nLocation: gone:" + heard.split()[1] + b"\r\n\r\n",
        lambda heard: heard,
        lambda heard: b"",
        lambda heard: time.sleep(0.6) or b"",
    ]
    with ExitStack() as stack:
        found = [server.server_port, *(stack.enter_context(rude(each)) for each in answers)]
        fence.ports |= {*found, closed := free_port()}
        yield [*found, closed]


def plant(site, ports):
    """Returns the webhooks' signing secrets."""
    Work.objects.pending().delete()
    for model in (Destination, Webhook):
        model.objects.all().delete()
    site.ids.pop("webhooks", None)  # Their list has the new ones.
    signing = []
    for tls, port in [*(("", port) for port in ports), ("s", ports[-4])]:
        place = f"{tls}://me:{SECRET}@127.0.0.1:{port}/{SECRET}?key={SECRET}"
        call(site, f"{site.team}/destinations", url=f"json{place}&rto=0.3")
        signing.append(call(site, "webhooks", url=f"http{place}").json()["secret"])
    return signing


def call(site, route, **body):
    with working_here():
        return site.api.post(f"/api/v1/{route}", body, "application/json")


def stored(*but):
    """The audit log, parked work, messages and all else that the database holds."""
    rows = Contents().rows
    return str([rows[table] for table in rows.keys() - {model._meta.db_table for model in but}])


def assert_none_in(texts, secrets):
    for where, text in texts.items():
        assert not [line for line in text.splitlines() if any(s in line for s in secrets)], where


def shown(site, everything):
    """Without `everything`, the places that tell of deliveries."""
    telling = re.compile("destination|webhook|message|audit|activity|report|work|token")
    texts = {
        request.path: request.send(site.api).getvalue().decode()
        for operation in operations()
        if operation.method == "get" and (everything or telling.search(operation.path))
        for request in good_requests(operation, site)
    }
    if everything:
        return texts | {page.address: page.source for page in crawl(site)}
    pages, client = [site.team, f"{site.incident}/owners", "webhooks", "audit"], site.browser()
    return texts | {page: client.get(f"/{page}").text for page in pages}


@pytest.mark.parametrize(
    "everything",
    [pytest.param(False, marks=pytest.mark.analysis), pytest.param(True, marks=pytest.mark.slow)],
)
def test_those_of_destinations_and_webhooks(installation, ports, log, server, everything):
    signing = plant(installation, ports)
    refusals = [
        call(installation, route, url=url)
        for route in ("webhooks", f"{installation.team}/destinations")
        for url in (f"pigeon://{SECRET}", f"http://me:{SECRET}@[", f"{SECRET}\0", [SECRET])
    ]
    assert {refusal.status_code for refusal in refusals} == {400}
    call(installation, f"{installation.incident}/pause", reason="Again", notify=True)

    assert len(server.received) >= 2
    assert all(SECRET in each.path for each in server.received)
    assert len({each.error for each in WebhookCall.objects.all()}) == 6
    assert Message.objects.filter(error__contains="status 500").exists()
    texts = shown(installation, everything) | {
        "refusals": str([refusal.text for refusal in refusals]),
        "metrics": installation.api.get("/metrics").text,
        "database": stored(Destination, Webhook),
    }
    logged = log()
    assert "/api/v1/webhooks" in logged
    token = installation.headers["Authorization"].split()[1]
    assert_none_in(texts | {"log": logged}, [*SPELLINGS, *signing, token])


@pytest.mark.analysis
def test_tokens_links_and_passwords(transactional_db, log, capfd):
    token, client = token_create(name="t", role="admin", actor="tests"), Client()
    call_command("user", "ada", "--role", "admin")
    link = urlsplit(capfd.readouterr().out.strip()).path
    answers = [
        client.get("/api/v1/status", headers={"Authorization": f"Bearer {token}x"}),
        client.get("/api/v1/status", headers={"Authorization": token}),
        client.get(f"/api/v1/status?token={token}"),
        client.get(f"{link}x"),
        client.post("/sign-in", {"username": "ada", "password": SECRET}),
        client.get(link, follow=True),
        client.post(link, follow=True),
        client.post("/account", {"new_password1": SECRET, "new_password2": SECRET}, follow=True),
        client.get("/tokens"),
        client.get("/metrics", headers={"Authorization": f"Bearer {token}"}),
    ]
    assert "Your password is set" in answers[-3].text
    logged = log()
    assert "/sign-in/<signed>" in logged
    texts = {"log": logged, "database": stored()}
    texts |= {number: answer.text for number, answer in enumerate(answers)}
    assert_none_in(texts, [token, link.rpartition(":")[2], SECRET])


@pytest.mark.slow
class TestRealProcesses:
    """Each connects to this test's own ports alone."""

    @pytest.mark.parametrize(
        ("scheme", "port"),
        [("postgres", "closed"), ("postgres", "rude"), ("postgres", "bad"), ("mysql", "closed")],
    )
    def test_a_database_that_cannot_be_used(self, tmp_path, scheme, port):
        with rude(lambda heard: heard) as echo:
            port = {"closed": free_port(), "rude": echo}.get(port, port)
            url = f"{scheme}://me:{SECRET}@127.0.0.1:{port}/db"
            site = Site(tmp_path, DATABASE_URL=url, BACKTRAIL_LOG_LEVEL="debug")
            done = site.run("audit", check=False)
        assert done.returncode
        assert re.search("(?i)database", done.stderr)
        assert SECRET not in done.stdout + done.stderr

    def test_a_redis_that_refuses_and_deliveries_that_fail(self, tmp_path, fence, ports):
        with redis() as url, Site(tmp_path, BACKTRAIL_LOG_LEVEL="debug") as site:
            fence.ports.add(urlsplit(url).port)
            site.env["REDIS_URL"] = url.replace("//", f"//me:{SECRET}@")
            site.serve(worker=False).start_worker()
            fence.ports.add(urlsplit(site.url).port)
            team = f"/teams/{site.api.post('/teams', json={'name': 't'}).json()['id']}"
            for place in ("pigeon://", *(f"json://127.0.0.1:{port}/" for port in ports)):
                site.api.post(f"{team}/destinations", json={"url": place + SECRET})
            site.api.post(f"{team}/messages")
            wait_for(lambda: "invalid username-password" in site.worker.log.read_text(), "refusal")
            wait_for(lambda: "Redis did not answer" in site.web.log.read_text(), "a ring", 30)
            texts = {path: site.api.get(site.url + path).text for path in ("/healthz", "/metrics")}

            Redis.from_url(url).execute_command(
                "ACL SETUSER me on allkeys allchannels +@all", f">{SECRET}"
            )
            wait_for(
                lambda: site.api.get(f"{team}/messages").json()["results"][0]["error"], "a try"
            )
            texts |= {"web": site.web.log.read_text(), "worker": site.worker.log.read_text()}
        assert_none_in(texts, [SECRET, site.token])
