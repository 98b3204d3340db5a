"""For `benchmarks.columns`: times the walk alone, in a process that is set up like the server."""

import json
import os
import statistics
import sys
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_site.settings")
django.setup()

from graphs.analysis.columns import ColumnWalk, Hop, Hops  # noqa: E402
from graphs.analysis.names import Name  # noqa: E402
from graphs.analysis.versions import Node  # noqa: E402
from graphs.selectors.hops import StoredHops  # noqa: E402
from lineage_site.server import collect_less_often  # noqa: E402
from tests.support.events import NS  # noqa: E402


def median_ms(work: Callable[[], object]) -> float:
    return 1000 * statistics.median(timeit.repeat(work, "gc.enable()", number=1, repeat=9))


def main(dataset: str) -> None:
    start, held = Name(NS, dataset).id, defaultdict[Node, list[Hop]](list)

    def walk(hops: Hops) -> ColumnWalk:
        return ColumnWalk([(Node(start, start), "root")], hops, upstream=False)

    def stored(nodes: Sequence[Node]) -> Iterator[Hop]:
        return StoredHops(upstream=False).today(nodes)

    def in_memory(nodes: Sequence[Node]) -> Iterator[Hop]:
        return (hop for node in nodes for hop in held[node])

    for hop in stored(list(walk(stored).by_table)):
        held[hop.link.near].append(hop)
    assert walk(in_memory).reached == walk(stored).reached
    collect_less_often()
    ways = {"walk, edges in memory": in_memory, "walk, reading the database": stored}
    print(json.dumps({what: median_ms(partial(walk, hops)) for what, hops in ways.items()}))


if __name__ == "__main__":
    main(sys.argv[1])
