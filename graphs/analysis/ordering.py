from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import TypeVar

from graphs.analysis.reach import Link, reach

T = TypeVar("T", bound=Hashable)


def upstream_first(preferred: Sequence[T], flows: Iterable[tuple[T, T]]) -> Iterator[T]:
    """Each once. Where the flows leave a choice, or form a cycle, the order given decides."""
    place = {item: index for index, item in enumerate(preferred)}
    onward, backward, awaited = defaultdict(list), defaultdict(list), [0] * len(preferred)
    for source, target in {(place[a], place[b]) for a, b in flows if a != b}:
        onward[source].append(target)
        backward[target].append(source)
        awaited[target] += 1
    ready, done = [index for index, count in enumerate(awaited) if not count], set[int]()

    def among_the_rest(start: int, edges: Mapping[int, list[int]]) -> set[int]:
        found = reach(
            [start], lambda ns: (Link(n, m) for n in ns for m in edges[n] if m not in done)
        )
        return set(found.depth)

    def start_of_a_cycle() -> int:
        """Of one that waits for no other."""
        index = next(index for index in range(len(preferred)) if index not in done)
        while above := among_the_rest(index, backward) - among_the_rest(index, onward):
            index = min(above)
        return min(among_the_rest(index, backward))

    while len(done) < len(preferred):
        index = heappop(ready) if ready else start_of_a_cycle()
        done.add(index)
        yield preferred[index]
        for target in onward[index]:
            awaited[target] -= 1
            if not awaited[target] and target not in done:
                heappush(ready, target)
