"""Which keys differ between a version and its baseline, and how.

The keys of both, merged in order, are numbered from zero: these are the *ids* that a trace works
in. A diff lists only the keys that differ. That is enough to turn an id into a position on either
side, so a walk can follow links in both runs without reading a row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce
from typing import Final

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import KEY, POSITION, cell, number
from graphs.analysis.ids import Ids, among, as_ids, ranges
from graphs.analysis.lookup import ABSENT, Lookup
from graphs.analysis.record import BlockRef, Layout, Table

Blocks = Sequence[BlockRef]

ID: Final = "id"
_FLOAT_NOISE: Final = 1e-9
_BLOCKS_AT_ONCE = 64
_NO_COLUMN: Final = ""
"""The key's cells are as they were, but its value now comes from another of them."""

SCHEMA: Final = pl.Schema(
    {
        ID: pl.Int64,
        "status": pl.Int64,
        "value": pl.Float64,
        "baseline_value": pl.Float64,
        "period": pl.String,
        "columns": pl.String,  # Those that differ, joined as a key is; or `_NO_COLUMN`.
    }
)


class Status(IntEnum):
    SAME = 0
    MISSING = 1
    EXTRA = 2
    DUPLICATED = 3
    CHANGED = 4
    ERASED = 5
    """Whether it changed cannot be told."""

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Diff:
    frame: pl.DataFrame

    @cached_property
    def ids(self) -> Ids:
        return self.frame[ID].to_numpy()

    @cached_property
    def _statuses(self) -> Ids:
        return self.frame["status"].to_numpy()

    @cached_property
    def of_cells(self) -> "Diff":
        """What a reader of the stage can see: which column counts as the value is nothing to it."""
        return Diff(self.frame.filter(pl.col("columns").ne_missing(_NO_COLUMN)))

    def having(self, status: Status) -> Ids:
        found: Ids = self.ids[self._statuses == status]
        return found

    def status(self, ids: Ids) -> Ids:
        statuses = np.zeros(len(ids), dtype=np.int64)
        differs = among(ids, self.ids)
        statuses[differs] = self._statuses[np.searchsorted(self.ids, ids[differs])]
        return statuses

    def of(self, ids: Ids) -> pl.DataFrame:
        """The entries of these ids, all of which differ, in the order given."""
        return self.frame[np.searchsorted(self.ids, ids)]


def compare(now: Table, baseline: Table, layout: Layout, baseline_layout: Layout) -> pl.DataFrame:
    """Make a diff's frame. Blocks that both tables share, and read alike, are never read."""
    shared = {block.digest for block in now.blocks} & {block.digest for block in baseline.blocks}
    if layout.value != baseline_layout.value:
        shared.clear()
    unshared = ([b for b in table.blocks if b.digest not in shared] for table in (now, baseline))
    parts = (
        _differing(now.read(new), baseline.read(old), layout, baseline_layout)
        for new, old in _in_step(*unshared)
    )
    missing, extra = (pl.col("status") == s.value for s in (Status.MISSING, Status.EXTRA))
    ids = pl.coalesce(
        pl.col(POSITION) + missing.cum_sum(), pl.col("position_old") + extra.cum_sum()
    )
    return pl.concat(parts).with_columns(ids.alias(ID)).select(SCHEMA.names()).cast(SCHEMA)


def _in_step(new: Blocks, old: Blocks) -> Iterator[tuple[Blocks, Blocks]]:
    """Some blocks of each at a time, cut where both begin one with the same key."""
    starts = {block.first_key: index for index, block in enumerate(old)}
    here = there = 0
    for index, block in enumerate(new):
        if index - here >= _BLOCKS_AT_ONCE and (other := starts.get(block.first_key)) is not None:
            yield new[here:index], old[there:other]
            here, there = index, other
    yield new[here:], old[there:]


def _differing(
    new: pl.DataFrame, old: pl.DataFrame, layout: Layout, baseline_layout: Layout
) -> pl.DataFrame:
    value_moved = layout.value != baseline_layout.value
    if not value_moved:
        new, old = _less_the_equal(new, old)
    columns = _compared_columns(new, old, layout)
    new, old = _copies_in_order(new, old, columns)

    keys = _keys(new, layout).join(
        _keys(old, baseline_layout), KEY, "full", suffix="_old", coalesce=True
    )
    alike = pl.col("copies") == pl.col("copies_old")
    keys = keys.join(_changed_columns(new, old, keys.filter(alike), columns), POSITION, "left")
    if value_moved:
        revalued = pl.when(alike & ~_is_same_value(pl.col("value"), pl.col("value_old")))
        keys = keys.with_columns(pl.coalesce("columns", revalued.then(pl.lit(_NO_COLUMN))))
    # Seals stand for cells, and not for which of them is the value.
    is_hidden = pl.col("seal").ne_missing(pl.col("seal_old"))
    is_hidden |= pl.col("seal").is_not_null() & value_moved
    status = (
        pl.when(pl.col("copies").is_null()).then(Status.MISSING.value)
        .when(pl.col("copies_old").is_null()).then(Status.EXTRA.value)
        .when(pl.col("copies") > pl.col("copies_old")).then(Status.DUPLICATED.value)
        .when(pl.col("copies") < pl.col("copies_old")).then(Status.CHANGED.value)
        .when(is_hidden).then(Status.ERASED.value)
        .when(pl.col("columns").is_not_null()).then(Status.CHANGED.value)
    )  # fmt: skip
    return (
        keys.with_columns(status=status)
        .drop_nulls("status")
        .sort(KEY)
        .select(
            POSITION,
            "position_old",
            "status",
            "value",
            baseline_value="value_old",
            columns=pl.when(~is_hidden).then("columns"),
            period=pl.coalesce("period", "period_old"),
        )
    )


