"""The text of a block: its columns' names, then each column, with a NUL after every cell."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphs.analysis.frames import SEPARATOR
from graphs.rows import codec

_END = SEPARATOR.encode()
_NEXT_COLUMN = b"\xff"  # Never occurs in UTF-8.
_GUARD = b"-" + _END  # So that no cell passes for a byte-order mark, or a blank line at an end.
_RARE = "\x1f"
_BLOCK = "block"

Cells = dict[str, bytes]
"""The text of each field."""


def cells_of(rows: pl.DataFrame, sizes: Sequence[int]) -> Iterator[Cells]:
    """Of so many rows at a time."""
    block = pl.Series(_BLOCK, np.repeat(np.arange(len(sizes)), sizes)).set_sorted()
    lists = rows.fill_null("").with_columns(block).group_by(_BLOCK, maintain_order=True).all()
    texts = lists.drop(_BLOCK).select(pl.all().list.join(SEPARATOR).cast(pl.Binary)).iter_rows()
    for size in sizes:
        columns = (text + _END for text in next(texts)) if size else [b""] * rows.width
        yield dict(zip(rows.columns, columns, strict=True))


def frame_of(blocks: Sequence[Cells], fields: Sequence[str]) -> pl.DataFrame:
    """One block's rows after another's. A field that a block lacks is null there."""
    texts = [
        cells[field] if field in cells else _END * row_count(cells)
        for field in fields
        for cells in blocks
    ]
    every = _split(b"".join([_GUARD, *texts, _GUARD]))[1:-1]
    height = len(every) // len(fields)
    return pl.DataFrame(every.slice(at * height, height).alias(f) for at, f in enumerate(fields))


def _split(text: bytes) -> pl.Series:
    if _RARE.encode() in text or b"\r" in text:
        return pl.Series(text[:-1].decode().split(SEPARATOR)).replace("", None)
    # Several times faster, but it must have a separator, and drops a carriage return.
    dialect: dict[str, Any] = {"eol_char": SEPARATOR, "separator": _RARE, "quote_char": None}
    return pl.read_csv(text, has_header=False, schema={"": pl.String}, **dialect).to_series()


def row_count(cells: Cells) -> int:
    return min(cells.values(), key=len).count(_END)


def to_parts(cells: Cells) -> list[bytes]:
    names = SEPARATOR.join(cells).encode()
    return [names, *(_NEXT_COLUMN + text for text in cells.values())]


def from_text(text: bytes) -> Cells:
    names, *columns = text.split(_NEXT_COLUMN)
    return dict(zip(names.decode().split(SEPARATOR), columns, strict=True))


def pack_cells(cells: Cells) -> codec.Payload:
    parts = to_parts(cells)
    return codec.Payload(codec.digest_of(parts), codec.compress(parts))


def unpack_cells(data: bytes) -> Cells:
    return from_text(codec.decompress(data))
