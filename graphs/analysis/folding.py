"""Which part of a large graph to draw. The rest is folded into exact counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic

from graphs.analysis.reach import N

_HOPS = 2
_SMALL = 10
_FAN_OUT = 6
_AT_FIRST = 14
_PER_OPENING = 10
_MOST = 100  # On each side. Layout takes about a second at 200 nodes, and ten at 1,000.


@dataclass(frozen=True)
class Unfolded(Generic[N]):
    shown: list[N]
    folded: dict[N, int]
    """For a node that is shown, how many of its neighbours are not."""
    full: bool


def unfold(
    focus: N, links: Iterable[tuple[N, N]], *, opened: Sequence[N], pinned: Sequence[N]
) -> Unfolded[N]:
    """`links` come most important first. Each time that a node is opened, it shows some more."""
    neighbours = defaultdict(list)
    for near, far in links:
        neighbours[near].append(far)
    shown = {focus: None}

    def hidden(node: N) -> list[N]:
        return [far for far in neighbours[node] if far not in shown]

    def show(node: N, most: int, room: int) -> list[N]:
        chosen = hidden(node)[: max(min(most, room - len(shown)), 0)]
        shown.update(dict.fromkeys(chosen))
        return chosen

    frontier = [focus]
    is_small = len({far for found in neighbours.values() for far in found}) <= _SMALL
    for _ in range(_SMALL if is_small else _HOPS):
        frontier = [far for node in frontier for far in show(node, _FAN_OUT, _AT_FIRST)]
    for node in opened:
        if node in shown or node in pinned:
            show(node, _PER_OPENING, _MOST)
    shown |= dict.fromkeys(pinned[:_MOST])
    folded = {node: count for node in shown if (count := len(hidden(node)))}
    return Unfolded(list(shown), folded, len(shown) >= _MOST)
