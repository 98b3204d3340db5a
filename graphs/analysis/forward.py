"""Which rows were built on bad or missing rows. A missing row has links only in the baseline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, among, as_ids, union
from graphs.analysis.pairs import Pair
from graphs.analysis.record import Edge, Stage
from graphs.analysis.sides import Side


@dataclass(frozen=True)
class Touch:
    pair: Pair
    touched: Ids
    doubtful: Ids
    """Rows that the links neither reach nor clear."""

    @property
    def untouched(self) -> Ids:
        if self.pair.stage.expired_at:
            return as_ids()
        every = np.arange(self.pair.id_count)
        return every[~among(every, union(self.touched, self.doubtful))]


def follow(
    pairs: Sequence[Pair], bad: Mapping[int, Ids], suspect_inputs: Mapping[int, Collection[int]]
) -> list[Touch]:
    """`pairs` hold one suspect version each, upstream first.

    `bad` has the stages where the fault begins, each with its bad rows.
    `suspect_inputs` has each stage's, with -1 for any without rows.
    """
    found: dict[int, Touch] = {}
    for pair in pairs:
        if pair.stage.expired_at:
            found[pair.stage.id] = Touch(pair, as_ids(), np.arange(pair.stage.row_count))
            continue
        stage, every = pair.stage, np.arange(pair.id_count)
        touched, doubtful = bad.get(stage.id, as_ids()), pair.diff.ids
        if stage.id in bad and not pair.compared:
            doubtful = every
        for source in suspect_inputs.get(stage.id, ()):
            if source not in found or found[source].pair.stage.expired_at:
                doubtful = every
                continue
            parents = found[source]
            children, whole = _children(pair, parents.pair, parents.touched)
            perhaps, all_known = _children(pair, parents.pair, parents.doubtful)
            touched = union(touched, children)
            doubtful = union(doubtful, perhaps) if whole and all_known else every
        if suspect_inputs.get(stage.id):
            doubtful = union(doubtful, _unlinked(pair))
        found[stage.id] = Touch(pair, touched, doubtful[~among(doubtful, touched)])
    return list(found.values())


def _unlinked(pair: Pair) -> Ids:
    every = np.arange(pair.now.stack.table.key_count)
    linked = union(*(pair.record.links_from(edge, every)[0] for edge in pair.stage.edges))
    return pair.now.ids(every[~among(every, linked)])


def _children(pair: Pair, source: Pair, ids: Ids) -> tuple[Ids, bool]:
    """In either run; and whether the links allow there to be no others."""
    if not len(ids):
        return ids, True
    now, before = (
        _through(pair, side, parents, ids)
        for side, parents in ((pair.now, source.now), (pair.baseline, source.baseline))
    )
    # A bad value may have kept its row out of a result, which only the baseline's links show.
    whole = now is not None and before is not None
    return union(*(each for each in (now, before) if each is not None)), whole


def _through(pair: Pair, side: Side, parents: Side, ids: Ids) -> Ids | None:
    edges = [edge for stage in side.stages for edge in _edges(stage, parents.stages)]
    if not edges or unrecorded(pair.record, edges):
        return None
    children = (pair.record.fed_by(edge, parents.to_version(edge.source, ids)) for edge in edges)
    return side.ids(union(*children))


def _edges(stage: Stage, sources: Sequence[Stage]) -> list[Edge]:
    return [edge for edge in stage.edges if any(edge.source == source.id for source in sources)]
