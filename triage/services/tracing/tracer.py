"""Answers questions about one run, against a twin, against history, or both."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, partial

from graphs.analysis import frames, twin
from graphs.analysis.gaps import Gap, Reason
from graphs.analysis.history.expectations import declares
from graphs.analysis.history.past import Past, PastRun
from graphs.analysis.history.questions import Question, question_about
from graphs.analysis.history.trace import Explanation, History
from graphs.analysis.history.wanting import wanting
from graphs.analysis.ids import Ids
from graphs.analysis.new_data import periods_ahead
from graphs.analysis.owners import owners_of
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Expired, expiry_among, require_rows
from graphs.analysis.segments import Segment
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for
from lineage_core.progress import Progress, unwatched
from triage.models import Trace
from triage.results import TraceResult
from triage.selectors.past import past_of
from triage.services.tracing.answers import Answer, expiry_gap, place_of
from triage.services.tracing.expired_answers import expired_answer
from triage.services.tracing.groups import Groups
from triage.services.tracing.history_answers import HistoryAnswer

NEW_PERIODS_CHECKED = 31


class Tracer:
    def __init__(self, run: Run, references: Sequence[str]) -> None:
        self.run, self._references = run, references
        self.record = StoredRecord()
        self.pairs = Pairs(self.record)
        self._periods_ahead = cache(partial(periods_ahead, self.pairs))
        self._wanting: PastRun | None = None

    @cached_property
    def history(self) -> History:
        return History(self.record, self._past)

    @cached_property
    def _past(self) -> Past:
        return past_of(self.run, self._references)

    def answer(self, trace: Trace, groups: Groups, progress: Progress = unwatched) -> TraceResult:
        self._wanting = None
        try:
            result = self._answer(trace, groups, progress)
        except Expired as expiry:
            return expired_answer(trace, expiry)
        if self._wanting and (lost := expiry_among(self.record.stages_of(self._wanting.id))):
            target = pair_for(self.pairs, self.run, None, trace.stage).stage
            place = place_of(target, target.name, owners_of(self.record.loaded))
            result["gaps"].append(expiry_gap(place, lost))
        if any(gap["reason"] == Reason.EXPIRED for gap in result["gaps"]):
            result["verdict"] = twin.Verdict.INCOMPLETE
        return result

    def _answer(self, trace: Trace, groups: Groups, progress: Progress) -> TraceResult:
        progress(f"Finding the row in {trace.stage}", 0)
        target = pair_for(self.pairs, self.run, trace.baseline, trace.stage)
        require_rows(*target.now_stages, *target.baseline_stages)
        row = target.find(frames.join_key(trace.key))
        outcome = self._walk(target, row, trace, progress)
        progress("Gathering the findings", 0.9)
        question = question_about(self.record, target.stage, trace.key)
        answer = Answer(self.record, self.run, outcome, groups)
        result = answer.result(target, row, question.scope)
        by_history = HistoryAnswer(self.pairs, answer, groups, result)
        if trace.against == Trace.Against.HISTORY:
            progress("Comparing with like periods", 0.9)
            by_history.describe(self._noted(self.history.of_row(target.stage, trace.key)))
            by_history.conclude()
            return result
        if not target.compared:
            result["no_baseline_because"] = "stage_differs" if trace.baseline else "no_healthy_run"
        progress("Checking what the baseline had not reached", 0.9)
        by_twin, gaps_by_twin = len(result["findings"]), len(result["gaps"])
        for pair, ids in outcome.new_data.items():
            by_history.add_new_data(pair, ids, self._of_periods(pair, ids, question.scope))
        done = {(new["stage"], period) for new in result["new_data"] for period in new["periods"]}
        for explanation in self.beyond_the_twin(target, question, but=done):
            by_history.add_findings(explanation)
        if not result["findings"] and outcome.outgrows_its_new_data(
            result["value"], result["baseline_value"]
        ):
            result["gaps"].append(answer.gap(Gap(target, Reason.BEYOND_NEW_DATA, row >= 0)))
        if outcome.new_data or result["findings"][by_twin:] or result["gaps"][gaps_by_twin:]:
            by_history.conclude()
        return result

    def beyond_the_twin(
        self,
        target: Pair,
        question: Question,
        periods: int = NEW_PERIODS_CHECKED,
        but: Collection[tuple[str, str]] = (),
    ) -> Iterator[Explanation]:
        """What no difference from the baseline leads to. `but`: stages and periods to leave out."""
        if declares(self.record, self.run.uid):
            yield self.history.declared(question)
        for stage, ahead in self._periods_ahead(target).items():
            for period in reversed(ahead[-periods:]):
                if (stage.name, period) not in but:
                    yield self._noted(self.history.of_part(Question(stage, question.scope, period)))

    def _noted(self, explanation: Explanation) -> Explanation:
        self._wanting = self._wanting or wanting(self._past, explanation)
        return explanation

    def _walk(self, target: Pair, row: Ids, trace: Trace, progress: Progress) -> twin.Outcome:
        stage_count, reached = len(self.record.stages_of(self.run.uid)), set()

        def watch(pair: Pair) -> None:
            reached.add(pair.stage.id)
            progress(f"Looking at {pair.stage.name}", min(len(reached) / (stage_count + 1), 0.9))

        return twin.trace(self.pairs, target, row, bands=trace.bands, watch=watch)

    def _of_periods(self, pair: Pair, ids: Ids, scope: Segment) -> Iterator[Explanation]:
        """History stays within one run."""
        if pair.stage.run_id == self.run.uid:
            newest = pair.facts(ids)["period"].unique().sort(descending=True)
            for period in newest.head(NEW_PERIODS_CHECKED):
                yield self._noted(self.history.of_part(Question(pair.stage, scope, period)))
