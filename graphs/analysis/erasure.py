"""Which rows a privacy request reaches, and what becomes of them: docs/operations/erasure.md."""

import hmac
import json
from collections import defaultdict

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
    if not (seals := _seals(frames.intact(rows).filter(is_named), layout, secret)):
        return rows
    fresh = pl.col(POSITION).replace_strict(seals, default=None, return_dtype=pl.String)
    sealed = rows.with_columns(pl.coalesce(frames.seal(rows), fresh).alias(SEAL))
    fields = map(frames.field, erasable(rows, layout))
    return sealed.with_columns(pl.when(pl.col(SEAL).is_null()).then(f).alias(f) for f in fields)


def _seals(rows: pl.DataFrame, layout: Layout, secret: str) -> dict[int, str]:
    """Of what a diff compares. The secret is destroyed, so no guess can be tried against one."""
    columns = sorted({*frames.columns_of(rows)} - ({*layout.ignore} - {layout.value}))
    copies = defaultdict(list)
    for position, key, *cells in rows.select(POSITION, KEY, *map(frames.field, columns)).rows():
        filled = {column: cell for column, cell in zip(columns, cells, strict=True) if cell}
        copies[position].append(json.dumps([key, filled]))
    return {
        position: hmac.digest(secret.encode(), "".join(sorted(lines)).encode(), "sha256")[:16].hex()
        for position, lines in copies.items()
    }


def copies_rows(record: Record, edge: Edge, *, once: bool = False) -> bool:
    """Whether no row of its target was made from two of its source. `once`: nor two from one."""
    sizes = [record.table(record.stage(end)).key_count for end in (edge.target, edge.source)]
    if (edge.link_count or 0) > (min(sizes) if once else sizes[0]):
        return False
    ends = record.links_from(edge, np.arange(sizes[0]))
    return all(len(union(end)) == len(end) for end in ends[: 2 if once else 1])
