"""The SDK's one walk of a graph."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def reach(starts: Iterable[T], near: Callable[[T], Iterable[T]], steps: int = -1) -> dict[T, T]:
    """Maps the starts, and all that is within so many steps (by default any), to the nearest start.

    Of two that are equally near, it takes the first.
    """
    origin = {start: start for start in starts}
    fresh = list(origin)
    while fresh and steps:
        last, fresh, steps = fresh, [], steps - 1
        for node in last:
            for other in near(node):
                if other not in origin:
                    origin[other] = origin[node]
                    fresh.append(other)
    return origin
