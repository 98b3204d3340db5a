"""The site's sections, in the on-call's order of need."""

from functools import cache
from typing import NamedTuple

from django.urls import resolve, reverse

from lineage_core.roles import Roles


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


class Section(NamedTuple):
    label: str
    tabs: dict[str, str]
    """The label of each page, by the name of its route."""
    also: tuple[str, ...] = ()
    """How the addresses of its other pages begin."""

    def holds(self, path: str) -> bool:
        return _start(path) in {*self.also, *(_start(_page(name).url) for name in self.tabs)}

    def links(self, role: str, path: str) -> list[Link]:
        pages = ((label, _page(name)) for name, label in self.tabs.items())
        return [Link(label, url, url == path) for label, (url, roles) in pages if role in roles]


SECTIONS = (
    Section("Inbox", {"home": "Inbox"}),
    Section("Incidents", {"incidents": "Incidents"}),
    Section(
        "Lineage",
        {
            "datasets": "Datasets",
            "jobs": "Jobs",
            "runs": "Runs",
            "backfills": "Backfills",
            "entities": "Entities",
            "sensitive": "Sensitive data",
        },
        also=("versions", "traces", "comparisons", "covers"),
    ),
    Section("Changes", {"changes": "Changes"}),
    Section(
        "Coverage",
        {
            "coverage": "Blind spots",
            "sources": "Sources",
            "aliases": "Aliases",
            "declared": "Declared lineage",
            "declared-comparison": "Declared against observed",
            "flows": "Manual flows",
            "read-logs": "Read logs",
        },
    ),
    Section(
        "Setup",
        {
            "events": "Events",
            "imports": "Run folders",
            "documents": "Documents",
            "teams": "Teams",
            "people": "People",
            "tokens": "Tokens",
            "webhooks": "Webhooks",
            "storage": "Storage",
            "erasures": "Erasures",
            "work": "Work",
            "audit": "Audit log",
            "api-docs": "API",
        },
    ),
)


def sections(role: str, path: str) -> list[Link]:
    """Each leads to the first of its pages that the role may open."""
    allowed = ((section, section.links(role, path)) for section in SECTIONS)
    return [Link(s.label, links[0].url, s.holds(path)) for s, links in allowed if links]


def tabs(role: str, path: str) -> list[Link]:
    """Of the section, if this is one of its several pages."""
    each = (section.links(role, path) for section in SECTIONS)
    return next((links for links in each if links[1:] and any(t.is_current for t in links)), [])


class _Page(NamedTuple):
    url: str
    roles: Roles


@cache
def _page(name: str) -> _Page:
    url = reverse(name)
    return _Page(url, vars(resolve(url).func)["roles"]["GET"])


def _start(path: str) -> str:
    return path.split("/")[1]
