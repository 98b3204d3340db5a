from argparse import ArgumentParser
from typing import Any

from lineage_core.accounts import token_create
from lineage_core.roles import Role
from lineage_site.management import base


class Command(base.Command):
    help = "Print a new API token. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="who or what will use it")
        parser.add_argument("--role", required=True, choices=Role.values)

    def handle(self, *, name: str, role: str, **options: Any) -> None:
        self.say(token_create(name=name, role=role, actor=base.ACTOR))
