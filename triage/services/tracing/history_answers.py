"""Adds what history says to a trace's answer."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from graphs.analysis.gaps import Gap, Reason
from graphs.analysis.history.accounts import accounts
from graphs.analysis.history.causes import Cause
from graphs.analysis.history.questions import key_in
from graphs.analysis.history.recurring import Absence
from graphs.analysis.history.rows import absent_keys, rows_behind
from graphs.analysis.history.sheets import PERIOD
from graphs.analysis.history.survey import Part, Survey
from graphs.analysis.history.timeframe import Timeframe
from graphs.analysis.history.trace import Explanation, Series
from graphs.analysis.ids import Ids, as_ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Stage, whole_of
from graphs.analysis.rules import Kind
from graphs.analysis.twin import Verdict
from graphs.analysis.walk import Visit
from graphs.models import Run
from triage import results
from triage.services.tracing.answers import KEYS_SHOWN, Answer
from triage.services.tracing.groups import Groups

_POINTS = 56


class HistoryAnswer:
    def __init__(
        self, pairs: Pairs, answer: Answer, groups: Groups, result: results.TraceResult
    ) -> None:
        self._pairs, self._answer, self._groups, self._result = pairs, answer, groups, result

    def describe(self, explanation: Explanation) -> None:
        """For a trace that is against history alone."""
        result, survey, series = self._result, explanation.survey, explanation.series
        result["against"] = "history"
        result["no_baseline_because"] = explanation.no_baseline_because
        if survey:
            result["accounting"] = _accounting(survey)
        if survey and series:
            result["history"] = _history(survey, series)
            if survey.top.stage.layout.value:
                result["baseline_value"] = _number(series.expected[-1])
        self.add_findings(explanation)

    def add_findings(self, explanation: Explanation) -> None:
        survey, causes, result = explanation.survey, explanation.causes, self._result
        if survey is None:
            return
        for stage, rows in explanation.erased.items():
            gap = self._answer.gap(Gap(self._pair(stage), Reason.ERASED, np.ones(rows, dtype=bool)))
            if all(
                (g["stage"], g["reason"]) != (gap["stage"], gap["reason"]) for g in result["gaps"]
            ):
                result["gaps"].append(gap)
        whole = max(sum(cause.rank for cause in causes), abs(explanation.gap), 1e-9)
        for cause in causes:
            finding = self._finding(cause, survey, min(cause.rank / whole, 1))
            if not any(_repeats(finding, earlier) for earlier in result["findings"]):
                result["findings"].append(finding)
                self._draw(cause, finding)

    def add_new_data(self, pair: Pair, ids: Ids, explanations: Iterable[Explanation]) -> None:
        periods = pair.facts(ids)["period"].unique().sort().to_list()
        unchecked, result = list(periods), self._result
        for explanation in explanations:
            self.add_findings(explanation)
            if explanation.series:
                unchecked.remove(explanation.question.period)
        new: results.NewData = {
            "stage": self._answer.place(pair)["stage"],
            "count": len(ids),
            "periods": periods,
            "periods_unchecked": unchecked,
            "group": self._groups.add(pair, ids, "new")["id"],
        }
        result["new_data"].append(new)
        if unchecked:
            result["no_baseline_because"], result["for_supplier"] = "new_period", False

    def conclude(self) -> None:
        result, findings = self._result, self._result["findings"]
        losses = [f for f in findings if f["kind"] in (Kind.NEVER_ARRIVED, Kind.DROPPED)]
        order = [stage["stage"] for stage in result["stages"]]
        loss = min(losses, key=lambda f: (-f["count"], order.index(f["stage"])), default=None)
        result["loss_stage"] = loss["stage"] if loss else None
        result["for_supplier"] &= all(f["kind"] == Kind.NEVER_ARRIVED for f in findings)
        if result["no_baseline_because"] and not findings:
            result["verdict"] = Verdict.NO_BASELINE
        elif result["gaps"]:
            result["verdict"] = Verdict.INCOMPLETE
        else:
            result["verdict"] = Verdict.EXPLAINED if findings else Verdict.SAME

    def _pair(self, stage: Stage) -> Pair:
        return self._answer.visited(stage) or self._pairs.of([stage], None)

    def _finding(self, cause: Cause, survey: Survey, share: float) -> results.Finding:
        signal, time = cause.signal, survey.time
        behind, period = rows_behind(signal, survey), time.label(lag=signal.lag)
        pair, shown = self._pairs.of([behind.stage], None), signal.anomaly.shown
        if isinstance(signal, Absence):
            keys = absent_keys(signal, time.spelled(lag=signal.lag), KEYS_SHOWN)
        else:
            keys = pair.keys(behind.positions[:KEYS_SHOWN])
        group = self._groups.add(pair, behind.positions, signal.kind) if keys else None
        has_series = len(shown) == len(time.slots) > 1
        return {
            **self._answer.place(self._pair(signal.stage)),
            "version_id": whole_of(self._pairs.record, signal.stage).uid,
            "baseline_run_id": None,
            "kind": signal.kind,
            "count": behind.count,
            "keys": keys,
            "keys_of": self._answer.place(self._pair(signal.rows_of))["stage"],
            "periods": [period] if _is_of_a_period(cause, survey) else [],
            "columns": [signal.column] if signal.column else [],
            "group": group["id"] if group else None,
            "listed": len(behind.positions),
            "segment": dict(signal.segment),
            "share": round(float(share), 4),
            "evidence": signal.evidence,
            "measure": {
                "counted": signal.counted,
                "now": _number(shown[-1]),
                "usual": _number(signal.anomaly.usual),
                "series": [_number(shown[index]) for index in _shown(time)] if has_series else [],
            },
        }

    def _draw(self, cause: Cause, finding: results.Finding) -> None:
        """No link leads to a stage none of whose rows came, so the walk has not reached it."""
        stages, stage = self._result["stages"], cause.signal.stage
        path = [part for part in (*cause.part.below, cause.part) if not part.stage.part_of]
        for part in path:
            unreached = self._answer.stage(Visit(self._pair(part.stage), as_ids(), as_ids()))
            if all(each["stage"] != unreached["stage"] for each in stages):
                stages.insert(0, unreached)
        self._wire(path)
        for source in (self._pairs.record.stage(edge.source) for edge in stage.edges):
            if source.run_id != stage.run_id and finding["evidence"] != "accounting":
                beyond: results.Gap = {
                    **self._answer.place(self._pair(stage)),
                    "reason": Reason.OTHER_RUN,
                    "input": source.name,
                    "input_dataset": source.dataset,
                    "count": finding["count"],
                    "note": None,
                    "expired_at": None,
                }
                self._result["gaps"].append(beyond)

    def _wire(self, parts: Sequence[Part]) -> None:
        names = {p.stage.id: self._answer.place(self._pair(p.stage))["stage"] for p in parts}
        drawn = {stage["stage"]: stage for stage in self._result["stages"]}
        for part in parts:
            inputs = drawn[names[part.stage.id]]["inputs"]
            sources = (names[edge.source] for edge in part.stage.edges if edge.source in names)
            inputs += [name for name in sources if name not in inputs]


def _is_of_a_period(cause: Cause, survey: Survey) -> bool:
    """Rows with no period of their own have their run's, if it has just one."""
    time, top, cube = survey.time, survey.top.stage, cause.part.cube
    if time.is_rewritten:
        return cube is not None and cube.has(PERIOD)
    return bool(time.has_history or top.layout.period or top.interval)


