"""Rows and links to blocks, and back."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import KEY, POSITION, SEAL
from graphs.analysis.ids import Ids, as_ids, ranges, union, unpack
from graphs.analysis.record import BlockRef

KEYS_PER_BLOCK = 2_048  # On average: a cut falls where a key's hash says so.
LINKS_PER_BLOCK = 65_536
_HASHED_AT_ONCE = 65_536


@dataclass(frozen=True)
class Payload:
    data: bytes

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True)
class PackedRows(Payload):
    first_key: str
    first_position: int
    key_count: int


@dataclass(frozen=True)
class PackedLinks(Payload):
    first_child: int
    last_child: int
    first_parent: int
    last_parent: int


def to_parquet(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer, compression="zstd", statistics=False)
    return buffer.getvalue()


def in_key_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort rows that have a `KEY`, and give each its `POSITION`."""
    if not rows[KEY].is_sorted():
        rows = rows.sort(KEY)
    position = rows[KEY].rle_id().cast(pl.Int64).alias(POSITION)
    rows = rows.with_columns(position)
    if rows.height and position[-1] + 1 < rows.height:
        return rows.sort(POSITION, frames.joined(sorted(frames.columns_of(rows))))
    return rows


def fingerprint(rows: pl.DataFrame) -> str:
    """Stored for ever, so it must never depend on a library's own encoding or hash."""
    columns = sorted(
        c for c in frames.columns_of(rows) if rows[frames.field(c)].null_count() < rows.height
    )
    digest = hashlib.sha256(json.dumps([columns, rows.height], separators=(",", ":")).encode())
    if columns:
        lines = rows.select(frames.joined(columns) + frames.SEPARATOR).to_series().sort()
        for start in range(0, len(lines), _HASHED_AT_ONCE):
            digest.update(lines.slice(start, _HASHED_AT_ONCE).str.join("").item().encode())
    return f"v1:{digest.hexdigest()}"


def pack_rows(rows: pl.DataFrame) -> list[PackedRows]:
    """Cut by content, so that a row more or less dirties its own block and no other.

    The hash only places the cuts. When a polars release changes it, runs share less for a while.
    """
    if rows.is_empty():
        return []
    positions = rows[POSITION].to_numpy()
    chosen = positions[rows[KEY].hash().to_numpy() % KEYS_PER_BLOCK == 0]
    cuts = union(as_ids([0, positions[-1] + 1]), chosen)
    cells = rows.select(frames.field(column) for column in sorted(frames.columns_of(rows)))
    bounds = zip(cuts.tolist(), np.searchsorted(positions, cuts).tolist(), strict=True)
    return [
        PackedRows(to_parquet(cells[start:end]), rows[KEY][start], first, after - first)
        for (first, start), (after, end) in pairwise(bounds)
    ]


def unpack_rows(
    blocks: Sequence[BlockRef], data: list[bytes], columns: Sequence[str], key: Sequence[str]
) -> pl.DataFrame:
    fields = [frames.field(column) for column in columns]
    schema = pl.Schema(dict.fromkeys([*fields, SEAL], pl.String))
    rows = schema.to_frame()
    if data:
        rows = pl.read_parquet(data, schema=schema, missing_columns="insert")
    seals = [SEAL] if rows[SEAL].count() else []
    rows = rows.select(*fields, *seals, frames.joined(key).alias(KEY))
    positions = ranges(
        as_ids(block.first_position for block in blocks), as_ids(b.key_count for b in blocks)
    )
    return rows.with_columns(pl.Series(POSITION, positions[rows[KEY].rle_id().to_numpy()]))


def pack_links(links: Ids) -> list[PackedLinks]:
    """Steps between neighbours compress to almost nothing where a stage keeps its input's order."""
    packed = []
    for start in range(0, len(links), LINKS_PER_BLOCK):
        children, parents = unpack(links[start : start + LINKS_PER_BLOCK])
        bounds = [int(n) for n in (children[0], children[-1], parents.min(), parents.max())]
        steps = {
            "child": np.diff(children, prepend=bounds[0]).astype(np.int32),
            "parent": np.diff(parents, prepend=bounds[2]).astype(np.int32),
        }
        packed.append(PackedLinks(to_parquet(pl.DataFrame(steps)), *bounds))
    return packed


def unpack_links(data: bytes, first_child: int, first_parent: int) -> tuple[Ids, Ids]:
    steps = pl.read_parquet(data)
    children, parents = (np.cumsum(steps[end].to_numpy(), dtype=np.int64) for end in steps.columns)
    return children + first_child, parents + first_parent


def pack_ids(ids: Ids) -> bytes:
    return to_parquet(pl.DataFrame({"step": np.diff(ids, prepend=0)}))


def unpack_ids(data: bytes) -> Ids:
    return np.cumsum(pl.read_parquet(data)["step"].to_numpy(), dtype=np.int64)
