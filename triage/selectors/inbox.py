"""Served values that differ from their pipeline's healthy baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphs.analysis import browse, twin
from graphs.analysis.ids import among
from graphs.analysis.pairs import Pairs
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for, pipelines
from triage.selectors.rows import ListedRow, RowList, served_stages

PIPELINES_CHECKED = 20
_VALUES_SHOWN = 5


@dataclass(frozen=True)
class OffValues:
    run: Run
    stage: str
    baseline: Run
    count: int
    furthest: list[ListedRow]


def served_values_off() -> Iterator[OffValues]:
    """In the newest run of the pipelines that ran last, unless it is marked healthy."""
    newest = [each.newest_run for each in pipelines()[:PIPELINES_CHECKED]]  # type: ignore[attr-defined]
    pairs = Pairs(StoredRecord())
    for run in Run.objects.of_pipelines().filter(uid__in=newest, healthy=False).newest_first():
        if baseline := baseline_for(run):
            for stage in served_stages(pairs.record, run):
                pair = pair_for(pairs, run, baseline, stage.name)
                if len(off := twin.off(pair)):
                    ranked = browse.differences_ranked(pair)
                    furthest = RowList(pair, ranked[among(ranked, off)])[:_VALUES_SHOWN]
                    yield OffValues(run, stage.name, baseline, len(off), furthest)
