"""Reads a file of rows into canonical text, the same whatever the format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import polars as pl

from graphs.analysis import frames
from graphs.analysis.cores import on_cores
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables import delimited, json_lines, parquet
from graphs.intake.tables.column import Column
from graphs.intake.tables.links import KeyColumn, read_link_column
from graphs.intake.tables.raw import PLACE, RawTable, missing_column
from graphs.intake.tables.room import check_lines, check_room
from graphs.intake.tables.spelling import EXPONENTIAL, Spelling, needs_reading, read_as, settle
from graphs.intake.text import decode
from lineage_core import limits

_NOT_TABLES = {
    b"PK\x03\x04": "an Excel workbook or a zip",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
}
_ROWS_WORTH_THREADS = 50_000
_JSON_ARRAY = re.compile(r'\s*\[(?:\s*[\[\]{"]| *\n)')  # A title may start with a bracket too.


@dataclass(frozen=True)
class Rows(RawTable):
    spellings: Mapping[str, Spelling] = field(default_factory=dict)
    """How each column was read."""


def read_table(
    file: str,
    data: bytes,
    *,
    needs: Sequence[str],
    spelling: Spelling,
    value: str | None = None,
    limit: int = limits.FILE_BYTES,
) -> Rows:
    table = parse_needed(file, data, needs, limit)
    del data
    columns = [Column(table, name, name == value) for name in frames.columns_of(table.frame)]
    spellings = dict.fromkeys((column.name for column in columns), Spelling())
    is_large = table.frame.height > _ROWS_WORTH_THREADS
    columns = [*compress(columns, on_cores(needs_reading, columns, worth_it=is_large))]
    _check_exponents(table, [column.name for column in columns], limit)
    spellings |= {column.name: settle(column, spelling) for column in columns}
    read = on_cores(lambda c: read_as(c, spellings[c.name]), columns, worth_it=is_large)
    return Rows(file, table.frame.with_columns(read), table.unit, spellings=spellings)


def respell_links(table: RawTable, keys: Mapping[str, KeyColumn], spelling: Spelling) -> RawTable:
    """`keys` holds, for each column of the file, the key column that it points at."""
    _check_exponents(table, list(keys), limits.FILE_BYTES)
    columns = [read_link_column(Column(table, name), key, spelling) for name, key in keys.items()]
    return replace(table, frame=table.frame.select(PLACE, *columns))


def parse_needed(
    file: str, data: bytes, needs: Sequence[str], limit: int = limits.FILE_BYTES
) -> RawTable:
    table = parse_table(file, data, lambda _: needs, limit)
    columns = frames.columns_of(table.frame)
    if missing := [column for column in needs if column not in columns]:
        raise missing_column(file, missing[0], columns)
    longest = table.frame.select(pl.exclude(PLACE).str.len_bytes().max())
    if any((column.item() or 0) > limits.CELL_BYTES for column in longest):
        raise over_limit(file, limits.CELL_BYTES // limits.MB, "MB in a cell")
    return table


def _check_exponents(table: RawTable, columns: Sequence[str], limit: int) -> None:
    """Written out, 1e+999 takes a thousand bytes."""
    cells, form = pl.col(map(frames.field, columns)), rf"^{EXPONENTIAL}$"
    exponents = cells.filter(cells.str.contains(form)).str.extract(form).cast(pl.Int64)
    check_room(table.file, limit, size=sum(c.item() for c in table.frame.select(exponents.sum())))


def parse_table(
    file: str, data: bytes, needs: Callable[[str], Sequence[str]], limit: int
) -> RawTable:
    """The content decides the format.

    `needs` tells, from the text, what the header must name. `limit` bounds its inflated size.
    """
    check_room(file, limit, size=len(data))
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1024]):
        return parquet.parse(file, data, limit)
    for magic, what in _NOT_TABLES.items():
        if data.startswith(magic):
            raise BadFile(file, f"it is {what}. Save it as CSV, JSON Lines or Parquet.")
    text = decode(file, data)
    check_lines(file, text)
    if _JSON_ARRAY.match(text):
        raise BadFile(file, "it is a JSON array. Save it as JSON Lines, with one object a line.")
    if text[:1024].lstrip().startswith("{") or file.lower().endswith((".jsonl", ".ndjson")):
        return json_lines.parse(file, text, needs(text), limit)
    return delimited.parse(file, text, needs(text))