def _less_the_equal(new: pl.DataFrame, old: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Most rows have an exact match, which is far cheaper to find than how a row differs."""
    if new.columns != old.columns or not all(map(_has_unique_keys, (new, old))):
        return new, old
    matches = Lookup(old[KEY]).indexes(new[KEY])
    paired = np.flatnonzero(matches != ABSENT)
    here, there = (rows.drop(KEY, POSITION) for rows in (new[paired], old[matches[paired]]))
    cells = (column.eq_missing(there[column.name]).to_numpy() for column in here)
    equal = paired[reduce(np.logical_and, cells)]
    return _without(new, equal), _without(old, matches[equal])


def _without(rows: pl.DataFrame, indexes: Ids) -> pl.DataFrame:
    return rows[np.delete(np.arange(rows.height), indexes)]


def _has_unique_keys(rows: pl.DataFrame) -> bool:
    return rows.height > 0 and bool(np.diff(rows[POSITION].to_numpy()).all())


def _compared_columns(new: pl.DataFrame, old: pl.DataFrame, layout: Layout) -> list[str]:
    every = {*frames.columns_of(new), *frames.columns_of(old)}
    return sorted(every - {*layout.key, *layout.ignore})


def _copies_in_order(
    new: pl.DataFrame, old: pl.DataFrame, columns: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Order the copies of a key by what is compared, so that both sides pair them alike."""
    if any(rows[POSITION].n_unique() == rows.height for rows in (new, old)):
        return new, old
    repeated = [rows.filter(pl.col(POSITION).is_duplicated()) for rows in (new, old)]
    stand_ins = {
        column: _without_noise(pl.concat(rows.select(a=cell(rows, column)) for rows in repeated))
        for column in columns
    }

    def in_order(rows: pl.DataFrame) -> pl.DataFrame:
        cells = {column: cell(rows, column) for column in columns}
        quiet = (cells[column].replace(*stand_ins[column]) for column in columns)
        return rows.sort(POSITION, *quiet, *cells.values())

    return in_order(new), in_order(old)


def _without_noise(cells: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The numbers in column `a`, and one stand-in for all those that differ only by noise.

    Rounding would not do: two numbers can be as close as may be, and round apart.
    """
    text = pl.col("a")
    numbers = cells.filter(text.str.contains(frames.NUMBER)).unique().sort(number(text), text)
    stand_in = pl.when(~_is_noise(text, text.shift())).then(text).forward_fill()
    return numbers["a"], numbers.select(stand_in).to_series()


def _keys(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    picked = rows.select(
        KEY,
        POSITION,
        value=number(cell(rows, layout.value)),
        period=cell(rows, layout.period),
        seal=frames.seal(rows),
    ).with_row_index("row")
    if rows[POSITION].n_unique() == rows.height:
        return picked.with_columns(copies=1)
    return picked.group_by(POSITION).agg(
        pl.first(KEY, "row", "period", "seal"), value=frames.total(pl.col("value")), copies=pl.len()
    )


def _changed_columns(
    new: pl.DataFrame, old: pl.DataFrame, alike: pl.DataFrame, columns: Sequence[str]
) -> pl.DataFrame:
    """For keys with as many copies on each side: the position and columns of those that differ."""
    copies, here, there = (
        alike[name].cast(pl.Int64).to_numpy() for name in ("copies", "row", "row_old")
    )
    new, old = new[ranges(here, copies)], old[ranges(there, copies)]
    changes = [pl.DataFrame({POSITION: as_ids(), "columns": pl.Series([], dtype=pl.String)})]
    for column in columns:
        cells = new.select(POSITION, a=cell(new, column)).hstack(old.select(b=cell(old, column)))
        unequal = cells.filter(pl.col("a").ne_missing(pl.col("b")))
        changed = unequal.filter(~_is_noise(pl.col("a"), pl.col("b"))).select(POSITION).unique()
        changes.append(changed.with_columns(columns=pl.lit(column)))
    return pl.concat(changes).group_by(POSITION).agg(pl.col("columns").str.join(frames.SEPARATOR))


def _is_noise(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    numeric = a.str.contains(frames.NUMBER) & b.str.contains(frames.NUMBER)
    fractional = a.str.contains(".", literal=True) | b.str.contains(".", literal=True)
    return (numeric & fractional & _is_close(number(a), number(b))).fill_null(False)


def _is_close(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    return ((x - y).abs() <= _FLOAT_NOISE * pl.max_horizontal(x.abs(), y.abs())).fill_null(False)


def _is_same_value(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    fractional = (x != x.floor()) | (y != y.floor())
    return x.eq_missing(y) | (fractional & _is_close(x, y))
