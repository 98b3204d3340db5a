"""Turns the outcome of a walk into the answer that is stored."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count

from graphs.analysis import browse
from graphs.analysis.diff import Status
from graphs.analysis.findings import Finding, loss_of
from graphs.analysis.gaps import Gap, Reason
from graphs.analysis.ids import Ids
from graphs.analysis.owners import Owners, owners_of
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Expired, Stage, whole_of
from graphs.analysis.rules import Kind
from graphs.analysis.segments import Segment, segment_of
from graphs.analysis.twin import Outcome, Verdict
from graphs.analysis.walk import Visit
from graphs.models import Run
from graphs.rows.store import StoredRecord
from triage import results
from triage.services.tracing.groups import Groups
from triage.wording import traces as wording

KEYS_SHOWN = 100
_PERIODS_SHOWN = 12


class Answer:
    def __init__(self, record: StoredRecord, run: Run, outcome: Outcome, groups: Groups) -> None:
        self._record, self._run, self._outcome, self._groups = record, run, outcome, groups
        self._owners = owners_of(record.loaded)
        self._own_names = {stage.name for stage in record.stages_of(run.uid)}
        stages = (visit.pair.stage for visit in outcome.visits)
        self._versions_reached = Counter(s.dataset for s in stages if s.run_id != run.uid)
        self._labels: dict[Pair, str] = {}
        # Of several versions of a stage, the one at fault gets the plain name.
        for pair in (outcome.visits[0].pair, *(finding.pair for finding in outcome.findings)):
            self._label(pair)

    def result(self, target: Pair, row: Ids, scope: Segment) -> results.TraceResult:
        outcome = self._outcome
        visits = [visit for visit in outcome.visits if not visit.pair.stage.part_of]
        counts = {self._label(visit.pair): len(visit.looked_at) for visit in visits}
        plain = outcome.verdict in (Verdict.SAME, Verdict.NO_BASELINE)
        found = next(iter(browse.rows_of(target, row)), None)
        loss = loss_of(outcome.findings)
        opened = (visit.pair for visit in visits if len(visit.opened))
        changes = (code_change(pair, self._label(pair)) for pair in opened)
        gaps = outcome.gaps
        if found and found.is_erased and found.status != Status.ERASED:
            gaps = [Gap(outcome.visits[0].pair, Reason.ERASED, row >= 0), *gaps]
        return {
            "against": "twin",
            "verdict": outcome.verdict,
            "no_baseline_because": None,
            "status_of_row": (found.status if found else Status.MISSING).word,
            "value": found.value if found else None,
            "baseline_value": found.baseline_value if found else None,
            "value_column": target.layout.value,
            "baseline_value_column": target.baseline_layout.value if target.compared else None,
            "findings": [self._finding(finding, scope) for finding in outcome.findings],
            "loss_stage": self.place(loss.pair)["stage"] if loss else None,
            "for_supplier": outcome.for_supplier,
            "looked_at": {target.stage.name: 1} if outcome.verdict == Verdict.SAME else counts,
            "ancestors": counts if plain else None,
            "rows_in_run": self._run.row_count,
            "gaps": [self.gap(gap) for gap in gaps],
            "code_changes": [change for change in changes if change],
            "stages": [self.stage(visit) for visit in reversed(visits)],
            "supersets": list(self._supersets()),
            "history": None,
            "accounting": [],
            "new_data": [],
        }

    def visited(self, stage: Stage) -> Pair | None:
        pairs = (visit.pair for visit in self._outcome.visits)
        return next((pair for pair in pairs if stage in pair.now_stages), None)

    def _label(self, pair: Pair) -> str:
        """A stage's name, qualified where a stage of another run would share it."""
        if pair not in self._labels:
            stage, taken = pair.stage, set(self._labels.values())
            if stage.run_id != self._run.uid:
                taken |= self._own_names
            full = f"{stage.pipeline}.{stage.name}"
            names = [stage.name, full, f"{full}@{stage.run}"]
            if self._versions_reached[stage.dataset] > 1:
                names.remove(full)
            numbered = (f"{names[-1]} ({number})" for number in count(2))
            self._labels[pair] = next(name for name in chain(names, numbered) if name not in taken)
        return self._labels[pair]

    def _whole(self, pair: Pair) -> Pair:
        """Intermediate rows are reached through their stage, and answer to its name."""
        whole = whole_of(self._record, pair.stage)
        if whole is pair.stage:
            return pair
        pairs = (visit.pair for visit in self._outcome.visits)
        reached = (each for each in pairs if whole in (*each.now_stages, *each.baseline_stages))
        return next(reached, None) or Pairs(self._record).of([whole], None)

    def place(self, part: Pair) -> results.Place:
        pair = self._whole(part)
        return place_of(pair.stage, self._label(pair), self._owners)

    def _finding(self, finding: Finding, scope: Segment) -> results.Finding:
        facts = finding.keys_of.facts(finding.ids)
        periods = facts["period"].unique().sort()
        segment = segment_of(finding.keys_of, finding.ids, scope)
        few_periods = len(periods) <= _PERIODS_SHOWN and not periods.has_nulls()
        return {
            **self.place(finding.pair),
            "version_id": self._whole(finding.pair).stage.uid,
            "baseline_run_id": next((s.run_id for s in finding.pair.baseline_stages[-1:]), None),
            "kind": finding.kind,
            "count": len(finding.ids),
            "keys": finding.keys_of.keys(finding.ids[:KEYS_SHOWN]),
            "keys_of": self._label(finding.keys_of),
            "periods": periods.to_list() if few_periods else [],
            "columns": browse.changed_columns(facts) if finding.kind == Kind.CHANGED else [],
            "group": self._groups.add(finding.keys_of, finding.ids, finding.kind)["id"],
            "listed": len(finding.ids),
            "segment": None if segment is None else dict(segment),
            "share": round(min(float(finding.blame), 1), 4),
            "evidence": "twin",
            "measure": None,
        }

    def gap(self, gap: Gap) -> results.Gap:
        if gap.reason == Reason.EXPIRED and gap.pair.expired_input:
            return expiry_gap(self.place(gap.pair), gap.pair.expired_input, int(gap.rows.sum()))
        return {
            **self.place(gap.pair),
            "reason": gap.reason,
            "input": self._label(gap.input) if isinstance(gap.input, Pair) else gap.input,
            "input_dataset": _foreign_dataset(gap),
            "count": int(gap.rows.sum()),
            "note": _note(gap),
            "expired_at": None,
        }

    def _inputs(self, visit: Visit) -> Iterator[str]:
        for source in (parents.input.pair for parents in visit.parents if len(parents.parent)):
            if source.stage.part_of:
                for inner in (each for each in self._outcome.visits if each.pair is source):
                    yield from self._inputs(inner)
            else:
                yield self._label(source)

    def _supersets(self) -> Iterator[results.Superset]:
        found = {
            (self.place(visit.pair)["stage"], self.place(parents.input.pair)["stage"]): edge.reason
            for visit in self._outcome.visits
            for parents in visit.parents
            for edge in parents.input.now
            if edge.is_superset and len(parents.parent)
        }
        for (stage, source), reason in found.items():
            if source != stage or sum(reader == stage for reader, _ in found) == 1:
                yield {"stage": stage, "input": source, "note": reason or None}

    def stage(self, visit: Visit) -> results.TracedStage:
        pair = visit.pair
        rows = sum(stage.row_count for stage in pair.now_stages)
        present = int(pair.now.holds(visit.looked_at).sum())
        missing = len(visit.looked_at) - present
        return {
            **self.place(pair),
            "rows": rows,
            "looked_at": len(visit.looked_at),
            "extent": wording.stage_extent_text(present=present, missing=missing, rows=rows),
            "differ": int((pair.diff.status(visit.looked_at) != Status.SAME).sum()),
            "within_band": self._outcome.within_band(visit),
            "inputs": list(dict.fromkeys(self._inputs(visit))),
            "groups": self._groups.by_status(pair, visit.looked_at),
        }


