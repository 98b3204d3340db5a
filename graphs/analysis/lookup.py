"""Finds millions of keys among millions. A join takes eight times as long, and is built anew."""

import numpy as np
import polars as pl

from graphs.analysis.ids import Ids

ABSENT = -1
_SLOTS_PER_KEY = 3


class Lookup:
    """A hash table of one key a slot. Those that find theirs taken go to a smaller table."""

    def __init__(self, keys: pl.Series, seed: int = 0) -> None:
        """The keys are distinct."""
        self._keys, self._seed = keys, seed
        self._table = np.zeros(1 << (len(keys) * _SLOTS_PER_KEY // 2).bit_length(), np.uint32)
        slots, indexes = self._slots(keys), np.arange(len(keys), dtype=np.uint32)
        self._table[slots] = indexes
        self._displaced = indexes[self._table[slots] != indexes]
        self._rest = Lookup(keys[self._displaced], seed + 1) if len(self._displaced) else None

    def indexes(self, wanted: pl.Series) -> Ids:
        """Of each among the keys, or `ABSENT`."""
        if self._keys.is_empty():
            return np.full(len(wanted), ABSENT)
        proposed = self._table[self._slots(wanted)]
        missed = (self._keys[proposed] != wanted).arg_true().to_numpy()
        found: Ids = proposed.astype(np.int64)
        found[missed] = ABSENT
        if self._rest and len(missed):
            later = self._rest.indexes(wanted[missed])
            found[missed[later != ABSENT]] = self._displaced[later[later != ABSENT]]
        return found

    def _slots(self, keys: pl.Series) -> Ids:
        slots: Ids = keys.hash(self._seed).to_numpy().view(np.int64) & len(self._table) - 1
        return slots
