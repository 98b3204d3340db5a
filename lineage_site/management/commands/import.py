import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from graphs.intake.folders import open_folder
from graphs.intake.openlineage.files import event_files, import_events
from graphs.intake.openlineage.fold import fold_waiting
from graphs.intake.run_folder import import_folder
from graphs.selectors.versions import UnknownVersion
from lineage_core.errors import BacktrailError
from lineage_core.wording import count
from lineage_core.work import working_here
from lineage_site.management import base

_PROBLEMS_SHOWN = 10


class Command(base.Command):
    help = "Record run folders, their zips, or files of OpenLineage events."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    def handle(self, *, paths: list[Path], **options: Any) -> None:
        files = {path: event_files(path) for path in paths}
        problems = []
        with working_here():
            for file in (file for found in files.values() for file in found):
                problems += self._events(file)
            if any(files.values()):
                fold_waiting(self.progress())
            problems += self._folders([path for path in paths if not files[path]])
        if problems:
            sys.exit("\n".join(problems))

    def _events(self, path: Path) -> list[str]:
        try:
            receipt = import_events(path, sender=base.ACTOR, progress=self.progress())
        except BacktrailError as error:
            return [f"Refused {error}"]
        self.say(f"Took {count(receipt.taken, 'event')} from {path.name}: {receipt.new:,} new")
        shown, rest = receipt.problems[:_PROBLEMS_SHOWN], receipt.problems[_PROBLEMS_SHOWN:]
        more = (
            [f"Refused {len(rest):,} more from {path.name}; see the Intake page."] if rest else []
        )
        return [f"Refused {problem}" for problem in shown] + more

    def _folders(self, paths: list[Path]) -> list[str]:
        refused: dict[Path, BacktrailError] = {}
        while paths:
            for path in paths:
                try:
                    self._folder(path)
                    refused.pop(path, None)
                except BacktrailError as error:
                    refused[path] = error
            # A folder may read a version that one named after it has now written.
            early = [path for path in refused if isinstance(refused[path], UnknownVersion)]
            paths = early if len(early) < len(paths) else []
        return [f"Refused {path}: {error}" for path, error in refused.items()]

    def _folder(self, path: Path) -> None:
        with open_folder(path) as folder:
            run, new = import_folder(folder, actor=base.ACTOR, progress=self.progress())
        outcome = "Recorded" if new else "Already recorded"
        self.say(f"{outcome} {run}: {count(run.row_count, 'row')}, {count(run.link_count, 'link')}")
        for warning in run.warnings:
            self.stderr.write(f"Warning: {warning}")
