"""Puts things into waves, each of which waits only for earlier ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graphs.analysis.ordering import upstream_first
from graphs.analysis.reach import Link, N, reach


def waves(items: Sequence[N], flows: Iterable[tuple[N, N]]) -> Iterator[tuple[int, list[N]]]:
    """Each item alone, or each cycle as one, with the earliest wave that follows all its sources.

    Waves count from 1. A flow from or to anything else is ignored.
    """
    among = set(items)
    within = [ends for ends in flows if among.issuperset(ends)]
    sources, wave = defaultdict(list), dict[N, int]()
    for source, target in within:
        sources[target].append(source)

    def unplaced_sources(targets: Sequence[N]) -> Iterator[Link[N]]:
        return (Link(t, source) for t in targets for source in sources[t] if source not in wave)

    for item in upstream_first(items, within):
        if item not in wave:
            # In this order, whatever is above it and has no wave yet is in a cycle with it.
            together = list(reach([item], unplaced_sources).depth)
            after = max((wave.get(s, 0) for each in together for s in sources[each]), default=0)
            wave |= dict.fromkeys(together, after + 1)
            yield after + 1, together
