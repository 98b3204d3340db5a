import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils import timezone

from graphs.intake.documents.importing import import_document
from graphs.intake.documents.reading import document_in, is_document
from graphs.intake.folders import open_folder
from graphs.intake.openlineage.files import event_files, import_events
from graphs.intake.openlineage.fold import fold_waiting
from graphs.intake.run_folder import import_folder
from graphs.models import Event
from graphs.selectors.events import events
from graphs.selectors.versions import UnknownVersion
from graphs.serializers.documents import Versioning
from lineage_core.errors import BacktrailError
from lineage_core.pages import validated
from lineage_core.wording import count, printable
from lineage_core.work import working_here
from lineage_site.management import base

_PROBLEMS_SHOWN = 10


class Command(base.Command):
    help = "Record run folders, their zips, OpenLineage events, or dplyneage's lineage documents."

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        """Django has a --version of its own."""
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **options)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        add = parser.add_argument_group("for lineage documents").add_argument
        add("--namespace", help="of its tables; left out, the document's own, else dplyneage")
        add("--table", help="the name for a node that is called output")
        add(
            "--version",
            dest="named",
            metavar="VERSION",
            help="a new one, or one with no derivation",
        )
        add("--written-at", metavar="TIME", help="left out, now")

    def handle(self, *, paths: list[Path], **options: Any) -> None:
        files = {path: event_files(path) for path in paths}
        listed = [file for path in paths for file in files[path]]
        documents = list(filter(is_document, listed))
        told = {name: options[name] for name in ("namespace", "table", "written_at")}
        told = {name: text for name, text in {**told, "version": options["named"]}.items() if text}
        if told and not documents:
            raise BacktrailError("Those flags are for lineage documents, and no path is one.")
        asked, problems, began = validated(Versioning, told), [], timezone.now()
        with working_here():
            for file in (file for file in dict.fromkeys(listed) if file not in documents):
                problems += self._events(file)
            if listed:
                problems += self._fold(began)
            problems += self._folders([path for path in paths if not files[path]])
            problems += self._documents(documents, **asked)
        if problems:
            sys.exit("\n".join(map(printable, problems)))

    def _events(self, path: Path) -> list[str]:
        try:
            receipt = import_events(path, sender=base.ACTOR, progress=self.progress())
        except BacktrailError as error:
            return [f"Refused {error}"]
        self.say(f"Took {count(receipt.taken, 'event')} from {path.name}: {receipt.new:,} new")
        shown, rest = receipt.problems[:_PROBLEMS_SHOWN], receipt.problems[_PROBLEMS_SHOWN:]
        more = (
            [f"Refused {len(rest):,} more from {path.name}; see the Events page."] if rest else []
        )
        return [f"Refused {problem}" for problem in shown] + more

    def _fold(self, since: datetime) -> list[str]:
        fold_waiting(self.progress())
        own = events().filter(sender=base.ACTOR, received_at__gte=since)
        failed = own.filter(state=Event.State.FAILED).count()
        return (
            [f"Could not use {count(failed, 'event')}; the Events page says why."] if failed else []
        )

    def _documents(self, paths: list[Path], *, table: str, **asked: Any) -> Iterator[str]:
        """Those of different tables share an instant, so that each reads the others' versions."""
        now, written = timezone.now(), set[str]()
        for path in paths:
            try:
                document = document_in(path, table=table)
                if not written.isdisjoint(document.made):
                    now, written = timezone.now(), set()
                written.update(document.made)
                for each in import_document(document, **asked, now=now, actor=base.ACTOR):
                    self.say(str(each))
            except BacktrailError as error:
                yield f"Refused {path}: {error.message.removeprefix(f'{path}: ')}"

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
        if run.rows_expired_at:
            self.say(f"Its rows expired on {run.rows_expired_at:%F}, and are not stored again.")
        for warning in run.warnings:
            self.stderr.write(f"Warning: {printable(warning)}")
