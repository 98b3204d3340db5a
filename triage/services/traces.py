import uuid
from collections.abc import Sequence

from django.db import transaction

from graphs.analysis import frames, twin
from graphs.analysis.ids import Ids
from graphs.analysis.pairs import Pair, Pairs
from graphs.intake.tables.cells import canonical_key
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.progress import Progress
from lineage_core.work import work_enqueue
from triage.models import Trace
from triage.services.answers import Answer
from triage.services.groups import Groups
from triage.wording.traces import key_text


def trace_request(
    *,
    run: Run,
    stage: str,
    key: Sequence[str | None],
    actor: str,
    baseline: str | None = None,
    against: str | None = None,
    bands: bool = True,
) -> Trace:
    """A row that does not exist is refused here, so that the caller need not wait to hear it."""
    twin_run, parts = baseline_for(run, baseline), canonical_key(key)
    _check_key(pair_for(Pairs(StoredRecord()), run, twin_run, stage), parts)
    trace_id = uuid.uuid4()
    with transaction.atomic():
        return Trace.objects.create(
            id=trace_id,
            work=work_enqueue("triage.tasks.trace", trace_id=str(trace_id)),
            run=run,
            baseline=twin_run,
            stage=stage,
            key=parts,
            against=against or "",
            bands=bands,
            asked_by=actor,
        )


def trace_answer(*, trace: Trace, progress: Progress) -> None:
    record = StoredRecord()
    pairs = Pairs(record)
    progress(f"Finding the row in {trace.stage}", 0)
    target, row, no_baseline_because = _target(pairs, trace)
    stage_count, reached = len(record.stages_of(trace.run.uid)), set()

    def watch(pair: Pair) -> None:
        reached.add(pair.stage.id)
        progress(f"Looking at {pair.stage.name}", min(len(reached) / (stage_count + 1), 0.9))

    outcome = twin.trace(pairs, target, row, bands=trace.bands, watch=watch)
    progress("Gathering the findings", 0.95)
    groups = Groups(trace)
    answer = Answer(record, trace.run, outcome, groups)
    groups.store_with(answer.result(target, row, no_baseline_because))


def _check_key(pair: Pair, key: list[str]) -> None:
    columns = pair.layout.key
    if len(key) != len(columns):
        raise BacktrailError(
            f"A key of {pair.stage.name} has one part for each of: {', '.join(columns)}. "
            f"This one has {len(key)}."
        )
    tables = (pair.record.table(stage) for stage in pair.now_stages + pair.baseline_stages)
    if not any(len(table.find(frames.join_key(key))) for table in tables):
        where = "in this run or in its baseline" if pair.compared else "in this run"
        raise NotFound(f"{pair.stage.name} has no row {key_text(key)!r} {where}.")


def _target(pairs: Pairs, trace: Trace) -> tuple[Pair, Ids, str | None]:
    """The row and its stage; and, if the baseline cannot speak of it, why not."""
    pair = pair_for(pairs, trace.run, trace.baseline, trace.stage)
    row = pair.find(frames.join_key(trace.key))
    if not pair.compared:
        return pair, row, "stage_differs" if trace.baseline else "no_healthy_run"
    if not trace.against and not twin.baseline_covers(pair, row):
        return pairs.of(pair.now_stages, None), pair.now.positions(row), "new_period"
    return pair, row, None
