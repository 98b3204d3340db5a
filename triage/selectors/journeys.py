"""Where did this row go?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphs.analysis.cells import canonical_key
from graphs.analysis.journey import Place, Stop, exactly, journey_of, places_of
from graphs.analysis.pairs import Pairs
from graphs.analysis.record import Stage, whole_of
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for, runs_of
from graphs.selectors.veil import Veil
from triage.selectors.rows import ListedRow, RowList, served_stages

FOLLOWED = 5
OTHER_RUNS_SEARCHED = 30
_ROWS_SHOWN = 10


@dataclass(frozen=True)
class Step:
    stage: Stage
    outcome: str
    """`origin`, `passed`, `dropped`, or `unknown` where no links were recorded."""
    inputs: list[str]
    """Those from which it was dropped, or whose links are unknown."""
    count: int
    rows: list[ListedRow]
    served: bool


@dataclass(frozen=True)
class Journey:
    key: list[str]
    steps: list[Step]
    complete: bool

    @property
    def feeds(self) -> list[Step]:
        return [step for step in self.steps if step.served and step.count]


@dataclass(frozen=True)
class Search:
    journeys: list[Journey]
    others: list[Place]
    """Further matches, which were not followed."""
    other_runs: list[Run] = field(default_factory=list)
    """If this run has no such key: the recent ones that do."""
    unsearched: list[Stage] = field(default_factory=list)
    """Those whose keys the reader may not see."""


def journeys_in(*, run: Run, key: Sequence[str], veil: Veil, stage: str | None = None) -> Search:
    record, parts = StoredRecord(), canonical_key(key)
    if stage:
        stages = [pair_for(Pairs(record), run, None, stage).stage]
        veil.refuse_lookup(*stages)
    else:
        stages = [each for each in record.stages_of(run.uid) if not each.part_of]

    def searchable(among: Sequence[Stage]) -> list[Stage]:
        return [each for each in among if not veil.hides_key(each)]

    unsearched = list(filter(veil.hides_key, stages))
    if places := places_of(record, searchable(stages), parts):
        followed = [_journey(record, place, veil) for place in places[:FOLLOWED]]
        return Search(followed, places[FOLLOWED:], unsearched=unsearched)
    others = runs_of(run.job).filter(rows_expired_at=None).exclude(pk=run.pk)[:OTHER_RUNS_SEARCHED]
    holding = (
        r for r in others if any(exactly(record, searchable(record.stages_of(r.uid)), parts))
    )
    return Search([], [], list(holding), unsearched)


def _journey(record: StoredRecord, place: Place, veil: Veil) -> Journey:
    stops, ended = journey_of(record, place)
    runs = {stop.stage.run_id for stop in stops}
    served = {stage.id for run in runs for stage in served_stages(record, run)}
    # A stage speaks for its intermediate rows, unless the journey ended among them.
    last = {whole_of(record, stop.stage).id: stop for stop in stops}
    steps = [_step(record, s, s is stops[0], id_ in served, veil) for id_, s in last.items()]
    return Journey(place.key, steps, ended and not any(stop.unlinked for stop in stops))


def _step(record: StoredRecord, stop: Stop, is_first: bool, served: bool, veil: Veil) -> Step:
    if len(stop.positions):
        outcome, inputs = "origin" if is_first else "passed", list[Stage]()
    else:
        outcome, inputs = (
            ("unknown", stop.unlinked) if stop.unlinked else ("dropped", stop.left_out)
        )
    listed = RowList(Pairs(record).of([stop.stage], None), stop.positions, veil)
    rows = listed[:_ROWS_SHOWN] if len(listed) else []
    names = [source.name for source in inputs]
    return Step(whole_of(record, stop.stage), outcome, names, len(stop.positions), rows, served)
