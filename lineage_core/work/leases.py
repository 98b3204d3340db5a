"""A worker's hold on one piece of work."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from logging import getLogger
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.utils import timezone

from lineage_core.models import Work
from lineage_core.outages import first_line

logger = getLogger(__name__)

LEASE = timedelta(seconds=20)
_HEARTBEAT_SECONDS = 0.5  # How fresh the progress on a page is.

_WRITES = ("INSERT", "UPDATE", "DELETE")

held: dict[int, "Lease"] = {}
"""Those of this process, by the ids of their work."""


class LeaseLost(BaseException):
    """Not an `Exception`, so that no task takes it for a fault of what it was working on."""


class Lease:
    """A claim on one row. Once another worker has taken it over, its task can write no more."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.row = Work.objects.filter(pk=work.pk, claims=work.claims, status=Work.Status.RUNNING)
        self._renewed_at = timezone.now()
        self._lost = False

    @classmethod
    def claim(cls, work_id: int) -> "Lease | None":
        with transaction.atomic():
            now = timezone.now()
            row = Work.objects.claimable(now).filter(pk=work_id)
            claimed = row.update(
                status=Work.Status.RUNNING,
                attempts=F("attempts") + 1,
                claims=F("claims") + 1,
                worker=process_name(),
                leased_until=now + LEASE,
            )
            return cls(Work.objects.get(pk=work_id)) if claimed else None

    def progress(self, step: str, fraction: float) -> None:
        if self._lost:
            raise LeaseLost
        self.work.step, self.work.fraction = step, fraction

    @contextmanager
    def kept(self) -> Iterator[None]:
        finished = threading.Event()
        threading.Thread(target=self._beat, args=[finished], daemon=True).start()
        try:
            with connection.execute_wrapper(self._fence):
                yield
        finally:
            finished.set()

    def release(self, **fields: Any) -> None:
        self.row.update(**{"status": Work.Status.QUEUED, "leased_until": None, **fields})

    def finish(self, error: dict[str, object] | None = None, **fields: Any) -> bool:
        status = Work.Status.FAILED if error else Work.Status.DONE
        ended = {"step": "", "fraction": 1, "finished_at": timezone.now()}
        return bool(self.row.update(status=status, error=error, **ended, **fields))

    def hand_back(self) -> None:
        """From another thread, when the process is about to end."""
        self._lost = True
        self.release(attempts=self.work.attempts - 1, step="")

    def _fence(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """A process that was frozen thaws in the middle of work that another may have done."""
        if sql.startswith(_WRITES):
            in_doubt = timezone.now() - self._renewed_at > LEASE / 2
            if self._lost or (in_doubt and not self.row.exists()):
                raise LeaseLost
        return execute(sql, *rest)

    def _beat(self, finished: threading.Event) -> None:
        shown = self.work.step, self.work.fraction
        while not finished.wait(_HEARTBEAT_SECONDS) and not self._lost:
            now, (step, fraction) = timezone.now(), (self.work.step, self.work.fraction)
            if (step, fraction) != shown or now - self._renewed_at > LEASE / 5:
                with surviving_outages():
                    if self.row.update(leased_until=now + LEASE, step=step, fraction=fraction):
                        self._renewed_at, shown = now, (step, fraction)
                    else:
                        self._lost = True
        connection.close()


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@contextmanager
def surviving_outages() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The database did not answer: %s", first_line(error))
        with suppress(DatabaseError):
            connection.close()
