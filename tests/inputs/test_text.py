"""What users gave arrives whole, and as text, on pages, in downloads, in a shell and a terminal."""

import csv
import io
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from markdown_it import MarkdownIt

from tests.inputs.crawling import crawl, page_routes
from tests.inputs.description import good_requests, operations
from tests.inputs.installation import NS, PIPELINE
from tests.inputs.texts import LABEL, MARKER, labels_in, name, prose
from tests.support.folders import stage, write_folder

pytestmark = pytest.mark.analysis


def shown_as_text(pages):
    """The labels that the pages show whole."""
    whole = set()
    for page in pages:
        labels, garbled = labels_in(page.texts)
        assert page.status < 500, page.address
        assert not garbled, page.address
        assert not page.names & {f"x-{MARKER}", "!here", "a="}, page.address
        assert {urlsplit(url).scheme for url in page.urls} <= {"", "http", "https"}, page.address
        whole |= labels
    return whole


def test_each_page(installation, signed_in):
    pages = crawl(installation)
    assert shown_as_text(pages) > {"namespace", "cell", "title", "reason", "token", "entity"}
    client = signed_in()
    missed = page_routes() - {page.route for page in pages if page.status in (200, 302)}
    assert {route for route in missed if is_a_page(client, route)} == set()


def is_a_page(client, route):
    """It is none if it takes only a POST, or shows nothing of the record."""
    if re.match("sign-|healthz|metrics", route):
        return False
    return client.get("/" + re.sub("<.*?>", "1", route)).status_code != 405


@pytest.mark.slow
def test_all_that_was_given_is_whole_on_some_page(installation):
    given = set(LABEL.findall(str([request.body for request in installation.writes])))
    # No page shows an alert's key, and a refused event is shown as the JSON that it came as.
    assert given - shown_as_text(crawl(installation, widely=True)) == {"alert_key", "refused"}


def downloads(site, media_type):
    for operation in operations():
        described = operation.definition.raw["responses"].get("200", {}).get("content", {})
        for request in good_requests(operation, site) if media_type in described else ():
            response = request.send(site.api)
            if response["Content-Type"].startswith(media_type):
                disposition = response["Content-Disposition"]
                assert re.fullmatch(r'attachment; filename="[\w.-]+"', disposition)
                yield request.path, response.getvalue().decode("utf-8-sig")


def test_no_cell_of_a_download_is_a_formula(installation):
    found = dict(downloads(installation, "text/csv"))
    assert len(found) >= 9
    for path, text in found.items():
        cells = [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row]
        whole, garbled = labels_in(cells)
        assert (bool(whole), garbled) == (True, set()), path
        assert [cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)] == [], path


def test_a_report_in_markdown_has_no_markup_but_ours(installation):
    found = dict(downloads(installation, "text/markdown"))
    assert len(found) >= 3
    for path, text in found.items():
        blocks = MarkdownIt("commonmark").enable("table").parse(text)
        spans = [span for block in blocks for span in block.children or ()]
        marked = {span.type for span in [*blocks, *spans]}
        assert not marked & {"html_inline", "html_block", "em_open", "image"}, path
        assert all("/changes/" in s.attrs["href"] for s in spans if s.type == "link_open"), path
        whole, garbled = labels_in(span.content for span in spans if span.type == "text")
        assert (bool(whole), garbled) == (True, set()), path
        assert text.replace("\n", "").isprintable(), path


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_replay_command_hands_its_values_over_and_runs_none(installation, tmp_path, shell):
    folder = tmp_path / "shell"
    folder.mkdir()
    steps = installation.get(f"{installation.incident}/replay")["steps"]
    [command] = [step["command"] for step in steps if step["command"]]
    done = subprocess.run([shell, "-c", command], cwd=folder, capture_output=True, text=True)
    assert done.stdout.splitlines() == [NS, name("load"), name("load2"), name("parameter")]
    assert [*folder.iterdir()] == []


class TestTheCommandLine:
    @staticmethod
    def printed(capsys, *arguments):
        try:
            call_command(*arguments)
            ending = ""
        except SystemExit as stop:
            ending = str(stop)
        text = "".join([*capsys.readouterr(), ending])
        assert text.replace("\n", "").isprintable()
        assert not re.search("^X-Ran", text, re.MULTILINE | re.IGNORECASE)
        return text

    def test_a_trace(self, installation, capsys):
        row = PIPELINE["pipeline"], PIPELINE["run"], name("total"), name("served_key")
        text = self.printed(capsys, "trace", *row)
        assert name("lost_key") + r"\x1b]0;ran\x07\x1b[31m\nX-Ran" in text

    def test_a_refusal(self, installation, capsys):
        row = PIPELINE["pipeline"], PIPELINE["run"], name("total"), prose("typed")
        assert "«typed»" in self.printed(capsys, "trace", *row)

    def test_an_import_that_warns_and_one_that_is_refused(self, transactional_db, capsys, tmp_path):
        odd = "\x1b[31modd"
        warns = write_folder(tmp_path / "a", [stage("s", {"a": odd}, value="v")], **{odd: 1})
        refused = write_folder(tmp_path / odd, [stage("s", [{odd: 1}]) | {"key": ["b"]}], run="b")
        (refused / "0.csv").write_text(f"{odd}\n1\n")
        text = self.printed(capsys, "import", warns, refused)
        assert re.search(r"Warning: .*\\x1b\[31modd", text)
        assert re.search(r"Refused .*\\x1b\[31modd", text)

    def test_a_declared_file_that_is_refused(self, transactional_db, capsys, tmp_path):
        (path := tmp_path / "\x1b[31modd.csv").write_text("\x1b[31ma,b\n1,2\n")
        assert r"\x1b[31modd" in self.printed(capsys, "declare", path)
