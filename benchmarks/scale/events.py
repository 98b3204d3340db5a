"""How many events a second become queryable, and how the gate fares meanwhile."""

import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from benchmarks.scale.gate import Gate
from benchmarks.scale.load import CLIENTS, Producers
from benchmarks.scale.report import Line
from benchmarks.sites import new_site
from graphs.analysis.names import Name, id_for
from lineage_core.batches import batches
from lineage_site.demo.estate import table
from lineage_site.demo.fortnight import fortnight
from tests.support import servers

COMPANIES_SINGLY, COMPANIES_IN_BATCHES, BATCH = 6, 30, 500

_FORTNIGHT = [(each["eventTime"], json.dumps(each)) for each in fortnight(date(2026, 1, 15))]


def events_of(label: str, companies: int) -> list[bytes]:
    """The demo's fortnight, with other jobs, datasets and runs for each company, as time passes."""

    def at(company: str, text: str) -> bytes:
        text = re.sub(r'("namespace": "[^"]*)', rf"\1/{company}", text)
        return re.sub(r'(?<="runId": ")[^"]*', lambda m: str(id_for(company, m[0])), text).encode()

    return [at(f"{label}{n}", text) for _, text in sorted(_FORTNIGHT) for n in range(companies)]


def in_batches(events: list[bytes]) -> list[bytes]:
    return [b"[%b]" % b",".join(batch) for batch in batches(events, BATCH)]


def _upstream(site: servers.Site, company: str) -> list[Any]:
    """What a company's revenue was made from, in terms that are alike for all companies."""
    namespace, dataset = table("finance.revenue_by_region")
    name = Name(f"{namespace}/{company}", dataset)
    newest = site.api.get(f"/datasets/{name.id}/versions").json()["results"][0]
    asked = {"namespace": name.namespace, "dataset": dataset, "version": newest["run_id"]}
    stops = site.api.get("/upstream", params=asked | {"limit": 1_000}).json()["results"]
    return sorted((stop["dataset"], stop["depth"], stop["evidence"]) for stop in stops)


def lines(scale: float) -> Iterator[Line]:
    singles = events_of("single", max(round(COMPANIES_SINGLY * scale), 1))
    batched = events_of("batched", max(round(COMPANIES_IN_BATCHES * scale), 1))
    bodies = in_batches(batched)
    with new_site() as site:
        producers, gate = Producers(site.serve()), Gate(site)
        producers.post("/lineage", events_of("warm", 1)[:200])
        nothing, _ = gate.beside(lambda: producers.post("/lineage/batch", [b"[]"] * len(singles)))
        singly, beside_singles = gate.beside(lambda: producers.post("/lineage", singles))
        together, beside_batches = gate.beside(lambda: producers.post("/lineage/batch", bodies))
        assert site.api.get("/events").json()["count"] >= len(singles) + len(batched)
        assert _upstream(site, "single0") == _upstream(site, "batched0") != []

    empty, single, batch = len(singles) / nothing, len(singles) / singly, len(batched) / together
    yield Line(
        f"{len(singles):,} single events, {CLIENTS} clients, until queryable",
        f"{single:,.0f} a second",
        f"An empty authenticated POST: {empty:,.0f} a second",
        f"{single / empty:.0%} of its rate",
        "At least a third",
        single >= empty / 3,
    )
    yield Line(
        f"{len(batched):,} events in batches of {BATCH}, until queryable",
        f"{batch:,.0f} a second",
        f"Single events: {single:,.0f} a second",
        f"{batch / single:.1f} times the rate",
        "5 times",
        batch >= 5 * single,
    )
    yield gate.line("during the single events", beside_singles)
    yield gate.line("during the batches", beside_batches)
