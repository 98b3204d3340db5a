"""Takes erased cells out of what quotes them: answers, notices, incidents and imports' messages."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Q, QuerySet

from graphs.analysis.browse import ERASED
from graphs.models import Erasure, Import, Run
from graphs.services.erasures import erasure_tally
from graphs.services.lock import record_lock
from lineage_core.batches import batches
from lineage_core.models import AuditEntry, Work
from triage.models import (
    Clearance,
    Comparison,
    Incident,
    Message,
    Notice,
    Pause,
    Step,
    Trace,
    WebhookCall,
)
from triage.selectors.quotes import reworded, rewordings
from triage.selectors.redacted import Redactor
from triage.selectors.rows import traces

_TRACES_AT_ONCE = 200
_QUOTED_LENGTHS = (80, 200)  # Imports' messages cut a cell short.


def quotes_redact(*, erasure: Erasure, runs: Collection[int]) -> None:
    """`runs`: the pipeline runs that have lost cells."""
    redactor = Redactor(erasure)
    answered = Trace.objects.filter(result__isnull=False).values_list("pk", flat=True)
    for batch in batches(list(answered), _TRACES_AT_ONCE):
        for trace in traces().filter(pk__in=batch):
            if redacted := redactor.redacted(trace):
                _replace(erasure, trace, *redacted)
    cells = redactor.cells | {*erasure.values}
    quotes = {repr(cell[:length]): ERASED for cell in cells for length in _QUOTED_LENGTHS}
    refused = Work.objects.filter(pk__in=Import.objects.values("work"), error__isnull=False)
    _reword(refused, quotes, "error")
    for some in batches(runs):
        _reword(Run.objects.filter(pk__in=some), quotes, "warnings")
        Comparison.objects.filter(Q(run__in=some) | Q(baseline__in=some)).delete()


@record_lock()
def _replace(erasure: Erasure, whole: Trace, shown: Trace, cells: set[str]) -> None:
    Trace.objects.filter(pk=whole.pk).update(result=shown.result)
    _reword(Notice.objects.filter(values__trace=whole), dict.fromkeys(cells, ERASED), "segment")
    phrases = rewordings(whole, shown, cells, ERASED)
    incidents = set(Incident.objects.filter(causes__trace=whole).values_list("pk", flat=True))
    _reword(Incident.objects.filter(pk__in=incidents), phrases, "title", "pausing_all")
    for model in (Clearance, Pause, Step):
        _reword(model.objects.filter(incident__in=incidents), phrases, "reason")
    _reword(Message.objects.filter(incident__in=incidents), phrases, "title", "body")
    _reword(WebhookCall.objects.filter(incident__in=incidents), phrases, "payload")
    quoting = sum(_note_quotes(each, phrases) for each in Incident.objects.filter(pk__in=incidents))
    erasure_tally(erasure=erasure, traces=1, audit_quotes=quoting)


def _note_quotes(incident: Incident, phrases: Mapping[str, str]) -> int:
    """The log cannot change, and the veil will no longer know these cells when it meets them."""
    logged = AuditEntry.objects.filter(incident=incident.pk).values_list(
        "number", "reason", "details"
    )
    numbers = {number for number, *said in logged if _reworded(said, phrases) != said}
    incident.quoting_erased = sorted(numbers.union(incident.quoting_erased))
    incident.save(update_fields=["quoting_erased"])
    return len(numbers)


def _reword(rows: QuerySet[Any], phrases: Mapping[str, str], *fields: str) -> None:
    for pk, *stored in rows.values_list("pk", *fields):
        if (fresh := _reworded(stored, phrases)) != stored:
            rows.filter(pk=pk).update(**dict(zip(fields, fresh, strict=True)))


def _reworded(stored: Any, phrases: Mapping[str, str]) -> Any:
    if isinstance(stored, dict):
        return {name: _reworded(each, phrases) for name, each in stored.items()}
    if isinstance(stored, list):
        return [_reworded(each, phrases) for each in stored]
    return reworded(stored, phrases) if isinstance(stored, str) else stored
