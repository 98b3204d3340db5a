"""Events that come for a run whose own have expired. They can add to it, and never take away."""

from graphs.analysis.timeline import Status
from graphs.analysis.versions import Evidence
from graphs.models import Assertion, Backfill, Read, Run, Version
from graphs.services.catalog import documents_store
from graphs.services.derived import derived_refresh
from graphs.services.observations import Observation
from graphs.services.reports import reports_store

_OUTRANKING = ["running", "complete", "aborted", "failed"]


def observation_add(run: Run, late: Observation) -> None:
    """A repeat changes nothing. Call this under the record's lock."""
    written = set(run.outputs.values_list("dataset", flat=True))
    read = set(run.reads.values_list("dataset", "version"))
    read |= {(dataset, "") for dataset, _ in read}  # Naming no version adds nothing to naming one.
    versions = [version for version in late.versions if version.dataset_id not in written]
    reads = [each for each in late.reads if (each.dataset_id, each.version) not in read]
    ended_worse = _OUTRANKING.index(late.run.state) > _OUTRANKING.index(run.state)
    newly_partial = late.run.lineage_is_partial and not run.lineage_is_partial
    _add_failed_tests(run, late.assertions)
    _add_evidence(run, late)
    if not (versions or reads or ended_worse or newly_partial):
        return
    if ended_worse:
        run.state, run.error = late.run.state, late.run.error or run.error
    run.lineage_is_partial |= newly_partial
    run.save(update_fields=["state", "error", "lineage_is_partial"])
    for version in versions:
        version.run, version.written_at = run, run.at
    documents_store(d for version in versions for d in (version.schema, version.derivation))
    Version.objects.bulk_create(versions)
    published = run.streaming or run.state == Run.State.COMPLETE
    run.outputs.update(status=Status.PUBLISHED if published else Status.FAILED)
    # What would tell which input fed which output is gone, so a new one is joined to all.
    for known in run.reads.exclude(feeds=None) if versions else ():
        known.feeds |= {str(version.dataset_id): Evidence.SAME_RUN for version in versions}
        known.save(update_fields=["feeds"])
    for each in reads:
        each.run, each.feeds = run, None
    Read.objects.bulk_create(reads)
    derived_refresh(written | {version.dataset_id for version in versions})


def _add_evidence(run: Run, late: Observation) -> None:
    """Watermarks and a backfill's report. As in a fold, the later word on each stands."""
    is_last_word = late.run.at >= run.at
    for each in (each for each in late.reads if each.watermark):
        known = run.reads.filter(dataset=each.dataset_id)
        (known if is_last_word else known.filter(watermark="")).update(watermark=each.watermark)
    if late.report:
        told = Backfill.objects.filter(run=run).values_list("reported", flat=True).first() or {}
        merged = told | late.report if is_last_word else late.report | told
        derived_refresh(reports_store({run: merged}))


def _add_failed_tests(run: Run, told: list[Assertion]) -> None:
    for test in (test for test in told if test.outcome == Assertion.Outcome.FAILED):
        about = {name: getattr(test, name) for name in ("dataset_id", "name", "column", "outcome")}
        if not run.assertions.filter(**about).exists():
            test.run = run
            test.save()
