from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode

from graphs.analysis.diff import Status
from graphs.analysis.names import Name
from graphs.analysis.owners import owners_of
from graphs.analysis.pairs import Pairs
from graphs.analysis.record import Expired, outer_edges
from graphs.models import Run
from graphs.rows.store import StoredRecord
from graphs.selectors.jobs import run_by_id
from graphs.selectors.pipelines import baseline_for, pair_for, pipeline_run, runs_of
from graphs.selectors.veil import Veil
from graphs.serializers.pipelines import BaselineChoice
from lineage_core.pages import absolute_url, page, paged, validated
from lineage_core.roles import READERS
from triage import charts, tables
from triage.models import Comparison, RowGroup, Trace
from triage.results import Point
from triage.selectors import rows as selectors
from triage.selectors.notices import entries, notices
from triage.selectors.revisions import revisions_of
from triage.selectors.veiled import veiled
from triage.serializers.inquiries import StageQuery
from triage.services.comparisons import comparison_request
from triage.wording import traces as wording

_ROWS_PER_PAGE = 20
_NOTICES_SHOWN = 3
_BASELINES_OFFERED = 200


@page(GET=READERS)
def run(request: HttpRequest, uid: str) -> HttpResponse:
    if not (found := run_by_id(uid)).is_pipeline:
        return redirect(found)
    context = _run_context(request, found)
    served = selectors.served_stages(StoredRecord(), found.uid)
    context |= {"served": [stage.name for stage in served], "any_id": UUID(int=0)}
    return render(request, "triage/run.html", context)


@page(GET=READERS)
def compare(request: HttpRequest, uid: str) -> HttpResponse:
    context = _run_context(request, pipeline_run(uid))
    if baseline := context["baseline"]:
        context["comparison"] = comparison_request(run=context["run"], baseline=baseline.name)
    return render(request, "triage/compare.html", context)


@page(GET=READERS)
def trace(request: HttpRequest, pk: str) -> HttpResponse:
    """The link that people share."""
    found = get_object_or_404(selectors.traces(), pk=pk)
    query = {"baseline": found.baseline.name} if found.baseline else {}
    query["trace"] = str(found.pk)
    return redirect(f"{found.run.get_absolute_url()}?{urlencode(query)}")


@page(GET=READERS)
def trace_panel(request: HttpRequest, pk: str) -> HttpResponse:
    stored = get_object_or_404(selectors.traces().filter(result__isnull=False), pk=pk)
    found = veiled(stored, Veil.of(request))
    result = found.result
    again = {
        "namespace": found.run.job.namespace,
        "pipeline": found.run.job.name,
        "run": found.run.name,
        "stage": found.stage,
        "key": found.key,
        "baseline": found.baseline.name if found.baseline else None,
        "against": found.against,
    }
    history, revisions = result["history"], revisions_of(result["findings"])
    chart = charts.value_chart(history) if history and history["points"] else None
    context = {
        "trace": found,
        "result": result,
        "summary": wording.summary(found.key, result),
        "supplier": wording.SUPPLIER if wording.is_for_the_supplier(result) else "",
        "link": absolute_url(found.get_absolute_url(), request),
        "extent": wording.extent_text(result),
        "within_band": [stage for stage in result["stages"] if stage["within_band"]],
        "again": again,
        "with_history": again | {"against": found.Against.HISTORY},
        "history": history,
        "chart": chart,
        "periods": [(m, again | _in_period(found, m.point)) for m in chart.marks] if chart else [],
        "findings": [
            (f, charts.measure_chart(history, f["measure"]), revisions.pop(f["version_id"], None))
            for f in result["findings"]
        ],
        "without_bands": again | {"bands": False},
    }
    return render(request, "triage/_trace.html", context)


@page(GET=READERS)
def stage_panel(request: HttpRequest, uid: str) -> HttpResponse:
    asked, found = validated(StageQuery, request.GET), pipeline_run(uid)
    veil = Veil.of(request)
    try:
        rows = selectors.rows_of_stage(run=found, **asked, veil=veil)
        pair, erased = rows.pair, len(rows.pair.diff.having(Status.ERASED))
        counts = {"differ": len(pair.diff.ids) - erased, "erased": erased}
        shown = _table_context(request, rows) | counts
    except Expired as expiry:
        pair = pair_for(Pairs(StoredRecord()), found, None, asked["stage"])
        shown = {"expiry": expiry}
    stages = pair.record.stages_of(uid)
    served = selectors.served_stages(pair.record, uid)
    off = entries(notices(found)[:_NOTICES_SHOWN], veil, found) if pair.stage in served else []
    context = {
        **asked,
        **shown,
        "run": found,
        "entries": off,
        "stage": pair.stage,
        "dataset_id": Name(pair.stage.namespace, pair.stage.dataset).id,
        "stages": [each for each in stages if not each.part_of],
        "parts": [each for each in stages if each.part_of == pair.stage.name],
        "inputs": [(pair.record.stage(e.source), e) for e in outer_edges(pair.record, pair.stage)],
        "owner": pair.stage.owner or wording.nobody_text(owners_of(stages).nearest(pair.stage.id)),
    }
    return render(request, "triage/_stage.html", context)


@page(GET=READERS)
def group_table(request: HttpRequest, pk: str) -> HttpResponse:
    group = get_object_or_404(RowGroup, pk=pk)
    try:
        context = _table_context(request, selectors.rows_of_group(group, Veil.of(request)))
    except Expired as expiry:
        context = {"expiry": expiry}
    return render(request, "triage/_rows.html", context | {"group": group})


@page(GET=READERS)
def comparison_table(request: HttpRequest, pk: str) -> HttpResponse:
    comparison = get_object_or_404(Comparison.objects.select_related("work"), pk=pk)
    summary = wording.comparison_summary(comparison.result) if comparison.result else ""
    context = {"comparison": comparison, "summary": summary}
    return render(request, "triage/_comparison.html", context)


def _in_period(trace: Trace, point: Point) -> dict[str, Any]:
    return {"run": point["run"], "key": point["key"], "references": trace.references}


def _run_context(request: HttpRequest, found: Run) -> dict[str, Any]:
    chosen = validated(BaselineChoice, request.GET).get("baseline")
    baseline = baseline_for(found, chosen)
    offered = runs_of(found.job).filter(rows_expired_at=None).exclude(pk=found.pk)
    others = [] if found.rows_expired_at else list(offered[:_BASELINES_OFFERED])
    if baseline and baseline not in others:
        others.append(baseline)
    return {"run": found, "baseline": baseline, "others": others}


def _table_context(request: HttpRequest, rows: selectors.RowList) -> dict[str, Any]:
    shown = paged(request, rows, _ROWS_PER_PAGE)
    columns, lines = tables.page_table(rows.pair, list(shown))
    unseen = {
        "hidden": [] if rows.outside else sorted(rows.hidden),
        "outside": rows.outside,
        "key_is_hidden": rows.key_is_hidden,
    }
    return {"pair": rows.pair, "page": shown, "columns": columns, "lines": lines, **unseen}
