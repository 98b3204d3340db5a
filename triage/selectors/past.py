"""What a run may be compared with, where it has no twin."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef

from graphs.analysis.history.past import OffPeriod, Past, PastRun
from graphs.analysis.timeline import Status
from graphs.models import Job, Run, Version
from graphs.selectors.pipelines import unsuspected_before
from triage.models import Cause, Incident, Policy
from triage.selectors.notices import values_still_off, values_unsettled

RUNS_COMPARED = 200
_ALIKE = 0.9  # February is like March.


def policy_of(job: Job) -> Policy:
    return Policy.objects.filter(job=job).first() or Policy(job=job)


def past_of(run: Run, pinned: Collection[str]) -> Past:
    failed = Version.objects.filter(parts__run__parent=OuterRef("uid"))
    earlier = unsuspected_before(run).exclude(Exists(failed.exclude(status=Status.PUBLISHED)))
    expired = earlier.exclude(rows_expired_at=None).first()
    kept = earlier.filter(rows_expired_at=None)[:RUNS_COMPARED]
    runs = [_past_run(each) for each in (run, *kept) if run.is_ordinary or _covers_alike(run, each)]
    rewrites = values_unsettled().filter(notice__job=run.job_id, rewritten=True)
    doubted = set(rewrites.values_list("trace__run__uid", flat=True))
    off = values_still_off().filter(notice__job=run.job_id, rewritten=False).exclude(period="")
    return Past(
        runs[0],
        earlier=runs[1:],
        witness=next((each for each in runs[1:] if each.id not in doubted), None),
        suspect_periods=_suspect_periods(run.job),
        still_off=[OffPeriod(*v) for v in off.values_list("trace__stage", "trace__key", "period")],
        pinned=pinned,
        expired=_past_run(expired) if expired else None,
    )


def _past_run(run: Run) -> PastRun:
    return PastRun(run.uid, run.at, run.interval)


def _covers_alike(backfill: Run, other: Run) -> bool:
    """A backfill of a month is not to be held against runs of a day."""
    a, b = (r.interval[1] - r.interval[0] if r.interval else timedelta() for r in (backfill, other))
    return min(a, b) >= _ALIKE * max(a, b)


def _suspect_periods(job: Job) -> set[str]:
    """A table that is rebuilt in full carries its bad periods into runs that nobody marked."""
    causes = Cause.objects.filter(trace__run__job=job)
    upheld = causes.exclude(incident__outcome=Incident.Outcome.EXPECTED)
    findings = upheld.values_list("trace__result__findings", flat=True)
    return {period for each in findings for finding in each for period in finding["periods"]}