def _history(survey: Survey, series: Series) -> results.History:
    time, references = survey.time, survey.time.schedule.references
    runs = Run.objects.filter(uid__in={time.slots[index].run for index in _shown(time)})
    names = dict(runs.values_list("uid", "name"))
    points: list[results.Point] = [
        {
            "period": time.label(index),
            "run": names[time.slots[index].run],
            "key": key_in(survey.top.stage, survey.scope, time.spelled(index)),
            "value": _number(series.values[index]),
            "low": _number(series.low[index]),
            "high": _number(series.high[index]),
            "is_reference": index in references,
        }
        for index in _shown(time)
    ]
    return {
        "period": time.label(),
        "compared_with": time.season,
        "references": sorted(map(time.label, references)),
        "references_missing": time.pins_missing,
        "low": _number(series.low[-1]),
        "high": _number(series.high[-1]),
        "is_off": series.is_off,
        "has_shifted": series.has_shifted,
        "rewritten_since": names[time.slots[-2].run] if time.is_rewritten else None,
        "points": points,
        "stages_unchecked": sorted(
            {part.stage.name for part in survey.parts if not (part.cube or part.stage.part_of)}
        ),
    }


def _accounting(survey: Survey) -> list[results.Account]:
    return [
        {
            "stage": stage.name,
            "rows": rows,
            "usual_rows": usual_rows,
            "repeats": repeats,
            "losses": [
                {"input": source.name, "keys": keys, "unfed": unfed, "usual_share": share}
                for source, keys, unfed, share in losses
            ],
        }
        for stage, rows, usual_rows, repeats, losses in accounts(survey)
        if not stage.part_of
    ]


def _shown(time: Timeframe) -> list[int]:
    """The slots nearest to the present, in the order of time."""
    return sorted(range(len(time.slots))[-_POINTS:], key=lambda index: time.slots[index].period)


def _repeats(finding: results.Finding, earlier: results.Finding) -> bool:
    """A twin names the very rows, so history can add nothing about their period."""
    if (finding["stage"], finding["kind"]) != (earlier["stage"], earlier["kind"]):
        return False
    if earlier["evidence"] == "twin":
        return {*finding["periods"]} <= {*earlier["periods"]}
    told = ((each["periods"], each["segment"], each["columns"]) for each in (finding, earlier))
    return next(told) == next(told)


def _number(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
