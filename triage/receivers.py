from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import receiver

from graphs.models import Run
from graphs.selectors.needs import Need
from graphs.selectors.storage import Contents, Pile
from graphs.signals import graph_changed, health_withdrawn, needs_wanted, piles_wanted, run_recorded
from lineage_core.work import work_enqueue
from triage.selectors import retention
from triage.selectors.notices import CHECK_TASK
from triage.services.following import marks_outdate_all


@receiver([run_recorded, health_withdrawn])
def check_what_it_serves(run: Run, **kwargs: object) -> None:
    work_enqueue(CHECK_TASK, run_id=run.uid)


@receiver(graph_changed)
def follow_the_graph(written: Collection[UUID], **kwargs: object) -> None:
    marks_outdate_all(written=written)


@receiver(needs_wanted)
def name_what_is_needed(old: QuerySet[Run], **kwargs: object) -> list[Need]:
    return list(retention.needs(old))


@receiver(piles_wanted)
def name_what_is_stored(contents: Contents, **kwargs: object) -> list[Pile]:
    return list(retention.piles(contents))
