from graphs.selectors.pipelines import pipeline_run
from lineage_core.work import Lease, durable_task
from triage.models import Comparison, Trace
from triage.services.comparisons import comparison_answer, diffs_prepare
from triage.services.traces import trace_answer


@durable_task
def trace(lease: Lease, trace_id: str) -> None:
    asked = Trace.objects.select_related("run", "baseline").get(pk=trace_id)
    trace_answer(trace=asked, progress=lease.progress)


@durable_task
def compare(lease: Lease, comparison_id: str) -> None:
    asked = Comparison.objects.select_related("run", "baseline").get(pk=comparison_id)
    comparison_answer(comparison=asked, progress=lease.progress)


@durable_task
def diff_with_baseline(lease: Lease, run_id: str) -> None:
    diffs_prepare(run=pipeline_run(run_id), progress=lease.progress)
