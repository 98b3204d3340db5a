"""The trace of one row against a twin: a healthy run over the same data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

import polars as pl

from graphs.analysis.diff import ID, Status
from graphs.analysis.findings import Finding, findings_of
from graphs.analysis.gaps import Gap, gaps_in
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.new_data import begun_among, new_among
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.rules import Kind, judge
from graphs.analysis.walk import Choose, Visit, every_row, walk

_NEW_ROWS_WEIGH = 5  # At most, against the baseline's.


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
    new_data: dict[Pair, Ids] = field(default_factory=dict)
    """Rows of periods that the baseline had not reached. They were not opened."""

    def within_band(self, visit: Visit) -> int:
        """How many rows differ, are not new data, and yet stayed closed."""
        differ, opened = (
            len(_differing(visit.pair, ids)) for ids in (visit.looked_at, visit.opened)
        )
        return differ - opened - len(self.new_data.get(visit.pair, ()))

    def outgrows_its_new_data(self, value: float | None, baseline: float | None) -> bool:
        """A stage's own fault can hide behind the new rows that it also read."""
        if value is None or not baseline or not self.new_data:
            return False
        counts = ((len(self.new_data.get(v.pair, ())), len(v.looked_at)) for v in self.visits)
        growth = max(new / max(every - new, 1) for new, every in counts)
        return abs(value - baseline) / abs(baseline) > _NEW_ROWS_WEIGH * growth + 0.1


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
        new_data: dict[Pair, Ids] = {}

        def opened(pair: Pair, ids: Ids) -> Ids:
            if pair is target:  # A large fault can move it very little, so it has no band.
                return ids
            if len(new := new_among(pair, ids)):
                new_data[pair] = new
            return choose(pair, ids[~among(ids, new)])

        visits = walk_from(target, row, opened)
        judgements = judge(visits)
        gaps = [gap for judgement in judgements for gap in judgement.gaps]
        verdict = Verdict.INCOMPLETE if gaps else Verdict.EXPLAINED
        findings = findings_of(judgements)
        only_absent = {finding.kind for finding in findings} == {Kind.NEVER_ARRIVED}
        return Outcome(verdict, visits, gaps, findings, only_absent and not gaps, new_data)

    if not among(row, target.diff.ids).any():
        plain = pairs.of(target.now_stages, None)
        visits = walk_from(plain, target.now.positions(row), every_row)
        verdict = Verdict.SAME if target.compared else Verdict.NO_BASELINE
        return Outcome(verdict, visits, [gap for visit in visits for gap in gaps_in(visit)])
    outcome = narrowed(_out_of_band if bands else _differing)
    if not any(map(outcome.within_band, outcome.visits)):
        return outcome
    if not outcome.findings:
        return narrowed(_differing)
    # A stage may have lost rows behind a band.
    cleared = outcome.for_supplier and _only_sources_differ(narrowed(_differing))
    return replace(outcome, for_supplier=cleared)


def _only_sources_differ(outcome: Outcome) -> bool:
    return not outcome.gaps and not any(finding.pair.stage.edges for finding in outcome.findings)


def off(pair: Pair) -> Ids:
    """The rows that are out of their band, and are neither new data nor erased."""
    ids = _out_of_band(pair, pair.diff.ids)
    erased = pair.diff.having(Status.ERASED)
    return ids[~among(ids, union(erased, new_among(pair, ids), begun_among(pair, ids)))]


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
