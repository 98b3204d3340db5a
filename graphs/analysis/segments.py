"""The shortest description of some rows among others."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from types import MappingProxyType

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.diff import ID
from graphs.analysis.frames import POSITION
from graphs.analysis.ids import Ids, Mask, Numbers
from graphs.analysis.pairs import Pair

Segment = Mapping[str, str | None]
"""Columns and their values. With none, it is every row."""

EVERY_ROW: Segment = MappingProxyType({})
MOST_VALUES = 128  # Of a column that can describe a segment.
_SAMPLE = 30_000
_PARTS = 48
_GOOD_ENOUGH = 0.7
_PER_COLUMN = 0.94
_COLUMNS_PAIRED = 4
_MOST_COLUMNS = 40


def within(rows: pl.DataFrame, segment: Segment) -> pl.DataFrame:
    """By those of its columns that they have."""
    known = [(frames.field(c), v) for c, v in segment.items() if frames.field(c) in rows.columns]
    return rows.filter(*(pl.col(column).eq_missing(value) for column, value in known), True)


def segment_of(pair: Pair, ids: Ids, scope: Segment) -> Segment | None:
    """Of these rows, among the stage's others in `scope` and in their periods."""
    sample, layout = _sample(ids), pair.layout
    some = sample[ID].to_numpy()
    sides = pair.now.read(some), pair.baseline.read(some[~pair.now.holds(some)])
    hit = frames.intact(pl.concat(sides, how="diagonal_relaxed")).unique(frames.KEY)
    if hit.is_empty():
        return None
    hit = hit.join(sample, ID).with_columns(affected=True)
    others = _others(pair, pair.now.positions(ids))
    others = within(others, {c: v for c, v in scope.items() if within(hit, {c: v}).height})
    periods = hit.select(frames.cell(hit, layout.period).unique()).to_series()
    if len(periods) == 1:
        others = others.filter(frames.cell(others, layout.period).eq_missing(periods[0]))
    rows = pl.concat([hit, others], how="diagonal_relaxed")
    # A key of its own, or a number, would describe one row and explain nothing.
    unfit = {*layout.ignore, layout.value, *(layout.key if len(layout.key) == 1 else ())}
    columns = [column for column in frames.columns_of(rows) if column not in unfit]
    columns = [c for c in columns if c in layout.key or not _is_a_measure(rows[frames.field(c)])]
    return describe(rows, rows["affected"].to_numpy(), columns, rows["weight"].to_numpy())


def _sample(ids: Ids) -> pl.DataFrame:
    """Those at the start of each of some equal parts: spread evenly, they would touch every block.

    Each has a weight: how many it stands for.
    """
    is_small = not len(ids) or ids[-1] - ids[0] < _SAMPLE
    parts = [ids] if is_small else [part for part in np.array_split(ids, _PARTS) if len(part)]
    taken = parts if is_small else [p[p < p[0] + _SAMPLE // _PARTS] for p in parts]
    weights = [len(part) / max(len(some), 1) for part, some in zip(parts, taken, strict=True)]
    return pl.DataFrame(
        {ID: np.concatenate(taken), "weight": np.repeat(weights, [*map(len, taken)])}
    )


def _is_a_measure(cells: pl.Series) -> bool:
    return 2 * cells.n_unique() > len(cells) and cells.str.contains(frames.NUMBER).all()


def _others(pair: Pair, positions: Ids) -> pl.DataFrame:
    """Of a large table, every so many blocks: among those rows and, apart, away from them."""
    table, strata = pair.now.stack.table, []
    low, high = (positions[0], positions[-1]) if len(positions) else (0, -1)
    near = [
        b for b in table.blocks if b.first_position <= high and low < b.first_position + b.key_count
    ]
    for blocks in (near, sorted({*table.blocks} - {*near}, key=lambda block: block.first_position)):
        step = sum(block.key_count for block in blocks) // _SAMPLE + 1
        strata.append(table.read(blocks[::step]).with_columns(weight=float(step), affected=False))
    rows = frames.intact(pl.concat(strata, how="diagonal_relaxed")).unique(POSITION)
    return rows.filter(~pl.col(POSITION).is_in(pl.Series(positions).implode()))


def describe(
    rows: pl.DataFrame, affected: Mask, columns: Iterable[str], weights: Numbers | None = None
) -> Segment | None:
    """One or two columns and values that cover the affected rows and few others, or None.

    `weights`: how many rows each stands for, if these are a sample.
    """
    weight = pl.Series(weights) if weights is not None else pl.lit(1.0)
    table = rows.with_columns(size=weight).with_columns(hit=pl.col("size") * pl.Series(affected))
    total = float(table["hit"].sum())

    def best(by: tuple[str, ...]) -> tuple[float, Segment]:
        fields = [frames.field(column) for column in by]
        fit = (2 * pl.sum("hit") / (pl.sum("size") + total)).alias("fit")
        fits = table.group_by(fields).agg(fit).sort(fields) if by else table.select(fit)
        *values, found = fits.row(fits["fit"].arg_max() or 0)
        return found * _PER_COLUMN ** len(by), dict(zip(by, values, strict=True))

    known = [column for column in columns if frames.field(column) in rows.columns][:_MOST_COLUMNS]
    known = [column for column in known if rows[frames.field(column)].n_unique() <= MOST_VALUES]
    singles = sorted((best((column,)) for column in known), key=lambda each: -each[0])
    likely = {column for _, segment in singles[:_COLUMNS_PAIRED] for column in segment}
    pairs = map(best, combinations([column for column in known if column in likely], 2))
    fit, segment = max([best(()), *singles, *pairs], key=lambda each: each[0])
    return segment if fit >= _GOOD_ENOUGH else None
