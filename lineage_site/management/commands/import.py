import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from graphs.intake.folders import open_folder
from graphs.intake.run_folder import import_folder
from graphs.selectors.versions import UnknownVersion
from lineage_core.errors import BacktrailError
from lineage_core.wording import count
from lineage_core.work import working_here
from lineage_site.management import base


class Command(base.Command):
    help = "Record run folders, or their zips. Each is taken whole or refused whole."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    def handle(self, *, paths: list[Path], **options: Any) -> None:
        refused: dict[Path, BacktrailError] = {}
        with working_here():
            while paths:
                for path in paths:
                    try:
                        self._import(path)
                        refused.pop(path, None)
                    except BacktrailError as error:
                        refused[path] = error
                # A folder may read a version that one named after it has now written.
                early = [path for path in refused if isinstance(refused[path], UnknownVersion)]
                paths = early if len(early) < len(paths) else []
        if refused:
            sys.exit("\n".join(f"Refused {path}: {error}" for path, error in refused.items()))

    def _import(self, path: Path) -> None:
        with open_folder(path) as folder:
            run, new = import_folder(folder, actor=base.ACTOR, progress=self.progress())
        outcome = "Recorded" if new else "Already recorded"
        self.say(f"{outcome} {run}: {count(run.row_count, 'row')}, {count(run.link_count, 'link')}")
        for warning in run.warnings:
            self.stderr.write(f"Warning: {warning}")
