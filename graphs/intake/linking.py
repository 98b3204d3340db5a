"""Turns a file of links, which names keys, into pairs of positions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.cores import on_cores
from graphs.analysis.frames import KEY, POSITION
from graphs.analysis.ids import Ids, as_ids, pack, union
from graphs.analysis.lookup import ABSENT, Lookup
from graphs.intake.tables import parse_needed, respell_links
from graphs.intake.tables.links import KeyColumn
from graphs.intake.tables.raw import PLACE, RawTable
from graphs.intake.tables.spelling import Spelling

_AT_ONCE = 2**17


@dataclass(frozen=True)
class Keys:
    """The distinct keys that links may point at, in order: a key's index is its position."""

    of: str
    columns: Mapping[str, Spelling]
    """The key's columns, and how each was read."""
    keys: pl.Series

    @classmethod
    def from_rows(cls, of: object, columns: Mapping[str, Spelling], rows: pl.DataFrame) -> "Keys":
        return cls(str(of), columns, rows.filter(pl.col(POSITION).is_first_distinct())[KEY])

    def link_columns(self, prefix: str) -> dict[str, KeyColumn]:
        return {
            prefix + column: KeyColumn(self.keys, part, spelling)
            for part, (column, spelling) in enumerate(self.columns.items())
        }

    @property
    def has_null(self) -> bool:
        """The key with every part null sorts first."""
        return frames.join_key([""] * len(self.columns)) in self.keys.head(1)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.keys)

    def positions(self, links: RawTable, prefix: str) -> Ids:
        """`ABSENT` where there is no such key."""
        lookup, key = self._lookup, frames.joined(self.link_columns(prefix))
        found = on_cores(
            lambda some: lookup.indexes(some.select(key).to_series()),
            links.frame.iter_slices(_AT_ONCE),
            worth_it=links.frame.height > _AT_ONCE,
        )
        return np.concatenate([as_ids(), *found])

    def require(self, links: RawTable, prefix: str) -> Ids:
        positions = self.positions(links, prefix)
        if (dangling := links.frame.filter(positions == ABSENT)).height:
            first = dangling.head(1).select(frames.joined(self.link_columns(prefix))).item()
            key = ", ".join(repr(part[:200]) for part in frames.split_key(first))
            more = f" Links like this: {dangling.height:,}." if dangling.height > 1 else ""
            if not first.strip(frames.SEPARATOR):
                more += ' In delimited text, write a row with no values as "" in each cell.'
            raise links.error(dangling[PLACE][0], f"{self.of} has no row with the key {key}.{more}")
        return positions


def read_links(file: str, data: bytes, children: Keys, parents: Keys, spelling: Spelling) -> Ids:
    keys = children.link_columns("out_") | parents.link_columns("in_")
    table = parse_needed(file, data, list(keys))
    del data
    if children.has_null and parents.has_null:
        table = table.with_bare_line()
    # A cell that is already spelled as the record spells a key needs no reading.
    if all(key.spelling == Spelling() for key in keys.values()):
        ends = children.positions(table, "out_"), parents.positions(table, "in_")
        if not any(ABSENT in end for end in ends):
            return union(pack(*ends))
    table = respell_links(table, keys, spelling)
    return union(pack(children.require(table, "out_"), parents.require(table, "in_")))
