"""Rows of periods that the baseline had not reached. They differ from it, and are no fault."""

import polars as pl

from graphs.analysis.diff import ID, Status
from graphs.analysis.history.calendar import Calendar
from graphs.analysis.ids import Ids, as_ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Stage, periods_of


def new_among(pair: Pair, ids: Ids) -> Ids:
    if pair.layout.period is None:
        return as_ids()
    extra = pair.diff.of(ids[pair.diff.status(ids) == Status.EXTRA]).drop_nulls("period")
    if extra.is_empty() or (known := _periods_of_baseline(pair)).is_empty():
        return as_ids()
    periods = extra["period"].unique()
    periods = periods.filter(_shapes(periods).is_in(_shapes(known).implode()))
    calendar = Calendar([*known, *periods])
    last = max(calendar.number(period) or 0 for period in known)
    later = [period for period in periods if (calendar.number(period) or 0) > last]
    return extra.filter(pl.col("period").is_in(later))[ID].to_numpy()


def begun_among(pair: Pair, ids: Ids) -> Ids:
    """Rows of a period that the baseline had only begun."""
    if pair.layout.period not in pair.layout.key:
        return as_ids()
    rows = pair.diff.of(ids).drop_nulls("period")
    begun = [period for period in rows["period"].unique() if _was_under_way(pair, period)]
    return rows.filter(pl.col("period").is_in(begun))[ID].to_numpy() if begun else as_ids()


def periods_ahead(pairs: Pairs, target: Pair) -> dict[Stage, list[str]]:
    """Behind a target with no periods: each nearest stage that has them, and the new ones that it
    or any stage before it holds. A period that was lost whole has no links to lead there."""
    if target.layout.period or not target.baseline_stages:
        return {}
    stages = pairs.record.stages_of(target.stage.run_id)
    before = {s.name: s for s in pairs.record.stages_of(target.baseline_stages[-1].run_id)}
    behind, nearest = {target.stage.id}, {target.stage.id}
    for stage in reversed(stages):
        sources = {edge.source for edge in stage.edges}
        behind |= sources if stage.id in behind else set()
        nearest |= sources if stage.id in nearest and not stage.layout.period else set()
    ahead: dict[int, set[str]] = {}
    for stage in (stage for stage in stages if stage.id in behind):
        ahead[stage.id] = {period for e in stage.edges for period in ahead.get(e.source, ())}
        twin = before.get(stage.name)
        if stage.layout.period and twin and twin.layout.key == stage.layout.key:
            pair = pairs.of([stage], [twin])
            ahead[stage.id].update(pair.diff.of(new_among(pair, pair.diff.ids))["period"].unique())
    dated = (stage for stage in stages if stage.id in nearest and stage.layout.period)
    return {
        stage: _as_written_by(pairs, stage, ahead[stage.id]) for stage in dated if ahead[stage.id]
    }


def _as_written_by(pairs: Pairs, stage: Stage, periods: set[str]) -> list[str]:
    """A source may hold instants, where the stage has days."""
    calendar = Calendar([*periods_of(pairs.record, stage, stage.layout.period)])
    return [calendar.spelled(number) for number in calendar.numbers(periods)]


def baseline_covers(target: Pair, key: str) -> bool:
    """Whether it holds the row, or its period.

    A period that is blank, or is not written as the baseline's are, is a fault and so is covered.
    """
    row, layout = target.find(key), target.layout
    if not len(row) or layout.period is None:
        return len(row) > 0
    period = target.facts(row)["period"]
    if period.has_nulls():
        return True
    if target.baseline.holds(row).all():
        return layout.period not in layout.key or not _was_under_way(target, period[0])
    known = _periods_of_baseline(target)
    return period[0] in known or (len(known) > 0 and _shapes(period)[0] not in _shapes(known))


def _was_under_way(pair: Pair, period: str) -> bool:
    """The baseline saw only its start, and it has ended since."""
    calendar = Calendar([period])
    if (number := calendar.number(period)) is None or not pair.baseline_stages:
        return False
    then, now = (
        calendar.is_unfinished(number, s.at) for s in (pair.baseline_stages[-1], pair.stage)
    )
    return then and not now and pair.stage.at > pair.baseline_stages[-1].at


def _periods_of_baseline(pair: Pair) -> pl.Series:
    each = (periods_of(pair.record, s, pair.baseline_layout.period) for s in pair.baseline_stages)
    periods = pl.concat([pl.Series(dtype=pl.String), *each]).unique().sort()
    return periods[:-1] if len(periods) > 1 and _was_under_way(pair, periods[-1]) else periods


def _shapes(periods: pl.Series) -> pl.Series:
    """Such as `9-a9` for `2026-W07`."""
    return periods.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d+", "9")
