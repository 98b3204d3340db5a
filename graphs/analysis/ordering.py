from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def upstream_first(preferred: Sequence[T], flows: Iterable[tuple[T, T]]) -> Iterator[T]:
    """Each once. Where the flows leave a choice, or form a cycle, the order given decides."""
    place = {item: index for index, item in enumerate(preferred)}
    onward, awaited = defaultdict(list), [0] * len(preferred)
    for source, target in {(place[a], place[b]) for a, b in flows if a != b}:
        onward[source].append(target)
        awaited[target] += 1
    ready, done = [index for index, count in enumerate(awaited) if not count], set[int]()
    left = (index for index in range(len(preferred)) if index not in done)
    while len(done) < len(preferred):
        index = heappop(ready) if ready else next(left)
        done.add(index)
        yield preferred[index]
        for target in onward[index]:
            awaited[target] -= 1
            if not awaited[target] and target not in done:
                heappush(ready, target)
