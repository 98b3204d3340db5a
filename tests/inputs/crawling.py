"""Opens the pages by following their links, and reads them as a browser would."""

from collections import deque
from html.parser import HTMLParser
from urllib.parse import parse_qs, quote, unquote, urldefrag, urlencode, urljoin, urlsplit

from django.urls import get_resolver, resolve

from tests.inputs.installation import ENTITY
from tests.inputs.texts import name
from tests.support.routes import routes

_URLS = ("href", "src", "action", "formaction")


class Page(HTMLParser):
    def __init__(self, address, response):
        super().__init__()
        self.address, self.status, self.route = address, response.status_code, route_of(address)
        self.texts, self.names, self.urls, self.links = [], set(), [], []
        self.source = response.getvalue().decode()
        if "html" in response.get("Content-Type", ""):
            self.feed(self.source)
        elif self.status == 200:  # A graph, and its panel.
            self._read_json(response.json())
        if response.has_header("Location"):
            self.links.append(response["Location"])

    def _read_json(self, value, key=""):
        if isinstance(value, dict | list):
            for within, part in value.items() if isinstance(value, dict) else enumerate(value):
                self._read_json(part, within)
        elif key in ("panel", "status") and isinstance(value, str):
            self.feed(value)
        elif isinstance(value, str):
            self.texts.append(value)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}
        for key, value in attributes:
            self.urls += [value] * (key in _URLS and bool(value))
            if key == "href" or (key.startswith("data-") and (value or "").startswith("/")):
                self.links.append(value)
            if key in ("title", "value", "aria-label", "data-copy"):
                self.texts.append(value or "")

    def handle_data(self, text):
        self.texts.append(text)


def route_of(address):
    return resolve(unquote(urlsplit(address).path)).route


def page_routes():
    return {route for route in routes(get_resolver()) if not route.startswith("api/")}


def entrances(site):
    """The home page, and the addresses that forms and scripts make."""
    run = f"runs/{site.run.uid}"
    queries = {
        "": {},
        "search": {"q": "=«"},
        "covers": {"dataset_id": site.clean.pk, "at": site.at(0)},
        "fragments/entities/graph": ENTITY,
        f"comparisons/{site.run.pk}/{site.healthy.pk}": {},
        f"fragments/traces/{site.trace}": {},
        f"fragments/{run}": {"stage": name("source")},
        f"{run}/journeys": {"q": name("key")},
        f"runs/{quote(name('check1'))}/details": {},
        f"datasets/{site.clean.pk}": {},
        f"incidents/{site.ids['incidents'][1]}/served": {},
    }
    return [f"/{path}?{urlencode(query)}" for path, query in queries.items()]


def crawl(site, *, widely=False):
    """One address of each route; or a few for each set of names in its query."""
    client, start = site.browser(), entrances(site)
    waiting, seen, pages = deque(start), {}, []
    while waiting:
        address = waiting.popleft()
        parts = urlsplit(address)
        if parts.netloc or parts.scheme or parts.path.startswith(("/api/", "/static/")):
            continue
        asked = sorted(parse_qs(parts.query)) if widely else ()
        alike = seen.setdefault((route_of(address), *asked), set())
        if address not in alike and (len(alike) < (12 if widely else 1) or address in start):
            alike.add(address)
            pages.append(Page(address, client.get(address)))
            waiting += (urldefrag(urljoin(address, link)).url for link in pages[-1].links)
    return pages
