"""A column of links names keys, and holds too few of them to settle a spelling for itself."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from graphs.analysis import frames
from graphs.intake.errors import BadFile
from graphs.intake.tables.column import Column
from graphs.intake.tables.spelling import LOCAL, Spelling, read_as, settle


@dataclass(frozen=True)
class KeyColumn:
    """One part of a stage's keys, and how its rows file was read."""

    keys: pl.Series
    part: int
    spelling: Spelling

    @cached_property
    def cells(self) -> pl.Series:
        return self.keys.str.split(frames.SEPARATOR).list.get(self.part)

    @property
    def is_numeric(self) -> bool:
        return self.cells.str.contains(f"{frames.NUMBER}|^$").all()

    def holds(self, cells: pl.Series) -> bool:
        return cells.is_in(self.cells.implode()).all()


def read_link_column(column: Column, key: KeyColumn, declared: Spelling) -> pl.Series:
    local = column.matching(LOCAL)
    if local.is_empty():
        return read_as(column, Spelling())
    column = replace(column, is_numeric=key.is_numeric)
    if key.spelling == Spelling():  # The keys had no locale, or are another run's.
        return read_as(column, Spelling() if key.holds(local) else settle(column, declared))

    like_keys = read_as(column, key.spelling)
    if not key.holds(like_keys):  # Another program may have saved the links.
        with suppress(BadFile):
            if key.holds(own := read_as(column, settle(column, declared))):
                return own
    return like_keys
