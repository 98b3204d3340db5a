"""Which rows a privacy request reaches, and what becomes of them. docs/erasure.md has the rules."""

import hmac
import json

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import KEY, POSITION, SEAL
from graphs.analysis.ids import Ids, as_ids, union
from graphs.analysis.record import BlockRef, Edge, Layout, Record


def kept_columns(layout: Layout) -> set[str]:
    """Links are positions in the order of the keys, and periods say what a baseline covers."""
    return {*layout.key, *filter(None, [layout.period])}


def erasable(rows: pl.DataFrame, layout: Layout) -> list[str]:
    return sorted({*frames.columns_of(rows)} - kept_columns(layout))


def holds_any(block: BlockRef, positions: Ids) -> bool:
    first, after = positions.searchsorted(block.first_position + as_ids([0, block.key_count]))
    return bool(first < after)


def erase(rows: pl.DataFrame, positions: Ids, layout: Layout, secret: str) -> pl.DataFrame:
    """Every copy of these keys loses its cells and gains a seal. One that has a seal keeps it."""
    is_named = pl.col(POSITION).is_in(pl.Series(positions).implode())
    doomed = frames.intact(rows).filter(is_named).partition_by(POSITION)
    seals = {copies[POSITION][0]: _seal(copies, layout, secret) for copies in doomed}
    if not seals:
        return rows
    fresh = pl.col(POSITION).replace_strict(seals, default=None, return_dtype=pl.String)
    sealed = rows.with_columns(pl.coalesce(frames.seal(rows), fresh).alias(SEAL))
    fields = map(frames.field, erasable(rows, layout))
    return sealed.with_columns(pl.when(pl.col(SEAL).is_null()).then(f).alias(f) for f in fields)


def _seal(copies: pl.DataFrame, layout: Layout, secret: str) -> str:
    """Of what a diff compares. The secret is destroyed, so no guess can be tried against it."""
    columns = sorted({*frames.columns_of(copies)} - ({*layout.ignore} - {layout.value}))
    lines = sorted(
        json.dumps({name: cell for name, cell in zip(columns, row, strict=True) if cell})
        for row in copies.select(map(frames.field, columns)).iter_rows()
    )
    message = json.dumps([copies[KEY][0], lines]).encode()
    return hmac.digest(secret.encode(), message, "sha256").hex()[:32]


def copies_rows(record: Record, edge: Edge, *, once: bool = False) -> bool:
    """Whether no row of its target was made from two of its source. `once`: nor two from one."""
    sizes = [record.table(record.stage(end)).key_count for end in (edge.target, edge.source)]
    if (edge.link_count or 0) > (min(sizes) if once else sizes[0]):
        return False
    ends = record.links_from(edge, np.arange(sizes[0]))
    return all(len(union(end)) == len(end) for end in ends[: 2 if once else 1])
