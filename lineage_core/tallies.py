"""What is left of each attempt at a piece of work: a line in the log, and a count."""

import logging
import sys

from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import F

from lineage_core.models.tallies import Tally
from lineage_core.models.work import Work

logger = logging.getLogger("lineage_core.work")

BOUNDS = (0.1, 0.5, 2.0, 10.0, 60.0, 300.0, 1800.0)
_LONGER = sys.float_info.max  # JSON has no infinity, and a backup must hold this.


def attempt_tally(work: Work, *, outcome: str, seconds: float) -> None:
    """`outcome` is one of a few fixed words. A count that cannot be written is let go."""
    facts = {"task": work.task, "work": work.pk, "attempt": work.attempts, "outcome": outcome}
    logger.info("work", extra={**facts, "ms": round(1000 * seconds, 1)})
    within = next((bound for bound in BOUNDS if seconds <= bound), _LONGER)
    key = {"task": work.task, "outcome": outcome, "within": within}
    more = {"count": F("count") + 1, "seconds": F("seconds") + seconds}
    try:
        with transaction.atomic():
            if not Tally.objects.filter(**key).update(**more):
                Tally.objects.bulk_create([Tally(**key)], ignore_conflicts=True)
                Tally.objects.filter(**key).update(**more)
    except (DatabaseError, InterfaceError) as error:
        logger.warning("An attempt was not counted: %s", error)
