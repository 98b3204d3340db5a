"""Where did this row go?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphs.analysis.journey import Place, Stop, exactly, journey_of, places_of
from graphs.analysis.pairs import Pairs
from graphs.analysis.record import Stage, whole_of
from graphs.intake.tables.cells import canonical_key
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for, runs_of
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


def journeys_in(*, run: Run, key: Sequence[str], stage: str | None = None) -> Search:
    record, parts = StoredRecord(), canonical_key(key)
    stages = (
        [pair_for(Pairs(record), run, None, stage).stage]
        if stage
        else [each for each in record.stages_of(run.uid) if not each.part_of]
    )
    if places := places_of(record, stages, parts):
        return Search([_journey(record, place) for place in places[:FOLLOWED]], places[FOLLOWED:])
    others = runs_of(run.job).exclude(pk=run.pk)[:OTHER_RUNS_SEARCHED]
    holding = [each for each in others if any(exactly(record, record.stages_of(each.uid), parts))]
    return Search([], [], holding)


def _journey(record: StoredRecord, place: Place) -> Journey:
    stops, ended = journey_of(record, place)
    runs = {stop.stage.run_id for stop in stops}
    served = {stage.id for run in runs for stage in served_stages(record, run)}
    # A stage speaks for its intermediate rows, unless the journey ended among them.
    last = {whole_of(record, stop.stage).id: stop for stop in stops}
    steps = [_step(record, stop, stop is stops[0], id_ in served) for id_, stop in last.items()]
    return Journey(place.key, steps, ended and not any(stop.unlinked for stop in stops))


def _step(record: StoredRecord, stop: Stop, is_first: bool, served: bool) -> Step:
    if len(stop.positions):
        outcome, inputs = "origin" if is_first else "passed", list[Stage]()
    else:
        outcome, inputs = (
            ("unknown", stop.unlinked) if stop.unlinked else ("dropped", stop.left_out)
        )
    rows = RowList(Pairs(record).of([stop.stage], None), stop.positions)[:_ROWS_SHOWN]
    names = [source.name for source in inputs]
    return Step(whole_of(record, stop.stage), outcome, names, len(stop.positions), rows, served)
