"""What happened to each opened row. docs/traces.md gives these rules as a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce

import numpy as np

from graphs.analysis.diff import Status
from graphs.analysis.gaps import Gap, covered, gaps_in
from graphs.analysis.ids import Ids, Mask
from graphs.analysis.parents import Parents
from graphs.analysis.walk import Visit


class Kind(StrEnum):
    NEVER_ARRIVED = "never_arrived"
    DROPPED = "dropped"
    DUPLICATED = "duplicated"
    CHANGED = "changed"
    ADDED = "added"
    RELINKED = "relinked"


_AT_A_SOURCE = {
    Status.MISSING: Kind.NEVER_ARRIVED,
    Status.EXTRA: Kind.ADDED,
    Status.DUPLICATED: Kind.DUPLICATED,
    Status.CHANGED: Kind.CHANGED,
}


@dataclass(frozen=True)
class Judgement:
    visit: Visit
    gaps: list[Gap]
    rows: dict[Kind, Mask]
    """The opened rows that are themselves a finding."""
    dropped_links: list[Mask]
    """For each input, the links whose parents this stage dropped."""


def judge(visit: Visit) -> Judgement:
    gaps = gaps_in(visit)
    status = visit.pair.diff.status(visit.opened)
    undecided = ~covered(visit, gaps)
    if not visit.parents:
        rows = {kind: undecided & (status == s) for s, kind in _AT_A_SOURCE.items()}
        return Judgement(visit, gaps, rows, [])

    rows = {}
    dropped_links = [np.zeros(len(parents.row), dtype=bool) for parents in visit.parents]

    def decide(fits: Mask) -> Mask:
        """The first rule that fits a row decides it."""
        decided = undecided & fits
        undecided[decided] = False
        return decided

    def drop_parents(test: Callable[[Parents], Mask], fits: Callable[[Ids, Ids], Mask]) -> None:
        """`fits` is given how many such links each row has in a dataset, and how many it gained."""
        fitting = {
            slot: undecided
            & fits(_count(versions, test), _count(versions, lambda parents: parents.gained))
            for slot, versions in visit.by_slot.items()
        }
        for parents, dropped in zip(visit.parents, dropped_links, strict=True):
            links = test(parents) & fitting[parents.input.slot][parents.row]
            dropped |= links
            decide(parents.any(links))

    present = status != Status.MISSING
    drop_parents(
        lambda parents: parents.stranded & (parents.status == Status.SAME),
        lambda lost, gained: present & (lost > gained),
    )
    decide(visit.has_link(lambda parents: parents.in_baseline & (parents.status == Status.MISSING)))
    rows[Kind.DROPPED] = decide(~present)
    drop_parents(lambda parents: parents.stranded, lambda lost, gained: gained == 0)
    decide(visit.has_link(lambda parents: parents.status != Status.SAME))
    rows[Kind.ADDED] = decide(status == Status.EXTRA)
    rows[Kind.DUPLICATED] = decide(status == Status.DUPLICATED)
    rows[Kind.RELINKED] = decide(visit.has_link(lambda parents: parents.lost | parents.gained))
    rows[Kind.CHANGED] = undecided
    return Judgement(visit, gaps, rows, dropped_links)


def _count(versions: Sequence[Parents], test: Callable[[Parents], Mask]) -> Ids:
    return reduce(np.add, (parents.count(test(parents)) for parents in versions))
