"""What happened to each opened row. docs/concepts/traces.md gives these rules as a table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import reduce

import numpy as np

from graphs.analysis.diff import Status
from graphs.analysis.gaps import Gap, covered, gaps_in, unrecorded
from graphs.analysis.ids import Ids, Mask, among, union
from graphs.analysis.pairs import Pair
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
    left_out: dict[Pair, Ids] = field(default_factory=dict)
    """At a stage that the baseline lacks, the rows of each input that it did not pass on."""


def judge(visits: Sequence[Visit]) -> list[Judgement]:
    left_out = _left_out_by_new_stages(visits)
    return [replace(_judge(visit), left_out=left_out[visit.pair]) for visit in visits]


def _judge(visit: Visit) -> Judgement:
    gaps = gaps_in(visit)
    status = visit.pair.diff.status(visit.opened)
    # Every row of a stage that only one run has is extra or missing, which says nothing of it.
    in_both_runs = bool(visit.pair.now_stages and visit.pair.baseline_stages)
    undecided = ~covered(visit, gaps) & in_both_runs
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
        if not (undecided & present).any():  # The test may read every link of the stage.
            return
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


def _left_out_by_new_stages(visits: Sequence[Visit]) -> dict[Pair, dict[Pair, Ids]]:
    """Rows of an input that some stage no longer reads, which no new stage passes on instead."""
    arrivals: dict[Pair, list[tuple[Pair, Parents]]] = defaultdict(list)
    for visit in visits:
        for parents in visit.parents:
            arrivals[parents.input.pair].append((visit.pair, parents))

    left_out: dict[Pair, dict[Pair, Ids]] = defaultdict(dict)
    for source, arrived in arrivals.items():
        new = {reader: p.input for reader, p in arrived if not reader.baseline_stages}
        if not new or any(unrecorded(source.record, via.slot.now) for via in new.values()):
            continue
        ids = union(*(p.parent for _, p in arrived if not p.input.slot.now))
        passed_on = union(
            *(p.parent[p.in_now] for _, p in arrived), *(via.feeding(ids) for via in new.values())
        )
        lost = ids[source.now.holds(ids) & ~among(ids, passed_on)]
        if len(lost):
            for reader in new:
                left_out[reader][source] = lost
    return left_out


def _count(versions: Sequence[Parents], test: Callable[[Parents], Mask]) -> Ids:
    return reduce(np.add, (parents.count(test(parents)) for parents in versions))
