"""Rows to blocks, and back."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.cores import on_cores
from graphs.analysis.frames import KEY, POSITION, SEAL
from graphs.analysis.ids import Ids, as_ids, ranges, union
from graphs.analysis.record import BlockRef
from graphs.rows import cells, codec, patches
from lineage_core.batches import batches

KEYS_PER_BLOCK = 2_048  # On average: a cut falls where a key's hash says so.
CELLS_AT_ONCE = 2**21
_UNPACKED_AT_ONCE = 16


@dataclass(frozen=True)
class PackedRows(codec.Payload):
    first_key: str
    first_position: int
    key_count: int


@dataclass(frozen=True)
class PackedTable:
    keys: pl.Series
    """Distinct and in order: a key's index is its position."""
    blocks: list[PackedRows]
    fingerprint: str


def blocks_at_once(columns: int) -> int:
    return max(CELLS_AT_ONCE // (KEYS_PER_BLOCK * columns), 1)


def pack_rows(rows: pl.DataFrame) -> PackedTable:
    """They come in any order, with their `KEY`.

    Blocks are cut by content, so that a row more or less dirties its own and no other. The hash
    only places the cuts: when a polars release changes it, runs share less for a while.
    """
    columns = sorted(frames.columns_of(rows))
    order, keys, firsts = _in_key_order(rows, columns)
    chosen = np.flatnonzero(keys.hash().to_numpy() % KEYS_PER_BLOCK == 0)
    cuts = union(as_ids([0, len(keys)]), chosen)
    bounds = np.append(firsts, rows.height)[cuts].tolist()
    fields, payloads = rows.select(map(frames.field, columns)), []
    hashes = {column: hashlib.sha256() for column in columns}
    # A few blocks at a time, so that the whole table is never copied.
    for spans in batches(pairwise(bounds), blocks_at_once(len(columns))):
        some = fields[order[spans[0][0] : spans[-1][1]]]
        texts = list(cells.cells_of(some, [end - start for start, end in spans]))
        payloads += on_cores(cells.pack_cells, texts, worth_it=len(texts) > 8)
        for text, (column, digest) in product(texts, hashes.items()):
            digest.update(text[frames.field(column)])
    blocks = [
        PackedRows(payload.digest, payload.data, keys[first], first, after - first)
        for payload, (first, after) in zip(payloads, pairwise(cuts.tolist()), strict=True)
    ]
    filled = (c for c in columns if rows[frames.field(c)].null_count() < rows.height)
    digests = {column: hashes[column].hexdigest() for column in filled}
    return PackedTable(keys, blocks, _fingerprint(rows.height, digests))


def _in_key_order(rows: pl.DataFrame, columns: list[str]) -> tuple[pl.Series, pl.Series, Ids]:
    """The rows' order, the distinct keys, and where in that order the copies of each begin."""
    order = _arg_sort(rows[KEY])
    keys = rows[KEY].gather(order)
    is_first = keys.ne_missing(keys.shift())
    if not is_first.all():
        is_copy = ~is_first | ~is_first.shift(-1, fill_value=True)
        copies = order.filter(is_copy)
        by_cells = rows[copies].select(pl.arg_sort_by(KEY, frames.joined(columns))).to_series()
        order = order.scatter(is_copy.arg_true(), copies.gather(by_cells))
        keys = keys.filter(is_first)
    return order, keys, np.flatnonzero(is_first.to_numpy())


def _arg_sort(keys: pl.Series) -> pl.Series:
    """By their first bytes, as numbers, which is several times faster than by text alone."""
    if keys.is_sorted():
        return pl.int_range(len(keys), dtype=pl.UInt32, eager=True)
    padded = (pl.col(KEY) + frames.SEPARATOR * 16).cast(pl.Binary)
    words = (padded.bin.slice(at, 8) for at in (0, 8))
    numbers = (word.bin.reinterpret(dtype=pl.UInt64, endianness="big") for word in words)
    return keys.to_frame().select(pl.arg_sort_by(*numbers, KEY)).to_series()


def _fingerprint(row_count: int, columns: dict[str, str]) -> str:
    """Stored for ever, so it must never depend on a library's own encoding or hash."""
    content = json.dumps([row_count, columns], separators=(",", ":"))
    return f"v1:{hashlib.sha256(content.encode()).hexdigest()}"


def unpack_rows(
    blocks: Sequence[BlockRef],
    stored: Sequence[patches.Stored],
    columns: Sequence[str],
    key: Sequence[str],
) -> pl.DataFrame:
    def unpack(some: Sequence[patches.Stored]) -> pl.DataFrame:
        rows = patches.rows_of(some, [*map(frames.field, columns)], optional=[SEAL])
        return rows.with_columns(frames.joined(key).alias(KEY))

    parts = list(batches(stored, _UNPACKED_AT_ONCE)) or [[]]
    rows = pl.concat(on_cores(unpack, parts, worth_it=len(parts) > 1), how="diagonal", rechunk=True)
    positions = ranges(
        as_ids(block.first_position for block in blocks), as_ids(b.key_count for b in blocks)
    )
    if len(positions) < rows.height:
        positions = positions[rows[KEY].rle_id().to_numpy()]
    return rows.with_columns(pl.Series(POSITION, positions))
