"""The runs that came as run folders, and their baselines."""

from collections.abc import Iterable

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery

from graphs.analysis.pairs import Pair, Pairs
from graphs.analysis.record import Record, Stage
from graphs.models import Job, Mark, Run, Version
from graphs.models.runs import RunQuerySet
from graphs.selectors.jobs import run_by_id
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.planner import exists_for_each
from lineage_core.wording import did_you_mean


def pipelines() -> QuerySet[Job]:
    """The most recently run first, each with `run_count`, `newest_run` and `newest_at`."""
    newest = Run.objects.of_pipelines().filter(job=OuterRef("pk")).newest_first()
    return (
        Job.objects.filter(runs__origin=Run.Origin.FOLDER, runs__parent=None)
        .annotate(
            run_count=Count("runs"),
            newest_run=Subquery(newest.values("uid")[:1]),
            newest_name=Subquery(newest.values("name")[:1]),
            newest_at=Subquery(newest.values("finished_at")[:1]),
        )
        .order_by("-newest_at", "pk")
    )


def newest_run_ids() -> QuerySet[Job, str]:
    """One for each pipeline, the most recent first."""
    return pipelines().values_list("newest_run", flat=True)  # type: ignore[misc]


def runs_of(pipeline: Job) -> RunQuerySet:
    return Run.objects.of_pipelines().filter(job=pipeline).newest_first()


def pipeline_run(uid: str) -> Run:
    run = run_by_id(uid)
    if not run.is_pipeline:
        raise NotFound("This run did not come as a run folder, so it has no rows to compare.")
    return run


def run_by_name(
    *, pipeline: str, run: str, namespace: str | None = None, limit: Limit = UNLIMITED
) -> Run:
    limit.require(filter(None, [namespace]), "That pipeline")
    jobs = pipelines().filter(Q(namespace=namespace) if namespace else limit.on())
    named = list(jobs.filter(name=pipeline))
    if not named:
        where = f" in the namespace {namespace!r}" if namespace else f" in {limit}" * bool(limit)
        raise _unknown(f"There is no pipeline {pipeline!r}{where}.", pipeline, map(str, jobs[:500]))
    if len(named) > 1:
        spaces = ", ".join(sorted(job.namespace for job in named))
        raise BacktrailError(f"{pipeline!r} runs in several namespaces ({spaces}): name one.")
    return _run_of(named[0], run)


def baseline_for(run: Run, chosen: str | None = None, *, even_expired: bool = False) -> Run | None:
    """The run named, else the newest earlier one that is healthy, not suspect, and covers no other
    data. One whose rows have expired is only ever a last resort."""
    if chosen == run.name:
        raise BacktrailError("A run cannot be its own baseline.")
    if chosen:
        return _run_of(run.job, chosen)
    earlier = unsuspected_before(run).filter(healthy=True)
    if run.interval_start:
        within = Q(interval_start__gte=run.interval_start, interval_end__lte=run.interval_end)
        earlier = earlier.filter(within | Q(interval_start=None))
    found = earlier.order_by(F("rows_expired_at").desc(nulls_first=True), "-at", "-name").first()
    return found if found and (even_expired or not found.rows_expired_at) else None


def unsuspected(pipeline: Job) -> QuerySet[Run]:
    """Ordinary runs: a backfill or a migration is no measure of another run."""
    # Joined, these take minutes while PostgreSQL believes their tables to be empty.
    marks = Mark.objects.upheld().filter(version=OuterRef("whole"))
    outputs = Version.objects.filter(exists_for_each(marks), run=OuterRef("pk"))
    stages = Run.objects.filter(exists_for_each(outputs), parent=OuterRef("uid"))
    return runs_of(pipeline).ordinary().exclude(exists_for_each(stages))


def unsuspected_before(run: Run) -> QuerySet[Run]:
    return unsuspected(run.job).filter(finished_at__lt=run.finished_at)


def stage_before(record: Record, run: Run, stage: Stage) -> Stage | None:
    """As the ordinary run before this one wrote it, if its key was the same."""
    before = runs_of(run.job).ordinary().filter(finished_at__lt=run.finished_at).first()
    found = _stage_of(record, before, stage.name) if before and not before.rows_expired_at else None
    return found if found and found.layout.key == stage.layout.key else None


def pair_for(pairs: Pairs, run: Run, baseline: Run | None, stage: str) -> Pair:
    """A run's stage beside the baseline's; alone, where the baseline has none that compares."""
    now = _stage_of(pairs.record, run, stage)
    if now is None:
        names = (other.name for other in pairs.record.stages_of(run.uid))
        raise _unknown(f"{run} has no stage {stage!r}.", stage, names)
    before = _stage_of(pairs.record, baseline, stage) if baseline else None
    return pairs.of([now], [before] if before and before.layout.key == now.layout.key else None)


def _stage_of(record: Record, run: Run, name: str) -> Stage | None:
    return next((stage for stage in record.stages_of(run.uid) if stage.name == name), None)


def _run_of(pipeline: Job, name: str) -> Run:
    run = runs_of(pipeline).filter(name=name).first()
    if run is None:
        recent = runs_of(pipeline).values_list("name", flat=True)[:500]
        raise _unknown(f"{pipeline} has no run {name!r}.", name, recent)
    return run


def _unknown(message: str, name: str, known: Iterable[str]) -> NotFound:
    return NotFound(message + did_you_mean(name, known))
