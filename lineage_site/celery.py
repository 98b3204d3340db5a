"""The Celery app, and the worker, which runs in the embedded server or in a process of its own."""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import NoReturn

from celery import Celery
from django.db import connection

from lineage_core.work import workers

app = Celery("backtrail")
app.set_default()
app.config_from_object("django.conf:settings", namespace="CELERY")


def start_embedded_worker(heartbeat_file: Path | None = None) -> None:
    """Answer rings on threads of this process, and take up what dead processes have left."""
    workers.worker_start(heartbeat_file)
    worker = app.WorkController(
        concurrency=workers.threads_needed(),
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, name="worker", daemon=True).start()


def stop_with_the_worker() -> NoReturn:
    """Python's own exit would wait for running tasks, which another worker now has."""
    workers.worker_stop()
    connection.close()
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)
