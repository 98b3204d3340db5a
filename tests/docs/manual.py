"""The README and the pages under docs/, parsed. A page goes by its path within docs/."""

from functools import cache
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

from tests.support.servers import ROOT

DOCS = ROOT / "docs"
PAGES = {"README.md": ROOT / "README.md"} | {
    str(path.relative_to(DOCS)): path for path in sorted(DOCS.rglob("*.md"))
}
CLAIMED = []
"""The page and some words of each block that a test runs."""


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __repr__(self):
        return f"{self.page}:{self.line}"


@cache
def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text())


def inline(page, *kinds):
    children = (child for token in tokens(PAGES[page]) for child in token.children or ())
    return [child for child in children if child.type in kinds]


def blocks_of(page):
    found = (token for token in tokens(PAGES[page]) if token.type in ("fence", "code_block"))
    return [Block(page, token.map[0] + 1, token.info, token.content) for token in found]


def block(page, words):
    found = [each for each in blocks_of(page) if words in each.text]
    assert len(found) == 1, f"One block of {page} should hold {words!r}, not {found}."
    return found[0]


def runs(page, *words):
    """Gives a test the `blocks` that hold these words, which then count as run."""
    CLAIMED.extend((page, each) for each in words)
    return pytest.mark.parametrize("blocks", [(page, words)], ids=[page], indirect=True)
