"""In Chromium: from a click on a value to its narrowed graph, and the longest freeze of a view."""

import statistics
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from playwright.sync_api import Page

from benchmarks.scale.estate import Estate
from benchmarks.scale.pages import inside, open_incident, sign_in_link
from benchmarks.scale.report import Line, duration
from tests.support import servers
from tests.support.browser import Graph, chromium

_CLICK_SECONDS, _FREEZE_SECONDS = 1.0, 0.2
_VALUES_CLICKED = 3
_MOST_OPENINGS = 12
_CHARGES = 2_000

_WATCH = """
window.longest = 0;
new PerformanceObserver((tasks) => {
  window.longest = Math.max(window.longest, ...tasks.getEntries().map((task) => task.duration));
}).observe({ type: "longtask", buffered: true });
addEventListener("pointerdown", (event) => (window.clicked = event.timeStamp), true);
"""
# The page says so once its graph is built. Two frames later, it is on the screen.
_PAINTED = """(ready) => new Promise((resolve) => {
  const frame = (then) => requestAnimationFrame(then);
  const look = () => new RegExp(ready).test(document.getElementById("graph-hint").textContent)
    ? frame(() => frame(() => resolve(performance.now() - window.clicked)))
    : frame(look);
  look();
})"""
_RUN, _TRACE, _WALK = "served value", "ancestors of", "Data flows|No more can be drawn"
_IN_VIEW = """(id) => {
  const { cy } = document.getElementById("canvas")._cyreg;
  cy.center(cy.nodes(".line").filter((line) => line.data("whole") === id)[0]);
}"""


def clicks(site: servers.Site, run_id: str, what: str) -> Iterator[Line]:
    """Clicks the first few served values of a run. None may have been traced before."""
    with _page(site) as page:
        graph, times, frozen = Graph(page), [], []
        for number in range(_VALUES_CLICKED):
            page.goto(f"/runs/{run_id}")
            page.evaluate(_PAINTED, _RUN)
            values = [line for line in graph.lines() if "chip" in line["classes"]]
            _click(page, values[number % len(values)]["text"])
            times.append(page.evaluate(_PAINTED, _TRACE) / 1000)
            frozen.append(_longest_task(page))
    yield Line(
        f"Click to narrowed graph, {what}",
        f"median {duration(statistics.median(times))}, at most {duration(max(times))}",
        "",
        f"longest freeze {_freeze(max(frozen))}",
        f"under {duration(_CLICK_SECONDS)}; no freeze over {duration(_FREEZE_SECONDS)}",
        max(times) < _CLICK_SECONDS and max(frozen) <= _FREEZE_SECONDS,
    )


def freezes(site: servers.Site, estate: Estate) -> Iterator[Line]:
    """Each graph is opened, and then unfolded until no more can be drawn."""
    incident = open_incident(site, estate)
    of_hub = inside(site, "addresses", dataset=str(estate.hub.id))
    column = of_hub["/fragments/datasets/*/graph?column"].removeprefix("/fragments")
    views = {
        "the most read dataset": of_hub["/datasets/*/graph"],
        "one of its columns": column,
        "the large incident": f"/incidents/{incident}",
        "linked entities": _link_entities(site),
    }
    with _page(site) as page:
        frozen = {name: _unfold(page, path) for name, path in views.items()}
        for tab in ("pauses", "replay"):
            page.goto(f"/incidents/{incident}/{tab}")
            frozen[f"its {tab}"] = _longest_task(page)
    yield _freeze_line(frozen)


def _freeze_line(frozen: Mapping[str, float]) -> Line:
    return Line(
        "Longest freeze of a view, unfolded as far as it goes",
        _freeze(max(frozen.values())),
        "",
        "; ".join(f"{name}: {_freeze(seconds)}" for name, seconds in frozen.items()),
        f"at most {duration(_FREEZE_SECONDS)}",
        max(frozen.values()) <= _FREEZE_SECONDS,
    )


def _unfold(page: Page, path: str) -> float:
    page.goto(path)
    page.evaluate(_PAINTED, _WALK)
    for _ in range(_MOST_OPENINGS):
        folds = [line["text"] for line in Graph(page).lines() if "group" in line["classes"]]
        if not folds or "No more" in page.locator("#graph-hint").inner_text():
            break
        with page.expect_response("**/fragments/**/graph?*"):
            _click(page, max(folds, key=len))
        page.evaluate(_PAINTED, _WALK)
    return _longest_task(page)


def _click(page: Page, text: str) -> None:
    page.evaluate(_IN_VIEW, text)
    Graph(page).click(text)


def _link_entities(site: servers.Site) -> str:
    """A product that many charges were priced by, each with its line of an invoice."""
    ends = [
        pair
        for number in range(_CHARGES)
        for charge in [("charge", f"B-{number}")]
        for pair in ((("product", "busy"), charge), (charge, ("invoice_line", f"B-{number}/1")))
    ]
    links = [
        {"source": {"type": a, "id": b}, "target": {"type": c, "id": d}, "relationship": "led to"}
        for (a, b), (c, d) in ends
    ]
    site.api.post("/entities/links", json=links).raise_for_status()
    return "/entities?type=product&id=busy"


def _longest_task(page: Page) -> float:
    page.wait_for_timeout(100)  # A task is reported after its end.
    return float(page.evaluate("window.longest") / 1000)


def _freeze(seconds: float) -> str:
    return duration(seconds) if seconds else "under 50 ms"


@contextmanager
def _page(site: servers.Site) -> Iterator[Page]:
    with chromium() as browser:
        page = browser.new_page(base_url=site.url, viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        page.add_init_script(_WATCH)
        page.goto(sign_in_link(site))
        yield page