def place_of(stage: Stage, label: str, owners: Owners[int]) -> results.Place:
    return {
        "stage": label,
        "pipeline": stage.pipeline,
        "run": stage.run,
        "namespace": stage.namespace,
        "dataset": stage.dataset,
        "owner": stage.owner,
        "nearest_owner": None if stage.owner else owners.nearest(stage.id),
    }


def expiry_gap(place: results.Place, expiry: Expired, rows: int = 1) -> results.Gap:
    return {
        **place,
        "reason": Reason.EXPIRED,
        "input": expiry.of,
        "input_dataset": None,
        "count": rows,
        "note": None,
        "expired_at": expiry.at.isoformat(),
    }


def _note(gap: Gap) -> str | None:
    """What the pipeline itself said of the links that it could not record."""
    sources = {s.id for s in gap.input.now_stages} if isinstance(gap.input, Pair) else None
    edges = (edge for stage in gap.pair.now_stages for edge in stage.edges)
    about = (edge for edge in edges if sources is None or edge.source in sources)
    explains = gap.reason in (Reason.LINKS_MISSING, Reason.ROWS_UNLINKED)
    return next((edge.reason for edge in about if edge.reason and explains), None)


def _foreign_dataset(gap: Gap) -> str | None:
    """An input from another run is read by its dataset's name: two may share a stage's."""
    if not isinstance(gap.input, Pair):
        return gap.input
    readers = gap.pair.now_stages + gap.pair.baseline_stages
    if gap.input.stage.run_id in {stage.run_id for stage in readers}:
        return None
    source = gap.input.stage
    nearby = source.namespace == gap.pair.stage.namespace
    return source.dataset if nearby else f"{source.dataset} in {source.namespace}"


def code_change(pair: Pair, label: str) -> results.CodeChange | None:
    if not (pair.now_stages and pair.baseline_stages):
        return None
    now, baseline = pair.now_stages[-1].code_version, pair.baseline_stages[-1].code_version
    return None if now == baseline else {"stage": label, "now": now, "baseline": baseline}
