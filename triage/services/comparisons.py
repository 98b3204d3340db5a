import uuid

from django.db import IntegrityError, transaction

from graphs.analysis import browse
from graphs.analysis.pairs import Pair, between_runs
from graphs.analysis.relinks import relinked
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.expiry import refuse_if_expired
from graphs.selectors.pipelines import baseline_for
from lineage_core.errors import BacktrailError
from lineage_core.models import Work
from lineage_core.progress import Progress
from lineage_core.work import work_enqueue
from lineage_core.work.parking import work_withdraw
from triage.models import Comparison
from triage.results import ComparedStage
from triage.services.tracing.answers import code_change
from triage.services.tracing.groups import Groups


def comparison_request(*, run: Run, baseline: str | None = None) -> Comparison:
    """Runs never change, so two are compared once; asking again retries only a failure."""
    twin_run = baseline_for(run, baseline, even_expired=True)
    if twin_run is None:
        raise BacktrailError(f"{run} has no earlier healthy run. Name the run to compare it with.")
    existing = Comparison.objects.filter(run=run, baseline=twin_run).select_related("work")
    if found := existing.exclude(work__status=Work.Status.FAILED).first():
        return found
    for each in (run, twin_run):
        refuse_if_expired(each, "so the two cannot be compared")
    comparison_id = uuid.uuid4()
    try:
        with transaction.atomic():
            failed = existing.filter(work__status=Work.Status.FAILED)
            work_withdraw(Work.objects.filter(pk__in=failed.values("work")))
            failed.delete()
            work = work_enqueue("triage.tasks.compare", comparison_id=str(comparison_id))
            return Comparison.objects.create(
                id=comparison_id, work=work, run=run, baseline=twin_run
            )
    except IntegrityError:  # Someone else asked at the same moment.
        return existing.get()


def comparison_answer(*, comparison: Comparison, progress: Progress) -> None:
    pairs = between_runs(StoredRecord(), comparison.run.uid, comparison.baseline.uid)
    pairs = [pair for pair in pairs if not pair.stage.part_of]
    groups, stages = Groups(comparison), []
    for done, pair in enumerate(pairs):
        progress(f"Comparing {pair.stage.name}", done / len(pairs))
        stages.append(_compared(pair, groups))
    groups.store_with({"stages": stages})


def diffs_prepare(*, run: Run, progress: Progress) -> None:
    """Store each stage's diff with the default baseline, so that the first trace is quick."""
    baseline = baseline_for(run)
    pairs = between_runs(StoredRecord(), run.uid, baseline.uid) if baseline else []
    for done, pair in enumerate(pairs):
        progress(f"Comparing {pair.stage.name}", done / len(pairs))
        if pair.keys_agree:
            _ = pair.diff


def _compared(pair: Pair, groups: Groups) -> ComparedStage:
    now, before = (next(iter(side), None) for side in (pair.now_stages, pair.baseline_stages))
    stage: ComparedStage = {
        "stage": pair.stage.name,
        "owner": pair.stage.owner,
        "rows": now.row_count if now else None,
        "baseline_rows": before.row_count if before else None,
        "links": now.link_count if now else None,
        "baseline_links": before.link_count if before else None,
        "key_changed": not pair.keys_agree,
        "groups": [],
        "columns_changed": [],
        "columns_added": sorted({*now.columns} - {*before.columns}) if now and before else [],
        "columns_removed": sorted({*before.columns} - {*now.columns}) if now and before else [],
        "links_unknown": [],
        "code_change": code_change(pair, pair.stage.name),
    }
    if pair.keys_agree:
        stage["groups"] = groups.by_status(pair, pair.diff.ids)
        stage["columns_changed"] = browse.changed_columns(pair.diff.frame)
        rows, stage["links_unknown"] = relinked(pair)
        if len(rows):
            stage["groups"].append(groups.add(pair, rows, "relinked"))
    return stage
