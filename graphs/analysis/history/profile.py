"""Sums up a run by period and segment, once, so that a trace need not read its history.

For each stage, `cells` has a line for each period and combination of segment columns. Its measures
add up, so any segment's is a sum of lines. `lines` tells which keys went into each, and `members`
lists the keys of a source that may come again.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.history.formulas import formulas, logs_of
from graphs.analysis.history.sheets import (
    PERIOD,
    Feed,
    Sheet,
    is_identifier,
    same_period,
    sheets_of,
)
from graphs.analysis.ids import Mask, Numbers
from graphs.analysis.record import Record, Stage
from graphs.analysis.segments import MOST_VALUES, Segment, within

FORMAT = 1
IDENTITY, LINE, LAGS = "identity", "line", "lags"
_MOST_SEGMENT_COLUMNS = 8
_MOST_COLUMNS = 40
_FEW_NUMBERS = 12

Measures = Iterator[tuple[str, Numbers | Mask]]


def measure(kind: str, *of: str) -> str:
    return json.dumps([kind, *of])


def measured(name: str) -> list[str]:
    parts: list[str] = json.loads(name) if name.startswith("[") else [""]
    return parts


def profile_of(record: Record, run_id: str, scope: Sequence[str]) -> dict[str, pl.DataFrame]:
    """`scope`: the columns that pick one series of the target, such as its region."""
    found: dict[str, pl.DataFrame] = {}
    lags = [pl.DataFrame(schema=dict.fromkeys(("stage", "input", PERIOD, "from"), pl.String))]
    for sheet in sheets_of(record, run_id, scope):
        found |= {measure(kind, sheet.stage.name): frame for kind, frame in _frames(sheet, scope)}
        lags += (_lags(feed) for feed in sheet.inputs if sheet.is_dated and feed.source.is_dated)
    return found | {LAGS: pl.concat(lags)}


def by_period(
    profile: Mapping[str, pl.DataFrame], stage: Stage, scope: Segment
) -> dict[str, float]:
    """A series' value in each period that it has. With no value, its rows."""
    cells = profile.get(measure("cells", stage.name))
    if cells is None or PERIOD not in cells.columns:
        return {}
    total = measure("total", stage.layout.value or "")
    summed = pl.sum(total if total in cells.columns else measure("rows"))
    return dict(within(cells, scope).drop_nulls(PERIOD).group_by(PERIOD).agg(summed).iter_rows())


