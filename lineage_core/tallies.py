"""What is left of each attempt at a piece of work: a line in the log, and a count."""

import logging
import sys

from django.db import transaction
from django.db.models import F

from lineage_core.models import Tally, Work

logger = logging.getLogger("lineage_core.work")

BOUNDS = (0.1, 0.5, 2.0, 10.0, 60.0, 300.0, 1800.0)
_LONGER = sys.float_info.max  # JSON has no infinity, and a backup must hold this.


def attempt_tally(work: Work, *, outcome: str, seconds: float) -> None:
    """Call it in the transaction that ends the attempt. `outcome` is one of a few fixed words."""
    within = next((bound for bound in BOUNDS if seconds <= bound), _LONGER)
    key = {"task": work.task, "outcome": outcome, "within": within}
    more = {"count": F("count") + 1, "seconds": F("seconds") + seconds}
    if not Tally.objects.filter(**key).update(**more):
        Tally.objects.bulk_create([Tally(**key)], ignore_conflicts=True)
        Tally.objects.filter(**key).update(**more)
    facts = {"attempt": work.attempts, "outcome": outcome, "ms": round(1000 * seconds, 1)}
    transaction.on_commit(lambda: logger.info("work", extra=facts))
