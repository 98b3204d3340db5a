from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lineage_core.wording import count
from lineage_site.backups.services import backup_make, rows_in
from lineage_site.management import base


class Command(base.Command):
    help = "Copy the database, as it is at one moment, to a file. The server may keep running."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as backtrail-monday.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest = backup_make(path=file, actor=base.ACTOR, progress=self.progress())
        self.say(f"Backed up {count(rows_in(manifest), 'row')} to {file}.")
        self.say("It holds your rows and secrets: protect it as you would the database.")
