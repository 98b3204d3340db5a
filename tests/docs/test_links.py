"""What the manual points at is there: pages, headings, pictures, addresses and source files."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from django.urls import is_valid_path

from tests.docs.manual import PAGES, inline, tokens
from tests.support.servers import ROOT

pytestmark = pytest.mark.analysis


def anchors(path):
    """As GitHub makes them. A second heading of the same words is not worth linking to."""
    pairs = pairwise(tokens(path))
    headings = (text.content for tag, text in pairs if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def targets(page):
    for token in inline(page, "link_open", "image"):
        address = urlsplit(token.attrs.get("href") or token.attrs["src"])
        if not address.scheme:
            path = PAGES[page].parent / unquote(address.path) if address.path else PAGES[page]
            yield path.resolve(), address.fragment


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {path for path, _ in targets("README.md")}
    assert [page for page, path in PAGES.items() if path.resolve() not in listed] == ["README.md"]


def test_the_site_has_the_pages_that_are_named():
    text = " ".join(path.read_text() for path in PAGES.values())
    named = set(re.findall(r"\bat\s`(/[\w/-]+)`", text))
    assert "/tokens" in named
    assert [address for address in named if not is_valid_path(address)] == []


def test_the_architecture_names_files_and_functions_that_exist():
    cited = r"`((?:graphs|triage|sdk|tests|lineage_\w+)/[\w/.]+)`(?:: `(\w+)`)?"
    named = re.findall(cited, PAGES["architecture.md"].read_text())
    assert any(name for _, name in named)
    for path, name in named:
        assert (ROOT / path).exists()
        assert not name or re.search(rf"(?m)^(def|class) {name}\b", (ROOT / path).read_text()), name
