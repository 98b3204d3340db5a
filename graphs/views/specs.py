from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from graphs.analysis.agreement import Verdict
from graphs.analysis.specs import Sort
from graphs.models import Criticality, Dataset, Spec
from graphs.selectors.agreement import agreement_of, agreement_on
from graphs.selectors.specs import specs, summary_of
from graphs.serializers.specs import AgreementQuery, NewSpecQuery, SpecQuery
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS, RESPONDERS

_SECTIONS = Sort.MAPPING, Sort.CONTRACT, Sort.METRIC
_ENDS = "source_", "target_"


@page(GET=READERS)
def declared(request: HttpRequest) -> HttpResponse:
    asked = validated(SpecQuery, request.GET)
    found = specs(**asked)
    pages = {sort: paged(request, found.filter(sort=sort), 25, f"{sort}s") for sort in _SECTIONS}
    counts = {sort: shown.paginator.count for sort, shown in pages.items()}
    context = {
        **asked,
        "is_filtered": any(asked.values()),
        "is_empty": not any(counts.values()),
        "summary": summary_of(counts, **asked),
        "sections": pages.items(),
    }
    return render(request, "graphs/declared.html", context)


@page(GET=READERS)
def comparison(request: HttpRequest) -> HttpResponse:
    asked = validated(AgreementQuery, request.GET)
    found = agreement_of(system=asked["system"], entity=asked["entity"])
    context = {
        **asked,
        "agreement": found,
        "verdicts": [(verdict.value, found.counts[verdict]) for verdict in Verdict],
        "page": paged(request, found.lines_with(asked["verdict"])),
    }
    return render(request, "graphs/declared_comparison.html", context)


@page(GET=READERS)
def spec(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Spec, pk=pk)
    own = agreement_on(found)
    context = {
        "spec": found,
        "only": [found],
        "agreement": own,
        "page": paged(request, own.lines),
        "others": Spec.objects.filter(key=found.key).exclude(pk=pk).order_by("version"),
    }
    return render(request, "graphs/spec.html", context | _form(found.sort, found.content))


@page(GET=RESPONDERS)
def new(request: HttpRequest) -> HttpResponse:
    """The query may fill in a mapping's ends, or name a spec to start another version from."""
    asked = validated(NewSpecQuery, request.GET)
    ends = {name: text for name, text in request.GET.items() if name.startswith(_ENDS)}
    sort, content = asked["sort"], {**ends, "active": True}
    if "like" in asked:
        model = get_object_or_404(Spec, pk=asked["like"])
        sort, content = model.sort, model.content | {"version": "", "active": True}
    return render(request, "graphs/spec.html", _form(sort, content))


def _form(sort: str, content: dict[str, Any]) -> dict[str, Any]:
    return {
        "sort": sort,
        "told": content,
        "rows": content.get("consumers") or content.get("sources") or [{}],
        "kinds": Dataset.Kind.values,
        "criticalities": Criticality.values,
    }
