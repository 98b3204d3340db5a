"""Work that a reader asks for in passing, so that the next one need not wait."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError, transaction

from lineage_core.models import Work
from lineage_core.work.queueing import work_enqueue


def work_wish(task: str, **arguments: Any) -> None:
    """Unless the same is under way or parked. A page that cannot write is only slower."""
    if not Work.objects.unfinished().filter(task=task, arguments=arguments).exists():
        with suppress(DatabaseError), transaction.atomic():
            work_enqueue(task, **arguments)
