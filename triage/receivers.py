from django.dispatch import receiver

from graphs.models import Run
from graphs.signals import run_recorded
from lineage_core.work import work_enqueue


@receiver(run_recorded)
def prepare_for_traces(run: Run, **kwargs: object) -> None:
    work_enqueue("triage.tasks.diff_with_baseline", run_id=run.uid)
