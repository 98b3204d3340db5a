"""A run's stages in memory, each row with its period and the columns that scope a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, Mask, Numbers
from graphs.analysis.record import Edge, Record, Stage

PERIOD = "period"
_NEARLY_ALL = 0.9
_SAMPLE = 5_000
_MOST_PERIODS = 2_000  # With more they are instants, and are kept to the hour.
_MOST_NUMBERS = 8
_ISO = r"^\d{4}-\d\d"


@dataclass(eq=False)
class Sheet:
    stage: Stage
    rows: pl.DataFrame
    inputs: list["Feed"] = field(default_factory=list)
    readers: list["Feed"] = field(default_factory=list)

    @cached_property
    def positions(self) -> Ids:
        return self.rows[POSITION].to_numpy()

    @cached_property
    def copies(self) -> Ids:
        """Of each key."""
        return np.bincount(self.positions)

    @cached_property
    def firsts(self) -> Ids:
        """The row at which each key starts."""
        return np.cumsum(self.copies) - self.copies

    @cached_property
    def columns(self) -> list[str]:
        layout = self.stage.layout
        return [c for c in self.stage.columns if c not in (*layout.ignore, layout.period)]

    @cached_property
    def numbers(self) -> dict[str, Numbers]:
        """Its measured columns, the value first. NaN stands for any cell that is no number."""
        layout, sample, found = self.stage.layout, self.sample(self.rows), dict[str, Numbers]()
        for column in sorted(self.columns, key=lambda column: column != layout.value):
            text = sample[frames.field(column)].drop_nulls()
            is_number = 2 * text.str.contains(frames.NUMBER).sum() > len(text)
            is_name = column in layout.key or is_identifier(column)
            is_measured = column == layout.value or (is_number and not is_name)
            if is_measured and len(found) < _MOST_NUMBERS:
                number = frames.number(pl.col(frames.field(column))).clip(-1e100, 1e100)
                found[column] = self.rows.select(number).to_series().to_numpy()
        return found

    @property
    def is_dated(self) -> bool:
        return PERIOD in self.rows.columns

    def periods(self, positions: Ids) -> pl.Series:
        return self.rows[PERIOD].gather(self.firsts[positions])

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
    sheets = {stage.id: Sheet(stage, record.table(stage).everything()) for stage in stages}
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
    for sheet in sheets:
        own = sheet.stage.layout.period
        if column := own or next((c for c in named if c in sheet.stage.columns), None):
            _set_period(sheet, sheet.rows.select(frames.cell(sheet.rows, column)).to_series())
    for sheet in reversed(sheets):
        if not sheet.is_dated and (found := next(_columns_like_readers(sheet), None)) is not None:
            _set_period(sheet, found)
    for sheet in sheets:
        if not sheet.is_dated and (found := next(_inherited(sheet), None)) is not None:
            _set_period(sheet, found)


def _set_period(sheet: Sheet, periods: pl.Series) -> None:
    if periods.n_unique() > _MOST_PERIODS and periods.str.contains(_ISO).any():
        periods = periods.str.slice(0, 13)
    sheet.rows = sheet.rows.with_columns(periods.alias(PERIOD))


def _columns_like_readers(sheet: Sheet) -> Iterator[pl.Series]:
    for feed in (feed for feed in sheet.readers if feed.target.is_dated and len(feed.parents)):
        some = slice(None, None, len(feed.parents) // _SAMPLE + 1)
        theirs = feed.target.periods(feed.children[some])
        for column in sheet.columns:
            cells = sheet.rows[frames.field(column)]
            agree = same_period(cells.gather(sheet.firsts[feed.parents[some]]), theirs)
            if agree.mean() >= _NEARLY_ALL:
                yield cells


def _inherited(sheet: Sheet) -> Iterator[pl.Series]:
    for feed in (feed for feed in sheet.inputs if feed.source.is_dated and not feed.is_lookup):
        links = pl.DataFrame({POSITION: feed.children, PERIOD: feed.source.periods(feed.parents)})
        found = links.group_by(POSITION).agg(pl.max(PERIOD), one=pl.n_unique(PERIOD) == 1)
        if found["one"].sum() >= _NEARLY_ALL * len(sheet.copies):
            yield sheet.rows.select(POSITION).join(found, POSITION, "left", maintain_order="left")[
                PERIOD
            ]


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
    for sheet in (sheet for sheet in sheets if sheet not in holders):
        best, covered = None, _NEARLY_ALL * sheet.rows.height
        for holder in holders:
            for shared in (frames.field(c) for c in sheet.columns if c in holder.columns):
                if (table := _determines(holder, shared, wanted, sheet)) is not None:
                    found = sheet.rows.select(shared).join(
                        table, shared, "left", maintain_order="left"
                    )
                    if found[wanted].count() > covered:
                        best, covered = found[wanted], found[wanted].count()
        if best is not None:
            sheet.rows = sheet.rows.with_columns(best)


def _determines(holder: Sheet, shared: str, wanted: str, sheet: Sheet) -> pl.DataFrame | None:
    """A row's own key would place only the rows that were not dropped."""
    if [shared] == [frames.field(column) for column in sheet.stage.layout.key]:
        return None
    if shared.removeprefix(frames.field("")) in sheet.numbers:
        return None
    table = holder.rows.select(shared, wanted).drop_nulls().unique()
    return table if table[shared].n_unique() == table.height else None
