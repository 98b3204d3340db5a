"""Finds the header of delimited text, under whatever title stands above it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables.raw import missing_column
from graphs.intake.text import column_name
from lineage_core import limits

_SEPARATORS = ",;\t|"
_WITHIN_LINES = 200
_FIGURE = re.compile(r"\s*-?[0-9][0-9\s.,:/+TZEe-]*")  # A number, a date or a time.


@dataclass(frozen=True)
class Record:
    separator: str
    cells: list[str]
    line: int
    last_line: int
    """A quoted cell may hold line breaks."""

    @cached_property
    def names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]

    @property
    def width(self) -> int:
        """Without the empty cells that a spreadsheet adds on the right."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def figures(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if _FIGURE.fullmatch(cell)}

    @property
    def is_padded(self) -> bool:
        """Such a header's file lays its cells out with spaces. In any other, spaces are data."""
        return any(cell.strip("\n") != cell.strip() for cell in self.cells)


def split_header(file: str, text: str, needs: Sequence[str]) -> tuple[Record, str]:
    """The record that names the needed columns, and the text below it."""
    most = limits.TITLE_AND_HEADER_LENGTH
    top = text if len(text) <= most else text[: text.rfind("\n", 0, most) + 1]
    if text and not top:
        raise over_limit(file, most, "characters in a header")
    lines = [line[0] for line in islice(re.finditer(r"[^\n]+\n?|\n", top), _WITHIN_LINES)]
    header = _Top(file, lines, frozenset(needs)).header()
    if missing := [column for column in needs if column not in header.names]:
        raise missing_column(file, missing[0], header.names)
    return header, text[sum(map(len, lines[: header.last_line])) :]


@dataclass(frozen=True)
class _Top:
    """The first lines of a file."""

    file: str
    lines: list[str]
    needs: frozenset[str]

    def header(self) -> Record:
        """Failing one that names every needed column, the record that comes closest."""
        best = None
        for record in self._records(_SEPARATORS, after=0):
            is_whole = self.needs <= set(record.names)
            if (
                best is None
                or self._named(record) > self._named(best)
                or (is_whole and self._is_title(best, over=record))
            ):
                best = record
                if is_whole and not self._named_below(record):
                    break
        if best is None:
            raise BadFile(self.file, "it is empty. Even a file with no rows needs its header.")
        return best

    def _is_title(self, first: Record, over: Record) -> bool:
        """Both name the key. So may a title, a row's own cell, or the header of a second file."""
        if over.names == first.names or self._is_plainly_a_row(over, of=first):
            return False
        rows = self._records(first.separator, after=first.last_line)
        between = list(takewhile(lambda row: row.line < over.line, rows))
        below = list(self._records(over.separator, after=over.last_line))
        figures = set.intersection(*(row.figures for row in below)) if below else set()
        headed = {name for at, name in enumerate(over.names) if name and at in figures}
        is_wider = over.width > first.width
        is_set_apart = self._follows_a_gap(over) and not any(map(self._follows_a_gap, below))
        if not (is_wider or headed or (is_set_apart and not between)):
            return False

        shared = set(first.names) & set(over.names) - self.needs - {""}
        like_rows = [
            row for row in between
            if row.width == first.width and row.figures == figures & set(range(row.width))
        ]  # fmt: skip
        if (is_wider or is_set_apart or headed & self.needs) and not (shared or like_rows):
            return True
        problem = (
            f"both this line and line {first.line} could be the header. Remove the one that is "
            "not; or, if this is a row, save the file as JSON Lines or Parquet."
        )
        raise BadFile(self.file, problem, line=over.line)

    def _is_plainly_a_row(self, record: Record, of: Record) -> bool:
        row = _record(self.lines, record.line - 1, of.separator)
        return 1 < row.width <= of.width and bool(row.figures or not self._named(row))

    def _named(self, record: Record) -> int:
        return len(self.needs.intersection(record.names))

    def _named_below(self, record: Record) -> bool:
        rest = column_name("".join(self.lines[record.last_line :]))
        return all(column in rest for column in self.needs)

    def _follows_a_gap(self, record: Record) -> bool:
        return _is_blank(self.lines[record.line - 2])

    def _records(self, separators: str, after: int) -> Iterator[Record]:
        """Those that are not blank, each split by the separator that suits it best."""
        while after < len(self.lines):
            if _is_blank(self.lines[after]):
                after += 1
                continue
            record = max(
                (_record(self.lines, after, separator) for separator in separators),
                key=lambda record: (self._named(record), len(record.cells)),
            )
            yield record
            after = record.last_line


def _is_blank(line: str) -> bool:
    return not line.strip(_SEPARATORS + " \n")


def _record(lines: list[str], after: int, separator: str) -> Record:
    reader = csv.reader(lines[after:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        next(reader)
        last = after + reader.line_num
    except csv.Error:  # A stray quote in a title must not swallow the header.
        last = after + 1
    return Record(separator, _cells(lines[after:last], separator), after + 1, last)


def _cells(lines: list[str], separator: str) -> list[str]:
    try:
        plain, trimmed = (
            next(csv.reader(lines, delimiter=separator, skipinitialspace=skip))
            for skip in (False, True)
        )
    except csv.Error:
        return []
    return plain if [c.lstrip(" ") for c in plain] == trimmed else [f" {c}" for c in trimmed]
