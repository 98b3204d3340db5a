"""Stored traces as a reader may see them. They are stored whole, so a later tag counts too."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from graphs.analysis.history.evidence import Counted
from graphs.analysis.names import Name
from graphs.models import RowSet
from graphs.selectors.veil import HIDDEN, Veil
from graphs.selectors.within import rows_outside, stages_outside
from lineage_core.batches import batches
from lineage_core.namespaces import Limit
from triage.models import RowGroup, Trace
from triage.results import Finding, History, TraceResult
from triage.wording.values import number_text

_OF_CELLS = (Counted.LEVEL, Counted.RATIO, Counted.TOTAL)


class _Stage(NamedTuple):
    """One that has hidden columns."""

    run: int
    name: str
    hidden: set[str]
    key: list[str]
    value: str
    period: str


@dataclass
class _Hiding:
    """What is hidden in one trace."""

    target: list[_Stage]
    around: list[_Stage]
    """Those of its runs, and any others that it reached."""
    by_group: dict[str, list[_Stage]]
    cells: set[str] = field(default_factory=set)
    """Those that have been hidden so far."""

    @property
    def columns(self) -> set[str]:
        return set[str]().union(*(stage.hidden for stage in self.around))

    @property
    def hides_periods(self) -> bool:
        return any(stage.period in stage.hidden for stage in self.around)

    def apply(self, trace: Trace) -> None:
        trace.key = self._key(trace.key, self.target)
        trace.references = self._periods(trace.references)
        trace.hidden = sorted(self.columns)
        if trace.result:
            self._result(trace.result)

    def _result(self, result: TraceResult) -> None:
        if hides_value := any(stage.value in stage.hidden for stage in self.target):
            numbers = result["value"], result["baseline_value"]
            self.cells.update(number_text(n) for n in numbers if n is not None)
            result["value"] = result["baseline_value"] = None
        if history := result["history"]:
            self._history(history, hides_value=hides_value)
        for finding in result["findings"]:
            self._finding(finding, has_points=bool(history and history["points"]))
        for new in result["new_data"]:
            new["periods"] = self._periods(new["periods"])
            new["periods_unchecked"] = self._periods(new["periods_unchecked"])

    def _history(self, history: History, *, hides_value: bool) -> None:
        [history["period"]] = self._periods([history["period"]])
        history["references"] = self._periods(history["references"])
        history["references_missing"] = self._periods(history["references_missing"])
        if hides_value:
            history["low"] = history["high"] = None
        if hides_value or self.hides_periods:
            history["points"] = []
        for point in history["points"]:
            point["key"] = self._key(point["key"], self.target)

    def _finding(self, finding: Finding, *, has_points: bool) -> None:
        stages, columns = self.by_group.get(finding["group"] or "", self.around), self.columns
        finding["keys"] = [self._key(key, stages) for key in finding["keys"]]
        finding["periods"] = self._periods(finding["periods"])
        if segment := finding["segment"]:
            segment |= {name: self._hide(segment[name]) for name in columns & segment.keys()}
        if measure := finding["measure"]:
            measured = {*finding["columns"], *(stage.value for stage in self.around)}
            if hidden := measure["counted"] in _OF_CELLS and measured & columns:
                measure["now"] = measure["usual"] = None
            if hidden or not has_points:
                measure["series"] = []

    def _key(self, key: list[str], stages: list[_Stage]) -> list[str]:
        hidden = {i for stage in stages for i, name in enumerate(stage.key) if name in stage.hidden}
        return [self._hide(part) if i in hidden else part for i, part in enumerate(key)]

    def _periods(self, periods: list[str]) -> list[str]:
        return sorted(set(map(self._hide, periods))) if self.hides_periods else periods

    def _hide(self, cell: str | None) -> str:
        self.cells.add(cell or "")
        return HIDDEN


class _Withholding:
    """Takes from traces whatever tells of rows that lie outside a limit."""

    def __init__(self, limit: Limit, traces: Sequence[Trace], versions: Iterable[int]) -> None:
        self._limit, self._versions = limit, rows_outside(limit, versions)
        self._stages = stages_outside(limit, {trace.run.job_id for trace in traces})

    def applied(self, trace: Trace, groups: dict[str, list[int]]) -> Trace:
        own = {s: home for (job, s), home in self._stages.items() if job == trace.run.job_id}
        trace, found = _copy(trace), set[str]()
        if target := own.get(trace.stage):
            found.add(target)
            trace.key, trace.references = [HIDDEN] * len(trace.key), _masked(trace.references)
        if result := trace.result:
            if target:
                self._target(result)
            for finding in result["findings"]:
                homes = {target, finding["namespace"], *self._of(groups, finding["group"])}
                if finding["measure"]:  # History describes a stage by the columns of others too.
                    homes.update(own.values())
                if homes := {home for home in homes if home and home not in self._limit}:
                    found |= homes
                    self._finding(finding)
            for new in result["new_data"]:
                if homes := {*self._of(groups, new["group"]), *filter(None, [target])}:
                    found |= homes
                    new["periods"] = _masked(new["periods"])
                    new["periods_unchecked"] = _masked(new["periods_unchecked"])
        trace.outside = sorted(found)
        return trace

    def _of(self, groups: dict[str, list[int]], group: str | None) -> set[str]:
        return {self._versions[v] for v in groups.get(group or "", ()) if v in self._versions}

    def _target(self, result: TraceResult) -> None:
        result["value"] = result["baseline_value"] = None
        if history := result["history"]:
            history.update({"period": HIDDEN, "low": None, "high": None, "points": []})
            history["references"] = _masked(history["references"])
            history["references_missing"] = _masked(history["references_missing"])

    def _finding(self, finding: Finding) -> None:
        finding["keys"] = [[HIDDEN] * len(key) for key in finding["keys"]]
        finding["periods"] = _masked(finding["periods"])
        finding["segment"] = finding["segment"] and dict.fromkeys(finding["segment"], HIDDEN)
        if measure := finding["measure"]:
            measure["series"] = []
            if measure["counted"] in _OF_CELLS:
                measure["now"] = measure["usual"] = None


def _masked(periods: list[str]) -> list[str]:
    return [HIDDEN] if periods else []


class Veiled(NamedTuple):
    trace: Trace
    """A copy, never to be saved, if anything is hidden."""
    cells: set[str]


def veiled(trace: Trace, veil: Veil) -> Trace:
    return veil_traces([trace], veil)[0].trace


def veil_traces(traces: Sequence[Trace], veil: Veil) -> list[Veiled]:
    if not (traces and veil.hides):
        return [Veiled(trace, set()) for trace in traces]
    groups = _groups_of(traces)
    runs = {run for trace in traces for run in (trace.run_id, trace.baseline_id) if run}
    versions = {v for found in groups.values() for each in found.values() for v in each}
    stages, of_run, found = _stages(runs, versions, veil), defaultdict(list), []
    withholding = _Withholding(veil.limit, traces, versions) if veil.limit else None
    for stage in stages.values():
        of_run[stage.run].append(stage)
    for trace in traces:
        own = of_run[trace.run_id] + of_run[trace.baseline_id or 0]
        reached = {
            id_: [stages[v] for v in each if v in stages] for id_, each in groups[trace.pk].items()
        }
        around = own + [stage for each in reached.values() for stage in each]
        hiding = _Hiding([stage for stage in own if stage.name == trace.stage], around, reached)
        if around:
            hiding.apply(trace := _copy(trace))
        if withholding:
            trace = withholding.applied(trace, groups[trace.pk])
        found.append(Veiled(trace, hiding.cells))
    return found


def _copy(trace: Trace) -> Trace:
    made = copy(trace)
    made.result = deepcopy(trace.result)
    return made


def _groups_of(traces: Sequence[Trace]) -> dict[UUID, dict[str, list[int]]]:
    """By trace and group, the versions whose rows it lists."""
    found = defaultdict[UUID, dict[str, list[int]]](dict)
    listed = RowGroup.objects.values_list("trace", "pk", "versions", "baseline_versions")
    for batch in batches(trace.pk for trace in traces):
        for trace, group, now, before in listed.filter(trace__in=batch):
            found[trace][str(group)] = now + (before or [])
    return found


def _stages(runs: Iterable[int], versions: Iterable[int], veil: Veil) -> dict[int, _Stage]:
    """By version: those of these runs, and these others."""
    if not veil.hides_sensitive:
        return {}
    paths = "version", "version__dataset__namespace", "version__dataset__name", "columns"
    rows = RowSet.objects.values_list(
        *paths, "version__run__parent__id", "version__run__name", "key", "value", "period"
    )
    wanted = [Q(version__run__parent__id__in=batch) for batch in batches(runs)]
    wanted += (Q(version__in=batch) for batch in batches(versions))
    return {
        version: _Stage(run, name, hidden, *layout)
        for among in wanted
        for version, namespace, dataset, columns, run, name, *layout in rows.filter(among)
        if (hidden := veil.among(Name(namespace, dataset), columns))
    }
