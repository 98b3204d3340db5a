"""Rows that came out the same from other parents: a trace stops there, a comparison does not."""

import numpy as np

from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.parents import parents_of


def relinked(pair: Pair) -> tuple[Ids, list[Pair]]:
    """The rows, and the inputs for which it cannot be told."""
    every = np.arange(pair.id_count)
    same = every[~among(every, pair.diff.ids)]
    found, unknown = [], []
    for via in Pairs(pair.record).inputs(pair) if len(same) else []:
        if not via.pair.keys_agree or any(
            unrecorded(pair.record, edges) for edges in (via.now, via.baseline)
        ):
            unknown.append(via.pair)
        else:
            parents = parents_of(pair, same, via)
            found.append(same[parents.any(parents.lost | parents.gained)])
    return union(*found), unknown
