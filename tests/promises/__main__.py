"""`make promises`: remakes this version's fixture, and the list of the public surface."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django

os.environ |= {"DJANGO_SETTINGS_MODULE": "tests.settings", "BACKTRAIL_TEST_DATABASE": "sqlite"}
django.setup()

from django.db import connection  # noqa: E402

from lineage_site.backups.services import backup_make  # noqa: E402
from lineage_site.database import ensure_migrated  # noqa: E402
from tests.promises import answers, story, surface  # noqa: E402
from tests.promises.stored import SURFACE, Fixture  # noqa: E402


def make(draft, described):
    ensure_migrated()
    with tempfile.TemporaryDirectory() as scratch:
        with answers.back_then(answers.TOLD_AT, ticking=True) as estate:
            story.tell(estate, Path(scratch))
        given = answers.ask(list(answers.questions(described)))
        draft.write("answers.json", json.dumps(given, indent=0).encode())
        connection.cursor().execute("VACUUM INTO %s", [f"{scratch}/copy"])
        draft.write("backtrail.sqlite3", Path(scratch, "copy").read_bytes())
    with answers.back_then(answers.ASKED_AT):
        backup_make(path=draft.backup, actor="tests")
    draft.backup.chmod(0o644)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", action="store_true", help="and keep both for ever")
    releasing, fixture = parser.parse_args().release, Fixture.current()
    if fixture.surface.exists():
        sys.exit(f"{fixture} is released. Raise the version in pyproject.toml, and run this again.")
    with tempfile.TemporaryDirectory() as scratch:
        described = surface.description()
        make(draft := Fixture(Path(scratch)), described)
        today = surface.current(described)
        for release in Fixture.released():
            if broken := list(surface.breaks(surface.parsed(release.surface.read_text()), today)):
                sys.exit(
                    "\n".join([*broken, f"That breaks release {release}. Nothing was written."])
                )
        for each in surface.breaks(surface.parsed(SURFACE.read_text()), today):
            print(f"Not yet released, so it may change: {each}")
        SURFACE.write_text(surface.written(today))
        fixture.folder.mkdir(exist_ok=True)
        for file in [*draft.folder.iterdir(), *[SURFACE] * releasing]:
            shutil.copy(file, fixture.folder)
    print(f"Wrote {SURFACE.name} and the fixture of {fixture}. Review them, and commit them.")


main()
