"""How long the walk of one column takes, when it crosses 100,000 edges."""

import json
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.events import in_batches, timed
from benchmarks.sites import on_both_databases
from tests.support import servers
from tests.support.events import NS, event, made

EDGES, LAYERS, SOURCES, PARENTS, REPEATS = 100_000, 10, 5, 2, 10
SHAPES = {"wide": 100, "narrow": 20}


def warehouse(name: str, width: int) -> Iterator[Any]:
    """One column feeds the first layer. Each later one takes from a few random columns before."""
    dice, tables = random.Random(0), EDGES // (LAYERS * SOURCES * width)
    columns = [f"column_{n}" for n in range(width)]
    for layer in range(LAYERS + 1):
        for table in range(tables):
            parents = [f"{name}_{layer - 1}_{n}" for n in dice.sample(range(tables), PARENTS)]
            offered = [f"{parent}.{column}" for parent in parents for column in columns]
            sources = {
                column: " ".join(dice.sample(offered, SOURCES)) if layer else f"{name}.root"
                for column in columns
            }
            output = made(f"{name}_{layer}_{table}", **sources)
            yield event("COMPLETE", layer + 1, output["name"], [], output, job=output["name"])
    yield event("COMPLETE", 0, name, [], name)


def walks(site: servers.Site) -> dict[str, str]:
    figures = dict[str, str]()
    for name, width in SHAPES.items():
        in_batches(site, events := list(warehouse(name, width)))
        site.settle()
        shape, asked = (
            f"{len(events) - 1:,} tables",
            {"namespace": NS, "dataset": name, "column": "root"},
        )
        command = [sys.executable, "-m", "benchmarks.column_walk", name]
        alone = subprocess.run(command, env=site.env, stdout=subprocess.PIPE, check=True).stdout
        figures |= {f"{shape}: {what}": f"{ms:.0f} ms" for what, ms in json.loads(alone).items()}
        for what, query in (
            ("request", asked),
            ("request, from a version", asked | {"version": name}),
        ):
            first, *times = (timed(site.api.get, "/impact", params=query) for _ in range(REPEATS))
            answer = site.api.get("/impact", params=query).json()
            assert (answer["count"], answer["complete"]) == ((len(events) - 1) * width, True)
            figures[f"{shape}: {what}"] = f"{statistics.median(times):.0f} ms (first {first:.0f})"
    return figures


if __name__ == "__main__":
    on_both_databases(walks)
