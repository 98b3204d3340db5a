from argparse import ArgumentParser
from typing import Any

from lineage_core.accounts import sign_in_path, user_grant
from lineage_core.pages import absolute_url
from lineage_core.roles import Role
from lineage_site.management import base


class Command(base.Command):
    help = "Add a person or change their role, and print a link that signs them in for a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)

    def handle(self, *, name: str, role: str, **options: Any) -> None:
        user = user_grant(username=name, role=role, actor=base.ACTOR)
        self.say(absolute_url(sign_in_path(user)))
