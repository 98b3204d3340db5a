from collections.abc import Collection
from uuid import UUID

from django.dispatch import receiver

from graphs.models import Run
from graphs.signals import graph_changed, run_recorded
from lineage_core.work import work_enqueue
from triage.selectors.notices import CHECK_TASK
from triage.services.following import marks_outdate_all


@receiver(run_recorded)
def check_what_it_serves(run: Run, **kwargs: object) -> None:
    work_enqueue(CHECK_TASK, run_id=run.uid)


@receiver(graph_changed)
def follow_the_graph(written: Collection[UUID], **kwargs: object) -> None:
    marks_outdate_all(written=written)