def _frames(sheet: Sheet, scope: Sequence[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    rows = sheet.read()
    by = [frames.field(column) for column in (*scope, *_segment_columns(sheet, rows))]
    by = [column for column in dict.fromkeys([PERIOD, *by]) if column in rows.columns]
    first = pl.min(LINE).over(by) if by else pl.min(LINE)
    firsts = rows.select(*by, POSITION).with_row_index(LINE).with_columns(first)[LINE].to_numpy()
    is_first = firsts == np.arange(sheet.height)
    lines = (np.cumsum(is_first, dtype=np.uint32) - 1)[firsts]
    cells = rows.filter(is_first).with_row_index(LINE).select(LINE, *(pl.col(c) + "" for c in by))
    sums = {name: np.bincount(lines, each, cells.height) for name, each in _measures(sheet, rows)}
    yield "cells", cells.with_columns(pl.Series(*each, dtype=pl.Float64) for each in sums.items())
    yield "lines", pl.DataFrame({POSITION: sheet.positions, LINE: lines})
    if not sheet.stage.edges and (members := _members(sheet, rows, by)) is not None:
        yield "members", members


def _segment_columns(sheet: Sheet, rows: pl.DataFrame) -> list[str]:
    """Those with few values. A number counts if it is a code, or whole and has very few."""
    sample, counts = Sheet.sample(rows), {}
    for column in sheet.columns[:_MOST_COLUMNS]:
        cells = sample[frames.field(column)]
        most = MOST_VALUES
        if column in sheet.numbers and not is_identifier(column):
            is_whole = not cells.str.contains(".", literal=True).any()
            few = (
                is_whole
                and column != sheet.stage.layout.value
                and sample.height > 10 * _FEW_NUMBERS
            )
            most = _FEW_NUMBERS if few else 0
        if (count := cells.n_unique()) <= most:
            counts[column] = count
    kept = sorted(counts, key=counts.__getitem__)[:_MOST_SEGMENT_COLUMNS]
    return [column for column in counts if column in kept]


def _measures(sheet: Sheet, rows: pl.DataFrame) -> Measures:
    yield from _of_keys(sheet)
    yield from _of_columns(sheet, rows)
    yield from _of_formulas(sheet)
    for feed in sheet.readers:
        yield from _of_reader(feed)


def _first(sheet: Sheet) -> Numbers:
    first = np.zeros(sheet.height)
    first[sheet.firsts] = 1
    return first


def _of_keys(sheet: Sheet) -> Measures:
    """A repeat is the stage's own only if its inputs did not hand it as many copies."""
    handed = np.ones(len(sheet.copies), dtype=np.int64)
    for feed in sheet.inputs:
        if not feed.is_lookup:
            np.maximum.at(handed, feed.children, feed.source.copies[feed.parents])
    copy = np.arange(sheet.height) - sheet.firsts[sheet.positions]
    yield measure("rows"), np.ones(sheet.height)
    yield measure("keys"), _first(sheet)
    if sheet.erased is not None:
        yield measure("erased"), sheet.erased
    yield measure("repeats"), (copy >= handed[sheet.positions]).astype(float)


def _of_columns(sheet: Sheet, rows: pl.DataFrame) -> Measures:
    for column in sheet.columns[:_MOST_COLUMNS]:
        if column not in sheet.numbers and column not in sheet.stage.layout.key:
            yield measure("filled", column), rows[frames.field(column)].is_not_null().to_numpy()
    for column, numbers in sheet.numbers.items():
        yield measure("numbers", column), ~np.isnan(numbers)
        yield measure("negative", column), np.nan_to_num(numbers) < 0
        yield measure("total", column), np.nan_to_num(numbers)
        yield from _moments(logs_of(numbers), column)


def _of_formulas(sheet: Sheet) -> Measures:
    """A repeated key's sum says nothing of how its numbers were computed. Nor does a row some of
    whose inputs were erased."""
    telling = sheet.copies == 1
    for feed in sheet.inputs:
        if (erased := feed.source.erased) is not None:
            telling[feed.children[erased[feed.source.firsts[feed.parents]]]] = False
    single = telling[sheet.positions]
    for column, name, logs in formulas(sheet):
        yield from _moments(np.where(single, logs[sheet.positions], np.nan), column, name)


def _moments(logs: Numbers, *of: str) -> Measures:
    known = np.nan_to_num(logs)
    yield measure("sized", *of), ~np.isnan(logs)
    yield measure("log", *of), known
    yield measure("square", *of), known**2


def _of_reader(feed: Feed) -> Measures:
    """Only a row's own period counts: the newest have had no chance to feed later ones."""
    source, parents = feed.source, feed.parents
    if source.is_dated and feed.target.is_dated and len(parents):
        own = same_period(source.periods(parents), feed.target.periods(feed.children))
        parents = parents[own] if own.mean() > 0.1 else parents
    children, first = (
        np.bincount(parents, minlength=len(source.copies))[source.positions],
        _first(source),
    )
    reader = feed.target.stage.name
    yield measure("fed", reader), first * (children > 0)
    yield measure("links", reader), first * children
    yield measure("fanned", reader), first * (children > 1)


def _members(sheet: Sheet, rows: pl.DataFrame, by: list[str]) -> pl.DataFrame | None:
    """The keys of a source, less their period, where they may come again in the next."""
    layout = sheet.stage.layout
    identity = [column for column in layout.key if column != layout.period]
    if not identity or (
        len(identity) == len(layout.key) and sheet.is_dated and rows[PERIOD].n_unique() > 1
    ):
        return None
    return rows[sheet.firsts].select(*by, POSITION, frames.joined(identity).alias(IDENTITY))


def _lags(feed: Feed) -> pl.DataFrame:
    periods = {
        PERIOD: feed.target.periods(feed.children),
        "from": feed.source.periods(feed.parents),
    }
    names = {"stage": pl.lit(feed.target.stage.name), "input": pl.lit(feed.source.stage.name)}
    return (
        pl.DataFrame(periods)
        .unique()
        .with_columns(**names)
        .select("stage", "input", PERIOD, "from")
    )
