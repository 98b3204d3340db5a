"""Sets of rows, held as sorted arrays of distinct integers."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

_FEW, _SPAN_PER_VALUE = 256, 64  # Within these, a table is faster than a search.


def as_ids(values: Iterable[int] = ()) -> Ids:
    return np.fromiter(values, dtype=np.int64)


def union(*sets: Ids) -> Ids:
    """Sorted and distinct, whatever the order and repeats of the arguments."""
    merged = np.sort(np.concatenate([as_ids(), *sets]))
    first = np.ones(len(merged), dtype=bool)
    first[1:] = merged[1:] != merged[:-1]
    return merged[first]


def among(values: Ids, members: Ids) -> Mask:
    """Which of `values` are in the set `members`."""
    if not len(members):
        return np.zeros(len(values), dtype=bool)
    low, span = members[0], members[-1] - members[0] + 1
    if len(values) > _FEW and span < _SPAN_PER_VALUE * len(values):
        table = np.zeros(span + 2, dtype=bool)  # With a place at each end for all that lies beyond.
        table[members - (low - 1)] = True
        found: Mask = table.take(values - (low - 1), mode="clip")
    else:
        found = members.take(np.searchsorted(members, values), mode="clip") == values
    return found


def ranges(starts: Ids, lengths: Ids) -> Ids:
    """`range(start, start + length)` for each pair, end to end."""
    before = np.cumsum(lengths) - lengths
    spread: Ids = np.repeat(starts - before, lengths) + np.arange(lengths.sum())
    return spread


def pack(children: Ids, parents: Ids) -> Ids:
    """One integer for each link, so that links too can be sorted and looked up as a set."""
    return children << 32 | parents


def unpack(links: Ids) -> tuple[Ids, Ids]:
    return links >> 32, links & 0xFFFFFFFF
