"""Checks what a run serves as soon as it is in, so that the answer is waiting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from graphs.analysis import browse, frames, twin
from graphs.analysis.diff import Status
from graphs.analysis.history.checklist import keys_to_check
from graphs.analysis.history.questions import question_about
from graphs.analysis.ids import among, union
from graphs.analysis.new_data import new_among
from graphs.analysis.pairs import Pair
from graphs.analysis.twin import Verdict
from graphs.models import Run
from graphs.selectors.pipelines import baseline_for, pair_for, stage_before
from graphs.services.lock import record_lock
from lineage_core.models import Work
from lineage_core.progress import Progress
from triage.models import Check, OffValue, Trace
from triage.results import TraceResult
from triage.selectors.notices import values_still_off
from triage.selectors.past import policy_of
from triage.selectors.rows import served_stages
from triage.services.log import SYSTEM
from triage.services.notices import notices_file
from triage.services.traces import default_against
from triage.services.tracing.groups import Groups
from triage.services.tracing.tracer import Tracer

# Of each served stage. A worker must be free again soon, for the traces that people ask for.
COMPARED_WITH_HISTORY = 200
TRACED = 20

Key = tuple[str, ...]


def run_check(*, run: Run, work: Work, progress: Progress) -> None:
    if not run.healthy:
        _forget_vouching(run)
    if Check.objects.filter(run=run).exists():
        return
    checker = _Checker(run, work)
    stages = served_stages(checker.tracer.record, run.uid)
    for done, stage in enumerate(stages):
        progress(f"Checking {stage.name}", done / len(stages))
        checker.check(pair_for(checker.tracer.pairs, run, checker.baseline, stage.name))
    with record_lock():
        if run.healthy and not Run.objects.get(pk=run.pk).healthy:
            return  # That was withdrawn meanwhile, which asked for another check.
        found = {**checker.tally, "vouched": run.healthy, "baseline": checker.baseline}
        if Check.objects.get_or_create(run=run, defaults=found)[1]:
            OffValue.objects.filter(pk__in=checker.superseded).update(superseded_by=run)
            for trace, groups, result in checker.answers:
                trace.save()
                groups.store_with(result)
                trace.result = result
            notices_file(run=run, traces=[trace for trace, _, _ in checker.answers])


@record_lock()
def _forget_vouching(run: Run) -> None:
    """What the run put right by being called healthy is off again, until it passes."""
    if Check.objects.filter(run=run, vouched=True).delete()[0]:
        OffValue.objects.filter(superseded_by=run).update(superseded_by=None)


@dataclass
class _Checker:
    run: Run
    work: Work
    tally: dict[str, int] = field(default_factory=lambda: {"checked": 0, "off": 0, "unchecked": 0})
    answers: list[tuple[Trace, Groups, TraceResult]] = field(default_factory=list)
    superseded: list[int] = field(default_factory=list)
    undecided: set[tuple[str, Key]] = field(default_factory=set)
    """By stage, the values whose trace reached no verdict."""

    def __post_init__(self) -> None:
        self.references = policy_of(self.run.job).references
        self.tracer, self.baseline = Tracer(self.run, self.references), baseline_for(self.run)

    def check(self, pair: Pair) -> None:
        earlier = list(self._written_again(pair))
        if self.run.healthy:
            self.superseded += (value.pk for value in earlier)
            return
        again = [tuple(value.trace.key) for value in earlier]
        record, stage = self.tracer.record, pair.stage
        if self.run.is_ordinary:
            fresh, left = keys_to_check(record, stage, stage_before(record, self.run, stage))
        else:  # A backfill owes no period that it was not run for.
            fresh, left = keys_to_check(record, stage, None, all_new=True)
        if pair.compared:  # The twin answers for all but new data.
            left = min(left, len(new_among(pair, pair.diff.ids)))
        self.tally["unchecked"] += left
        keys = list(dict.fromkeys([*map(tuple, fresh), *again]))
        unsure = self._against_the_twin(pair, again) | self._against_history(pair, keys)
        self._beyond_the_twin(pair, keys)
        unsure |= {key for name, key in self.undecided if name == stage.name}
        self.superseded += (v.pk for v in earlier if tuple(v.trace.key) not in unsure)

    def _written_again(self, pair: Pair) -> Iterator[OffValue]:
        """Values that were off in an earlier run, and that this one covers too."""
        layout, interval = pair.stage.layout, self.run.interval
        off = values_still_off().filter(notice__job=self.run.job_id, trace__stage=pair.stage.name)
        for value in off.filter(trace__run__finished_at__lt=self.run.finished_at):
            key = value.trace.key
            if layout.period in layout.key:
                same_data = len(pair.find(frames.join_key(key))) > 0
            else:
                same_data = value.trace.run.interval == interval
            if same_data and len(key) == len(layout.key):
                yield value

    def _against_the_twin(self, pair: Pair, again: Sequence[Key]) -> set[Key]:
        """Returns those of `again` that are neither cleared nor traced anew."""
        if not pair.compared:
            return set()
        ranked = browse.differences_ranked(pair)
        off = ranked[among(ranked, twin.off(pair))]
        traced = [tuple(row.key) for row in browse.rows_of(pair, off[:TRACED])]
        found = sum(self._trace(pair, key, Trace.Against.TWIN) for key in traced)
        erased = pair.diff.having(Status.ERASED)
        self.tally["checked"] += pair.id_count - len(new_among(pair, pair.diff.ids)) - len(erased)
        self.tally["unchecked"] += len(erased)
        self.tally["off"] += found + len(off[TRACED:])
        left = union(off[TRACED:], erased)
        return {key for key in again if among(pair.find(frames.join_key(key)), left).any()}

    def _beyond_the_twin(self, pair: Pair, keys: Sequence[Key]) -> None:
        """A value that equals its twin may still break a control total, or lack a new period."""
        tracer, stage = self.tracer, pair.stage
        traced = {tuple(trace.key) for trace, _, _ in self.answers if trace.stage == stage.name}

        def is_off(key: Key) -> bool:
            found = tracer.beyond_the_twin(pair, question_about(tracer.record, stage, key), 1)
            is_explained = any(explanation.causes for explanation in found)
            return is_explained and default_against(pair, key) == Trace.Against.TWIN

        others = (key for key in keys[:COMPARED_WITH_HISTORY] if key not in traced)
        for key in islice(filter(is_off, others), TRACED):
            self.tally["off"] += self._trace(pair, key, Trace.Against.TWIN)

    def _against_history(self, pair: Pair, keys: Sequence[Key]) -> set[Key]:
        """Returns those that are neither cleared nor traced."""
        stage = pair.stage
        if not (stage.layout.period or stage.interval):
            self.tally["unchecked"] += 0 if pair.compared else pair.id_count
            return set() if pair.compared else set(keys)
        if pair.compared and stage.layout.period not in stage.layout.key:
            held = set(pair.baseline.stack.table.everything()[frames.KEY])
            keys = [key for key in keys if frames.join_key(key) not in held]
        unsure, traced = set(keys[COMPARED_WITH_HISTORY:]), 0
        for key in keys[:COMPARED_WITH_HISTORY]:
            if default_against(pair, key) == Trace.Against.TWIN:
                continue
            explanation = self.tracer.history.of_row(stage, key)
            self.tally["checked"] += bool(explanation.causes or explanation.series)
            self.tally["off"] += bool(explanation.causes)
            if explanation.causes and traced < TRACED:
                traced += self._trace(pair, key, Trace.Against.HISTORY)
            elif explanation.causes or not explanation.series:
                unsure.add(key)
                self.tally["unchecked"] += not explanation.causes
        self.tally["unchecked"] += len(keys[COMPARED_WITH_HISTORY:])
        return unsure

    def _trace(self, pair: Pair, key: Key, against: Trace.Against) -> bool:
        """Whether it is off. One that only new data has moved is not."""
        trace = Trace(
            work=self.work,
            run=self.run,
            baseline=self.baseline if against == Trace.Against.TWIN else None,
            stage=pair.stage.name,
            key=list(key),
            against=against,
            references=self.references,
            asked_by=SYSTEM,
        )
        result = self.tracer.answer(trace, groups := Groups(trace))
        is_off = result["verdict"] in (Verdict.EXPLAINED, Verdict.INCOMPLETE)
        if is_off:
            self.answers.append((trace, groups, result))
        elif result["verdict"] == Verdict.NO_BASELINE:
            self.undecided.add((pair.stage.name, key))
            self.tally["checked"] -= 1
            self.tally["unchecked"] += 1
        return is_off
