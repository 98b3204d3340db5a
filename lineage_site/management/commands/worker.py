import signal
import threading
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from lineage_core import logs
from lineage_core.errors import BacktrailError
from lineage_core.work.workers import watch_for_frozen_workers
from lineage_site.celery import start_embedded_worker, stop_with_the_worker
from lineage_site.management import base
from lineage_site.server import collect_less_often


class Command(base.Command):
    help = "Run a Celery worker on Redis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--heartbeat-file",
            type=Path,
            metavar="PATH",
            help="Touch it every few seconds while the database answers, for a health check.",
        )

    def handle(self, *, heartbeat_file: Path | None, **options: Any) -> None:
        logs.start()
        if not settings.REDIS_URL:
            raise BacktrailError("Set REDIS_URL. Without it, `backtrail serve` is its own worker.")
        collect_less_often()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            start_embedded_worker(heartbeat_file)
            watch_for_frozen_workers()
            self.say("The worker is starting.")
            threading.Event().wait()
        stop_with_the_worker()
