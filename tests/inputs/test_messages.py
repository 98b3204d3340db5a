"""Messages and webhooks as their receivers get them."""

import email
import email.policy
import html
import re
import socketserver
import threading

import pytest
from apprise.plugins.slack import NotifySlack
from markdown_it import MarkdownIt

from lineage_core.models import Work
from lineage_core.work import run_here
from tests.inputs.installation import BOARD, DELIVERIES, NS
from tests.inputs.texts import PRINTABLE, labels_in, name, prose
from triage.models import Destination, Webhook

pytestmark = pytest.mark.analysis

UNSEEN = "\N{ZERO WIDTH SPACE}"


def deliver(url, server):
    """What waits goes to the test's own receivers, in place of the installation's addresses."""
    Destination.objects.update(url=url)
    Webhook.objects.update(url=f"http://{server.host}/hook")
    for work in Work.objects.filter(task__in=DELIVERIES).order_by("pk"):
        run_here(work)


def assert_whole(*texts):
    whole, garbled = labels_in(text.replace(UNSEEN, "") for text in texts)
    assert (whole >= {"title", "told", "clean"}, garbled) == (True, set())


@pytest.fixture
def mailbox(fence):
    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                    server.mails.append(email.message_from_bytes(mail, policy=email.policy.SMTP))
                self.wfile.write(b"221 bye\r\n" if line.upper() == b"QUIT\r\n" else b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        server.mails, server.port = [], server.server_address[1]
        fence.ports.add(server.port)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_webhook_gets_the_very_text(installation, server):
    deliver(f"json://{server.host}/chat", server)
    _, resumed = (each.json["data"] for each in server.received if each.path == "/hook")
    [dataset] = resumed["datasets"]
    assert (resumed["title"], resumed["reason"]) == (name("title"), prose("reason"))
    assert (dataset["namespace"], dataset["dataset"]) == (NS, BOARD["dataset"])


def test_slack_gets_no_mention_and_no_link(installation, server, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{server.host}/slack")
    monkeypatch.setattr(NotifySlack, "request_rate_per_sec", 0)
    server.says = b"ok"
    deliver("slack://T0000/B0000/token", server)
    sent = [each.json["attachments"][0] for each in server.received if each.path != "/hook"]
    texts = [each[part] for each in sent for part in ("title", "text")]
    assert not any(re.search(r"[<>]|@all", text) for text in texts)
    assert_whole(*map(html.unescape, texts))


def test_a_chat_that_takes_all_text_for_markdown_gets_no_mention_or_link(installation, server):
    deliver(f"mmost://{server.host}/token", server)
    texts = [each.json["text"] for each in server.received if each.path != "/hook"]
    assert not any("<a " in MarkdownIt().render(text) or "@all" in text for text in texts)
    assert_whole(*texts)


@pytest.mark.parametrize("form", ["text", "html"])
def test_mail_gets_no_header_and_no_element(installation, server, mailbox, form):
    parties = "from=backtrail@tests.invalid&to=team@tests.invalid"
    deliver(f"mailto://127.0.0.1:{mailbox.port}?smtp=127.0.0.1&{parties}&format={form}", server)
    assert not any("X-Ran" in mail for mail in mailbox.mails)
    bodies = [mail.get_body().get_content() for mail in mailbox.mails]
    if form == "html":
        assert {tag for body in bodies for tag in re.findall(r"<([^\s/>]*)", body)} == {"br"}
        bodies = [html.unescape(body).replace("\N{NO-BREAK SPACE}", " ") for body in bodies]
    assert_whole(*bodies, *(mail["Subject"] for mail in mailbox.mails))
    assert PRINTABLE in mailbox.mails[-1]["Subject"].replace(UNSEEN, "")
