from datetime import timedelta

from graphs.selectors.erasures import erasures
from graphs.selectors.pipelines import pipeline_run
from lineage_core.work import (
    ANSWERS,
    BULK,
    DELIVERIES,
    Lane,
    Lease,
    draining_task,
    durable_task,
    periodic_task,
)
from triage.models import Comparison, Incident, Inspection, Message, Trace, WebhookCall
from triage.selectors import work as about
from triage.services.checks import run_check
from triage.services.comparisons import comparison_answer, diffs_prepare
from triage.services.coverage import coverage_refresh
from triage.services.erasures import erasure_advance, previews_discard
from triage.services.marking import markings_catch_up
from triage.services.messages import message_deliver, message_give_up
from triage.services.outlines import outline_store
from triage.services.traces import trace_answer
from triage.services.webhooks import webhook_call, webhook_call_give_up


@durable_task(ANSWERS, about.trace)
def trace(lease: Lease, trace_id: str) -> None:
    asked = Trace.objects.select_related("run__job", "baseline").get(pk=trace_id)
    trace_answer(trace=asked, progress=lease.progress)


@durable_task(Lane(1), about.comparison)
def compare(lease: Lease, comparison_id: str) -> None:
    asked = Comparison.objects.select_related("run", "baseline").get(pk=comparison_id)
    comparison_answer(comparison=asked, progress=lease.progress)


@durable_task(BULK, about.check)
def check_run(lease: Lease, run_id: str) -> None:
    run = pipeline_run(run_id)
    diffs_prepare(run=run, progress=lease.progress)
    run_check(run=run, work=lease.work, progress=lease.progress)


@draining_task(about.marking)
def mark_suspects(lease: Lease) -> None:
    markings_catch_up(lease.progress)


@durable_task(Lane(1), about.outline)
def outline_incident(lease: Lease, number: int) -> None:
    outline_store(incident=Incident.objects.get(pk=number))


@periodic_task(about.coverage, every=Inspection.EVERY)
def refresh_coverage(lease: Lease) -> None:
    coverage_refresh(lease.progress)


@durable_task(BULK, about.erasure)
def erase(lease: Lease, erasure_id: str) -> None:
    erasure_advance(erasure=erasures().get(pk=erasure_id), progress=lease.progress)


@periodic_task(about.previews, every=timedelta(hours=1))
def discard_previews(lease: Lease) -> None:
    previews_discard()


@durable_task(DELIVERIES, about.message, on_discard=message_give_up)
def deliver_message(lease: Lease, message_id: str) -> None:
    for message in Message.objects.filter(pk=message_id, state=Message.State.SENDING):
        message_deliver(message=message)


@durable_task(DELIVERIES, about.webhook_call, on_discard=webhook_call_give_up)
def call_webhook(lease: Lease, call_id: str) -> None:
    for call in WebhookCall.objects.filter(pk=call_id, state=WebhookCall.State.SENDING):
        webhook_call(call=call)
