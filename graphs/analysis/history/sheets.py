"""A run's stages, each row with its period and the columns that scope a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, Mask, Numbers
from graphs.analysis.record import Edge, Record, Stage, Table

PERIOD = "period"
_NEARLY_ALL = 0.9
_SAMPLE = 5_000
_MOST_PERIODS = 2_000  # With more they are instants, and are kept to the hour.
_MOST_NUMBERS = 8
_ISO = r"^\d{4}-\d\d"


class Sheet:
    """Keeps only numbers. A whole run's text may not fit in memory, so it is read again."""

    def __init__(self, stage: Stage, table: Table) -> None:
        self.stage, self._table = stage, table
        self.inputs: list[Feed] = []
        self.readers: list[Feed] = []
        self._added: dict[str, pl.Series] = {}
        self.columns = [
            c for c in stage.columns if c not in (*stage.layout.ignore, stage.layout.period)
        ]
        rows = table.everything()
        self.positions: Ids = rows[POSITION].to_numpy()
        self.erased: Mask | None = None
        if frames.SEAL in rows.columns:
            self.erased = rows[frames.SEAL].is_not_null().to_numpy()
        self.numbers = self._numbers(rows)
        """Its measured columns, the value first. NaN stands for any cell that is no number."""
        if stage.layout.period:
            self.date(rows.select(frames.cell(rows, stage.layout.period)).to_series())

    def read(self) -> pl.DataFrame:
        return self._table.everything().with_columns(**self._added)

    def add(self, name: str, cells: pl.Series) -> None:
        self._added[name] = cells + ""  # A copy: the original holds on to all its table's text.

    def date(self, periods: pl.Series) -> None:
        if periods.n_unique() > _MOST_PERIODS and periods.str.contains(_ISO).any():
            periods = periods.str.slice(0, 13)
        self.add(PERIOD, periods)

    @property
    def height(self) -> int:
        return len(self.positions)

    @cached_property
    def copies(self) -> Ids:
        """Of each key."""
        return np.bincount(self.positions)

    @cached_property
    def firsts(self) -> Ids:
        """The row at which each key starts."""
        return np.cumsum(self.copies) - self.copies

    def _numbers(self, rows: pl.DataFrame) -> dict[str, Numbers]:
        layout, sample, found = self.stage.layout, self.sample(rows), dict[str, Numbers]()
        for column in sorted(self.columns, key=lambda column: column != layout.value):
            text = sample[frames.field(column)].drop_nulls()
            is_number = 2 * text.str.contains(frames.NUMBER).sum() > len(text)
            is_name = column in layout.key or is_identifier(column)
            is_measured = column == layout.value or (is_number and not is_name)
            if is_measured and len(found) < _MOST_NUMBERS:
                number = frames.number(pl.col(frames.field(column))).clip(-1e100, 1e100)
                found[column] = rows.select(number).to_series().to_numpy()
        return found

    @property
    def is_dated(self) -> bool:
        return PERIOD in self._added

    def periods(self, positions: Ids) -> pl.Series:
        return self._added[PERIOD].gather(self.firsts[positions])

    def totals(self, column: str) -> Numbers:
        """By key."""
        return np.bincount(self.positions, np.nan_to_num(self.numbers[column])).astype(float)

    @staticmethod
    def sample(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.gather_every(rows.height // _SAMPLE + 1)


@dataclass(frozen=True, eq=False)
class Feed:
    source: Sheet
    target: Sheet
    children: Ids
    parents: Ids

    @cached_property
    def spread(self) -> float:
        """How many rows each row that is used goes into."""
        return len(self.parents) / max(int(np.count_nonzero(np.bincount(self.parents))), 1)

    @property
    def is_lookup(self) -> bool:
        """Its rows are used as often as another input has need of them."""
        return self.spread > 1.05 * min(feed.spread for feed in self.target.inputs)


def is_identifier(column: str) -> bool:
    return column.lower().rpartition("_")[2] in ("id", "key", "code", "no", "number")


def sheets_of(record: Record, run_id: str, scope: Sequence[str]) -> list[Sheet]:
    """Upstream first."""
    stages = record.stages_of(run_id)
    sheets = {stage.id: Sheet(stage, record.table(stage)) for stage in stages}
    for sheet in sheets.values():
        for edge in sheet.stage.edges:
            if edge.source in sheets and _is_linked(record, sheet, edge):
                links = record.links_from(edge, np.arange(len(sheet.copies)))
                sheet.inputs.append(feed := Feed(sheets[edge.source], sheet, *links))
                feed.source.readers.append(feed)
    _date(list(sheets.values()))
    for column in scope:
        _look_up(column, list(sheets.values()))
    return list(sheets.values())


def _is_linked(record: Record, sheet: Sheet, edge: Edge) -> bool:
    """A stage that wrote no rows has no links, and that is no gap in the record."""
    return edge.link_count is not None and not (
        sheet.stage.row_count and unrecorded(record, [edge])
    )


def _date(sheets: Sequence[Sheet]) -> None:
    """A stage that names no period may have its readers' or its inputs'."""
    named = [sheet.stage.layout.period for sheet in reversed(sheets)]
    for sheet in (sheet for sheet in sheets if not sheet.is_dated):
        if column := next((c for c in named if c in sheet.stage.columns), None):
            sheet.date(sheet.read()[frames.field(column)])
    for sheet in reversed(sheets):
        if not sheet.is_dated and (found := next(_columns_like_readers(sheet), None)) is not None:
            sheet.date(found)
    for sheet in sheets:
        if not sheet.is_dated and (found := next(_inherited(sheet), None)) is not None:
            sheet.date(found)


def _columns_like_readers(sheet: Sheet) -> Iterator[pl.Series]:
    for feed in (feed for feed in sheet.readers if feed.target.is_dated and len(feed.parents)):
        some = slice(None, None, len(feed.parents) // _SAMPLE + 1)
        theirs = feed.target.periods(feed.children[some])
        for cells in sheet.read().select(map(frames.field, sheet.columns)):
            agree = same_period(cells.gather(sheet.firsts[feed.parents[some]]), theirs)
            if agree.mean() >= _NEARLY_ALL:
                yield cells


def _inherited(sheet: Sheet) -> Iterator[pl.Series]:
    for feed in (feed for feed in sheet.inputs if feed.source.is_dated and not feed.is_lookup):
        links = pl.DataFrame({POSITION: feed.children, PERIOD: feed.source.periods(feed.parents)})
        found = links.group_by(POSITION).agg(pl.max(PERIOD), one=pl.n_unique(PERIOD) == 1)
        if found["one"].sum() >= _NEARLY_ALL * len(sheet.copies):
            rows = pl.DataFrame({POSITION: sheet.positions})
            yield rows.join(found, POSITION, "left", maintain_order="left")[PERIOD]


def same_period(a: pl.Series, b: pl.Series) -> Mask:
    """A day is within its month."""
    pair = pl.DataFrame({"a": a, "b": b})
    one, other = pl.col("a"), pl.col("b")
    within = (one.str.starts_with(other) | other.str.starts_with(one)) & one.str.contains(_ISO)
    return pair.select(((one == other) | within).fill_null(False)).to_series().to_numpy()


def _look_up(column: str, sheets: Sequence[Sheet]) -> None:
    """An order has no country, but its customer has. Dropped rows have no links to say so."""
    wanted = frames.field(column)
    holders = [sheet for sheet in sheets if column in sheet.stage.columns]
    lacking = {sheet: _leads(sheet) for sheet in sheets if sheet not in holders}
    leads = set[str]().union(*lacking.values())
    tables = [table for holder in holders for table in _determined(holder, leads, wanted)]
    for sheet, own in lacking.items():
        if usable := [table for table in tables if table.columns[0] in own]:
            rows = sheet.read().select(own)
            found = (rows.join(t, t.columns[0], "left", maintain_order="left") for t in usable)
            best = max((each[wanted] for each in found), key=pl.Series.count)
            if best.count() > _NEARLY_ALL * sheet.height:
                sheet.add(wanted, best)


def _leads(sheet: Sheet) -> set[str]:
    """The fields to look up by. A row's own key would place only the rows that were not dropped."""
    names = (c for c in sheet.columns if (c,) != sheet.stage.layout.key and c not in sheet.numbers)
    return set(map(frames.field, names))


def _determined(holder: Sheet, leads: set[str], wanted: str) -> Iterator[pl.DataFrame]:
    """For each of the leads that settles what is wanted, a table of the two."""
    if shared := [field for field in map(frames.field, holder.columns) if field in leads]:
        rows = holder.read()
        tables = (rows.select(lead, wanted).drop_nulls().unique() for lead in shared)
        yield from (t.select(pl.all() + "") for t in tables if t[:, 0].n_unique() == t.height)
