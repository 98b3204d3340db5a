from typing import Any

from django.conf import settings

from lineage_core import work
from lineage_core.errors import BacktrailError
from lineage_site.celery import app
from lineage_site.management import base
from lineage_site.server import collect_less_often


class Command(base.Command):
    help = "Run a Celery worker on Redis."

    def handle(self, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise BacktrailError("Set REDIS_URL. Without it, `backtrail serve` is its own worker.")
        collect_less_often()
        work.start_sweeper()
        self.say("The worker is starting.")
        quiet = ["--without-heartbeat", "--without-mingle", "--without-gossip"]
        app.worker_main(["--quiet", "worker", *quiet])
