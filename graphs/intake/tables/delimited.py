"""CSV and its kin, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables.raw import PLACE, RawTable, field_names, missing_column
from graphs.intake.text import column_name
from lineage_core import limits
from lineage_core.wording import count

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 200
_BATCH = 65_536

csv.field_size_limit(limits.CELL_BYTES)


@dataclass(frozen=True)
class Header:
    separator: str
    names: list[str]
    line: int
    end: int
    """Where the rows start in the text."""

    @property
    def is_padded(self) -> bool:
        """Such a file lays its cells out with spaces. In any other, spaces are data."""
        return any(name != name.strip() for name in self.names)


def parse(file: str, text: str, needs: Sequence[str]) -> RawTable:
    header = _find_header(file, text, needs)
    if len(header.names) > 16 * limits.COLUMNS_PER_STAGE + 384:  # Excel pads to 16,384 columns.
        raise over_limit(file, limits.COLUMNS_PER_STAGE, "columns")
    body = text[header.end :].rstrip("\n")
    frame = _split_plainly(body, header)
    if frame is None:
        frame = pl.concat(_split_carefully(file, body, header))

    cells = pl.exclude(PLACE)
    if header.is_padded:
        frame = frame.with_columns(cells.str.strip_chars())
    frame = frame.filter(pl.any_horizontal(cells.str.contains(r"\S")))
    named = {}
    for index, name in enumerate(header.names):
        if name.strip():
            named[str(index)] = name
        elif frame[str(index)].str.contains(r"\S").any():
            named[str(index)] = f"column {index + 1}"
    renamed = dict(zip(named, field_names(file, named.values()), strict=True))
    table = RawTable(file, frame.select(PLACE, *named).rename(renamed))

    echoes = frame.filter(pl.col(index) == name for index, name in named.items())
    if len(named) > 1 and echoes.height:
        raise table.error(echoes[PLACE][0], "the header appears again. Remove this line.")
    return table


def _find_header(file: str, text: str, needs: Sequence[str]) -> Header:
    """The first line that names the needed columns. Above it may stand a title."""
    best: tuple[int, list[str]] | None = None
    found: list[Header] = []
    lines = islice(re.finditer(r"[^\n]+\n?|\n", text), _HEADER_WITHIN_LINES)
    for number, line in enumerate(lines, 1):
        if not line[0].strip(_SEPARATORS + " \n"):
            continue
        header = max(
            (Header(s, _cells(line[0], s), number, line.end()) for s in _SEPARATORS),
            key=lambda header: (_matches(header.names, needs), len(header.names)),
        )
        score = _matches(header.names, needs)
        if score == len(needs):
            found.append(header)
        elif found:
            break
        if best is None or score > best[0]:
            best = score, [column_name(name) for name in header.names]
    if found:  # A title may be no more than the name of the key.
        return max(found, key=lambda header: sum(bool(name.strip()) for name in header.names))
    if best is None:
        raise BadFile(file, "it is empty. Even a file with no rows needs its header.")
    raise missing_column(file, next(c for c in needs if c not in best[1]), best[1])


def _cells(line: str, separator: str) -> list[str]:
    try:
        plain, trimmed = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=skip))
            for skip in (False, True)
        )
    except csv.Error:
        return []
    return plain if [c.lstrip(" ") for c in plain] == trimmed else [f" {c}" for c in trimmed]


def _matches(names: Sequence[str], needs: Sequence[str]) -> int:
    return len(set(needs) & set(map(column_name, names)))


def _split_plainly(body: str, header: Header) -> pl.DataFrame | None:
    """The fast way, for a file with no quotes whose every line has the header's width."""
    lines, width = body.count("\n") + 1, len(header.names)
    if not body or '"' in body or body.count(header.separator) != lines * (width - 1):
        return None
    try:
        frame = pl.read_csv(
            body.encode(),
            has_header=False,
            separator=header.separator,
            quote_char=None,
            schema={str(index): pl.String for index in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    return frame.with_row_index(PLACE, header.line + 1) if frame.height == lines else None


def _split_carefully(file: str, body: str, header: Header) -> Iterator[pl.DataFrame]:
    schema = {PLACE: pl.UInt32} | {str(index): pl.String for index in range(len(header.names))}
    rows = _records(file, body, header)
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, _BATCH)):
        yield pl.DataFrame(list(zip(*batch, strict=True)), schema=schema, orient="col")


def _records(file: str, body: str, header: Header) -> Iterator[list[int | str]]:
    reader = csv.reader(
        io.StringIO(body),
        delimiter=header.separator,
        strict=True,
        skipinitialspace=header.is_padded,
    )
    width, line = len(header.names), header.line + 1
    try:
        for cells in reader:
            if len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
                yield [line, *cells[:width]]
            elif "".join(cells).strip():
                problem = f"it has {count(len(cells), 'cell')}, and the header has {width}."
                raise BadFile(file, problem, line=line)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise BadFile(
            file, f"a quote is out of place or never closed ({error}).", line=line
        ) from None
