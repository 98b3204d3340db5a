"""CSV and its kin, as spreadsheets and people save them."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables.header import Record, split_header
from graphs.intake.tables.raw import PLACE, RawTable, field_names
from graphs.intake.tables.room import CELLS_AT_ONCE, check_room
from lineage_core import limits
from lineage_core.wording import count

_SEAM = "\n\N{ZERO WIDTH NO-BREAK SPACE}"  # The byte-order mark of a file appended to another.

csv.field_size_limit(limits.CELL_BYTES)


def parse(file: str, text: str, needs: Sequence[str]) -> RawTable:
    header, body = split_header(file, text.replace(_SEAM, "\n"), needs)
    if len(header.cells) > 16 * limits.COLUMNS_PER_STAGE + 384:  # Excel pads to 16,384 columns.
        raise over_limit(file, limits.COLUMNS_PER_STAGE, "columns")
    body = body.rstrip("\n")
    lines, separators = body.count("\n") + 1, body.count(header.separator)
    check_room(file, limits.FILE_BYTES, size=len(body), rows=lines, cells=lines + separators)
    is_even = separators == lines * (len(header.cells) - 1)
    frame = _split_plainly(body, header, lines) if is_even else None
    if frame is None:
        frame = pl.concat(_split_carefully(file, body, header))

    if header.is_padded:
        frame = frame.with_columns(pl.exclude(PLACE).str.strip_chars())
    bare = _unquoted(_blank_lines(frame), body, header)
    if len(bare):
        frame = frame.filter(~pl.col(PLACE).is_in(bare.implode()))
    named = {}
    for index, name in enumerate(header.cells):
        if name.strip():
            named[str(index)] = name
        elif frame[str(index)].str.contains(r"\S").any():
            named[str(index)] = f"column {index + 1}"
    renamed = dict(zip(named, field_names(file, named.values()), strict=True))
    rows = frame.select(PLACE, *named).rename(renamed)
    table = RawTable(
        file, rows, bare_line=next(iter(bare), None), has_semicolons=header.separator == ";"
    )

    # In a lone column, the name may as well be a cell.
    if (len(named) > 1 or _SEAM in text) and len(echoes := _echoes(frame, named)):
        raise table.error(echoes[0], "the header appears again. Remove this line.")
    return table


def _blank_lines(frame: pl.DataFrame) -> pl.Series:
    for name in frame.drop(PLACE).columns:
        if (frame := frame.filter(pl.col(name).str.contains(r"^\s*$").fill_null(True))).is_empty():
            break
    return frame[PLACE]


def _unquoted(lines: pl.Series, body: str, header: Record) -> pl.Series:
    """Nobody pads a file with `""`, so quotes make a row of a line that holds no value."""
    if lines.is_empty() or '"' not in body:
        return lines
    texts = pl.Series([body]).str.split("\n")[0].gather(lines - (header.last_line + 1))
    return lines.filter(~texts.str.contains('"', literal=True))


def _echoes(frame: pl.DataFrame, names: dict[str, str]) -> pl.Series:
    """The lines that repeat the header."""
    for index, name in names.items():
        echo = rf"(?i)^\s*{pl.escape_regex(name.strip()[: limits.NAME_LENGTH])}"
        frame = frame.filter(pl.col(index).str.contains(echo))
        frame = frame.filter(
            pl.col(index).str.strip_chars().str.to_lowercase() == name.strip().lower()
        )
        if frame.is_empty():
            break
    return frame[PLACE]


def _split_plainly(body: str, header: Record, lines: int) -> pl.DataFrame | None:
    """The fast way, for a file with no quotes whose every line has the header's width."""
    if not body or '"' in body:
        return None
    try:
        frame = pl.read_csv(
            body.encode(),
            has_header=False,
            separator=header.separator,
            quote_char=None,
            schema={str(index): pl.String for index in range(len(header.cells))},
        )
    except pl.exceptions.PolarsError:
        return None
    return frame.with_row_index(PLACE, header.last_line + 1) if frame.height == lines else None


def _split_carefully(file: str, body: str, header: Record) -> Iterator[pl.DataFrame]:
    schema = {PLACE: pl.UInt32} | {str(index): pl.String for index in range(len(header.cells))}
    rows = _records(file, body, header)
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, CELLS_AT_ONCE // len(schema))):
        yield pl.DataFrame(list(zip(*batch, strict=True)), schema=schema, orient="col")


def _records(file: str, body: str, header: Record) -> Iterator[list[int | str]]:
    reader = csv.reader(
        io.StringIO(body),
        delimiter=header.separator,
        strict=True,
        skipinitialspace=header.is_padded,
    )
    width, line = len(header.cells), header.last_line + 1
    try:
        for cells in reader:
            if len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
                yield [line, *cells[:width]]
            elif "".join(cells).strip():
                problem = f"it has {count(len(cells), 'cell')}, and the header has {width}."
                raise BadFile(file, problem, line=line)
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over {limits.CELL_BYTES // limits.MB} MB, or a quote is open."
            raise BadFile(file, problem, line=line) from None
        raise BadFile(
            file, f"a quote is out of place or never closed ({error}).", line=line
        ) from None
