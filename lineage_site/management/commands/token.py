import re
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.utils import timezone

from lineage_core.accounts import token_create
from lineage_core.roles import Role
from lineage_site.management import base


class Command(base.Command):
    help = "Print a new API token. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="who or what will use it")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument(
            "--expires",
            type=_moment,
            metavar="WHEN",
            help="90d, 12h, a date (its start, in UTC) or a time with an offset; default: never",
        )
        parser.add_argument(
            "--namespace", action="append", help="make it valid only here; repeat it for more"
        )

    def handle(
        self,
        *,
        name: str,
        role: str,
        expires: datetime | None,
        namespace: list[str] | None,
        **options: Any,
    ) -> None:
        secret = token_create(
            name=name, role=role, namespaces=namespace or (), expires_at=expires, actor=base.ACTOR
        )
        self.say(secret)


def _moment(text: str) -> datetime:
    if length := re.fullmatch(r"([0-9]{1,5})([dh])", text):
        return timezone.now() + timedelta(hours=int(length[1]) * (24 if length[2] == "d" else 1))
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time(), UTC)
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.astimezone(UTC)
    raise ArgumentTypeError(f"{text!r} is not like 90d, 12h, 2027-03-01 or 2027-03-01T12:00Z")
