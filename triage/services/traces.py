import uuid
from collections.abc import Sequence

from django.db import transaction

from graphs.analysis import frames
from graphs.analysis.cells import canonical_key
from graphs.analysis.history.questions import has_series
from graphs.analysis.new_data import baseline_covers
from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Expired
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import baseline_for, pair_for, stage_before
from graphs.selectors.veil import Veil
from lineage_core import limits
from lineage_core.errors import BacktrailError, Forbidden, NotFound
from lineage_core.models import Work
from lineage_core.progress import Progress
from lineage_core.rates import TooMany
from lineage_core.work import work_enqueue
from triage.models import Trace
from triage.selectors.past import policy_of
from triage.services.tracing.groups import Groups
from triage.services.tracing.tracer import Tracer
from triage.wording.values import key_text


def trace_request(
    *,
    run: Run,
    stage: str,
    key: Sequence[str | None],
    actor: str,
    baseline: str | None = None,
    against: str | None = None,
    bands: bool = True,
    references: Sequence[str] | None = None,
    veil: Veil | None = None,
) -> Trace:
    """A row that is unknown is refused here, so that the caller need not wait to hear it."""
    waiting = Trace.objects.filter(asked_by=actor, work__in=Work.objects.pending())
    if waiting.count() >= limits.TRACES_WAITING:
        raise TooMany(f"You have {limits.TRACES_WAITING:,} traces waiting.", seconds=5)
    against = against or (Trace.Against.HISTORY if references else None)
    twin_run = baseline_for(run, baseline, even_expired=against != Trace.Against.HISTORY)
    parts = canonical_key(key)
    pair = pair_for(Pairs(StoredRecord()), run, twin_run, stage)
    _refuse_probing(pair, veil or Veil(), pins=bool(references))
    _check_length(pair, parts)
    try:
        against = against or default_against(pair, parts)
        _check_known(run, pair, parts, against)
    except Expired:  # The answer will say so.
        against = against or Trace.Against.TWIN
    trace_id = uuid.uuid4()
    with transaction.atomic():
        return Trace.objects.create(
            id=trace_id,
            work=work_enqueue("triage.tasks.trace", trace_id=str(trace_id)),
            run=run,
            baseline=None if against == Trace.Against.HISTORY else twin_run,
            stage=stage,
            key=parts,
            against=against,
            bands=bands,
            references=policy_of(run.job).references if references is None else references,
            asked_by=actor,
        )


def trace_answer(*, trace: Trace, progress: Progress) -> None:
    groups = Groups(trace)
    groups.store_with(Tracer(trace.run, trace.references).answer(trace, groups, progress))


def default_against(pair: Pair, key: Sequence[str]) -> Trace.Against:
    has_periods = pair.stage.layout.period or pair.stage.interval
    if not has_periods or (pair.compared and baseline_covers(pair, frames.join_key(key))):
        return Trace.Against.TWIN
    return Trace.Against.HISTORY


def _refuse_probing(pair: Pair, veil: Veil, *, pins: bool) -> None:
    veil.refuse_lookup(*pair.now_stages, *pair.baseline_stages)
    if pins and pair.layout.period in veil.columns(pair.stage):
        raise Forbidden("Its periods are sensitive, so only responders and admins may pin them.")


def _check_length(pair: Pair, key: list[str]) -> None:
    columns = pair.layout.key
    if len(key) != len(columns):
        raise BacktrailError(
            f"A key of {pair.stage.name} has one part for each of: {', '.join(columns)}. "
            f"This one has {len(key)}."
        )


def _check_known(run: Run, pair: Pair, key: list[str], against: str) -> None:
    by_history = against == Trace.Against.HISTORY
    if not (_is_held(pair, key) or (by_history and _is_awaited(run, pair, key))):
        where = "in this run or in its baseline" if pair.compared else "in this run"
        raise NotFound(f"{pair.stage.name} has no row {key_text(key)!r} {where}.")


def _is_held(pair: Pair, key: list[str]) -> bool:
    tables = (pair.record.table(stage) for stage in pair.now_stages + pair.baseline_stages)
    return any(len(table.find(frames.join_key(key))) for table in tables)


def _is_awaited(run: Run, pair: Pair, key: list[str]) -> bool:
    """It is absent, and its series is not."""
    before = stage_before(pair.record, run, pair.stage)
    stages = [pair.stage, before] if before else [pair.stage]
    return has_series(pair.record, stages, key)
