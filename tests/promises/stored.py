"""The fixtures: a folder for each version, which is never remade once it is released."""

import gzip
import json
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest
from django.db import DatabaseError, connection

from lineage_core.errors import Conflict
from lineage_site.backups.services import backup_restore
from lineage_site.database import ensure_migrated

HERE = Path(__file__).parent
SURFACE = HERE / "surface.txt"


@dataclass(frozen=True)
class Fixture:
    folder: Path

    @classmethod
    def all(cls):
        return [cls(file.parent) for file in sorted(HERE.glob("*/backup.zip"))]

    @classmethod
    def released(cls):
        return [each for each in cls.all() if each.surface.exists()]

    @classmethod
    def current(cls):
        return cls(HERE / version("backtrail"))

    def __str__(self):
        return self.folder.name

    @property
    def backup(self):
        return self.folder / "backup.zip"

    @property
    def surface(self):
        """Only a release has one."""
        return self.folder / "surface.txt"

    @property
    def advice(self):
        if self.surface.exists():
            return f"Release {self} stored this. Mend the code or add a migration: never remake it."
        return f"The fixture of {self} is stale. If the change is meant, run `make promises`."

    @property
    def answers(self):
        return json.loads(self.read("answers.json"))

    def read(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def write(self, name, content):
        (self.folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))

    def restore(self):
        with self._advising():
            backup_restore(path=self.backup, actor="tests")

    @contextmanager
    def in_place_of_the_database(self, scratch):
        """The SQLite file itself, as an upgrade finds it."""
        (file := scratch / "stored.sqlite3").write_bytes(self.read("backtrail.sqlite3"))
        connection.ensure_connection()
        with closing(sqlite3.connect(file)) as old, closing(sqlite3.connect(":memory:")) as ours:
            connection.connection.backup(ours)
            try:
                old.backup(connection.connection)
                with self._advising():
                    ensure_migrated()
                    assert _schema(connection.connection) == _schema(ours), self.advice
                yield
            finally:
                ours.backup(connection.connection)

    @contextmanager
    def _advising(self):
        try:
            yield
        except (Conflict, DatabaseError) as error:
            pytest.fail(f"{error}\n{self.advice}", pytrace=False)


def _schema(database):
    columns = "sqlite_master t, pragma_table_info(t.name) c"
    return set(database.execute(f'SELECT t.name, c.name, c.type, c."notnull" FROM {columns}'))
