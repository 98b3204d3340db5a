"""Answers questions about one run, against a twin, against history, or both."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, partial

from graphs.analysis import frames, twin
from graphs.analysis.gaps import Gap, Reason
from graphs.analysis.history.expectations import declares
from graphs.analysis.history.questions import Question, question_about
from graphs.analysis.history.trace import Explanation, History
from graphs.analysis.ids import Ids
from graphs.analysis.new_data import periods_ahead
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.segments import Segment
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for
from lineage_core.progress import Progress, unwatched
from triage.models import Trace
from triage.results import TraceResult
from triage.selectors.past import past_of
from triage.services.answers import Answer
from triage.services.groups import Groups
from triage.services.history_answers import HistoryAnswer

NEW_PERIODS_CHECKED = 31


class Tracer:
    def __init__(self, run: Run, references: Sequence[str]) -> None:
        self.run, self._references = run, references
        self.record = StoredRecord()
        self.pairs = Pairs(self.record)
        self._periods_ahead = cache(partial(periods_ahead, self.pairs))

    @cached_property
    def history(self) -> History:
        return History(self.record, past_of(self.run, self._references))

    def answer(self, trace: Trace, groups: Groups, progress: Progress = unwatched) -> TraceResult:
        progress(f"Finding the row in {trace.stage}", 0)
        target = pair_for(self.pairs, self.run, trace.baseline, trace.stage)
        row = target.find(frames.join_key(trace.key))
        outcome = self._walk(target, row, trace, progress)
        progress("Gathering the findings", 0.9)
        question = question_about(self.record, target.stage, trace.key)
        answer = Answer(self.record, self.run, outcome, groups)
        result = answer.result(target, row, question.scope)
        by_history = HistoryAnswer(self.pairs, answer, groups, result)
        if trace.against == Trace.Against.HISTORY:
            progress("Comparing with like periods", 0.9)
            by_history.describe(self.history.of_row(target.stage, trace.key))
            by_history.conclude()
            return result
        if not target.compared:
            result["no_baseline_because"] = "stage_differs" if trace.baseline else "no_healthy_run"
        progress("Checking what the baseline had not reached", 0.9)
        by_twin = len(result["findings"])
        for pair, ids in outcome.new_data.items():
            by_history.add_new_data(pair, ids, self._of_periods(pair, ids, question.scope))
        done = {(new["stage"], period) for new in result["new_data"] for period in new["periods"]}
        for explanation in self.beyond_the_twin(target, question, but=done):
            by_history.add_findings(explanation)
        if not result["findings"] and outcome.outgrows_its_new_data(
            result["value"], result["baseline_value"]
        ):
            result["gaps"].append(answer.gap(Gap(target, Reason.BEYOND_NEW_DATA, row >= 0)))
        if outcome.new_data or result["findings"][by_twin:]:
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
                    yield self.history.of_part(Question(stage, question.scope, period))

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
                yield self.history.of_part(Question(pair.stage, scope, period))
