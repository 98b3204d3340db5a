"""The trace of one row against a twin: a healthy run over the same data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

import polars as pl

from graphs.analysis import frames
from graphs.analysis.diff import ID, Status
from graphs.analysis.findings import Finding, findings_of
from graphs.analysis.gaps import Gap, gaps_in
from graphs.analysis.ids import Ids, among
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.rules import Kind, judge
from graphs.analysis.walk import Choose, Visit, every_row, walk


class Verdict(StrEnum):
    EXPLAINED = "explained"
    SAME = "same"
    INCOMPLETE = "incomplete"
    NO_BASELINE = "no_baseline"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    visits: list[Visit]
    """The narrowed ancestors; or, with nothing to narrow them by, all of them."""
    gaps: list[Gap]
    findings: list[Finding] = field(default_factory=list)
    for_supplier: bool = False
    """Rows never arrived, and it is known that no stage lost or spoilt any others."""


def trace(
    pairs: Pairs, target: Pair, row: Ids, *, bands: bool, watch: Callable[[Pair], None]
) -> Outcome:
    """`watch` is told of each stage as the walk reaches it."""

    def walk_from(start: Pair, ids: Ids, choose: Choose) -> list[Visit]:
        def watched(pair: Pair, looked_at: Ids) -> Ids:
            watch(pair)
            return choose(pair, looked_at)

        return walk(pairs, start, ids, watched)

    def narrowed(choose: Choose) -> Outcome:
        # A large fault can move a served value very little, so the target has no band.
        visits = walk_from(target, row, lambda p, ids: ids if p is target else choose(p, ids))
        judgements = judge(visits)
        gaps = [gap for judgement in judgements for gap in judgement.gaps]
        verdict = Verdict.INCOMPLETE if gaps else Verdict.EXPLAINED
        findings = findings_of(judgements)
        only_absent = {finding.kind for finding in findings} == {Kind.NEVER_ARRIVED}
        return Outcome(verdict, visits, gaps, findings, for_supplier=only_absent and not gaps)

    if not among(row, target.diff.ids).any():
        plain = pairs.of(target.now_stages, None)
        visits = walk_from(plain, target.now.positions(row), every_row)
        verdict = Verdict.SAME if target.compared else Verdict.NO_BASELINE
        return Outcome(verdict, visits, [gap for visit in visits for gap in gaps_in(visit)])
    outcome = narrowed(_out_of_band if bands else _differing)
    if not any(within_band(visit) for visit in outcome.visits):
        return outcome
    if not outcome.findings:
        return narrowed(_differing)
    # A stage may have lost rows behind a band.
    cleared = outcome.for_supplier and _only_sources_differ(narrowed(_differing))
    return replace(outcome, for_supplier=cleared)


def _only_sources_differ(outcome: Outcome) -> bool:
    return not outcome.gaps and not any(finding.pair.stage.edges for finding in outcome.findings)


def within_band(visit: Visit) -> int:
    """How many rows differ and yet stayed closed."""
    return len(_differing(visit.pair, visit.looked_at)) - len(_differing(visit.pair, visit.opened))


def off(pair: Pair) -> Ids:
    """The rows that are out of their band. Those of a period after the baseline's are new data."""
    ids = _out_of_band(pair, pair.diff.ids)
    if pair.layout.period is None or not len(ids):
        return ids
    rows = pair.baseline.stack.table.everything()
    last = rows.select(frames.cell(rows, pair.baseline_layout.period).max()).item()
    new = (pl.col("status") == Status.EXTRA.value) & (pl.col("period") > (last or ""))
    return pair.diff.of(ids).filter(~new.fill_null(False))[ID].to_numpy()


def baseline_covers(target: Pair, row: Ids) -> bool:
    """False for a row of a period that the baseline never had: that is new data, not a fault.

    A period that is blank, or is not written as the baseline's are, is a fault.
    """
    if target.layout.period is None or target.baseline.holds(row).all():
        return True
    period = target.facts(row)["period"]
    if period.has_nulls():
        return True
    rows = target.baseline.stack.table.everything()
    known = rows.select(frames.cell(rows, target.baseline_layout.period)).to_series()
    known = known.drop_nulls().unique()
    return period[0] in known or (len(known) > 0 and _shapes(period)[0] not in _shapes(known))


def _shapes(periods: pl.Series) -> pl.Series:
    """Such as `9-a9` for `2026-W07`."""
    return periods.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d+", "9")


def _differing(pair: Pair, ids: Ids) -> Ids:
    return ids[among(ids, pair.diff.of_cells.ids)]


def _out_of_band(pair: Pair, ids: Ids) -> Ids:
    differing = _differing(pair, ids)
    if pair.layout.tolerance is None:
        return differing
    value, baseline = pl.col("value"), pl.col("baseline_value")
    close = (value - baseline).abs() <= pair.layout.tolerance * baseline.abs()
    closed = (pl.col("status") == Status.CHANGED.value) & close.fill_null(False)
    return pair.diff.of(differing).filter(~closed)[ID].to_numpy()
