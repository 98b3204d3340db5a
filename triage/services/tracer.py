"""Answers questions about one run, against a twin, against history, or both."""

from collections.abc import Sequence
from functools import cached_property

from graphs.analysis import frames, twin
from graphs.analysis.history.questions import Question, question_about
from graphs.analysis.history.trace import History
from graphs.analysis.ids import Ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Stage
from graphs.analysis.segments import Segment
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for
from lineage_core.progress import Progress, unwatched
from triage.models import Trace
from triage.results import NewData, TraceResult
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

    @cached_property
    def history(self) -> History:
        return History(self.record, past_of(self.run, self._references))

    def answer(self, trace: Trace, groups: Groups, progress: Progress = unwatched) -> TraceResult:
        progress(f"Finding the row in {trace.stage}", 0)
        target = pair_for(self.pairs, self.run, trace.baseline, trace.stage)
        row = target.find(frames.join_key(trace.key))
        outcome = self._walk(target, row, trace, progress)
        progress("Gathering the findings", 0.9)
        scope = question_about(self.record, target.stage, trace.key).scope
        answer = Answer(self.record, self.run, outcome, groups)
        result = answer.result(target, row, scope)
        by_history = HistoryAnswer(self.pairs, answer, groups, result)
        if trace.against == Trace.Against.HISTORY:
            progress("Comparing with like periods", 0.9)
            by_history.describe(self.history.of_row(target.stage, trace.key))
            by_history.conclude()
        elif outcome.new_data:
            progress("Checking the new data against history", 0.9)
            for pair, ids in outcome.new_data.items():
                periods = pair.facts(ids)["period"].unique().sort().to_list()
                new: NewData = {
                    "stage": answer.place(pair)["stage"],
                    "count": len(ids),
                    "periods": periods,
                    "periods_unchecked": self._check(pair.stage, scope, periods, by_history),
                    "group": groups.add(pair, ids, "new")["id"],
                }
                result["new_data"].append(new)
                if new["periods_unchecked"]:
                    result["no_baseline_because"], result["for_supplier"] = "new_period", False
            by_history.conclude()
        elif not target.compared:
            result["no_baseline_because"] = "stage_differs" if trace.baseline else "no_healthy_run"
        return result

    def _walk(self, target: Pair, row: Ids, trace: Trace, progress: Progress) -> twin.Outcome:
        stage_count, reached = len(self.record.stages_of(self.run.uid)), set()

        def watch(pair: Pair) -> None:
            reached.add(pair.stage.id)
            progress(f"Looking at {pair.stage.name}", min(len(reached) / (stage_count + 1), 0.9))

        return twin.trace(self.pairs, target, row, bands=trace.bands, watch=watch)

    def _check(
        self, stage: Stage, scope: Segment, periods: list[str], answer: HistoryAnswer
    ) -> list[str]:
        """Returns the periods that could not be."""
        unchecked = set(periods)
        for period in periods[: -NEW_PERIODS_CHECKED - 1 : -1] * (stage.run_id == self.run.uid):
            explanation = self.history.of_part(Question(stage, scope, period))
            answer.add_findings(explanation)
            if explanation.series:
                unchecked.remove(period)
        return sorted(unchecked)
