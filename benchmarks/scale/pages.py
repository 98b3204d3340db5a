"""Every page, fragment and API answer among a large estate, beside the same on the demo.

Each page's figures go to standard error.
"""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx

from benchmarks.scale.estate import Estate
from benchmarks.scale.report import Line, duration
from benchmarks.sites import new_site
from tests.support import servers
from tests.support.demo import furnish

_REPEATS, _SECONDS_FOR_REPEATS = 5, 1.0
_MOST = 3
_NAMED = 4


class Cost(NamedTuple):
    seconds: float
    queries: int


class Compared(NamedTuple):
    page: str
    large: Cost
    demo: Cost

    @property
    def ratio(self) -> float:
        return self.large.seconds / self.demo.seconds

    def __str__(self) -> str:
        return f"`{self.page}` {duration(self.large.seconds)} ({self.ratio:.1f} times)"


def measure(site: servers.Site, estate: Estate) -> Iterator[Line]:
    """The site is filled and serving. It gains the demo, so that every route has an answer."""
    with new_site() as small:
        for each in (small.serve(), site):
            inside(each, "demo")
            furnish(each)
        yield from compare(site, small, estate)


def open_incident(site: servers.Site, estate: Estate) -> int:
    """Joins that of the estate's fault, if it is open already."""
    opened = site.api.post("/incidents", json={"title": "A hub is wrong", **estate.fault.as_asked})
    site.settle()
    return int(opened.raise_for_status().json()["id"])


def compare(large: servers.Site, small: servers.Site, estate: Estate) -> Iterator[Line]:
    subjects: dict[str, dict[str, Any]] = {
        "Lists, and the demo's own pages": {},
        "Pages of a typical dataset": {"dataset": str(estate.typical.id)},
        "Pages of the large incident": {"incident": open_incident(large, estate)},
        "Pages of the most read dataset": {"dataset": str(estate.hub.id)},
    }
    with _reader(large) as here, _reader(small) as there:
        yield _first_view(large, here, subjects["Pages of the large incident"]["incident"])
        on_the_demo = inside(small, "addresses")
        for title, subject in subjects.items():
            pages = [
                Compared(page, *_in_turns((here, path), (there, on_the_demo[page])))
                for page, path in inside(large, "addresses", **subject).items()
            ]
            pages.sort(key=lambda each: -each.ratio)
            for each in pages:
                print(each, f"{each.large.queries} to {each.demo.queries} queries", file=sys.stderr)
            yield from _summary(title, pages)


def _first_view(site: servers.Site, client: httpx.Client, incident: int) -> Line:
    """It has a worker store the outline for the later ones. The storage page does likewise."""
    seconds = _cost(client, f"/incidents/{incident}").seconds
    _cost(client, "/storage")
    site.settle()
    return Line("The large incident's first view", duration(seconds), "", "", "", None)


def _summary(title: str, pages: list[Compared]) -> Iterator[Line]:
    slow = [each for each in pages if each.ratio > _MOST]
    worst = ", ".join(map(str, slow[:_NAMED] or pages[:1]))
    yield Line(
        f"{title}: {len(pages)} addresses",
        f"median {duration(statistics.median(each.large.seconds for each in pages))}",
        f"On the demo: {duration(statistics.median(each.demo.seconds for each in pages))}",
        f"median {statistics.median(each.ratio for each in pages):.1f} times; "
        f"{len(slow) or 'none'} over. Worst: {worst}",
        f"each at most {_MOST} times",
        not slow,
    )
    more = [each for each in pages if each.large.queries > each.demo.queries]
    more.sort(key=lambda each: each.demo.queries - each.large.queries)
    named = (f"`{e.page}` {e.large.queries} to {e.demo.queries}" for e in more[:_NAMED])
    yield Line(
        "Their queries",
        f"{sum(each.large.queries for each in pages):,} in all",
        f"On the demo: {sum(each.demo.queries for each in pages):,}",
        f"{len(more)} make more: {', '.join(named)}" if more else "none makes more",
        "the same number",
        not more,
    )


def _in_turns(*asked: tuple[httpx.Client, str]) -> list[Cost]:
    """The median of each. What takes seconds is asked for once."""
    rounds: list[list[Cost]] = []
    deadline = time.monotonic() + _SECONDS_FOR_REPEATS
    while len(rounds) < _REPEATS and time.monotonic() < deadline:
        rounds.append([_cost(client, path) for client, path in asked])
    return [statistics.median_low(costs) for costs in zip(*rounds, strict=True)]


def _cost(client: httpx.Client, path: str) -> Cost:
    start = time.perf_counter()
    response = client.get(path)
    assert response.status_code < 400, f"{path}: {response.status_code} {response.text[:300]}"
    return Cost(time.perf_counter() - start, int(response.headers["X-Queries"]))


def sign_in_link(site: servers.Site) -> str:
    return str(site.run("user", "benchmark", "--role", "admin").stdout.strip())


@contextmanager
def _reader(site: servers.Site) -> Iterator[httpx.Client]:
    """An admin, at a second web server of the site, which counts queries."""
    command = [*site.program, *_calling("serve")]
    with (
        servers.running(command, r"at (http\S+)\n", env=site.env) as (_, url),
        httpx.Client(base_url=url[1], trust_env=False, timeout=300) as client,
    ):
        client.get(httpx.URL(sign_in_link(site)).path)
        yield client


def inside(site: servers.Site, function: str, **arguments: Any) -> Any:
    """Calls a function of `pages_inside`."""
    return json.loads(site.run(*_calling(function, **arguments)).stdout.splitlines()[-1])


def _calling(function: str, **arguments: Any) -> list[str]:
    question = json.dumps([function, arguments])
    code = f"from benchmarks.scale.pages_inside import answer; answer({question!r})"
    return ["shell", "--no-imports", "-c", code]
