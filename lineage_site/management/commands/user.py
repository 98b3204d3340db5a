from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from lineage_core.accounts import user_grant
from lineage_core.accounts.links import link_create
from lineage_core.namespaces import Limit
from lineage_core.pages import absolute_url
from lineage_core.roles import Role
from lineage_site.management import base


class Command(base.Command):
    help = "Add a person or change their role, and print a link that signs them in for a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument(
            "--namespace",
            action="append",
            help="let them read rows only here; repeat it for more. Without it, a limit stays",
        )

    def handle(self, *, name: str, role: str, namespace: list[str] | None, **options: Any) -> None:
        with transaction.atomic():
            user = user_grant(username=name, role=role, namespaces=namespace, actor=base.ACTOR)
            path = link_create(user=user, actor=base.ACTOR, direct=True)
        if user.namespaces and not namespace:
            self.stderr.write(f"{user} stays limited to {Limit.of(user)}.", style_func=str)
        self.say(absolute_url(path))
