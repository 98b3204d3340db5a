"""One attempt at a piece of work, and what follows from how it ends."""

import logging
import time
from datetime import datetime, timedelta

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.utils import timezone

from lineage_core import logs
from lineage_core.errors import BacktrailError, Outage
from lineage_core.models import Work
from lineage_core.outages import outage_in
from lineage_core.tallies import attempt_tally
from lineage_core.work.failures import failure_of
from lineage_core.work.leases import Lease, LeaseLost, held
from lineage_core.work.registry import tasks

logger = logging.getLogger(__name__)

BACK_OFF_SECONDS = (2, 15)
MAX_ATTEMPTS = len(BACK_OFF_SECONDS) + 1
_LOOK_AGAIN_AFTER = timedelta(seconds=5)
_PARKED: dict[str, object] = {
    "code": "parked",
    "message": "Backtrail kept failing at this, and has parked it. An admin can retry it.",
}
_KILLED = "Its worker died or froze before it ended. Is the worker short of memory?"


class NotYet(Exception):
    """Raised by a task that must wait. It is tried again, with no penalty."""

    def __init__(self, until: datetime | None = None) -> None:
        self.until = until


def attempt(work: Work) -> Outage | None:
    """Does nothing if someone else has the work. Returns the outage that cut it short, if any."""
    task = tasks[work.task]
    # A second would only wait for the first.
    if task.drains and Work.objects.running().filter(task=work.task).exists():
        return None
    if not (lease := Lease.claim(work.pk)):
        return None
    held[work.pk], started = lease, time.monotonic()
    try:
        with logs.about(task=work.task, work=work.pk):
            error = _run(lease)
            _record(lease, error, time.monotonic() - started)
    finally:
        held.pop(work.pk, None)
    return _outage(error)


def _run(lease: Lease) -> BaseException | None:
    if lease.work.attempts > MAX_ATTEMPTS:
        return None
    try:
        with lease.kept():
            tasks[lease.work.task].function(lease, **lease.work.arguments)
    except (KeyboardInterrupt, SystemExit):
        lease.hand_back()
        raise
    except BaseException as error:  # A panic in polars is no `Exception`.
        return error
    return None


def _record(lease: Lease, error: BaseException | None, seconds: float) -> None:
    """Waits for the database if need be, or an outage would pass for the worker's death."""
    while True:
        try:
            with transaction.atomic():
                attempt_tally(lease.work, outcome=_settle(lease, error), seconds=seconds)
            return
        except (DatabaseError, InterfaceError) as refusal:
            if not (outage := outage_in(refusal)):
                raise
            logger.warning("%s The work waits for it.", outage.message)
            connection.close()
            time.sleep(2)


def _settle(lease: Lease, error: BaseException | None) -> str:
    work, now = lease.work, timezone.now()
    if work.attempts > MAX_ATTEMPTS:
        return _park(lease, _KILLED)
    if isinstance(error, LeaseLost):
        return "interrupted"
    if outage := _outage(error):
        logger.warning("%s The work will be tried again.", outage.message)
        # The attempt is given back even if the lease ended meanwhile.
        Work.objects.filter(pk=work.pk, attempts__gt=0).update(attempts=F("attempts") - 1)
        step = f"{outage.message} Waiting to try again"
        lease.release(step=step, due_at=now + _LOOK_AGAIN_AFTER)
        return "interrupted"
    if isinstance(error, NotYet):
        due = {"due_at": error.until or now + _LOOK_AGAIN_AFTER, "leased_until": error.until}
        lease.release(attempts=F("attempts") - 1, step=work.step, **due)
        return "waiting"
    if isinstance(error, BacktrailError):
        lease.finish(error.as_dict())
        return "refused"
    if error:
        return _back_off(lease, error)
    if lease.finish(failure=""):
        _supersede(work)
    return "done"


def _back_off(lease: Lease, error: BaseException) -> str:
    work = lease.work
    logger.error("%s crashed", work.task, exc_info=error)
    if work.attempts == MAX_ATTEMPTS:
        return _park(lease, failure_of(error))
    # New events and incidents wait behind a draining task, so that is not kept waiting for long.
    pause = BACK_OFF_SECONDS[0 if tasks[work.task].drains else work.attempts - 1]
    due_at = timezone.now() + timedelta(seconds=pause)
    lease.release(step="It failed. Waiting to try again", failure=failure_of(error), due_at=due_at)
    return "crashed"


def _park(lease: Lease, failure: str) -> str:
    logger.error("%s is parked, until an admin retries it", lease.work.task)
    if lease.finish(_PARKED, failure=failure, attempts=MAX_ATTEMPTS, parked_at=timezone.now()):
        _supersede(lease.work)
    return "parked"


def _supersede(work: Work) -> None:
    """The last turn of a draining task stands for all before it, parked ones too."""
    if tasks[work.task].drains:
        over = Work.objects.filter(task=work.task, finished_at__isnull=False)
        over.exclude(pk=work.pk).delete()


def _outage(error: BaseException | None) -> Outage | None:
    return error if isinstance(error, Outage) else outage_in(error)
