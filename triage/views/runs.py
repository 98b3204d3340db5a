"""Any two runs side by side, such as a repaired one and the broken one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from graphs.analysis.changes import schema_change
from graphs.models import Run
from graphs.selectors.changes import written
from graphs.selectors.jobs import inputs_of, outputs_of
from graphs.selectors.versions import described
from lineage_core.pages import page
from lineage_core.roles import READERS

_LISTED = 100


@page(GET=READERS)
def against(request: HttpRequest, pk: int, other: int) -> HttpResponse:
    """Row by row if both have rows; else by what their events say."""
    run, before = (get_object_or_404(Run.objects.select_related("job"), pk=n) for n in (pk, other))
    new, old = _pipeline_run(run), _pipeline_run(before)
    if new and old and new != old and new.job_id == old.job_id:
        return redirect(f"{reverse('compare', args=[new.uid])}?{urlencode({'baseline': old.name})}")
    was = {each.version.dataset.group_id: each for each in described(outputs_of(before)[:_LISTED])}
    outputs = []
    for now in described(outputs_of(run)[:_LISTED]):
        then = was.get(now.version.dataset.group_id)
        columns = then and schema_change(
            written(then.version).columns, written(now.version).columns
        )
        outputs.append({"now": now, "before": then, "columns": columns})
    read = {each.dataset.group_id: each for each in inputs_of(before)}
    inputs = [(read.get(now.dataset.group_id), now) for now in inputs_of(run)[:_LISTED]]
    context = {
        "run": run,
        "before": before,
        "both": [before, run],
        "outputs": outputs,
        "inputs": inputs,
    }
    return render(request, "triage/against.html", context)


def _pipeline_run(run: Run) -> Run | None:
    """That which holds the rows of what it wrote."""
    holders = Run.objects.of_pipelines().filter(children__outputs__whole__run=run)
    found = run.parent if run.origin == Run.Origin.FOLDER else holders.first()
    return found if found and not found.rows_expired_at else None
