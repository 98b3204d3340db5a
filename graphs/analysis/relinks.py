"""Rows that came out the same from other parents: a trace stops there, a comparison does not."""

import numpy as np

from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.parents import parents_of


def relinked(pair: Pair) -> tuple[Ids, list[str]]:
    """The rows, and the names of the inputs for which it cannot be told."""
    every = np.arange(pair.id_count)
    same = every[~among(every, pair.diff.ids)]
    found, unknown = [], pair.inputs_without_rows if len(same) else []
    if len(same) and pair.expired_input:
        unknown.append(f"{pair.expired_input.of} (expired)")
    for via in Pairs(pair.record).inputs(pair) if len(same) else []:
        if via.pair.stage.dataset in pair.inputs_without_rows:
            continue
        bare = any(unrecorded(pair.record, edges) for edges in (via.slot.now, via.slot.baseline))
        if bare or via.guessed or not via.pair.keys_agree:
            unknown.append(via.pair.stage.name)
        else:
            parents = parents_of(pair, same, via)
            found.append(same[parents.any(parents.lost | parents.gained)])
    return union(*found), list(dict.fromkeys(unknown))
