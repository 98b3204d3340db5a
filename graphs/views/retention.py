from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.models import Job, Retention
from graphs.selectors import storage as selectors
from graphs.selectors.retention import dry_run
from graphs.serializers.retention import TrialDays
from graphs.services.usage import storage_lately
from lineage_core import limits
from lineage_core.models import AuditEntry
from lineage_core.pages import page, paged, validated
from lineage_core.roles import ADMINS, READERS


@page(GET=READERS)
def storage(request: HttpRequest) -> HttpResponse:
    found = storage_lately()
    last_backup = AuditEntry.objects.filter(action="backup.make").last
    context = {
        "storage": found,
        "page": paged(request, found.pipelines if found else []),
        "last_backup": last_backup,
    }
    return render(request, "graphs/storage.html", context)


@page(GET=ADMINS)
def retention(request: HttpRequest) -> HttpResponse:
    return _dry_run(request, None)


@page(GET=ADMINS)
def pipeline_retention(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Days are tried out in the query string, and can be saved only once they have been."""
    job = get_object_or_404(Job, pk=pk)
    saved = selectors.retention_of(job)
    tried = selectors.retention_of(job, **validated(TrialDays, request.GET))
    return _dry_run(request, tried, unsaved=tried.days != saved.days, most=limits.RETENTION_DAYS)


def _dry_run(request: HttpRequest, policy: Retention | None, **context: object) -> HttpResponse:
    found = dry_run(policy)
    context |= {
        "policy": policy,
        "dry_run": found,
        "expiring": paged(request, found.expiring, 20, "expiring"),
        "kept": paged(request, found.kept, 20, "kept"),
    }
    return render(request, "graphs/retention.html", context)
