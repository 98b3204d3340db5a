"""Rings for a worker, on a thread of its own: no request ever waits for Redis."""

import logging
import queue
import threading
import time
from contextlib import suppress
from functools import cache

from celery import current_app

logger = logging.getLogger(__name__)

_QUIET_SECONDS = 10

_rings = queue.Queue[str](100)


def ring(task: str) -> None:
    """A ring may be lost. It only saves the wait for a worker's next look at the database."""
    _start()
    with suppress(queue.Full):
        _rings.put_nowait(task)


@cache
def _start() -> None:
    threading.Thread(target=_ring_for_ever, name="bell", daemon=True).start()


def _ring_for_ever() -> None:
    while task := _rings.get():
        try:
            current_app.send_task("take_up", args=[task], ignore_result=True)
        except Exception as error:  # Its message might quote the address, password and all.
            logger.warning("Redis did not answer (%s). Work goes on.", type(error).__name__)
            time.sleep(_QUIET_SECONDS)
