from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.models import Criticality, Dataset, SourceRule
from graphs.selectors import datasets as selectors
from graphs.selectors import versions
from graphs.selectors.columns import column_names
from graphs.selectors.flows import flows_at
from graphs.selectors.lineage import Direction, Lineage
from graphs.selectors.profiles import profile_of, profiles_of
from graphs.selectors.revisions import changes_among, derivation_history, revision_of, revisions_in
from graphs.selectors.sensitive import sensitive_columns
from graphs.selectors.teams import team_of
from graphs.serializers.datasets import DatasetQuery
from graphs.views.charts import row_count_chart
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS

_CHARTED = 60


@page(GET=READERS)
def datasets(request: HttpRequest) -> HttpResponse:
    asked = validated(DatasetQuery, request.GET)
    shown = paged(request, selectors.datasets(**asked))
    context = {**asked, "page": shown, "profiles": profiles_of(shown)}
    return render(request, "graphs/datasets.html", context)


@page(GET=READERS)
def dataset(request: HttpRequest, pk: UUID) -> HttpResponse:
    profile = profile_of(get_object_or_404(Dataset, pk=pk))
    found, written = profile.dataset, versions.versions_of(profile.dataset)
    shown, recent = paged(request, written, 10, "versions"), versions.described(written[:_CHARTED])
    latest = next((each for each in recent if each.version.status == "published"), None)
    context = {
        "profile": profile,
        "dataset": found,
        "owner": profile.owner,
        "team": team_of(profile.owner),
        "latest": latest,
        "mutated": [each for each in recent if each.silent_mutation],
        "rhythm": selectors.rhythm_of(found),
        "watermarks": selectors.watermarks_of(latest.version) if latest else [],
        "chart": row_count_chart(recent),
        "page": shown,
        "versions": versions.described(shown),
        "last_change": revisions_in(changes_among(derivation_history(found))[:1]),
        "columns": _columns(found, profile.schema or [{"name": c} for c in column_names(profile)]),
        "assertions": selectors.newest_assertions(found),
        "writers": paged(request, selectors.writers_of(found), 8, "writers"),
        "readers": paged(request, selectors.readers_of(found), 8, "readers"),
        "flows": paged(request, flows_at(found), 8, "flows"),
        "aliases": selectors.aliases().filter(undone=False, dataset__group=found),
        "types": Dataset.Type.choices,
        "criticalities": Criticality.choices,
        "writes": Dataset.Writes.choices,
    }
    return render(request, "graphs/dataset.html", context)


@page(GET=READERS)
def version(request: HttpRequest, uid: UUID) -> HttpResponse:
    found = versions.describe(get_object_or_404(versions.versions(), uid=uid))
    whole, revision = found.version, revision_of(found.version)
    made = revision.derivation.by_column if revision.derivation else []
    context = {
        "found": found,
        "version": whole,
        "profile": profile_of(whole.dataset),
        "watermarks": selectors.watermarks_of(whole),
        "revision": revision,
        "made": paged(request, made, 40, "columns"),
        "columns": _columns(whole.dataset, whole.schema.content if whole.schema else []),
        "corrections": versions.corrections_of(found),
        "sources": paged(request, Lineage.of_versions([whole], Direction.UP, 1).stops, 20),
    }
    return render(request, "graphs/version.html", context)


@page(GET=READERS)
def sources(request: HttpRequest) -> HttpResponse:
    context = {"page": paged(request, selectors.orphan_roots()), "rules": SourceRule.objects.all()}
    return render(request, "graphs/sources.html", context)


@page(GET=READERS)
def aliases(request: HttpRequest) -> HttpResponse:
    context = {
        "suggested": paged(request, list(selectors.likely_duplicates()), 10, "suggested"),
        "page": paged(request, selectors.aliases()),
    }
    return render(request, "graphs/aliases.html", context)


def _columns(of: Dataset, schema: list[dict[str, str]]) -> list[tuple[dict[str, str], object]]:
    sensitive = sensitive_columns(of, [column["name"] for column in schema]) if schema else {}
    return [(column, sensitive.get(column["name"])) for column in schema]
