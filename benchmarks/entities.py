"""Walks among a million links between entities, through the API, on PostgreSQL."""

import gc
import random
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import accumulate, count, islice, pairwise
from typing import Any

import httpx
import psycopg

from benchmarks.events import timed
from tests.support import servers

Name = tuple[str, str]
Pair = tuple[Name, Name]

LINKS, PRODUCTS, HUB_ORDERS, CHAIN, SAMPLE = 1_000_000, 5_000, 100_000, 2_000, 500
BATCH, BATCHES, SINGLES, REPEATS = 1_000, 10, 200, 5
HUB = ("product", "hub")
BALANCES = [("balance", str(day)) for day in range(CHAIN + 1)]


def trade(draw: random.Random, prefix: str = "") -> Iterator[Pair]:
    """Customer after customer. Most sizes have a long tail, and products a Zipf distribution."""
    serial, weights = count(), list(accumulate(1 / rank for rank in range(1, PRODUCTS + 1)))

    def new(kind: str) -> Name:
        return kind, f"{prefix}{next(serial)}"

    def some(most: int) -> range:
        return range(min(int(draw.paretovariate(1.3)), most))

    while True:
        previous, invoice = new("customer"), new("invoice")
        for _ in some(40):  # Each order is renewed as the next.
            order = new("order")
            yield from pairwise([previous, *(new("quote") for _ in some(6)), order])
            for _ in some(30):
                charge, line = new("charge"), new("invoice_line")
                [product] = draw.choices(range(PRODUCTS), cum_weights=weights)
                yield ("product", str(product)), charge
                yield from pairwise([order, charge, line, invoice])
                if draw.random() < 0.05:
                    yield line, new("credit_note")
            if draw.random() < 0.6:
                yield from ((invoice, new("payment")) for _ in some(4))
                invoice = new("invoice")
            previous = order


def load(url: str, draw: random.Random) -> list[Name]:
    """Shuffled, so that no walk finds its rows side by side."""
    pairs = [*pairwise(BALANCES), *((HUB, ("order", f"h{n}")) for n in range(HUB_ORDERS))]
    pairs += islice(trade(draw), LINKS - len(pairs))
    draw.shuffle(pairs)
    ids = {name: pk for pk, name in enumerate(dict.fromkeys(n for p in pairs for n in p), 1)}
    targets = {target for _, target in pairs}
    texts = "relationship, source_version, target_version, transformation, rule_version, run_id"
    columns = f"source_id, target_id, digest, input_hash, output_hash, correlation_id, {texts}"
    same = ("made", "1", "1", "rule", "3", "run", "2026-03-01T00:00Z", "benchmark")
    with psycopg.connect(url, autocommit=True) as database, database.cursor() as cursor:
        with cursor.copy("COPY graphs_entity (type, key, has_source) FROM STDIN") as rows:
            for name in ids:
                rows.write_row((*name, name in targets))
        with cursor.copy(f"COPY graphs_entitylink ({columns}, at, sender) FROM STDIN") as rows:
            for source, target in pairs:
                digest = uuid.UUID(int=draw.getrandbits(128)).hex
                details = digest, 2 * digest, 2 * digest, digest[:5]
                rows.write_row((ids[source], ids[target], *details, *same))
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")  # Or the load is still being written during the walks.
    return list(ids)


def row(what: str, times: list[float], sizes: str = "", depths: str = "") -> None:
    spread = f"{statistics.median(times):,.0f} ms | {max(times):,.0f} ms"
    print(f"| {what} | {sizes} | {depths} | {spread} |", flush=True)


def walks(site: servers.Site, what: str, starts: list[Name], direction: str) -> None:
    """The time is that of the first page, which takes the whole walk to count."""
    times, sizes, depths = [], [], []
    for kind, key in starts:
        route, began = f"/entities/{kind}/{key}/{direction}", time.perf_counter()
        answer = site.api.get(route).raise_for_status().json()
        times.append(1000 * (time.perf_counter() - began))
        assert answer["complete"]
        if answer["next"]:
            answer = site.api.get(f"{answer['next']}&offset={answer['count'] - 1}").json()
        sizes.append(answer["count"])
        depths.append(max((stop["depth"] for stop in answer["results"]), default=0))
    row(what, times, *(f"{statistics.median(n):,.0f}, {max(n):,}" for n in (sizes, depths)))


def reading(site: servers.Site, names: list[Name], draw: random.Random) -> None:
    def sample(*kinds: str, size: int = SAMPLE) -> list[Name]:
        traded = (name for name in names if name[0] in kinds and name[1].isdigit())
        return draw.sample(list(traded), size)

    walks(site, "Upstream of invoices and payments", sample("invoice", "payment"), "upstream")
    walks(site, "Downstream of customers and quotes", sample("customer", "quote"), "downstream")
    walks(site, "Downstream of products", sample("product", size=100), "downstream")
    walks(site, "Up a chain", BALANCES[-1:] * REPEATS, "upstream")
    walks(site, "Down a chain", BALANCES[:1] * REPEATS, "downstream")
    walks(site, "Downstream of the best seller", [("product", "0")] * REPEATS, "downstream")
    walks(site, "Downstream of a hub", [HUB] * REPEATS, "downstream")
    later = site.api.get("/entities/product/hub/downstream").json()["next"]
    site.api.get(later)
    row("The hub, from its third page on", [timed(site.api.get, later) for _ in range(REPEATS)])
    link = site.run("user", "reader", "--role", "viewer").stdout.strip()
    with httpx.Client(base_url=site.url, trust_env=False, timeout=120) as browser:
        browser.get(link)
        for what, starts in (("orders", sample("order", size=50)), ("the hub", [HUB] * REPEATS)):
            views = (f"/fragments/entities/graph?type={kind}&id={key}" for kind, key in starts)
            row(f"The page's graph and panel, of {what}", [timed(browser.get, v) for v in views])


def posting(site: servers.Site, draw: random.Random) -> None:
    def link(source: Name, target: Name) -> dict[str, Any]:
        ends = {"source": source, "target": target}
        named = {end: {"type": kind, "id": key} for end, (kind, key) in ends.items()}
        return {**named, "relationship": "made", "rule_version": "3", "output_hash": "f" * 64}

    links = (link(*pair) for pair in trade(draw, "new"))
    for size, requests in ((1, SINGLES), (BATCH, BATCHES)):
        bodies = [list(islice(links, size)) for _ in range(requests)]
        times = [timed(site.api.post, "/entities/links", json=body) for body in bodies]
        row(
            f"Posting {size:,} at a time: {1000 * size * requests / sum(times):,.0f} links/s", times
        )
    times = []
    for _ in range(REPEATS):
        answer = site.api.post("/entities/links", json=[link(BALANCES[-1], BALANCES[0])])
        assert answer.json()["code"] == "cycle"
        times.append(1000 * answer.elapsed.total_seconds())
    row("Refusing a link that closes the chain", times)


def main() -> None:
    draw = random.Random(8)
    with tempfile.TemporaryDirectory() as home, servers.Site(home) as site:
        url = site.enter_context(servers.postgres(servers.free_port(), durable=True))()
        site.env |= {"DATABASE_URL": url, "REDIS_URL": site.enter_context(servers.redis())}
        site.serve(worker=False)
        names = load(url, draw)
        gc.freeze()  # Or this process's own collections would be timed.
        print(f"{LINKS:,} links between {len(names):,} entities\n")
        print("| | Entities: median, most | Depth: median, most | Median | Worst |")
        print("|---|---|---|---|---|")
        reading(site, names, draw)
        posting(site, draw)


if __name__ == "__main__":
    main()
