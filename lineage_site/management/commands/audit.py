from argparse import ArgumentParser
from typing import Any

from lineage_core.audit import audit_verify
from lineage_site.management import base


class Command(base.Command):
    help = "Verify the audit log's hash chain, and print its last digest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--containing",
            default="",
            metavar="DIGEST",
            help="One that you kept, from this command or a report. It must still be in the log.",
        )

    def handle(self, *, containing: str, **options: Any) -> None:
        if last := audit_verify(containing=containing):
            self.say(f"The audit log is intact up to entry {last.number:,}: {last.digest}")
        else:
            self.say("The audit log is empty.")
