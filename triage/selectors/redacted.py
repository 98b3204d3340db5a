"""A stored trace, less the cells that an erasure has taken from its rows."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import copy, deepcopy

import polars as pl

from graphs.analysis import frames
from graphs.analysis.browse import ERASED
from graphs.analysis.gaps import Reason
from graphs.analysis.history.evidence import Counted
from graphs.analysis.record import Expired, Stage
from graphs.analysis.segments import within
from graphs.models import Erasure
from graphs.rows.codec import unpack_frame
from graphs.rows.store import StoredRecord
from graphs.selectors.veil import Veil
from triage.models import Trace
from triage.results import Finding, Gap, TraceResult
from triage.selectors.rows import rows_of_group
from triage.selectors.veiled import Veiled
from triage.wording.values import number_text

_OF_CELLS = (Counted.LEVEL, Counted.RATIO, Counted.TOTAL)


class Redactor:
    """It needs the cells that the erasure's holdings keep until it ends."""

    def __init__(self, erasure: Erasure) -> None:
        self._record, self._datasets = StoredRecord(), set[str]()
        self._keys = defaultdict[tuple[str, ...], set[str]](set)
        self._holders: dict[tuple[str, str], Stage] = {}
        """For each column and cell, a version that lost it."""
        held = erasure.holdings.filter(cells__isnull=False).values_list("version", "cells")
        for version, data in held.iterator(100):
            stage, rows = self._record.stage(version), unpack_frame(bytes(data or b""))
            self._datasets.add(stage.dataset)
            place = stage.pipeline_namespace, stage.pipeline, stage.run, stage.name
            self._keys[place].update(rows[frames.KEY])
            for column in frames.columns_of(rows):
                self._holders |= {(column, c): stage for c in frames.distinct(rows, column)}

    @property
    def cells(self) -> set[str]:
        return {cell for _, cell in self._holders}

    def redacted(self, trace: Trace) -> Veiled | None:
        """A copy, and the cells that it has lost. None if it quotes none."""
        if self._datasets.isdisjoint(stage["dataset"] for stage in trace.result["stages"]):
            return None
        shown = copy(trace)
        shown.result = deepcopy(trace.result)
        cells = set(self._values(shown))
        for finding in shown.result["findings"]:
            cells.update(self._finding(trace, finding))
        return Veiled(shown, cells) if shown.result != trace.result else None

    def _values(self, trace: Trace) -> Iterator[str]:
        """Its own, its twin's, and those of its series. What is usual is made from those."""
        result: TraceResult = trace.result

        def is_erased(run: str, key: list[str]) -> bool:
            place = *trace.run.job.full_name, run, trace.stage
            return frames.join_key(key) in self._keys.get(place, ())

        history = result["history"]
        in_series = history and any(is_erased(p["run"], p["key"]) for p in history["points"])
        in_twin = trace.baseline and is_erased(trace.baseline.name, trace.key)
        if not (is_erased(trace.run.name, trace.key) or in_twin or in_series):
            return
        yield from (number_text(n) for n in (result["value"], result["baseline_value"]) if n)
        result["value"] = result["baseline_value"] = None
        if history:
            history.update({"low": None, "high": None, "points": []})
        for measure in filter(None, (finding["measure"] for finding in result["findings"])):
            measure["series"] = []
            if measure["counted"] in _OF_CELLS:
                measure["now"] = measure["usual"] = None
        if (gap := _gap(result, trace.stage)) not in result["gaps"]:
            result["gaps"].append(gap)

    def _finding(self, trace: Trace, finding: Finding) -> Iterator[str]:
        """A segment that describes other rows too says nothing of the person."""
        segment, measure = finding["segment"] or {}, finding["measure"]
        quoted = {c: cell for c, cell in segment.items() if cell and (c, cell) in self._holders}
        has_cells = measure and measure["counted"] in _OF_CELLS
        if not (quoted or has_cells):
            return
        is_bare = self._lists_only_erased_rows(trace, finding)
        lost = {c: v for c, v in quoted.items() if is_bare or not self._is_shared(c, v)}
        segment.update(dict.fromkeys(lost, ERASED))
        yield from lost.values()
        if measure and has_cells and (lost or is_bare):
            measure.update({"now": None, "usual": None, "series": []})

    def _lists_only_erased_rows(self, trace: Trace, finding: Finding) -> bool:
        if not finding["group"]:
            return False
        try:
            listed = rows_of_group(trace.groups.get(pk=finding["group"]), Veil(lifted=True))
            sides = [side.read(listed.ids) for side in (listed.pair.now, listed.pair.baseline)]
        except Expired:
            return finding["dataset"] in self._datasets
        rows = pl.concat(sides, how="diagonal_relaxed")
        erased = rows.filter(frames.seal(rows).is_not_null())
        return erased[frames.KEY].n_unique() == rows[frames.KEY].n_unique()

    def _is_shared(self, column: str, cell: str) -> bool:
        with suppress(Expired):
            rows = self._record.table(self._holders[column, cell]).everything()
            return within(rows, {column: cell}).height > 0
        return False


def _gap(result: TraceResult, stage: str) -> Gap:
    place = next(each for each in result["stages"] if each["stage"] == stage)
    return {
        "stage": stage,
        "pipeline": place["pipeline"],
        "run": place["run"],
        "namespace": place["namespace"],
        "dataset": place["dataset"],
        "owner": place["owner"],
        "nearest_owner": place["nearest_owner"],
        "reason": Reason.ERASED,
        "input": None,
        "input_dataset": None,
        "count": 1,
        "note": None,
        "expired_at": None,
    }
