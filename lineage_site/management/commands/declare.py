from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from graphs.intake.errors import BadFile
from graphs.intake.specs import load_files
from lineage_core import limits
from lineage_core.work import working_here
from lineage_site.management import base


class Command(base.Command):
    help = "Load mappings, contracts and metrics from YAML or CSV: all of the files, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE")

    def handle(self, *, paths: list[Path], **options: Any) -> None:
        with working_here():
            receipt = load_files(map(_read, paths), actor=base.ACTOR)
        self.say(receipt.summary)


def _read(path: Path) -> tuple[str, bytes]:
    name = str(path).encode(errors="replace").decode()
    try:
        with path.open("rb") as file:
            return name, file.read(limits.DECLARED_FILE_BYTES + 1)
    except OSError as error:
        raise BadFile(name, f"it cannot be read: {error.strerror}.") from None
