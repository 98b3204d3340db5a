from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.models import Dataset
from graphs.selectors.profiles import profile_of
from graphs.selectors.revisions import (
    changes_among,
    derivation_history,
    revision_between,
    revisions_in,
)
from graphs.selectors.versions import versions_offered
from graphs.serializers.derivations import DiffQuery, HistoryQuery
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS


@page(GET=READERS)
def history(request: HttpRequest, pk: UUID) -> HttpResponse:
    asked = validated(HistoryQuery, request.GET)
    dataset = profile_of(get_object_or_404(Dataset, pk=pk)).dataset
    every = derivation_history(dataset)
    changes = changes_among(every)
    shown = paged(request, changes if asked["changes_only"] else every, 25)
    context = {
        **asked,
        "dataset": dataset,
        "page": shown,
        "revisions": revisions_in(shown),
        "newest": revisions_in(every[:1]),
        "last_change": revisions_in(changes[:1]),
    }
    return render(request, "graphs/derivation_history.html", context)


@page(GET=READERS)
def diff(request: HttpRequest, uid: UUID) -> HttpResponse:
    revision = revision_between(uid, **validated(DiffQuery, request.GET))
    context = {
        "revision": revision,
        "version": revision.version,
        "offered": versions_offered(revision.version.dataset, revision.earlier),
        "page": paged(request, revision.alike, 100),
    }
    return render(request, "graphs/diff.html", context)
