"""The one walk over rows: upstream, a stage at a time, however many rows each stage has."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphs.analysis.ids import Ids, Mask, as_ids, union
from graphs.analysis.matching import Slot
from graphs.analysis.pairs import Input, Pair, Pairs
from graphs.analysis.parents import Parents, parents_of
from lineage_core import limits

Choose = Callable[[Pair, Ids], Ids]
"""Which of the rows looked at to open."""


@dataclass(frozen=True)
class Visit:
    pair: Pair
    looked_at: Ids
    opened: Ids
    parents: tuple[Parents, ...] = ()
    """Those of the opened rows, for each input that could be followed."""
    rekeyed: tuple[Input, ...] = ()
    """Inputs that could not: their versions disagree on what identifies a row."""
    cut_short: bool = False

    @property
    def by_slot(self) -> dict[Slot, list[Parents]]:
        """The parents in each dataset, of which a stage may have read several versions."""
        slots = defaultdict(list)
        for parents in self.parents:
            slots[parents.input.slot].append(parents)
        return slots

    def has_link(self, test: Callable[[Parents], Mask]) -> Mask:
        """Which opened rows have a link, to any input, that passes the test."""
        return np.asarray(np.any([p.any(test(p)) for p in self.parents], axis=0))


def walk(pairs: Pairs, target: Pair, ids: Ids, choose: Choose) -> list[Visit]:
    """One visit for each stage reached, the target's first.

    A stage is visited after every stage that it feeds, and so only once. Runs that are wired
    differently may have no such order: there a stage is visited again until it gains no rows.
    """
    reached, waiting = {target: ids}, [target]
    visits: dict[Pair, Visit] = {}
    while waiting:
        pair = max(waiting, key=lambda pair: pair.rank)
        waiting.remove(pair)
        last = len(visits) >= limits.STAGES_PER_WALK
        visits[pair] = _visit(pairs, pair, reached[pair], choose, last=last)
        for parents in visits[pair].parents:
            source = parents.input.pair
            before = reached.get(source, as_ids())
            reached[source] = union(before, parents.parent)
            if len(reached[source]) > len(before) and source not in waiting:
                waiting.append(source)
    return list(visits.values())


def _visit(pairs: Pairs, pair: Pair, looked_at: Ids, choose: Choose, *, last: bool) -> Visit:
    opened = choose(pair, looked_at)
    inputs = pairs.inputs(pair) if len(opened) else []
    if last:
        return Visit(pair, looked_at, opened, cut_short=bool(inputs))
    followed = tuple(parents_of(pair, opened, via) for via in inputs if via.pair.keys_agree)
    rekeyed = tuple(via for via in inputs if not via.pair.keys_agree)
    return Visit(pair, looked_at, opened, followed, rekeyed)


def every_row(pair: Pair, ids: Ids) -> Ids:
    return ids
