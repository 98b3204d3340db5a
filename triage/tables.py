"""Rows laid out with the baseline beside now: as a page shows them, and as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from graphs.analysis import browse
from graphs.analysis.browse import Cells, Row
from graphs.analysis.pairs import Pair
from triage.selectors.rows import ListedRow, RowList

_COPIES_SHOWN = 10


@dataclass(frozen=True)
class Column:
    name: str
    both: bool
    """Shown twice: the baseline, then now."""


@dataclass(frozen=True)
class Cell:
    column: Column
    baseline: str | None
    now: str | None
    changed: bool


@dataclass(frozen=True)
class Line:
    listed: ListedRow
    copies: list[list[Cell]]
    copies_hidden: int


def page_table(pair: Pair, rows: Sequence[ListedRow]) -> tuple[list[Column], list[Line]]:
    """The value and whatever changed come first, and only they take up two columns."""
    values = pair.layout.value, pair.baseline_layout.value
    telling = {*values, *(name for listed in rows for name in listed.row.changed)}
    names = sorted(_beyond_the_key(pair), key=lambda name: name not in telling)
    columns = [Column(name, pair.compared and name in telling) for name in names]
    return columns, [_line(listed, columns) for listed in rows]


def csv_rows(rows: RowList) -> Iterator[Sequence[str | None]]:
    pair, names = rows.pair, _beyond_the_key(rows.pair)
    if pair.compared:
        titles = [f"{name} ({run})" for name in names for run in ("baseline", "now")]
        yield [*pair.layout.key, "status", *titles]
    else:
        yield [*pair.layout.key, *names]
    for row in rows.every_row():
        for before, now in _copies(row):
            if pair.compared:
                cells = [side.get(name) for name in names for side in (before, now)]
                yield [*row.key, row.status.word, *cells]
            else:
                yield [*row.key, *map(now.get, names)]


def _beyond_the_key(pair: Pair) -> list[str]:
    return browse.columns_of(pair)[len(pair.layout.key) :]


def _copies(row: Row) -> Iterator[tuple[Cells, Cells]]:
    none: Cells = {}
    return zip_longest(row.baseline, row.now, fillvalue=none)


def _line(listed: ListedRow, columns: Sequence[Column]) -> Line:
    row = listed.row
    copies = [
        [
            Cell(
                column,
                before.get(column.name),
                (now if column.both else now or before).get(column.name),
                column.name in row.changed,
            )
            for column in columns
        ]
        for before, now in islice(_copies(row), _COPIES_SHOWN)
    ]
    return Line(listed, copies, max(len(row.now), len(row.baseline)) - len(copies))
