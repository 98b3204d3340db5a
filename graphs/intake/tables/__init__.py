"""Reads a file of rows into canonical text, the same whatever the format."""

import re
from collections.abc import Sequence
from dataclasses import replace

from graphs.analysis import frames
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables import cells, delimited, json_lines, parquet
from graphs.intake.tables.raw import RawTable, missing_column
from graphs.intake.tables.spelling import Spelling, respell
from graphs.intake.text import decode
from lineage_core import limits

_NOT_TABLES = {
    b"PK\x03\x04": "an Excel workbook or a zip",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
}
_JSON_ARRAY = re.compile(r'\s*\[(?:\s*[\[\]{"]| *\n)')  # A title may start with a bracket too.


def read_table(file: str, data: bytes, *, needs: Sequence[str], spelling: Spelling) -> RawTable:
    """The content decides the format, whatever the file's extension."""
    table = _parse(file, data, needs)
    if table.frame.height > limits.ROWS_PER_FILE:
        raise over_limit(file, limits.ROWS_PER_FILE, "rows")
    columns = frames.columns_of(table.frame)
    if missing := [column for column in needs if column not in columns]:
        raise missing_column(file, missing[0], columns)
    canonical = [cells.canonical(respell(table, column, spelling)) for column in columns]
    return replace(table, frame=table.frame.with_columns(canonical))


def _parse(file: str, data: bytes, needs: Sequence[str]) -> RawTable:
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1024]):
        return parquet.parse(file, data)
    for magic, what in _NOT_TABLES.items():
        if data.startswith(magic):
            raise BadFile(file, f"it is {what}. Save it as CSV, JSON Lines or Parquet.")
    text = decode(file, data)
    if _JSON_ARRAY.match(text):
        raise BadFile(file, "it is a JSON array. Save it as JSON Lines, with one object a line.")
    if text[:1024].lstrip().startswith("{") or file.lower().endswith((".jsonl", ".ndjson")):
        return json_lines.parse(file, text, needs)
    return delimited.parse(file, text, needs)
