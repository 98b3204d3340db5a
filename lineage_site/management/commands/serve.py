from argparse import ArgumentParser
from typing import Any

from lineage_core import logs
from lineage_core.models import User
from lineage_site.management import base
from lineage_site.server import serve


class Command(base.Command):
    help = "Run the web server, and the worker too unless REDIS_URL is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        logs.start()
        serve(host=host, port=port, announce=self._announce)

    def _announce(self, address: str) -> None:
        self.say(f"Backtrail is at {address}")
        if not User.objects.exists():
            self.say("Nobody can sign in yet. Run: backtrail user NAME --role admin")
