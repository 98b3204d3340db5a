from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from lineage_core.accounts import sign_in_path, user_grant
from lineage_core.roles import Role
from lineage_site.demo.incident import print_messages, replay_job
from lineage_site.demo.load import last_day_of, load_demo
from lineage_site.management import base
from lineage_site.server import serve


class Command(base.Command):
    help = "Load the demo into a home of its own, serve it, and print a link that signs in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        # Private: the demo's replay plan runs a job again with these.
        parser.add_argument("--replay", help=SUPPRESS)
        parser.add_argument("--pass", dest="replay_pass", default="", help=SUPPRESS)

    def handle(self, *, port: int, replay: str | None, replay_pass: str, **options: Any) -> None:
        load_demo(settings.HOME)
        if replay:
            self.say(replay_job(replay, last_day_of(settings.HOME), replay_pass))
            return
        print_messages()
        settings.IS_DEMO = True
        path = sign_in_path(user_grant(username="demo", role=Role.ADMIN, actor=base.ACTOR))

        def announce(address: str) -> None:
            self.say(f"The demo's data is in {settings.HOME}. Open this link; Ctrl-C stops it.")
            self.say(address + path)

        serve(host="127.0.0.1", port=port, announce=announce)
