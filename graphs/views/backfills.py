from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from graphs.intake.loose import Loose
from graphs.models import Backfill, Run
from graphs.selectors import backfills as selectors
from graphs.selectors.covering import covering, subject_of
from graphs.selectors.exception_rows import ExceptionTable
from graphs.selectors.veil import Veil
from graphs.serializers.backfills import BackfillQuery, CoveringPoint, CoveringSubject
from lineage_core.errors import BacktrailError
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS, RESPONDERS


@page(GET=READERS)
def backfills(request: HttpRequest) -> HttpResponse:
    asked = validated(BackfillQuery, request.GET)
    shown = paged(request, selectors.backfill_runs(**asked))
    context = {**asked, "page": shown, "backfills": selectors.backfills_of(shown)}
    return render(request, "graphs/backfills.html", context)


@page(GET=RESPONDERS)
def new(request: HttpRequest) -> HttpResponse:
    return render(request, "graphs/backfill_new.html", {"mapping": [{}]})


@page(GET=READERS)
def backfill(request: HttpRequest, uid: str) -> HttpResponse:
    found = selectors.backfill_by_id(uid)
    table = ExceptionTable(found, Veil.of(request))
    shown = paged(request, table.rows, 20, "exceptions")
    read, written = ([d for d in side if not d.incidental] for side in selectors.datasets_of(found))
    context = {
        "backfill": found,
        "run": found.run,
        "report": found.report,
        "summary": selectors.summary(found),
        "parent": Run.objects.filter(uid=found.run.parent_id).select_related("job").first(),
        "ends": {"Read": read, "Wrote": written},
        "fields": paged(request, found.report.mapping, 40, "mapping"),
        "mapping": found.said.get("mapping", [{}]),
        "table": table,
        "exceptions": shown,
        "rows": list(table.cells(shown)),
        "kinds": Run.Kind.choices,
        "decisions": Backfill.Decision.choices,
    }
    return render(request, "graphs/backfill.html", context)


@page(GET=READERS)
def covers(request: HttpRequest) -> HttpResponse:
    """People type times, so here one with no offset is in UTC. The answer says so."""
    asked = request.GET.dict()
    named = validated(CoveringSubject, asked)
    [(of, id_)], subject = named.items(), subject_of(**named)
    context: dict[str, Any] = {"subject": subject, "of": of, "id": id_, "asked": asked.copy()}
    if moment := Loose(asked.get("at", "").removesuffix("UTC")).moment:
        asked["at"] = moment.isoformat()
    try:
        found = covering(subject, **validated(CoveringPoint, asked))
    except BacktrailError as error:
        return render(request, "graphs/covers.html", context | {"error": error.message}, status=400)
    context |= {"found": found, "page": paged(request, found.runs, 20)}
    return render(request, "graphs/covers.html", context)
