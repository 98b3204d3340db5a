from argparse import ArgumentParser
from collections import Counter, defaultdict
from typing import Any

from backtrail._text import plain
from graphs.intake.documents.catalogs import read_catalog
from graphs.intake.documents.ducklake import History
from graphs.intake.documents.importing import Outcome, import_versions
from graphs.serializers.documents import Naming
from graphs.services.lock import give_way
from lineage_core.batches import batches
from lineage_core.pages import validated
from lineage_core.wording import count
from lineage_core.work import working_here
from lineage_site.management import base

_AT_ONCE = 200


class Command(base.Command):
    help = "Record the history of a DuckLake's tables, with the lineage on its commits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("catalog", metavar="CATALOG", help="a DuckDB or SQLite file, or postgresql://...")
        add("tables", metavar="TABLE", nargs="*", help="left out, all of them")
        add("--namespace", required=True, help="under which its tables are recorded")

    def handle(self, *, catalog: str, tables: list[str], namespace: str, **options: Any) -> None:
        namespace = validated(Naming, {"namespace": namespace})["namespace"]
        history = History(read_catalog(catalog), namespace=namespace)
        versions, progress = list(history.versions(tables)), self.progress()
        tallies = defaultdict[str, Counter[str]](Counter)
        for warning in history.warnings:
            self.stderr.write(f"Warning: {plain(warning)}")
        with working_here():
            for done, batch in enumerate(batches(versions, _AT_ONCE)):
                if done:
                    give_way()
                progress("Recording snapshots", done * _AT_ONCE / len(versions))
                for version, outcome, edges in import_versions(batch, actor=base.ACTOR):
                    tally = {"all": 1, "new": outcome != Outcome.KNOWN, "bare": edges is None}
                    tallies[version.dataset.name].update(tally)
        for name, of in sorted(tallies.items()):
            self.say(
                f"{name}: {count(of['all'], 'version')}, {of['new']:,} new, "
                f"{of['bare']:,} with no derivation"
            )
        if not tallies:
            self.say("No snapshot in the catalog changed a table.")
