"""The parents of some rows in one input: the union of their parents in both runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphs.analysis.ids import Ids, Mask, among, pack, union, unpack
from graphs.analysis.pairs import Input, Pair
from graphs.analysis.record import Edge, Record
from graphs.analysis.sides import Side


@dataclass(frozen=True)
class Parents:
    """The arrays run in step, with one entry for each link."""

    input: Input
    row_count: int
    row: Ids
    """The child, as an index into the rows that were asked about."""
    parent: Ids
    in_now: Mask
    in_baseline: Mask

    @cached_property
    def status(self) -> Ids:
        return self.input.pair.diff.of_cells.status(self.parent)

    @property
    def lost(self) -> Mask:
        return ~self.in_now

    @property
    def gained(self) -> Mask:
        return ~self.in_baseline

    @cached_property
    def stranded(self) -> Mask:
        """Lost by this row, and now feeding no other row of the stage either."""
        return self.lost & ~among(self.parent, self.input.feeding(union(self.parent[self.lost])))

    def count(self, links: Mask) -> Ids:
        """How many of these links each row has."""
        return np.bincount(self.row[links], minlength=self.row_count)

    def any(self, links: Mask) -> Mask:
        return self.count(links) > 0


def parents_of(pair: Pair, ids: Ids, via: Input) -> Parents:
    now = _links(pair.record, pair.now, via.pair.now, via.now, ids)
    baseline = _links(pair.record, pair.baseline, via.pair.baseline, via.baseline, ids)
    links = union(now, baseline)
    children, parents = unpack(links)
    rows = np.searchsorted(ids, children)
    return Parents(via, len(ids), rows, parents, among(links, now), among(links, baseline))


def _links(record: Record, child: Side, parent: Side, edges: Sequence[Edge], ids: Ids) -> Ids:
    found = []
    for edge in edges:
        children, parents = record.links_from(edge, child.to_version(edge.target, ids))
        found.append(
            pack(
                child.from_version(edge.target, children), parent.from_version(edge.source, parents)
            )
        )
    return union(*found)
