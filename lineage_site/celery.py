"""The Celery app, and the worker that runs inside the embedded server."""

import threading

from celery import Celery

from lineage_core import work

app = Celery("backtrail")
app.set_default()
app.config_from_object("django.conf:settings", namespace="CELERY")


def start_embedded_worker() -> None:
    """Consume the memory queue on a thread, and take up what dead processes have left."""
    worker = app.WorkController(without_heartbeat=True, without_mingle=True, without_gossip=True)
    threading.Thread(target=worker.start, name="worker", daemon=True).start()
    work.start_sweeper()
