"""Bytes as they are stored: compressed, and named by what they held before."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
import polars as pl
import zstandard

from graphs.analysis.ids import Ids

_LEVEL = 1  # Higher ones take longer and gain nothing on columns of short cells.
_STEP = np.dtype("<i4")
_IN_STEPS = "steps:"


@dataclass(frozen=True)
class Payload:
    digest: UUID
    data: bytes


def digest_of(parts: Sequence[bytes]) -> UUID:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return UUID(bytes=digest.digest()[:16])


def compress(parts: Sequence[bytes]) -> bytes:
    """One zstd frame, in which each part is coded by its own frequencies."""
    stream = zstandard.ZstdCompressor(_LEVEL).compressobj(sum(map(len, parts)))
    coded = (stream.compress(p) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for p in parts)
    return b"".join(coded) + stream.flush()


decompress = zstandard.decompress


def to_planes(numbers: Ids) -> list[bytes]:
    """Every number's first byte, then every second, and so on: the high ones are mostly alike."""
    folded = ((numbers << 1) ^ (numbers >> 63)).astype(_STEP)  # So that -1 is small too.
    return [plane.tobytes() for plane in folded.view(np.uint8).reshape(-1, _STEP.itemsize).T]


def from_planes(data: bytes) -> Ids:
    planes = np.frombuffer(data, np.uint8).reshape(_STEP.itemsize, -1)
    folded = planes[0].astype(np.int32)
    for index, plane in enumerate(planes[1:], 1):
        if plane.any():
            folded |= plane.astype(np.int32) << 8 * index
    return np.asarray((folded >> 1) ^ -(folded & 1), np.int64)


def pack_ids(ids: Ids) -> bytes:
    return compress(to_planes(np.diff(ids, prepend=0)))


def unpack_ids(data: bytes) -> Ids:
    return np.cumsum(from_planes(decompress(data)))


def pack_frame(frame: pl.DataFrame) -> bytes:
    """Parquet, in which a column of ids is held as the steps between them."""
    ids = [c.name for c in frame if c.dtype == pl.Int64 and not c.has_nulls() and c.is_sorted()]
    steps = frame.with_columns(pl.col(name) - pl.col(name).shift(fill_value=0) for name in ids)
    buffer = io.BytesIO()
    steps.rename({name: _IN_STEPS + name for name in ids}).write_parquet(buffer, statistics=False)
    return buffer.getvalue()


def unpack_frame(data: bytes) -> pl.DataFrame:
    return pl.DataFrame(
        column.cum_sum().alias(column.name.removeprefix(_IN_STEPS))
        if column.name.startswith(_IN_STEPS)
        else column
        for column in pl.read_parquet(data)
    )
