"""The rows of a served stage that a new run should be asked about."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from graphs.analysis import frames
from graphs.analysis.history.calendar import Calendar
from graphs.analysis.history.questions import key_in
from graphs.analysis.history.usual import MATERIAL
from graphs.analysis.record import Control, Record, Stage

PERIODS_CHECKED = 7


class ToCheck(NamedTuple):
    keys: list[list[str]]
    left: int
    """How many more lie in periods past the limit."""


def keys_to_check(
    record: Record, now: Stage, before: Stage | None, *, all_new: bool = False
) -> ToCheck:
    """Those that are new, overdue or rewritten: the newest and the largest first.

    Among them are the absent rows of series that were there in the period before.
    `all_new`: every period that it holds is new, as a backfill's are.
    """
    rows = _series(record, now)
    earlier = _series(record, before) if before else rows.clear()
    both = pl.concat([rows, earlier])
    if now.layout.period not in now.layout.key:
        return ToCheck([*map(frames.split_key, both["series"].unique(maintain_order=True))], 0)
    labels = both["period"].unique().to_list()
    calendar = Calendar([*filter(None, labels)])
    named = {n: label for label in labels if (n := calendar.number(label)) is not None}
    own, known = (calendar.numbers(each["period"].unique()) for each in (rows, earlier))

    found = []
    declared = {control.period for control in _controls(record, now) - _controls(record, before)}
    new = own if all_new else _fresh(calendar, now, before, own, known)
    fresh = {*new, *calendar.numbers(filter(None, declared))}
    for number in _newest(fresh):
        last = max((n for n in named if n < number), default=number)
        label = named.get(number) or calendar.spelled(number)
        near = both.filter(pl.col("period").is_in([label, named.get(last, label)]))
        found += [(series, label) for series in near["series"]]
    changed = _changed(rows, earlier)
    moved = _still_covered(calendar.numbers(changed["period"].unique()), own, known)
    for number in _newest(moved):
        found += changed.filter(period=named[number]).iter_rows()
    unread = rows.filter(~pl.col("period").is_in([*named.values()]).fill_null(False))
    found += unread.join(earlier, "period", "anti", nulls_equal=True).drop("value").iter_rows()

    older_new = {*fresh} - {*_newest(fresh)}
    older_moved = {*moved} - {*_newest(moved)} - fresh
    left = sum(
        each["period"].is_in([named[n] for n in numbers if n in named]).sum()
        for each, numbers in ((rows, older_new), (changed, older_moved))
    )
    columns = [column for column in now.layout.key if column != now.layout.period]
    keys = [
        key_in(now, dict(zip(columns, frames.split_key(series), strict=False)), label or "")
        for series, label in dict.fromkeys(found)
    ]
    return ToCheck(keys, int(left))


def _newest(numbers: Iterable[int]) -> list[int]:
    return sorted(numbers, reverse=True)[:PERIODS_CHECKED]


def _fresh(
    calendar: Calendar, now: Stage, before: Stage | None, own: list[int], known: list[int]
) -> Iterable[int]:
    if not (before and known):
        # A mistyped date in the future must not stand in for the newest period.
        today = calendar.number(now.at.isoformat())
        newest = _newest([n for n in own if today is None or n <= today] or own)[:2]
        return newest if newest and calendar.is_unfinished(newest[0], now.at) else newest[:1]
    seen = {number for number in known if not calendar.is_unfinished(number, before.at)}
    return {*own, *_awaited(calendar, now, before, known)} - seen


def _awaited(calendar: Calendar, now: Stage, before: Stage, known: list[int]) -> Iterator[int]:
    """A table should have gained as many periods as have gone by, bar those it always skips."""
    last, held = known[-1], set(known)
    if len(known) == 1 and now.interval and before.interval:
        yield last + round(calendar.periods_in(now.interval[0] - before.interval[0]))
    today = calendar.number(before.at.isoformat())
    if today is not None and 0 <= today - last <= max(calendar.cycle, 2):
        coming = range(last + 1, last + 1 + calendar.cycle)
        due = [n for n in coming if {n - calendar.cycle, n - 2 * calendar.cycle} <= held]
        reached = max(last, min(due[0], today) - 1) if due else last
        reached += round(calendar.periods_in(now.at - before.at))
        yield from (number for number in due if number <= reached)


def _changed(rows: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The rows that are gone, or whose value has moved."""
    now, then = pl.col("value_right"), pl.col("value")
    both = earlier.join(rows, ["series", "period"], "left", maintain_order="left")
    moved = ((now - then).abs() > MATERIAL * then.abs()).fill_null(True)
    return both.filter(moved).select("series", "period")


def _still_covered(numbers: list[int], own: list[int], known: list[int]) -> list[int]:
    """A run of one period, or of the last few, has not lost the ones before."""
    if not own:
        return numbers if len(known) > 1 else []
    return [number for number in numbers if number >= own[0] and (number in own or len(known) > 1)]


def _controls(record: Record, stage: Stage | None) -> set[Control]:
    stages = record.stages_of(stage.run_id) if stage else ()
    return {control for each in stages for control in each.expects.controls}


def _series(record: Record, stage: Stage) -> pl.DataFrame:
    rows, layout = record.table(stage).everything(), stage.layout
    columns = [column for column in layout.key if column != layout.period]
    return (
        rows.with_columns(
            series=frames.joined(columns) if columns else pl.lit(""),
            period=frames.cell(rows, layout.period),
            value=frames.number(frames.cell(rows, layout.value)),
        )
        .group_by("series", "period", maintain_order=True)
        .agg(pl.sum("value"))
        .sort(pl.col("value").abs(), descending=True, maintain_order=True)
    )
