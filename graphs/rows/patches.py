"""A block of rows, stored as the rows that it takes from another and those that are its own."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from graphs.analysis.ids import Ids, as_ids
from graphs.rows import cells, codec

_WORTH_IT = 0.5  # Of a whole block's size. Patches grow from run to run, until one is not.
_LENGTH = 4
_BLOCK, _FROM = "block", "from"


class Stored(NamedTuple):
    data: bytes
    base: bytes | None = None
    """That of the whole block on which this is a patch."""


def rows_of(
    blocks: Sequence[Stored], fields: Sequence[str], optional: Sequence[str] = ()
) -> pl.DataFrame:
    """One block's after another's. Of the `optional` fields, those that some block has."""
    pieces: list[cells.Cells] = []
    height, taken = 0, [as_ids()]

    def add(piece: cells.Cells) -> Ids:
        nonlocal height
        pieces.append(piece)
        start, height = height, height + cells.row_count(piece)
        return np.arange(start, height)

    add_whole = cache(lambda data: add(cells.unpack_cells(data)))
    for data, base in blocks:
        if base is None:
            taken.append(add(cells.unpack_cells(data)))
        else:
            steps, own = _unpack(data)
            rows = add_whole(base)[np.cumsum(steps) - 1]
            rows[steps == 0] = add(own)
            taken.append(rows)
    present = [field for field in optional if any(field in piece for piece in pieces)]
    frame = cells.frame_of(pieces, [*fields, *present])
    return frame[np.concatenate(taken)] if any(block.base for block in blocks) else frame


def whole(block: Stored) -> bytes:
    if block.base is None:
        return block.data
    rows = rows_of([block], list(cells.unpack_cells(block.base)))
    return cells.pack_cells(*cells.cells_of(rows, [rows.height])).data


def patches_on(bases: Sequence[bytes], blocks: Sequence[bytes]) -> list[bytes | None]:
    """For each whole block, a patch on its base; None where that would save too little."""
    found: list[bytes | None] = [None] * len(blocks)
    old, new = ([*map(cells.unpack_cells, side)] for side in (bases, blocks))
    for fields in {tuple(each) for each in new}:
        alike = [at for at, each in enumerate(new) if tuple(each) == fields == tuple(old[at])]
        made = _patches([old[at] for at in alike], [new[at] for at in alike], fields)
        for at, patch in zip(alike, made, strict=True):
            found[at] = patch if len(patch) <= _WORTH_IT * len(blocks[at]) else None
    return found


def _patches(
    bases: list[cells.Cells], blocks: list[cells.Cells], fields: Sequence[str]
) -> Iterator[bytes]:
    if not blocks:
        return
    old, new = _numbered(bases, fields), _numbered(blocks, fields).drop(_FROM)
    line = pl.struct(_BLOCK, *fields).hash().alias("line")
    firsts = old.select(line).with_row_index(_FROM).unique("line")
    alike = old[new.select(line).join(firsts, "line", "left", maintain_order="left")[_FROM]]
    # The hash only proposes. And a step of zero marks a row as the patch's own, so none repeats.
    equal = (new[column].eq_missing(alike[column]) for column in new.columns)
    is_taken = new.select(pl.all_horizontal(*equal, line.is_first_distinct())).to_series()
    cuts = np.cumsum([cells.row_count(block) for block in blocks])[:-1]
    sources = np.split(np.where(is_taken, alike[_FROM].fill_null(0), 0), cuts)
    own = cells.cells_of(new.filter(~is_taken).drop(_BLOCK), [(s == 0).sum() for s in sources])
    yield from map(_pack, sources, own)


def _numbered(blocks: list[cells.Cells], fields: Sequence[str]) -> pl.DataFrame:
    """Each row with its block, and its number there from one."""
    sizes = [cells.row_count(block) for block in blocks]
    return cells.frame_of(blocks, fields).with_columns(
        pl.Series(_BLOCK, np.repeat(np.arange(len(sizes)), sizes)),
        pl.Series(_FROM, np.concatenate([np.arange(1, size + 1) for size in sizes])),
    )


def _pack(sources: Ids, own: cells.Cells) -> bytes:
    """`sources` has each row's number in the base, or zero."""
    steps = np.zeros_like(sources)
    steps[sources > 0] = np.diff(sources[sources > 0], prepend=0)
    planes = b"".join(codec.to_planes(steps))
    return codec.compress([len(planes).to_bytes(_LENGTH) + planes, *cells.to_parts(own)])


def _unpack(patch: bytes) -> tuple[Ids, cells.Cells]:
    text = codec.decompress(patch)
    end = _LENGTH + int.from_bytes(text[:_LENGTH])
    return codec.from_planes(text[_LENGTH:end]), cells.from_text(text[end:])
